"""Excel's zipped workbooks. Formulas are never worked out: a cell has the value that was saved with it.

calamine gives the values, ten times as fast as openpyxl and from more producers' files. It knows no number
formats, so openpyxl gives the cells' looks, as far down as is quick.
"""

import io
import logging
import warnings
import zipfile
from collections import defaultdict, deque
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from openpyxl.reader.excel import ExcelReader
from openpyxl.styles.colors import COLOR_INDEX
from openpyxl.styles.numbers import BUILTIN_FORMATS, BUILTIN_FORMATS_MAX_SIZE
from openpyxl.styles.stylesheet import apply_stylesheet
from openpyxl.utils.cell import coordinate_to_tuple
from openpyxl.worksheet._reader import WorkSheetParser
from python_calamine import CalamineWorkbook, SheetTypeEnum

from retrieval.read import archive
from retrieval.read.formats import MEGABYTE
from retrieval.read.office import charts, ooxml
from retrieval.read.spreadsheets.cells import PLAIN, Look, Picture, Row, Sheet, Workbook
from retrieval.read.spreadsheets.xlsx_values import Values

log = logging.getLogger(__name__)
_MOST_STYLED_CELLS = 50_000
"""In one sheet. Further down, a cell looks like the last one seen in its column."""
_MOST_STYLED_MARKUP = 16 * MEGABYTE
_THEME_ORDER = ("lt1", "dk1", "lt2", "dk2", *(f"accent{number}" for number in range(1, 7)))

warnings.filterwarnings("ignore", module="openpyxl")


def read(path: Path, package: zipfile.ZipFile) -> Workbook:
    with path.open("rb") as file:  # Given a path, calamine would go by its suffix.
        book = CalamineWorkbook.from_filelike(file)
    about = book.workbook_properties
    day = about.created.date().isoformat() if about.created else ""
    extras = _Extras(package)
    sheets = _sheets(book, Values(book, package, extras.parts), extras)
    return Workbook(sheets, about.title or "", about.creator or "", day, extras.pictures)


def _sheets(book: CalamineWorkbook, values: Values, extras: "_Extras") -> Iterator[Sheet]:
    with book:
        for sheet in book.sheets_metadata:
            if sheet.typ == SheetTypeEnum.WorkSheet:
                yield Sheet(sheet.name, _rows(values, sheet.name, extras))
            elif sheet.typ == SheetTypeEnum.ChartSheet:
                yield Sheet(sheet.name, (Row(*pair) for pair in sorted(extras.remarks(sheet.name).items())))


def _rows(values: Values, name: str, extras: "_Extras") -> Iterator[Row]:
    looks, further_down = extras.looks(name)
    remarks = extras.remarks(name)
    waiting = deque(sorted(remarks))
    for number, cells in values.rows(name):
        while waiting and waiting[0] < number:
            yield Row(waiting[0], remarks.pop(waiting.popleft()))
        if waiting and waiting[0] == number:
            cells += remarks.pop(waiting.popleft())
        yield Row(number, cells, looks.get(number, further_down))
    for number in waiting:
        yield Row(number, remarks[number])


