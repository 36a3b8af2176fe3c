"""What OpenDocument texts and presentations share: the package, metadata, and embedded charts and formulas."""

import posixpath
import re
import zipfile
from collections.abc import Iterator
from pathlib import Path

from lxml import etree

from retrieval.errors import Unreadable
from retrieval.read import archive, titles
from retrieval.read.flowing import mathml
from retrieval.read.flowing.blocks import Runs
from retrieval.read.flowing.html_events import Events
from retrieval.read.formats import MEGABYTE, check
from retrieval.read.office import charts
from retrieval.read.office.ooxml import About

_OASIS = "urn:oasis:names:tc:opendocument:xmlns"
TEXT, DRAW, OFFICE, TABLE = (f"{{{_OASIS}:{name}:1.0}}" for name in ("text", "drawing", "office", "table"))
PARAGRAPHS = (f"{TEXT}p", f"{TEXT}h")
LINK = "{http://www.w3.org/1999/xlink}href"
_MOST_MARKUP = 32 * MEGABYTE
_MOST_ELEMENTS = 600_000
_SPACES = {f"{TEXT}s": " ", f"{TEXT}tab": " ", f"{TEXT}line-break": "\n"}
_UNSAID = (f"{TEXT}ruby-text", f"{TEXT}page-number", f"{TEXT}note", OFFICE, DRAW)
_KINDS: dict[str, charts.Kind] = {
    **dict.fromkeys(("line", "stock"), "line"),
    **dict.fromkeys(("scatter", "bubble"), "scatter"),
    **dict.fromkeys(("radar", "filled-radar"), "radar"),
    "area": "area",
    "circle": "pie",
    "ring": "doughnut",
}
_COLOUR = re.compile("#([0-9a-fA-F]{6})")
_CELL = re.compile(r"\.\$?([A-Z]{1,3})\$?(\d{1,7})")


def opened(path: Path, expected: str) -> zipfile.ZipFile:
    package = archive.checked(
        path, expected, holding=("content.xml", "encrypted-package"), markup=_MOST_MARKUP
    )
    if b"encryption-data" in archive.read(package, "META-INF/manifest.xml"):
        package.close()
        raise Unreadable("locked with a password")
    return package


def content(package: zipfile.ZipFile) -> etree._Element:
    """Unlike the other parts it must be whole, or a damaged file would be indexed as a short one."""
    parser = etree.XMLParser(resolve_entities=False, no_network=True, remove_comments=True, remove_pis=True)
    xml = archive.read(package, "content.xml")
    check(xml.count(b"<") - xml.count(b"</"), _MOST_ELEMENTS, "XML elements")
    return etree.fromstring(xml, parser)


def about(package: zipfile.ZipFile) -> About:
    meta = archive.xml(package, "meta.xml")
    title, first, last, date = (
        (meta.findtext(f".//{{*}}{name}") or "").strip()
        for name in ("title", "initial-creator", "creator", "creation-date")
    )
    return About(titles.trusted(title), first or last, date[:10])


def attributes(element: etree._Element) -> dict[str, str]:
    """By their names without a namespace."""
    return {str(name).rpartition("}")[2]: str(value) for name, value in element.items()}


def colour(value: str) -> str:
    """In DrawingML, or empty if it is none."""
    match = _COLOUR.fullmatch(value)
    return f'<a:srgbClr val="{match[1]}"/>' if match else ""


def runs(element: etree._Element) -> Iterator[tuple[str, etree._Element]]:
    """A paragraph's stretches of text, each with the element that holds it."""
    yield re.sub("[ \t\r\n]+", " ", element.text or ""), element
    for child in element.iterchildren(etree.Element):
        if child.tag in _SPACES:
            yield _SPACES[child.tag], element
        elif not child.tag.startswith(_UNSAID):
            yield from runs(child)
        yield re.sub("[ \t\r\n]+", " ", child.tail or ""), element


def lines(holder: etree._Element) -> Iterator[str]:
    for paragraph in holder.iter(*PARAGRAPHS):
        if text := "".join(text for text, _ in runs(paragraph)).strip():
            yield text


