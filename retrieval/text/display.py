"""Makes a user's text safe to show."""

import re
from collections.abc import Iterable
from pathlib import Path

from retrieval.records import Place

# Terminal controls, undecodable bytes, and the overrides that make a name read as another.
_UNSHOWABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\u202a-\u202e\u2066-\u2069]")


def plain(text: str | Path) -> str:
    """One line, with each character that cannot be shown replaced by one that can."""
    return _UNSHOWABLE.sub(lambda found: " " if found[0] in "\t\n\r" else "\ufffd", str(text))


def duration(seconds: float) -> str:
    for unit, size in (("days", 86400), ("h", 3600), ("min", 60)):
        if seconds >= 1.5 * size:
            return f"{round(seconds / size)} {unit}"
    return f"{max(1, round(seconds))} s"


def size(count: int) -> str:
    return (
        f"{count / 1e9:.1f} GB" if count >= 1e9 else f"{count / 1e6:.0f} MB" if count >= 1e6 else "under 1 MB"
    )


def sheet_and_row(sheet: str, row: int) -> str:
    return f"{plain(sheet)}, row {row}" if sheet else f"row {row}"


def by_document(places: Iterable[Place]) -> list[tuple[Path, str]]:
    """Each file with its pages, as in "pages 1–4, 7"."""
    documents: dict[Path, set[int]] = {}
    for place in places:
        documents.setdefault(place.path, set()).add(place.page)
    listed = []
    for path, pages in documents.items():
        starts = sorted(page for page in pages if page - 1 not in pages)
        ends = sorted(page for page in pages if page + 1 not in pages)
        runs = [
            str(start) if start == end else f"{start}–{end}" for start, end in zip(starts, ends, strict=True)
        ]
        listed.append((path, f"{'page' if len(pages) == 1 else 'pages'} {', '.join(runs)}"))
    return listed
