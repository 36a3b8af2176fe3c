"""Excel's workbooks from before 2007."""

import io
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import olefile
import xlrd

from retrieval.errors import Unreadable
from retrieval.read.spreadsheets.cells import PLAIN, Look, Row, Sheet, Value, Workbook

_SOLID = 1


def read(path: Path) -> Workbook:
    data = path.read_bytes()
    try:
        book = xlrd.open_workbook(
            file_contents=data,
            logfile=io.StringIO(),
            formatting_info=True,
            on_demand=True,
            ragged_rows=True,
            ignore_workbook_corruption=True,
        )
    except xlrd.XLRDError as error:
        if "encrypted" in str(error) or "EncryptedPackage".encode("utf-16-le") in data:
            raise Unreadable("locked with a password") from None
        raise Unreadable("not a spreadsheet, or damaged") from error
    return replace(_described(data), sheets=_sheets(book))


def _described(data: bytes) -> Workbook:
    try:
        about = olefile.OleFileIO(io.BytesIO(data)).get_metadata()
        code_page = (
            "utf-8" if (about.codepage or 0) < 0 else f"cp{about.codepage or 1252}"
        )  # 65001 overflows.
        title, author = (
            one.decode(code_page) if isinstance(one, bytes) else one for one in (about.title, about.author)
        )
    except (OSError, LookupError, ValueError):
        return Workbook(())
    made = about.create_time
    return Workbook(
        (), title or "", author or "", made.date().isoformat() if made and made.year > 1980 else ""
    )


def _sheets(book: xlrd.Book) -> Iterator[Sheet]:
    looks = {number: _look(book, style) for number, style in enumerate(book.xf_list)}
    for number, name in enumerate(book.sheet_names()):
        yield Sheet(name, _rows(book.sheet_by_index(number), looks))
        book.unload_sheet(number)


def _rows(sheet: xlrd.sheet.Sheet, looks: dict[int, Look]) -> Iterator[Row]:
    comments = defaultdict(list)
    for (row, _), comment in sheet.cell_note_map.items():
        comments[row].append(comment.text)
    for row, cells in enumerate(sheet.get_rows()):
        values = [_value(cell, sheet.book.datemode) for cell in cells]
        yield Row(row + 1, values + comments[row], [looks.get(cell.xf_index, PLAIN) for cell in cells])


def _value(cell: xlrd.sheet.Cell, date_system: int) -> Value:
    if cell.ctype == xlrd.XL_CELL_BOOLEAN:
        return bool(cell.value)
    if cell.ctype == xlrd.XL_CELL_ERROR:
        return xlrd.error_text_from_code.get(cell.value, "")
    if cell.ctype == xlrd.XL_CELL_DATE and 61 <= cell.value < 10**6:
        return xlrd.xldate_as_datetime(cell.value, date_system)
    return cell.value


def _look(book: xlrd.Book, style: xlrd.formatting.XF) -> Look:
    number_format = book.format_map.get(style.format_key)
    is_filled = style.background.fill_pattern == _SOLID
    return Look(
        (number_format and number_format.format_str) or "General",
        any(font.weight > 500 for font in book.font_list[style.font_index : style.font_index + 1]),
        book.colour_map.get(style.background.pattern_colour_index) if is_filled else None,
    )
