"""The formats that are read, and their limits. The window's process imports this, so it stays light."""

import os
import re
from dataclasses import dataclass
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


def check(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise Unreadable(f"too long: the limit is {limit:,} {what}")


@dataclass(frozen=True)
class Format:
    suffixes: str
    """With spaces between."""
    kind: str
    """What `type:` matches in a query."""
    megabytes: int
    """The size of the largest file that is read."""
    reader: str
    """A subclass of `Source` in this package, or a function that picks one, as "module:name"."""
    id: str
    """Part of every document's digest, so it never changes, wherever the reader moves."""
    version: int = 1
    """Raise it when the reader gives other text or pages for some files. Those indexed are then read again."""
    holds: bool = False
    """Its files may have members."""
    binary: bool = False
    """Its files are not read again when the setting `notes.encoding` changes. This too goes into digests."""

    @property
    def max_bytes(self) -> int:
        return self.megabytes * MEGABYTE

    @property
    def edition(self) -> str:
        return self.id if self.version == 1 else f"{self.id} {self.version}"


_WORD = ".docx .docm .dotx .dotm"
_POWERPOINT = ".pptx .pptm .ppsx .ppsm .potx .potm"
_PICTURES = ".png .jpg .jpeg .tif .tiff .webp .heic .heif .gif .bmp"
_LETTER_MEGABYTES = MAX_LETTER // MEGABYTE
# The ids that look like import paths are only names: they are where the first release had its readers.
_ROWS = [
    Format(".pdf", "pdf", 4096, "pdfs.pdf:Pdf", "retrieval.read.pdf:Pdf", 2, holds=True, binary=True),
    Format(".md .markdown", "note", 100, "notes.markdown:Markdown", "retrieval.read.markdown:Markdown", 2),
    Format(".txt", "note", 100, "notes.plain:Plain", "retrieval.read.plain:Plain", 2),
    Format(".org", "note", 100, "notes.org:Org", "retrieval.read.org:Org", 2),
    Format(".rst", "note", 10, "notes.rst:Rst", "retrieval.read.rst:Rst", 2),
    Format(".tex", "note", 10, "notes.tex:Tex", "tex"),
    Format(".ipynb", "note", 100, "notes.notebook:Notebook", "notebook"),
    Format(".canvas", "note", 10, "notes.canvas:Canvas", "canvas"),
    Format(".html .htm .xhtml", "web", 100, "notes.web:Web", "retrieval.read.web:Web", 2),
    Format(_WORD, "document", 1024, "office.docx:Docx", "retrieval.read.docx:Docx", 2, binary=True),
    Format(".odt .ott", "document", 1024, "office.odt:Odt", "odt", binary=True),
    Format(".doc .rtf", "document", 100, "legacy:document", "doc", binary=True),
    Format(".xlsx .xlsm .xls .ods .csv .tsv", "sheet", 200, "spreadsheets.sheets:Sheets", "sheets"),
    Format(".epub", "book", 1024, "notes.epub:Epub", "retrieval.read.epub:Epub", 2, binary=True),
    Format(
        _POWERPOINT,
        "slides",
        1024,
        "presentations.slides:Slides",
        "retrieval.read.slides:Slides",
        2,
        binary=True,
    ),
    Format(".odp .otp", "slides", 1024, "presentations.odp:Odp", "odp", binary=True),
    Format(".ppt .pps", "slides", 100, "legacy:presentation", "ppt", binary=True),
    Format(_PICTURES, "image", 1024, "image:Photo", "retrieval.read.image:Photo", 2, binary=True),
    Format(".eml .emlx", "mail", _LETTER_MEGABYTES, "containers.messages:message", "mail", holds=True),
    Format(".msg", "mail", _LETTER_MEGABYTES, "containers.messages:message", "outlook", holds=True),
    Format(".mbox .mbx", "mail", 32768, "containers.mailbox:mailbox", "mailbox", holds=True),
    Format(".enex", "note", 16384, "containers.evernote:export", "evernote", holds=True),
    Format(".zip", "archive", 65536, "containers.zipped:Zip", "zip", holds=True, binary=True),
    Format(".mhtml .mht", "web", 200, "containers.web_archive:WebArchive", "mhtml"),
]
FORMATS = {suffix: row for row in _ROWS for suffix in row.suffixes.split()}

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


def has_own_layout(path: PurePath) -> bool:
    """Its pages look the same in every program."""
    form = FORMATS.get(path.suffix.lower())
    return form is not None and form.kind in ("pdf", "image")
