"""What is read from a file."""

from dataclasses import dataclass
from pathlib import Path

from retrieval.records.plain import Box, Pixels


@dataclass(frozen=True)
class Document:
    page_count: int
    title: str = ""
    """From the content, never from the file's name."""
    tags: tuple[str, ...] = ()
    aliases: tuple[str, ...] = ()
    damage: str = ""
    """Why part of the file may be missing, though the rest could be read."""
    author: str = ""
    date: str = ""
    """When the file says that it was written, as YYYY, YYYY-MM or YYYY-MM-DD."""
    embedded: tuple[str, ...] = ()
    """The addresses of the pictures that it shows from other files."""
    deck: bool = False
    """Its pages are slides, though its format does not say so."""
    lock: str = ""
    """Of a PDF that took a password: see `passwords.py`."""


@dataclass(frozen=True)
class Page:
    number: int
    text: str
    label: str = ""
    """The printed page number, where it differs from `number`."""
    needs_ocr: bool = False
    """It is a scan, or has a picture that may hold words."""
    pictorial: bool = False
    """A scan, slide or figure page, which gains most from the visual stage."""
    sections: tuple[tuple[int, str], ...] = ()
    """Where each section of a note starts in `text`, with the headings above it."""
    lines: tuple[tuple[int, int], ...] = ()
    """Offsets into `text`, ascending, each with its line in the source file, or its row in the sheet."""
    words_only: bool = False
    """One of the many further pages of a long sheet, which no model is given."""
    unseen_from: int | None = None
    """From here `text` has what is searched but not shown, such as links' addresses. No model is given that."""


@dataclass(frozen=True)
class ReadPage:
    """A page with what the keyword stage stores of it."""

    page: Page
    stems: str
    words: str
    stretches: tuple[tuple[int, int, str], ...]
    """Start, end and lead-in of each stretch for the text model."""


@dataclass(frozen=True)
class Embedded:
    """An indexed picture that a note shows, as its file was when it was read."""

    path: Path
    size: int
    modified: float


@dataclass(frozen=True)
class Word:
    text: str
    boxes: tuple[Box, ...]
    """One box, or two where the word is hyphenated across lines."""


@dataclass(frozen=True)
class Clipping:
    """A part of a page that OCR is to read: one picture, or all of a scan."""

    pixels: Pixels
    box: Box = (0.0, 0.0, 1.0, 1.0)


@dataclass(frozen=True)
class Recognised:
    """What OCR read on a page."""

    text: str
    words: tuple[Word, ...]
    unread: int = 0
    """About how many letters it saw and could not read."""
    languages: tuple[str, ...] | None = None
    """Those for which Tesseract had data. None in what format 1 stored, which did not count `unread` either."""