def picture_in(frame: etree._Element, package: zipfile.ZipFile) -> str:
    """Its name in the archive. An SVG is followed by its copy as a PNG."""
    names = [image.get(LINK, "") for image in frame.iterchildren(f"{DRAW}image")]
    return next((name for name in reversed(names) if name in package.NameToInfo), "")


def embedded(package: zipfile.ZipFile, holder: etree._Element) -> charts.Chart | str:
    """What a `draw:object` holds: a chart, or the text of a formula or of another document."""
    name = posixpath.normpath(posixpath.join(holder.get(LINK, ""), "content.xml"))
    root = holder if name == "content.xml" else archive.xml(package, name)
    if (chart := root.find(".//{*}chart/{*}chart")) is not None:
        return _chart(root, chart)
    formula = Runs()
    for math in root.iter("{*}math"):
        mathml.add(Events(etree.tostring(math, encoding="utf-8", with_tail=False)), formula)
    return formula.block("text").text or "\n".join(lines(root))


def _chart(root: etree._Element, chart: etree._Element) -> charts.Chart:
    styles = {
        attributes(style).get("name"): {
            name: value for one in style for name, value in attributes(one).items()
        }
        for style in root.iter("{*}style")
    }
    rows = [
        [" ".join(lines(cell)) for cell in row.iter(f"{TABLE}table-cell")]
        for row in chart.iter(f"{TABLE}table-row")
    ]

    def style(element: etree._Element | None) -> dict[str, str]:
        return {} if element is None else styles.get(attributes(element).get("style-name"), {})

    def cells(element: etree._Element | None, name: str = "cell-range-address") -> tuple[str, ...]:
        return () if element is None else _cells(rows, attributes(element).get(name, ""))

    def series(element: etree._Element) -> charts.Series:
        own = plot | style(element)
        whole = attributes(chart).get("class", "").rpartition(":")[2]
        name = whole if whole == "ring" else attributes(element).get("class", whole).rpartition(":")[2]
        points, index = {}, 0
        for point in element.iterfind("{*}data-point"):
            if fill := colour(style(point).get("fill-color", "")):
                points[index] = fill
            index += int(charts.number(attributes(point).get("repeated", "")) or 1)
        return charts.Series(
            " ".join(cells(element, "label-cell-address")),
            cells(element, "values-cell-range-address"),
            _KINDS.get(name, "bar" if plot.get("vertical") == "true" else "column"),
            cells(element.find("{*}domain")),
            colour(own.get("fill-color", "")),
            points,
            own.get("data-label-number", "none") != "none",
            own.get("stroke") != "none" or name == "line",
            attributes(element).get("attached-axis", ""),
        )

    plot = style(chart.find("{*}plot-area"))
    main = chart.find("{*}title")
    others = (one for one in chart.iter("{*}title", "{*}subtitle") if one is not main)
    stacking = {"percentage": "percentStacked", "stacked": "stacked"}
    return charts.Chart(
        "" if main is None else " ".join(lines(main)),
        tuple(" ".join(lines(one)) for one in others),
        cells(chart.find(".//{*}categories")),
        tuple(map(series, chart.findall(".//{*}series")[: charts.MOST_SERIES])),
        next((grouping for name, grouping in stacking.items() if plot.get(name) == "true"), ""),
        chart.find("{*}legend") is not None,
    )


def _cells(rows: list[list[str]], address: str) -> tuple[str, ...]:
    """Of a range such as `local-table.$B$2:.$B$9`."""
    corners = [
        (sum((ord(letter) - 64) * 26**place for place, letter in enumerate(reversed(column))), int(row))
        for column, row in _CELL.findall(address)
    ]
    if not corners:
        return ()
    (left, top), (right, bottom) = corners[0], corners[-1]
    found = [cell for row in rows[max(top - 1, 0) : bottom] for cell in row[left - 1 : right]]
    return tuple("" if cell == "NaN" else cell for cell in found[: charts.MOST_POINTS])
