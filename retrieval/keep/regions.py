"""The part of a page that a pin holds."""

from collections.abc import Iterable, Sequence

from retrieval.errors import Refused
from retrieval.records import Box, Word
from retrieval.text.terms import SOFT_HYPHEN


def checked(region: Sequence[float]) -> Box:
    if len(region) != 4 or not (0 <= region[0] < region[2] <= 1 and 0 <= region[1] < region[3] <= 1):
        raise Refused("A region is left, top, right and bottom, as fractions of the page from 0 to 1.")
    return region[0], region[1], region[2], region[3]


def text_in(region: Box, words: Iterable[Word]) -> str:
    def is_inside(box: Box) -> bool:
        across, down = (box[0] + box[2]) / 2, (box[1] + box[3]) / 2
        return region[0] <= across <= region[2] and region[1] <= down <= region[3]

    return " ".join(word.text for word in words if any(map(is_inside, word.boxes))).replace(SOFT_HYPHEN, "")


def around(region: Sequence[float], boxes: Sequence[Box]) -> Box:
    """The region, moved no further and grown no more than it takes to hold the boxes."""
    edges = list(region)
    for low, high in ((0, 2), (1, 3)) if boxes else ():
        first, last = min(box[low] for box in boxes), max(box[high] for box in boxes)
        length = max(region[high] - region[low], last - first)
        start = min(max(region[low], last - length), first)
        edges[low], edges[high] = max(start, 0.0), min(start + length, 1.0)
    return edges[0], edges[1], edges[2], edges[3]
