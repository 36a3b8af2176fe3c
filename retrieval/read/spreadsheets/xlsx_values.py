"""A sheet's values, through calamine.

It holds a whole sheet at 100 bytes a cell, and the empty cells between too. So a long or sparse sheet is given to
it in stretches of rows, each as a workbook of its own.
"""

import io
import re
import shutil
import zipfile
from collections.abc import Iterator
from functools import cached_property
from typing import IO, Any

from openpyxl.utils.cell import column_index_from_string
from python_calamine import CalamineSheet, CalamineWorkbook, CellError

from retrieval.read import archive
from retrieval.read.formats import MEGABYTE
from retrieval.read.spreadsheets.cells import Value

_MOST_MARKUP = 24 * MEGABYTE
_LARGEST_AREA = 3_000_000
"""Cells in the rectangle around a stretch."""
_ROW = re.compile(rb"<(?:\w+:)?row[\s>]")
_ROW_NUMBER = re.compile(rb"""row\s(?:[^<>]*\s)?r=["'](\d+)""")
_FAR_COLUMN = re.compile(rb""" r=["']([A-Z]{2,3})\d""")
_NEAR_COLUMNS = 26


class Values:
    def __init__(self, book: CalamineWorkbook, package: zipfile.ZipFile, parts: dict[str, str]) -> None:
        """`parts` has each sheet's name in the archive."""
        self._book, self._package, self._parts = book, package, parts

    def rows(self, name: str) -> Iterator[tuple[int, list[Value]]]:
        """Each with its number, and from the first column."""
        last = 0
        for sheet in self._sheets(name):
            if not sheet.start:
                continue
            top, left = sheet.start
            margin: list[Value] = [""] * left
            rows: list[list[Any]] = sheet.to_python(skip_empty_area=True, preserve_errors=True)
            # Where a file does not number its rows, each stretch counts from 1.
            first = max(top, last) + 1
            for number, cells in enumerate(rows, first):
                yield number, margin + [cell.value if isinstance(cell, CellError) else cell for cell in cells]
            last = first + len(rows) - 1

    def _sheets(self, name: str) -> Iterator[CalamineSheet]:
        part = self._parts.get(name, "")
        entry = self._package.NameToInfo.get(part)
        if not entry or (entry.file_size <= _MOST_MARKUP and _fits(self._package.read(part))):
            yield self._book.get_sheet_by_name(name, load_merged_cells=False)
            return
        with self._package.open(part) as file:
            for rows in _stretches(file):
                with zipfile.ZipFile(buffer := io.BytesIO(self._without_sheets), "a") as copy:
                    copy.writestr(part, b"<worksheet><sheetData>%s</sheetData></worksheet>" % rows)
                buffer.seek(0)
                with CalamineWorkbook.from_filelike(buffer) as book:
                    sheet = book.get_sheet_by_name(name, load_merged_cells=False)
                yield sheet

    @cached_property
    def _without_sheets(self) -> bytes:
        with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as copy:
            for name in archive.markup_sizes(self._package).keys() - self._parts.values():
                with self._package.open(name) as source, copy.open(name, "w") as target:
                    shutil.copyfileobj(source, target)
        return buffer.getvalue()


def _stretches(file: IO[bytes]) -> Iterator[bytes]:
    """Whole rows. The last stretch runs on past the end of the data, where calamine stops."""
    held = b""
    while more := file.read(_MOST_MARKUP):
        held += more
        if len(more) == _MOST_MARKUP and (cut := _ROW.search(held, len(held) - len(more) // 16)):
            yield from _halved(held[: cut.start()])
            held = held[cut.start() :]
    yield from _halved(held)


def _halved(markup: bytes) -> Iterator[bytes]:
    if not (first := _ROW.search(markup)):
        return
    rows = markup[first.start() :]
    if not _fits(rows) and (cut := _ROW.search(rows, len(rows) // 2) or _ROW.search(rows, 1)):
        yield from _halved(rows[: cut.start()])
        yield from _halved(rows[cut.start() :])
    else:
        yield rows


def _fits(markup: bytes) -> bool:
    numbers = [int(number) for number in _ROW_NUMBER.findall(markup)] or [0]
    columns = (column_index_from_string(name.decode()) for name in set(_FAR_COLUMN.findall(markup)))
    return (max(numbers) - min(numbers) + 1) * max(columns, default=_NEAR_COLUMNS) <= _LARGEST_AREA
