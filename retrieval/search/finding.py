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


def counts(texts: Iterable[str], sought: str) -> tuple[int, ...]:
    pattern = _pattern(sought)
    return tuple(len(pattern.findall(_folded(text))) for text in texts)


def boxes(words: Sequence[Word], sought: str) -> tuple[tuple[Box, ...], ...]:
    """For each match, those of the words that it touches."""
    texts = [_folded(word.text) for word in words]
    starts = [0, *accumulate(len(text) + 1 for text in texts)]
    touched = (
        words[bisect_right(starts, found.start()) - 1 : bisect_left(starts, found.end())]
        for found in _pattern(sought).finditer(" ".join(texts))
    )
    return tuple(tuple(box for word in match for box in word.boxes) for match in touched)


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