class _Extras:
    """What calamine leaves out. Where openpyxl cannot read a file, its values do without."""

    def __init__(self, package: zipfile.ZipFile) -> None:
        self._package = package
        self.parts: dict[str, str] = {}
        self.pictures: list[Picture] = []
        self._look = cache(self._read_look)
        try:
            reader = ExcelReader(_frame(package), read_only=True, keep_links=False)
            reader.read_manifest()
            reader.read_workbook()
            parts = {sheet.name: link.target for sheet, link in reader.parser.find_sheets()}
            apply_stylesheet(reader.archive, reader.wb)
            self._book, self.parts = reader.wb, parts
        except Exception:
            log.info("The workbook's styles cannot be read", exc_info=True)

    def looks(self, sheet: str) -> tuple[dict[int, tuple[Look, ...]], tuple[Look, ...]]:
        """Those of each of the first rows, and those for the rest."""
        by_row: dict[int, tuple[Look, ...]] = {}
        latest: dict[int, Look] = {}
        seen = width = 0
        for number, cells in self._cells(sheet):
            if filled := [cell for cell in cells if cell["value"] is not None]:
                width = max(width, filled[-1]["column"])
                own = {cell["column"]: self._look(cell["style_id"] or 0) for cell in cells[:width]}
                own |= {cell["column"]: self._look(cell["style_id"] or 0) for cell in filled}
                by_row[number] = tuple(own.get(column + 1, PLAIN) for column in range(max(own)))
                latest |= own
            if (seen := seen + max(len(cells), len(by_row.get(number, ())))) > _MOST_STYLED_CELLS:
                break
        formats = (latest.get(column + 1, PLAIN).number_format for column in range(width))
        return by_row, tuple(map(Look, formats))

    def remarks(self, sheet: str) -> dict[int, list[str]]:
        """The text of comments, text boxes and charts, by the row that each is fixed to. Notes the pictures too."""
        found = defaultdict(list)
        for link in ooxml.relations(self._package, self.parts.get(sheet, "")).values():
            if link.kind == "comments":
                for comment in archive.xml(self._package, link.member).iter("{*}comment"):
                    found[coordinate_to_tuple(comment.get("ref", "A1"))[0]].append(_text(comment))
            elif link.kind == "drawing":
                members = {
                    key: one.member for key, one in ooxml.relations(self._package, link.member).items()
                }
                for anchor in ooxml.part(self._package, link.member):
                    parts = (
                        members.pop(one.get(f"{{{ooxml.RELATION}}}id"), "") for one in anchor.iter("{*}chart")
                    )
                    titles = (charts.read(ooxml.part(self._package, part)).titles for part in parts)
                    row = int(anchor.findtext("{*}from/{*}row") or 0) + 1
                    if text := " ".join([*map(_text, anchor.iter("{*}p")), *titles]).strip():
                        found[row].append(text)
                    shown = (one.get(f"{{{ooxml.RELATION}}}embed") for one in anchor.iter("{*}blip"))
                    self.pictures += (Picture(sheet, row, members[key]) for key in shown if key in members)
        return found

    def _cells(self, sheet: str) -> Iterator[tuple[int, list[dict[str, Any]]]]:
        if sheet not in self.parts:
            return
        try:
            with self._package.open(self.parts[sheet]) as file:
                opening = io.BytesIO(ooxml.transitional(file.read(_MOST_STYLED_MARKUP)))
            yield from WorkSheetParser(opening, defaultdict(str), data_only=True).parse()
        except (KeyError, SyntaxError, TypeError, ValueError):
            log.info("The sheet's styles cannot be read", exc_info=True)

    def _read_look(self, number: int) -> Look:
        try:
            style = self._book._cell_styles[number]
            custom = style.numFmtId - BUILTIN_FORMATS_MAX_SIZE
            code = self._book._number_formats[custom] if custom >= 0 else BUILTIN_FORMATS.get(style.numFmtId)
            fill = self._book._fills[style.fillId]
            colour = self._colour(fill.fgColor) if getattr(fill, "patternType", None) == "solid" else None
            return Look(code or "General", bool(self._book._fonts[style.fontId].b), colour)
        except (IndexError, ValueError):
            return PLAIN

    def _colour(self, colour: Any) -> tuple[int, int, int]:
        code = COLOR_INDEX[colour.value] if colour.type == "indexed" else str(colour.value)
        if colour.type == "theme":
            theme = archive.xml(self._package, "xl/theme/theme1.xml")
            entry = theme.find(f".//{{*}}clrScheme/{{*}}{_THEME_ORDER[colour.value]}/*")
            code = "" if entry is None else entry.get("lastClr") or entry.get("val", "")
        goal = 255 if colour.tint > 0 else 0
        red, green, blue = (round(one + (goal - one) * abs(colour.tint)) for one in bytes.fromhex(code[-6:]))
        return red, green, blue


def _frame(package: zipfile.ZipFile) -> io.BytesIO:
    """The parts that list the sheets and the styles. openpyxl reads no Strict OOXML."""
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as copy:
        for name in archive.markup_sizes(package):
            if not name.lower().startswith(("xl/worksheets/", "xl/sharedstrings", "xl/pivotcache/")):
                copy.writestr(name, ooxml.transitional(archive.read(package, name)))
    return buffer


def _text(element: Any) -> str:
    return "".join(run.text or "" for run in element.iter("{*}t"))
