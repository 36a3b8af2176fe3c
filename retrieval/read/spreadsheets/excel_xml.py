"""Excel 2003's XML, which banks and shops save as .xls."""

import io
from collections.abc import Iterator
from itertools import groupby

from lxml import etree

from retrieval.read.formats import check
from retrieval.read.spreadsheets.cells import MOST_COLUMNS, Row, Sheet, Workbook

_SS = "{urn:schemas-microsoft-com:office:spreadsheet}"


def read(utf8: bytes) -> Workbook:
    sheets = groupby(_rows(utf8), key=lambda pair: pair[0])
    return Workbook(Sheet(name, (row for _, row in rows)) for name, rows in sheets)


def _rows(utf8: bytes) -> Iterator[tuple[str, Row]]:
    """Each with the name of its sheet."""
    name, number = "", 0
    wanted = ("{*}Worksheet", "{*}Row")
    for event, element in etree.iterparse(
        io.BytesIO(utf8.lstrip()),
        ("start", "end"),
        tag=wanted,
        encoding="utf-8",
        resolve_entities=False,
        recover=True,
    ):
        if element.tag.endswith("Worksheet"):
            name, number = element.get(f"{_SS}Name", ""), 0
        elif event == "end":
            number = int(element.get(f"{_SS}Index", number + 1))
            yield name, Row(number, _values(element))
            element.clear()


def _values(row: etree._Element) -> list[str]:
    values: list[str] = []
    column = 0
    for cell in row.iterchildren("{*}Cell"):
        column = int(cell.get(f"{_SS}Index", column + 1))
        check(column, MOST_COLUMNS, "columns")
        text = " ".join("".join(data.itertext()) for data in cell.iter("{*}Data"))  # A comment has its own.
        values += [*[""] * (column - 1 - len(values)), text.replace("T00:00:00.000", "")]
        column += int(cell.get(f"{_SS}MergeAcross", 0))
    return values
