"""The arithmetic of late chunking: where passages end, and which window encodes each token."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from retrieval.records import Span

_CLOSERS = "\"')]”’»"


@dataclass(frozen=True)
class Window:
    seen: Span
    """The tokens that the model is given."""
    kept: Span
    """Those of them whose states are used. Each token is kept by exactly one window."""


def windows(count: int, room: int) -> list[Window]:
    """As few windows of at most `room` tokens as will do, of even length, with context on both sides."""
    margin = room // 16
    if count <= room:
        return [Window((0, count), (0, count))] if count else []
    inner = count - 2 * margin
    parts = -(-inner // (room - 2 * margin))
    cuts = [0, *(margin + inner * part // parts for part in range(1, parts)), count]
    return [
        Window((max(0, start - margin), min(count, end + margin)), (start, end))
        for start, end in pairwise(cuts)
    ]


def chunks(text: str, spans: Sequence[Span], size: int) -> list[Span]:
    """Divides the tokens, which stand at `spans` in `text`, into runs of half to one and a half `size`."""
    half, cuts = (size + 1) // 2, [0]
    while len(spans) - cuts[-1] > size + size // 2:
        aim = cuts[-1] + size
        choices = range(cuts[-1] + half, min(aim + size // 2, len(spans) - half) + 1)
        merits = [_pause(text, spans[cut - 1][1], spans[cut][0]) - abs(cut - aim) / size for cut in choices]
        cuts.append(choices[merits.index(max(merits))])
    return list(pairwise([*cuts, len(spans)])) if spans else []


def _pause(text: str, end: int, start: int) -> float:
    """How good a place to cut lies between a token that stops at `end` and the next, at `start`."""
    if start < end:
        return -2  # Both are bytes of one character.
    gap, last = text[end:start], text[max(0, end - 3) : end].rstrip(_CLOSERS)[-1:]
    ends_sentence = gap and last in (".", "!", "?", "।", "؟") and not text[start].islower()
    if ends_sentence or last in ("。", "！", "？") or gap.count("\n") > 1:
        return 2
    if "\n" in gap:
        return 1.4
    return 1 if gap else 0


def shortened(lead_in: list[int], room: int) -> list[int]:
    """Keeps both ends: a lead-in opens with the title, and closes with the words just before the text."""
    if len(lead_in) <= room:
        return lead_in
    return lead_in[: room // 2] + lead_in[len(lead_in) - (room - room // 2) :]
