"""OpenDocument spreadsheets, which save each value as it is shown.

They are streamed through lxml. odfpy and odfdo hold the whole tree, and calamine drops the shown text.
"""

import re
import zipfile
from collections.abc import Iterator
from itertools import groupby

from lxml import etree

from retrieval.errors import Unreadable
from retrieval.read import archive
from retrieval.read.formats import MAX_CELLS, check
from retrieval.read.office import odf
from retrieval.read.spreadsheets.cells import MOST_COLUMNS, PLAIN, Look, Picture, Row, Sheet, Workbook

_OFFICE, _TABLE, _TEXT, _STYLE, _FO = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}"
    for name in ("office", "table", "text", "style", "xsl-fo-compatible")
)
_ADDRESS = "{http://www.w3.org/1999/xlink}href"
_COLOUR = re.compile(r"#[0-9a-fA-F]{6}")


def read(package: zipfile.ZipFile) -> Workbook:
    if b"encryption-data" in archive.read(package, "META-INF/manifest.xml"):
        raise Unreadable("locked with a password")
    meta = archive.xml(package, "meta.xml")
    title, author, day = (
        meta.findtext(f".//{{*}}{name}") or "" for name in ("title", "initial-creator", "creation-date")
    )
    pictures: list[Picture] = []
    grouped = groupby(_rows(package, pictures), key=lambda pair: pair[0])
    sheets = (Sheet(name, (row for _, row in rows)) for name, rows in grouped)
    return Workbook(sheets, title, author, day[:10], pictures)


def _rows(package: zipfile.ZipFile, pictures: list[Picture]) -> Iterator[tuple[str, Row]]:
    """Each with the name of its sheet. The pictures that it passes are added to `pictures`."""
    looks: dict[str | None, Look] = {}
    name, number = "", 0
    wanted = [f"{_STYLE}style", f"{_TABLE}table", f"{_TABLE}table-row", f"{odf.DRAW}image"]
    with package.open("content.xml") as file:
        for event, element in etree.iterparse(file, ("start", "end"), tag=wanted, resolve_entities=False):
            if element.tag == f"{_TABLE}table":
                name, number = element.get(f"{_TABLE}name", ""), 0
            elif event == "end" and element.tag == f"{odf.DRAW}image":
                if (member := element.get(_ADDRESS, "")).startswith("Pictures/"):
                    pictures.append(Picture(name, number + 1, member))
            elif event == "end" and element.tag == f"{_STYLE}style":
                looks[element.get(f"{_STYLE}name")] = _look(element)
            elif event == "end":
                values, own = _cells(element, looks, package)
                repeats = int(element.get(f"{_TABLE}number-rows-repeated", 1))
                check(repeats * len(values), MAX_CELLS, "cells")
                for step in range(repeats if values else 0):
                    yield name, Row(number + step + 1, values, own)
                number += repeats
                element.clear()
                if (before := element.getprevious()) is not None:
                    element.getparent().remove(before)


def _cells(
    row: etree._Element, looks: dict[str | None, Look], package: zipfile.ZipFile
) -> tuple[list[str], list[Look]]:
    values: list[str] = []
    own: list[Look] = []
    column = 0
    for cell in row:
        repeats = int(cell.get(f"{_TABLE}number-columns-repeated", 1))
        if text := _text(cell, package):
            check(column + repeats, MOST_COLUMNS, "columns")
            gap = column - len(values)
            values += [""] * gap + [text] * repeats
            own += [PLAIN] * gap + [looks.get(cell.get(f"{_TABLE}style-name"), PLAIN)] * repeats
        column += repeats
    return values, own


def _text(cell: etree._Element, package: zipfile.ZipFile) -> str:
    """With its comment and charts. Some programs save only the value."""
    if len(cell) == 1 and not len(cell[0]):
        return cell[0].text or ""
    for space in cell.iter(f"{_TEXT}s", f"{_TEXT}tab", f"{_TEXT}line-break"):
        space.text = " "
    paragraphs = [*cell.iterfind(f"{_TEXT}p"), *cell.iterfind(f"*//{_TEXT}p")]
    saved = (cell.get(f"{_OFFICE}{name}value") for name in ("", "date-", "string-", "boolean-"))
    text = " ".join("".join(one.itertext()) for one in paragraphs) or next(filter(None, saved), "")
    embedded = (odf.embedded(package, one) for one in cell.iter(f"{odf.DRAW}object"))
    return " ".join([text, *(one if isinstance(one, str) else one.titles for one in embedded)]).strip()


def _look(style: etree._Element) -> Look:
    said = {name: value for part in style for name, value in part.items()}
    fill = None
    if colour := _COLOUR.fullmatch(said.get(f"{_FO}background-color", "")):
        red, green, blue = bytes.fromhex(colour[0][1:])
        fill = red, green, blue
    return Look(bold=said.get(f"{_FO}font-weight") == "bold", fill=fill)
