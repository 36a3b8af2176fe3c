"""A PDF's bookmarks and links."""

import math
from collections.abc import Iterator

import pymupdf
from pymupdf import mupdf

from retrieval.read import drawing, titles
from retrieval.records import Heading, Link


def outline(file: pymupdf.Document) -> tuple[Heading, ...]:
    return tuple(_headings(file, file.outline, 1))


def bookmarks(file: pymupdf.Document) -> list[tuple[int, str]]:
    """The page and title of each. Unlike `outline`, it loads no page."""
    return [(page, titles.tidy(_whole(title))) for page, title in _titled_pages(file, file.outline)]


def _titled_pages(file: pymupdf.Document, entry: pymupdf.Outline | None) -> Iterator[tuple[int, str]]:
    while entry and entry.this.m_internal:
        below = list(_titled_pages(file, entry.down))
        if place := _place(file, entry.uri or "") or (below and below[0]):
            yield place[0], entry.title or ""
        yield from below
        entry = entry.next


def links(file: pymupdf.Document, number: int) -> tuple[Link, ...]:
    page, found = file[number - 1], []
    link = page.first_link
    while link:
        boxes, address = (drawing.fractions(tuple(link.rect), tuple(page.rect)),), _whole(link.uri or "")
        if not address.startswith("#"):
            found.append(Link(boxes, address))
        elif destination := _destination(file, address):
            found.append(Link(boxes, address, page=destination[0], top=destination[1]))
        link = link.next
    return tuple(link for link in found if link.address)


def _headings(file: pymupdf.Document, entry: pymupdf.Outline | None, level: int) -> Iterator[Heading]:
    """An entry that leads nowhere only gathers others, and takes the place of the first."""
    while entry and entry.this.m_internal:
        below = list(_headings(file, entry.down, level + 1))
        destination = _destination(file, entry.uri or "") or (below and (below[0].page, below[0].top or 0.0))
        if destination:
            yield Heading(level, titles.tidy(_whole(entry.title or "")), *destination)
        yield from below
        entry = entry.next


def _destination(file: pymupdf.Document, address: str) -> tuple[int, float] | None:
    """The page, and how far down it as a share."""
    if not (place := _place(file, address)):
        return None
    number, down = place
    return number, 0.0 if math.isnan(down) else min(max(down / file[number - 1].rect.height, 0.0), 1.0)


def _place(file: pymupdf.Document, address: str) -> tuple[int, float] | None:
    if not address.startswith("#"):
        return None
    try:
        index, _, down = file.resolve_link(address)
    except (mupdf.FzErrorBase, TypeError):  # The second is for a name that is not valid Unicode.
        return None
    return (index + 1, down) if 0 <= index < file.page_count else None


def _whole(text: str) -> str:
    return text.encode(errors="replace").decode()
