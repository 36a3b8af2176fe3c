"""A spreadsheet as pages of rows, each under its sheet's name and header. A page's lines are its rows."""

import pickle
import re
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple
from zlib import crc32

from retrieval.read import archive, titles
from retrieval.read.decoding import as_utf8, markup_as_utf8
from retrieval.read.flowing import markup
from retrieval.read.flowing.blocks import Block, Blocks
from retrieval.read.formats import MAX_CELLS, MAX_PAGES, MAX_SHEET_MARKUP, check
from retrieval.read.source import Source, head, mistaken
from retrieval.read.spreadsheets import delimited, excel_xml
from retrieval.read.spreadsheets.cells import Picture, Row, Sheet, Workbook
from retrieval.records import Document, Heading, Page

if TYPE_CHECKING:
    import pymupdf

_LEAST, _MOST = 32, 48
"""The bounds of a page's height, in lines."""
_LETTERS_A_LINE = 200
_HEADER_WITHIN = 20
_MODEL_PAGES_A_SHEET, _MODEL_PAGES = 10, 100
"""Further pages look and mean much the same, and are found by their words alone."""
_LARGEST_ICON = 2500
"""In bytes."""
_WORD = re.compile(r"[^\W\d_]")
_NOT_TEXT = (b"%PDF-", b"\x89PNG", b"\xff\xd8\xff")


class _Page(NamedTuple):
    sheet: str
    header: Row | None
    rows: bytes
    """Pickled, which takes a fifth of the memory. Their values are formatted only when the page is read."""
    words_only: bool
    picture: Picture | None = None
    """Each picture gets a page of its own, after those of rows."""


class Sheets(Source):
    def __init__(self, path: Path, legacy_encoding: str) -> None:
        self._path = path
        self._pages: list[_Page] = []
        self._cells = self._for_models = 0
        with ExitStack() as open_files:
            book = _workbook(path, legacy_encoding, open_files)
            for sheet in book.sheets:
                self._add(sheet)
        self._add_pictures(book.pictures)
        self._pages = self._pages or [_Page("", None, pickle.dumps([]), False)]
        self.page_count = len(self._pages)
        title = titles.trusted(book.title) or self._printed_title()
        self._document = Document(self.page_count, title, author=book.author, date=book.date)

    def describe(self) -> Document:
        return self._document

    def page(self, number: int) -> Page:
        page, rows = self._pages[number - 1], self._rows(number)
        if page.picture:
            at = ((0, page.picture.row),)
            return Page(number, page.sheet, page.sheet, needs_ocr=True, pictorial=True, lines=at)
        parts = [f"{page.sheet}\n\n"] if page.sheet else []
        offset, lines = sum(map(len, parts)), []
        for row in rows:
            parts.append("\t".join(row.shown()).strip("\t") + "\n")
            lines.append((offset, row.number))
            offset += len(parts[-1])
        return Page(
            number, "".join(parts).rstrip(), page.sheet, lines=tuple(lines), words_only=page.words_only
        )

    def draw(self, number: int) -> "pymupdf.DisplayList":
        from retrieval.read.flowing import layout
        from retrieval.read.spreadsheets import grid

        page = self._pages[number - 1]
        if page.picture:
            picture = Block("picture", "", picture=partial(archive.picture, self._path, page.picture.member))
            return layout.lay_out([Block("heading", page.sheet, level=4), picture], {})
        return grid.lay_out(page.sheet, page.header, self._rows(number))

    def outline(self) -> tuple[Heading, ...]:
        firsts: dict[str, int] = {}
        for number, page in enumerate(self._pages, 1):
            firsts.setdefault(page.sheet, number)
        return tuple(Heading(1, sheet, number, 0.0) for sheet, number in firsts.items() if sheet)

    def _rows(self, number: int) -> list[Row]:
        page = self._pages[number - 1]
        rows: list[Row] = pickle.loads(page.rows)
        return [page.header, *rows] if page.header and page.header.number < rows[0].number else rows

    def _add(self, sheet: Sheet) -> None:
        rows = self._filled(sheet.rows)
        opening = list(islice(rows, _HEADER_WITHIN))
        header = _header(opening)
        for count, page in enumerate(_paginated(chain(opening, rows))):
            words_only = count >= _MODEL_PAGES_A_SHEET or self._for_models >= _MODEL_PAGES
            self._for_models += not words_only
            self._pages.append(_Page(titles.tidy(sheet.name), header, pickle.dumps(page), words_only))
            check(len(self._pages), MAX_PAGES, "pages")

    def _add_pictures(self, pictures: Sequence[Picture]) -> None:
        """A logo on every sheet counts once."""
        if not pictures:
            return
        with zipfile.ZipFile(self._path) as package:
            large = {one.filename for one in package.infolist() if one.file_size > _LARGEST_ICON}
        for picture in pictures:
            if picture.member in large:
                large.remove(picture.member)
                self._pages.append(_Page(titles.tidy(picture.sheet), None, pickle.dumps([]), False, picture))
        check(len(self._pages), MAX_PAGES, "pages")

    def _filled(self, rows: Iterable[Row]) -> Iterator[Row]:
        for row in rows:
            end = len(row.values)
            while end and row.values[end - 1] == "":
                end -= 1
            if end:
                self._cells += end
                check(self._cells, MAX_CELLS, "cells")
                yield row if end == len(row.values) else Row(row.number, row.values[:end], row.looks)

    def _printed_title(self) -> str:
        """A cell that stands alone above the first header."""
        header, rows = self._pages[0].header, self._rows(1)
        if header and rows[0].number < header.number and len(texts := _texts(rows[0])) == 1:
            return titles.trusted(texts[0])
        return ""


