"""The formats that are read, and their limits. The window's process imports this, so it stays light."""

import os
import re
from dataclasses import dataclass, replace
from pathlib import PurePath

from retrieval.errors import Unreadable

MEGABYTE = 2**20
MAX_PAGES = 50_000
MAX_CHARACTERS = 30_000_000
"""Of a flowing document, once payloads are skipped."""
MAX_LINES = 2_000_000
MAX_BLOCKS = 1_000_000
"""Paragraphs, headings, list items and table rows."""
MAX_STYLES = 2_000_000
"""Links, and stretches of bold, italic or code."""
MAX_UNPACKED = 1024 * MEGABYTE
MAX_MARKUP = 100 * MEGABYTE
"""The XML or HTML inside one zipped document."""
MAX_EMBEDDED = 1000
"""Pictures that one note shows from other files."""
MAX_SHEET_MARKUP = 400 * MEGABYTE
MAX_CELLS = 12_000_000
MAX_LETTER = 200 * MEGABYTE
"""A message or an Evernote note, with its attachments."""
MAX_MEMBERS = 100_000
"""In one file on disk, at all depths together."""
MAX_MESSAGES = 500_000
"""As `MAX_MEMBERS`, for a mailbox."""
MAX_DEPTH = 6
"""Of containers in containers."""
MAX_GROWTH = 20
"""All members together may come to `MAX_UNPACKED`, and so many times the size of the file on disk."""
MAX_NESTING = 200
"""Of lists and quotations in Markdown."""
MAX_OPEN_TAGS = 50_000
"""In HTML, where every tag that was never closed counts."""
MAX_IMAGE_PIXELS = 250_000_000
MAX_IMAGE_BYTES = 640_000_000
"""The memory that decoding one image may take."""
MAX_RENDER = 4096
"""The longest side of a rendering, in pixels."""

LONGEST = 2048
"""The longest side of the rendering that OCR and the page model are given."""
FINGERPRINT = "rapidocr PP-OCRv6 small 1"
"""Changes when OCR would read the same pixels differently enough to be worth redoing."""


def check(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise Unreadable(f"too long: the limit is {limit:,} {what}")


@dataclass(frozen=True)
class Format:
    kind: str
    """What `type:` matches in a query."""
    max_bytes: int
    reader: str
    """A subclass of `Source` in this package, or a function that picks one, as "module:name"."""
    id: str
    """Part of every document's digest, so it never changes, wherever the reader moves."""
    version: int
    """Raise it when the reader gives other text or pages for some files. Those indexed are then read again."""
    holds: bool = False
    """Its files may have members."""

    @property
    def edition(self) -> str:
        return self.id if self.version == 1 else f"{self.id} {self.version}"


def _row(suffixes: str, kind: str, megabytes: int, reader: str, id: str, version: int) -> dict[str, Format]:
    return dict.fromkeys(suffixes.split(), Format(kind, megabytes * MEGABYTE, reader, id, version))


def _holding(row: dict[str, Format]) -> dict[str, Format]:
    return {suffix: replace(form, holds=True) for suffix, form in row.items()}


_PICTURES = ".png .jpg .jpeg .tif .tiff .webp .heic .heif .gif .bmp"
_POWERPOINT = ".pptx .pptm .ppsx .ppsm .potx .potm"
FORMATS: dict[str, Format] = {
    **_holding(_row(".pdf", "pdf", 4096, "pdfs.pdf:Pdf", "retrieval.read.pdf:Pdf", 2)),
    **_row(".md .markdown", "note", 100, "notes.markdown:Markdown", "retrieval.read.markdown:Markdown", 2),
    **_row(".txt", "note", 100, "notes.plain:Plain", "retrieval.read.plain:Plain", 2),
    **_row(".org", "note", 100, "notes.org:Org", "retrieval.read.org:Org", 2),
    **_row(".rst", "note", 10, "notes.rst:Rst", "retrieval.read.rst:Rst", 2),
    **_row(".tex", "note", 10, "notes.tex:Tex", "tex", 1),
    **_row(".ipynb", "note", 100, "notes.notebook:Notebook", "notebook", 1),
    **_row(".canvas", "note", 10, "notes.canvas:Canvas", "canvas", 1),
    **_row(".html .htm .xhtml", "web", 100, "notes.web:Web", "retrieval.read.web:Web", 2),
    **_row(".docx .docm .dotx .dotm", "document", 1024, "office.docx:Docx", "retrieval.read.docx:Docx", 2),
    **_row(".odt .ott", "document", 1024, "office.odt:Odt", "odt", 1),
    **_row(".doc .rtf", "document", 100, "legacy:document", "doc", 1),
    **_row(".xlsx .xlsm .xls .ods .csv .tsv", "sheet", 200, "spreadsheets.sheets:Sheets", "sheets", 1),
    **_row(".epub", "book", 1024, "notes.epub:Epub", "retrieval.read.epub:Epub", 2),
    **_row(_POWERPOINT, "slides", 1024, "presentations.slides:Slides", "retrieval.read.slides:Slides", 2),
    **_row(".odp .otp", "slides", 1024, "presentations.odp:Odp", "odp", 1),
    **_row(".ppt .pps", "slides", 100, "legacy:presentation", "ppt", 1),
    **_row(_PICTURES, "image", 1024, "image:Photo", "retrieval.read.image:Photo", 2),
    **_holding(_row(".eml .emlx", "mail", MAX_LETTER // MEGABYTE, "containers.messages:message", "mail", 1)),
    **_holding(_row(".msg", "mail", MAX_LETTER // MEGABYTE, "containers.messages:message", "outlook", 1)),
    **_holding(_row(".mbox .mbx", "mail", 32768, "containers.mailbox:mailbox", "mailbox", 1)),
    **_holding(_row(".enex", "note", 16384, "containers.evernote:export", "evernote", 1)),
    **_holding(_row(".zip", "archive", 65536, "containers.zipped:Zip", "zip", 1)),
    **_row(".mhtml .mht", "web", 200, "containers.web_archive:WebArchive", "mhtml", 1),
}


_MAILBOXES = ("mbox", "inbox", "sent", "drafts", "archives")
_SUFFIX = re.compile(r"\.\w{1,12}\Z")


def own_suffix(name: str) -> str:
    """In lower case. Mail programs give their mailboxes none, so the usual ones are given one."""
    found = _SUFFIX.search(name := name.lower())
    return found[0] if found else ".mbox" if name in _MAILBOXES else ""


def suffix(path: str | PurePath) -> str:
    """As `own_suffix`, but any mailbox of Thunderbird's is known by the summary beside it."""
    own = own_suffix(os.path.basename(path))
    return ".mbox" if own not in FORMATS and os.path.lexists(f"{path}.msf") else own


def format_of(path: str | PurePath) -> Format | None:
    return FORMATS.get(suffix(path))


def has_rows(path: PurePath) -> bool:
    """Its pages' labels name sheets, and their lines are rows."""
    form = FORMATS.get(path.suffix.lower())
    return form is not None and form.kind == "sheet"
