"""What is on a slide, as plain values: where each thing lies, and its text or picture."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from lxml import etree
from pptx.enum.shapes import PP_PLACEHOLDER
from pptx.oxml.ns import qn
from pptx.oxml.xmlchemy import OxmlElement
from pptx.shapes.group import GroupShape
from pptx.shapes.picture import Picture

from retrieval.read import archive
from retrieval.read.office import charts, ooxml
from retrieval.read.presentations.drawingml import POINT
from retrieval.records import Box

_TITLES = (PP_PLACEHOLDER.TITLE, PP_PLACEHOLDER.CENTER_TITLE)
_EQUATION = "{http://schemas.microsoft.com/office/drawing/2010/main}m"
_ALIGNMENTS = {"ctr": "center", "r": "right"}
_Mapping = tuple[float, float, float, float]
"""Scale and shift across, then scale and shift down, from a group's units to points on the slide."""


@dataclass(frozen=True)
class Paragraph:
    text: str
    size: float = 18
    level: int = 0
    bold: bool = False
    bulleted: bool = False
    align: str = "left"


@dataclass(frozen=True)
class Shape:
    box: Box
    """In points."""
    paragraphs: tuple[Paragraph, ...] = ()
    rows: tuple[tuple[str, ...], ...] = ()
    picture: str = ""
    """Its name in the archive."""
    crop: Box = (0, 0, 0, 0)
    """The share of the picture that is cut from each side."""
    is_title: bool = False

    @property
    def text(self) -> str:
        return "\n".join(
            [*(paragraph.text for paragraph in self.paragraphs), *map("\t".join, self.rows)]
        ).strip()


def on(slide: Any, page: Box) -> list[Shape]:
    """Back to front."""
    resolve(slide.element)
    shapes = list(_walk(slide.shapes, (1 / POINT, 0, 1 / POINT, 0), page))
    for reference in slide.element.xpath("p:cSld/p:bg//a:blip/@r:embed"):
        shapes.insert(0, Shape(page, picture=_member(slide, reference)))
    return shapes


def resolve(slide: etree._Element) -> None:
    """Keeps one of each thing that comes in two versions, and makes equations text. Libraries pass over both."""
    for versions in reversed(list(slide.iter("{*}AlternateContent"))):
        older = versions.findall("{*}Fallback/*")
        has_words = any(versions.find(f"{{*}}Choice//{{*}}{name}") is not None for name in ("t", "chart"))
        for chosen in versions.findall("{*}Choice[1]/*") if has_words else older:
            versions.addprevious(chosen)
        versions.getparent().remove(versions)
    for equation in slide.findall(f".//{_EQUATION}"):
        run, text = OxmlElement("a:r"), OxmlElement("a:t")
        text.text = f" {ooxml.equation(equation)} "
        run.extend([*equation.findall(f".//{ooxml.MATH}r/{qn('a:rPr')}")[:1], text])
        equation.getparent().replace(equation, run)


def _walk(shapes: Any, mapping: _Mapping, page: Box) -> Iterator[Shape]:
    across, left, down, top = mapping
    for shape in shapes:
        box = page
        if None not in (shape.left, shape.top, shape.width, shape.height):
            x, y = left + across * shape.left, top + down * shape.top
            box = (x, y, x + across * shape.width, y + down * shape.height)
        if isinstance(shape, GroupShape):
            yield from _walk(shape.shapes, _inside(shape.element.grpSpPr.xfrm, box) or mapping, page)
        elif isinstance(shape, Picture):
            with suppress(KeyError, ValueError):  # A linked picture is not in the file.
                crop = (shape.crop_left, shape.crop_top, shape.crop_right, shape.crop_bottom)
                yield Shape(box, picture=_member(shape, shape.element.blip_rId or ""), crop=crop)
        elif getattr(shape, "has_table", False):
            # python-pptx's own `table.rows` looks through the whole table for each row.
            rows = (row.tc_lst for row in shape.element.xpath(".//a:tr"))
            yield Shape(box, rows=tuple(tuple(" ".join(cell.text.split()) for cell in row) for row in rows))
        elif shape.has_text_frame:
            for reference in shape.element.xpath("p:spPr/a:blipFill/a:blip/@r:embed"):
                with suppress(KeyError, ValueError):
                    yield Shape(box, picture=_member(shape, reference))
            yield _text(shape, box)
        else:
            yield from _framed(shape, box)


def _member(holder: Any, reference: str) -> str:
    return holder.part.related_part(reference).partname.membername


def _inside(frame: Any, box: Box) -> _Mapping | None:
    if frame is None or frame.chOff is None or frame.chExt is None or not (frame.chExt.cx and frame.chExt.cy):
        return None
    across, down = (box[2] - box[0]) / frame.chExt.cx, (box[3] - box[1]) / frame.chExt.cy
    return across, box[0] - across * frame.chOff.x, down, box[1] - down * frame.chOff.y


def _text(shape: Any, box: Box) -> Shape:
    role = shape.placeholder_format.type if shape.is_placeholder else None
    is_title, is_list = role in _TITLES, role in (PP_PLACEHOLDER.BODY, PP_PLACEHOLDER.OBJECT)
    if is_title:
        usual = 36
    elif is_list or role == PP_PLACEHOLDER.SUBTITLE:
        usual = 24
    else:
        usual = 12 if role else 18
    paragraphs = []
    for paragraph in shape.text_frame.paragraphs:
        element = paragraph._p
        sizes = element.xpath("a:r/a:rPr/@sz | a:pPr/a:defRPr/@sz")
        paragraphs.append(
            Paragraph(
                paragraph.text.replace("\v", "\n"),
                int(sizes[0]) / 100 if sizes else usual - 3 * min(paragraph.level, 3),
                paragraph.level,
                is_title or bool(element.xpath("a:r[1]/a:rPr[@b='1']")),
                bool(element.xpath("a:pPr/a:buChar")) or (is_list and not element.xpath("a:pPr/a:buNone")),
                _ALIGNMENTS.get("".join(element.xpath("a:pPr/@algn")), "left"),
            )
        )
    return Shape(box, tuple(paragraphs), is_title=is_title)


def _framed(shape: Any, box: Box) -> Iterator[Shape]:
    """A chart and SmartArt lie in parts of their own."""
    with suppress(KeyError):
        for reference in shape.element.xpath(".//*[local-name()='chart']/@r:id"):
            yield Shape(box, rows=charts.read(_part(shape, reference)).rows)
        for reference in shape.element.xpath(".//@r:dm"):
            yield Shape(
                box, tuple(Paragraph(text, 14) for text in ooxml.paragraphs_in(_part(shape, reference)))
            )


def _part(shape: Any, reference: str) -> etree._Element:
    return archive.parsed(shape.part.related_part(reference).blob)
