"""OpenDocument text, through anydoc. What that passes over or runs together is first made plain paragraphs."""

import zipfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from lxml import etree

from retrieval.read import archive
from retrieval.read.flowing.blocks import Block, Blocks, Content
from retrieval.read.flowing.flow import Flow
from retrieval.read.office import odf, prose
from retrieval.read.office.odf import DRAW, OFFICE, PARAGRAPHS, TABLE, TEXT

_ASIDES = (f"{OFFICE}annotation", f"{TEXT}ruby-text", f"{DRAW}*")
_BLOCKS = (*PARAGRAPHS, f"{TEXT}list", f"{TEXT}section", f"{TABLE}table")
_MARGINS = [f"{{*}}{part}{page}" for part in ("header", "footer") for page in ("", "-left", "-first")]


class Odt(Flow):
    def parse(self, path: Path, legacy_encoding: str) -> Content:
        blocks = Blocks()
        with odf.opened(path, "an OpenDocument text") as package:
            root = odf.content(package)
            filled = [odf.attributes(field).get("current-value") for field in root.iterfind(".//{*}form//*")]
            _flatten(root, package)
            light = archive.lightened(package, {"content.xml": etree.tostring(root, encoding="utf-8")})
            del root
            prose.parse(light.getvalue(), "odt", blocks, partial(archive.picture, path))
            margins = archive.xml(package, "styles.xml").iter(*_MARGINS)
            for text in dict.fromkeys([*filled, *(line for margin in margins for line in odf.lines(margin))]):
                if text:
                    blocks.add(Block("property", text))
            about = odf.about(package)
        return Content(blocks.all, about.title, author=about.author, date=about.date)


def _flatten(root: etree._Element, package: zipfile.ZipFile) -> None:
    """Moves comments, readings and the contents of drawings to after their paragraph, where they break no phrase."""
    etree.strip_tags(root, f"{TEXT}numbered-paragraph")
    outermost = [one for one in root.iter(*_ASIDES) if not one.getparent().tag.startswith(DRAW)]
    seen: set[str | None] = set()
    for aside in reversed(outermost):
        host = next(aside.iterancestors(*PARAGRAPHS), aside)
        blocks = list(_contents(aside, package, seen))
        is_formula = aside.find(f"{DRAW}object") is not None and len(blocks) == 1 and blocks[0].text
        aside.clear(keep_tail=True)
        aside.tag = f"{TEXT}span"
        if is_formula and host is not aside:
            aside.text = f" {blocks.pop().text} "
        for block in reversed(blocks):
            block.tail = None
            host.addnext(block)


def _contents(
    element: etree._Element, package: zipfile.ZipFile, seen: set[str | None]
) -> Iterator[etree._Element]:
    if element.tag in _BLOCKS:
        yield element
    elif element.tag == f"{TEXT}ruby-text":
        yield _paragraph("".join(element.itertext()))
    elif (inner := element.find(f"{DRAW}object")) is not None:
        if len(inner) or inner.get(odf.LINK) not in seen:
            seen.add(inner.get(odf.LINK))
            found = odf.embedded(package, inner)
            yield from map(_paragraph, found.split("\n")) if isinstance(found, str) else map(_row, found.rows)
    elif images := element.findall(f"{DRAW}image"):
        # An SVG is followed by its copy as a PNG.
        paragraph = _paragraph("")
        etree.SubElement(paragraph, f"{DRAW}frame").extend([images[-1], *element.iterfind("{*}desc")])
        yield paragraph
    else:
        for child in list(element):
            yield from _contents(child, package, seen)


def _paragraph(text: str) -> etree._Element:
    paragraph = etree.Element(f"{TEXT}p")
    paragraph.text = text
    return paragraph


def _row(cells: tuple[str, ...]) -> etree._Element:
    table = etree.Element(f"{TABLE}table")
    row = etree.SubElement(table, f"{TABLE}table-row")
    for cell in cells:
        etree.SubElement(row, f"{TABLE}table-cell").append(_paragraph(cell))
    return table
