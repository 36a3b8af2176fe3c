"""What a format's reader provides."""

import io
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING

from retrieval.errors import Unreadable
from retrieval.read.formats import LONGEST
from retrieval.read.members import Member, by_name
from retrieval.records import Box, Clipping, Document, Embedded, Heading, Link, Page, Pixels, Word

if TYPE_CHECKING:
    import pymupdf

_SIGNATURES = {
    b"%pdf-": "a PDF",
    b"<!doctype html": "a web page (HTML)",
    b"<html": "a web page (HTML)",
    b"<head": "a web page (HTML)",
    b"<body": "a web page (HTML)",
    b"<script": "a web page (HTML)",
    b"\x89png": "a PNG image",
    b"\xff\xd8\xff": "a JPEG image",
    b"pk\x03\x04": "a ZIP archive",
    b"{\\rtf": "an RTF document",
    b"\xd0\xcf\x11\xe0": "an Office file in the old format",
    b"version https://git-lfs": "a Git LFS pointer",
}


class Source(ABC):
    """One open file, built from its path and the encoding of text that is not Unicode.

    The `drawing` module is imported on first use: reading a note's text needs no PyMuPDF.
    """

    page_count: int
    supplied: Mapping[str, Embedded] = MappingProxyType({})
    """The file for each address in `Document.embedded` that has one."""
    lock = ""
    """Set by one that took a password, which it is given as a third argument after it has raised `Locked`."""
    _drawn: "tuple[int, pymupdf.DisplayList] | None" = None

    @abstractmethod
    def describe(self) -> Document: ...

    @abstractmethod
    def page(self, number: int) -> Page: ...

    @abstractmethod
    def draw(self, number: int) -> "pymupdf.DisplayList":
        """The page as it is shown, from which its words, pixels and export follow."""

    def supply(self, pictures: Mapping[str, Embedded]) -> None:
        if pictures != self.supplied:
            self.supplied, self._drawn = pictures, None

    def words(self, number: int) -> tuple[Word, ...]:
        from retrieval.read import drawing

        return drawing.words(drawing.text_of(self._drawing(number)))

    def render(self, number: int, longest: int, region: Box, as_printed: bool = True) -> Pixels:
        from retrieval.read import drawing

        return drawing.pixels(self._drawing(number), longest, region, as_printed)

    def clippings(self, number: int) -> list[Clipping]:
        """What OCR reads of a page that needs it: each picture by itself, or all of a page without words."""
        from retrieval.read import drawing

        pictures = drawing.pictures_to_read(self._drawing(number))
        if not pictures and not any(map(str.isalpha, self.page(number).text)):
            return self.as_scan(number)
        return [Clipping(self.render(number, longest, box), box) for box, longest in pictures]

    def as_scan(self, number: int) -> list[Clipping]:
        return [Clipping(self.render(number, LONGEST, (0.0, 0.0, 1.0, 1.0)))]

    def render_dark(self, number: int, longest: int, region: Box) -> Pixels:
        """For a dark screen. A page that has a design of its own keeps it."""
        return self.render(number, longest, region, as_printed=False)

    def outline(self) -> tuple[Heading, ...]:
        return ()

    def top_of(self, number: int, title: str) -> float:
        """How far down its page a heading is, where the outline does not say."""
        return 0.0

    def links(self, number: int) -> tuple[Link, ...]:
        return ()

    def mentions(self) -> list[tuple[int, str, str]]:
        """For each link in a note: its page, its address, and the text around it."""
        return []

    def export(self, number: int, target: "pymupdf.Document") -> None:
        from retrieval.read import drawing

        drawing.append(self._drawing(number), target)

    def members(self) -> Iterable[Member]:
        """The files that it holds. It is asked only if its row in `FORMATS` says that it may hold some."""
        return ()

    def named_members(self) -> dict[str, Member]:
        return by_name(self.members())

    def close(self) -> None:
        self._drawn = None

    def _drawing(self, number: int) -> "pymupdf.DisplayList":
        if not self._drawn or self._drawn[0] != number:
            self._drawn = number, self.draw(number)
        return self._drawn[1]


class Container(Source):
    """A file that has only members, and no pages of its own."""

    page_count = 0

    def describe(self) -> Document:
        return Document(0)

    def page(self, number: int) -> Page:
        raise IndexError(number)

    def draw(self, number: int) -> "pymupdf.DisplayList":
        raise IndexError(number)


def head(path: Path | io.BytesIO) -> bytes:
    if isinstance(path, io.BytesIO):
        return path.getbuffer()[:4096].tobytes()
    with path.open("rb") as file:
        return file.read(4096)


def mistaken(path: Path | io.BytesIO, expected: str) -> Unreadable:
    """The refusal of a file that is not what its suffix says, naming what it is where that is plain."""
    start = head(path).lower()
    for signature, actual in _SIGNATURES.items():
        is_shown = start.startswith(signature) or (signature.startswith(b"<") and signature in start)
        if is_shown and isinstance(path, Path):
            return Unreadable(f"not {expected}: it is {actual} saved as {path.suffix.lower()}")
    return Unreadable(f"not {expected}, or damaged")
