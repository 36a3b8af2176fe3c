"""What a PDF page's layout says about its text: its blocks, the heading above it, and its tables' headers."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import pymupdf

_FIGURE = re.compile(r"[$€£(−-]*\d[\d,.]*[%)]*")
_LARGER, _SAME_ROW, _HEADER_ROWS = 1.2, 3, 2


@dataclass(frozen=True)
class Layout:
    text: str
    before: str
    """The end of the page before."""
    headings: str
    """The document's first heading, and the last one before this page."""
    in_blocks: str
    """With a blank line after each block, which is where passages prefer to end."""
    with_headers: str
    """Row by row, and each row of a table behind that table's header."""
    has_table: bool

    @property
    def continues(self) -> bool:
        return bool(self.before.strip()) and self.text.lstrip()[:1].islower()


@dataclass(frozen=True)
class _Line:
    text: str
    size: float
    left: float
    bottom: float


def layouts(path: Path) -> Iterator[Layout]:
    title = heading = before = ""
    with pymupdf.open(path) as document:
        for page in document:
            text, blocks = page.get_text(), _blocks(page)
            lines = [line for block in blocks for line in block]
            in_blocks = "\n\n".join(" ".join(line.text for line in block) for block in blocks)
            headed = _with_headers(lines)
            yield Layout(text, before, f"{title}\n{heading}".strip(), in_blocks, headed or text, bool(headed))
            found = _headings(lines)
            title, heading = title or " ".join(found[:2])[:200], " ".join(found[-1:])[:200] or heading
            before = text[-400:]


def _blocks(page: pymupdf.Page) -> list[list[_Line]]:
    return [
        [
            _Line(text, line["spans"][0]["size"], line["bbox"][0], line["bbox"][3])
            for line in block["lines"]
            if (text := "".join(span["text"] for span in line["spans"]).strip())
        ]
        for block in page.get_text("dict", flags=pymupdf.TEXTFLAGS_TEXT)["blocks"]
    ]


def _headings(lines: list[_Line]) -> list[str]:
    sizes = Counter(round(line.size) for line in lines for _ in line.text).most_common(1)
    return [
        line.text
        for line in lines
        if re.search(r"[A-Za-z]{4}", line.text) and (line.size > _LARGER * sizes[0][0] or line.text.isupper())
    ]


def _with_headers(lines: list[_Line]) -> str:
    """Empty for a page without a table: three rows that each have two figures in cells of their own."""
    rows: list[list[_Line]] = []
    for line in sorted(lines, key=lambda line: line.bottom):
        if not rows or line.bottom - rows[-1][0].bottom > _SAME_ROW:
            rows.append([])
        rows[-1].append(line)
    written, above, header, tabled = [], [], "", 0
    for row in rows:
        cells = [re.sub(r"\.{3,}", "", line.text) for line in sorted(row, key=lambda line: line.left)]
        figures = [
            cell for cell in cells if _FIGURE.fullmatch(cell) and not re.fullmatch(r"(19|20)\d\d", cell)
        ]
        if len(figures) < 2:
            written.append(" ".join(cells))
            above.append(written[-1])
            continue
        # A single row between figures is a subheading inside the table.
        if len(above) >= _HEADER_ROWS:
            header = " ".join(above[-_HEADER_ROWS:])[-150:]
        written.append(f"{header}: {' '.join(cells)}\n")
        above, tabled = [], tabled + 1
    return "\n".join(written) if tabled >= 3 else ""
