"""Titles a scan from what OCR read on its first page."""

import re
from itertools import islice, takewhile
from statistics import median

from retrieval.records import Recognised, Word

_LINES, _LONGEST = 12, 100
_LARGE, _ALIKE = 1.25, 0.85
"""A headline's print against the page's usual, and against the largest."""
_SCANNERS = re.compile(
    r"scanned (with|by|from|using|image)|camscanner|^(adobe |genius )?scan\b|^page \d", re.I
)


def is_scanners(title: str) -> bool:
    return bool(_SCANNERS.search(title))


def headline(page: Recognised) -> str:
    """The first of the opening lines that is in their largest print, or the first where none stands out."""
    words = iter(page.words)
    lines = [(line, [*islice(words, len(line.split()))]) for line in page.text.splitlines()]
    sized = [(line, _print_size(own)) for line, own in lines if _is_wordy(line)]
    if not sized:
        return ""
    opening = sized[:_LINES]
    largest, usual = max(size for _, size in opening), median(size for _, size in sized)
    if largest <= _LARGE * usual:
        return _shortened(opening[0][0])
    first = next(at for at, (_, size) in enumerate(opening) if size >= _ALIKE * largest)
    large = takewhile(lambda line: line[1] >= _ALIKE * largest, opening[first : first + 2])
    return _shortened(" ".join(line for line, _ in large))


def _is_wordy(line: str) -> bool:
    letters = "".join(filter(str.isalpha, line))
    return len(letters.encode()) > 3 and 2 * len(letters) >= len(line) and not is_scanners(line)


def _print_size(words: list[Word]) -> float:
    """From the area that a letter takes, which is the same on a page that lies on its side."""
    area = sum((right - left) * (bottom - top) for word in words for left, top, right, bottom in word.boxes)
    return (abs(area) / max(sum(len(word.text) for word in words), 1)) ** 0.5


def _shortened(line: str) -> str:
    line = " ".join(line.replace("\xad", "").split())
    return line if len(line) <= _LONGEST else line[:_LONGEST].rsplit(" ", 1)[0] + "…"
