"""Chooses the pictures on a page that OCR reads by themselves: not logos, ornaments or backdrops."""

from collections.abc import Iterable, Sequence

from retrieval.records import Box

_LEAST_LONG, _LEAST_SHORT = 0.12, 0.02
"""A picture's sides, as shares of the page's shorter one."""
_MARGIN, _LOGO = 0.13, 0.04
"""What lies wholly in this share of the top or bottom, and covers under this share of the page, is a logo."""
_OVERPRINT = 200
"""With so many of the page's own characters on it, a picture is a backdrop, or a scan that has been read."""
_SEAM = 1.5
"""Points between the strips into which a printer driver cuts one picture."""
_MOST = 6


def worth_reading(pictures: Iterable[Box], prose: Sequence[tuple[Box, int]], page: Box) -> list[Box]:
    """In the page's own units. `prose` has the box of each paragraph, and its length."""
    shown = [box for box in (_within(box, page) for box in pictures) if box[0] < box[2] and box[1] < box[3]]
    side = min(page[2] - page[0], page[3] - page[1])

    def is_large(box: Box) -> bool:
        short, long = sorted((box[2] - box[0], box[3] - box[1]))
        return short >= _LEAST_SHORT * side and long >= _LEAST_LONG * side

    def is_backdrop(box: Box) -> bool:
        return sum(length for place, length in prose if _holds_most(box, place)) >= _OVERPRINT

    # A backdrop goes before joining, or it would swallow what lies on it, and again after, if it came in strips.
    joined = _joined(box for box in shown if not (is_large(box) and is_backdrop(box)))
    found = [box for box in joined if is_large(box) and not is_backdrop(box)]
    if len(found) > _MOST:  # One pass over them all is cheaper.
        return [_around(found)]
    return sorted(found, key=lambda box: (box[1], box[0]))


def any_to_read(pictures: Iterable[Box], page: Box, is_first: bool = False) -> bool:
    """Whether a page with these goes to OCR. A logo is a cause only on the first, where it may name the sender."""
    return any(is_first or not _is_logo(box, page) for box in worth_reading(pictures, (), page))


def _is_logo(box: Box, page: Box) -> bool:
    margin = _MARGIN * (page[3] - page[1])
    return (box[3] <= page[1] + margin or box[1] >= page[3] - margin) and _area(box) < _LOGO * _area(page)


def _joined(boxes: Iterable[Box]) -> list[Box]:
    """Each takes in the latest ones that it touches: the parts of a picture are drawn one after another."""
    joined: list[Box] = []
    for box in boxes:
        while joined and _touch(box, joined[-1]):
            box = _around([box, joined.pop()])
        joined.append(box)
    return joined


def _touch(one: Box, other: Box) -> bool:
    left, top, right, bottom = _within(one, other)
    return left <= right + _SEAM and top <= bottom + _SEAM


def _within(box: Box, outer: Box) -> Box:
    return max(box[0], outer[0]), max(box[1], outer[1]), min(box[2], outer[2]), min(box[3], outer[3])


def _around(boxes: Sequence[Box]) -> Box:
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    return min(lefts), min(tops), max(rights), max(bottoms)


def _holds_most(outer: Box, box: Box) -> bool:
    """A paragraph that is wrapped round a picture has only a part of its box on it."""
    left, top, right, bottom = _within(box, outer)
    return left < right and top < bottom and _area((left, top, right, bottom)) > 0.75 * _area(box)


def _area(box: Box) -> float:
    return (box[2] - box[0]) * (box[3] - box[1])
