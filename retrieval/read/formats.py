"""The formats that are read, and their limits. The window's process imports this, so it stays light."""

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
MAX_SHEET_MARKUP = 400 * MEGABYTE
MAX_CELLS = 12_000_000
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
    """A subclass of `Source` in this package, as "module:Class"."""
    id: str
    """Part of every document's digest, so it never changes, wherever the reader moves."""
    version: int
    """Raise it when the reader gives other text or pages for some files. Those indexed are then read again."""

    @property
    def edition(self) -> str:
        return self.id if self.version == 1 else f"{self.id} {self.version}"


def _row(suffixes: str, kind: str, megabytes: int, reader: str, id: str, version: int) -> dict[str, Format]:
    return dict.fromkeys(suffixes.split(), Format(kind, megabytes * MEGABYTE, reader, id, version))


_PICTURES = ".png .jpg .jpeg .tif .tiff .webp .heic .heif .gif .bmp"
FORMATS: dict[str, Format] = {
    **_row(".pdf", "pdf", 4096, "pdf:Pdf", "retrieval.read.pdf:Pdf", 2),
    **_row(".md .markdown", "note", 100, "markdown:Markdown", "retrieval.read.markdown:Markdown", 2),
    **_row(".txt", "note", 100, "plain:Plain", "retrieval.read.plain:Plain", 2),
    **_row(".org", "note", 100, "org:Org", "retrieval.read.org:Org", 2),
    **_row(".rst", "note", 10, "rst:Rst", "retrieval.read.rst:Rst", 2),
    **_row(".html .htm .xhtml", "web", 100, "web:Web", "retrieval.read.web:Web", 2),
    **_row(".docx", "document", 1024, "docx:Docx", "retrieval.read.docx:Docx", 2),
    **_row(".xlsx .xlsm .xls .ods .csv .tsv", "sheet", 200, "sheets:Sheets", "sheets", 1),
    **_row(".epub", "book", 1024, "epub:Epub", "retrieval.read.epub:Epub", 2),
    **_row(".pptx", "slides", 1024, "slides:Slides", "retrieval.read.slides:Slides", 2),
    **_row(_PICTURES, "image", 1024, "image:Photo", "retrieval.read.image:Photo", 1),
}


def has_rows(path: PurePath) -> bool:
    """Its pages' labels name sheets, and their lines are rows."""
    form = FORMATS.get(path.suffix.lower())
    return form is not None and form.kind == "sheet"