def _workbook(path: Path, legacy_encoding: str, open_files: ExitStack) -> Workbook:
    """By its content: banks and shops save tables of every kind as .xls. Each library is loaded only if needed."""
    start = head(path)
    if start.startswith(b"PK\x03\x04"):
        package = archive.checked(
            path, "a spreadsheet", holding=("xl/", "content.xml"), markup=MAX_SHEET_MARKUP
        )
        if "content.xml" in open_files.enter_context(package).namelist():
            from retrieval.read.spreadsheets import ods

            return ods.read(package)
        from retrieval.read.spreadsheets import xlsx

        return xlsx.read(path, package)
    if start.startswith(b"\xd0\xcf\x11\xe0"):
        from retrieval.read.spreadsheets import xls

        return xls.read(path)
    if start.startswith(_NOT_TEXT) or path.suffix.lower() not in (".csv", ".tsv", ".xls"):
        raise mistaken(path, "a spreadsheet")
    if re.match(
        rb"\W*<(?:\?xml|!doctype|html|head|meta|body|style|div|table|workbook)\b",
        start.replace(b"\0", b""),
        re.I,
    ):
        return _of_markup(markup_as_utf8(path.read_bytes(), legacy_encoding))
    return Workbook([Sheet("", delimited.rows(as_utf8(path.read_bytes(), legacy_encoding)))])


def _of_markup(utf8: bytes) -> Workbook:
    if re.search(rb"<(?:\w+:)?Workbook\b", utf8[:4096]):
        return excel_xml.read(utf8)
    markup.parse(utf8, blocks := Blocks())
    rows = (Row(number, block.text.split("\t")) for number, block in enumerate(blocks.all, 1))
    return Workbook([Sheet("", rows)])


def _texts(row: Row) -> list[str]:
    return [text for text in row.shown() if text]


def _header(opening: Sequence[Row]) -> Row | None:
    """The first row that is about as full as any, unless it reads as data. A title above it has fewer cells."""
    texts = [_texts(row) for row in opening]
    fullest = max(map(len, texts), default=0)
    for row, cells in zip(opening, texts, strict=True):
        if len(cells) > 0.7 * fullest:
            names = sum(
                bool(_WORD.search(cell)) or (cell[:2] in ("19", "20") and len(cell) == 4) for cell in cells
            )
            is_bold = row.look(len(row.values) - 1).bold
            is_short = sum(map(len, cells)) < 10 * _LETTERS_A_LINE
            return row if is_short and (is_bold or names > 0.7 * len(cells)) else None
    return None


def _paginated(rows: Iterable[Row]) -> Iterator[list[Row]]:
    """A page ends after a row that is chosen by its content, so that a new row moves no distant break."""
    page: list[Row] = []
    height = 0.0
    for row in rows:
        content = repr(row.values).encode()
        page.append(row)
        height += max(len(content) / _LETTERS_A_LINE, 1)
        if height >= _MOST or (height >= _LEAST and crc32(content) % 8 == 0):
            yield page
            page, height = [], 0.0
    if page:
        yield page
