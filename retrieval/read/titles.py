"""Tells a title from what programs leave in a title's place."""

import re

from retrieval.text.dates import spelled

_LONGEST = 200
_JUNK = re.compile(
    r"^(untitled|unknown|microsoft (word|powerpoint|excel)\b|adobe \w+ pdf"
    r"|(powerpoint|word) (presentation|document)"
    r"|(document|presentation|slide|layout|title|page|print|scan|scanned document|image|book)\W*\d*$)"
    r"|\.[a-z][a-z0-9]{1,3}$|[\\_\x00-\x1f\ud800-\udfff\ufffd]|^/",
    re.IGNORECASE,
)
_BOILERPLATE = re.compile(
    r"((table of )?contents|for (immediate )?release|confidential|draft|please wait)\W*", re.I
)


def tidy(title: str) -> str:
    return " ".join(title[: 4 * _LONGEST].split())[:_LONGEST]


def trusted(metadata: str | None) -> str:
    """A title from metadata, or "" if it is a file name, a code or a program's default."""
    title = tidy(metadata or "")
    wordy = sum(map(str.isalpha, title)) > sum(map(str.isdigit, title)) and len(title.encode()) > 3
    return title if wordy and not _JUNK.search(title) else ""


def is_boilerplate(line: str) -> bool:
    return bool(_BOILERPLATE.fullmatch(line.strip()))


def is_prose(line: str) -> bool:
    """A greeting, a sentence, or the start of a paragraph. The file's name says more than any of them."""
    words = line.split()
    running = 2 * sum(word[:1].islower() for word in words) > len(words)
    return line.endswith(",") or (running and len(words) > (3 if line.endswith(".") else 11))


def day(metadata: str) -> str:
    """As YYYY, YYYY-MM or YYYY-MM-DD, of a date in any usual spelling. Else ""."""
    found = re.match(r"\W*([12]\d{3})(?:[-/.](0?[1-9]|1[0-2])(?:[-/.]([0-3]?\d))?)?(?![\d/.年년-])", metadata)
    return "-".join(part.zfill(2) for part in found.groups() if part) if found else spelled(metadata)
