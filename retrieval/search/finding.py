"""Finds text within a document as it was typed, whatever its case, its accents and its line breaks."""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from itertools import accumulate

from retrieval.records import Box, Word
from retrieval.text.terms import SOFT_HYPHEN, is_unspaced

_ACCENT = re.compile("[\u0300-\u036f]")
_LOOK_ALIKES = {"'": "['‘’]", '"': '["“”]', "-": f"[-‐‑–−{SOFT_HYPHEN}]", " ": r"\s+"}
_WIDTHS = dict.fromkeys("fijlrt.,:;'’!()-", 0.6) | dict.fromkeys("mw", 1.5)


def counts(texts: Iterable[str], sought: str) -> tuple[int, ...]:
    pattern = _pattern(sought)
    return tuple(len(pattern.findall(_folded(text))) for text in texts)


def boxes(words: Sequence[Word], sought: str) -> tuple[tuple[Box, ...], ...]:
    """For each match, its part of each word that it touches."""
    texts = [_folded(word.text) for word in words]
    starts = [0, *accumulate(len(text) + 1 for text in texts)]
    return tuple(
        tuple(
            box
            for at in range(bisect_right(starts, found.start()) - 1, bisect_left(starts, found.end()))
            for box in _part(words[at], texts[at], found.start() - starts[at], found.end() - starts[at])
        )
        for found in _pattern(sought).finditer(" ".join(texts))
    )


def _part(word: Word, text: str, start: int, end: int) -> tuple[Box, ...]:
    """Letters have no boxes, so their widths are guessed. A broken, upright or right-to-left word stays whole."""
    if (
        not text
        or len(word.boxes) != 1
        or any(unicodedata.bidirectional(letter) in ("R", "AL") for letter in text)
    ):
        return word.boxes
    left, top, right, bottom = word.boxes[0]
    if right - left < bottom - top:
        return word.boxes
    edges = [0, *accumulate(2 if is_unspaced(letter) else _WIDTHS.get(letter, 1) for letter in text)]
    first, last = (
        left + (right - left) * edges[min(max(at, 0), len(text))] / edges[-1] for at in (start, end)
    )
    return ((first, top, last, bottom),)


def _folded(text: str) -> str:
    return text.lower() if text.isascii() else _ACCENT.sub("", unicodedata.normalize("NFKD", text).casefold())


def _pattern(sought: str) -> re.Pattern[str]:
    """A line may break after any letter: with a hyphen, or in a script without spaces, with none."""
    letters = " ".join(_folded(sought).replace(SOFT_HYPHEN, "").split())
    parts = [
        _LOOK_ALIKES.get(letter, re.escape(letter)) + (r"\s*" if is_unspaced(letter) else f"{SOFT_HYPHEN}?")
        for letter in letters
    ]
    return re.compile("".join(parts) or "(?!)")
