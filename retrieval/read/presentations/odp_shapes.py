"""An OpenDocument slide as a PowerPoint one, since no renderer draws it without an office suite."""

import io
import math
import re
import zipfile
from collections.abc import Iterator
from html import escape

import pptx
from lxml import etree
from pptx.parts.image import Image
from pptx.parts.slide import SlidePart

from retrieval.read import archive
from retrieval.read.office import odf
from retrieval.read.office.odf import DRAW, PARAGRAPHS, TABLE, TEXT
from retrieval.read.presentations import chart_shapes, drawingml, odp_outlines
from retrieval.read.presentations.drawingml import DEGREE, NO_FILL, solid, units
from retrieval.read.presentations.odf_styles import Properties, Styles, box_of, length, rotation
from retrieval.read.presentations.slide_look import Pictures
from retrieval.records import Box

_BLANK_LAYOUT = 6
_MOST_SHAPES = 5000
_ALIGNMENTS = {"center": "ctr", "end": "r", "right": "r", "justify": "just"}
_ANCHORS = {"middle": "ctr", "bottom": "b"}
_PADDINGS = {"lIns": "left", "tIns": "top", "rIns": "right", "bIns": "bottom"}
_BLACK, _WHITE, _GREY = map(odf.colour, ("#000000", "#ffffff", "#999999"))


def as_pptx(slide: etree._Element, styles: Styles, package: zipfile.ZipFile, sheet: Box) -> bytes:
    deck = pptx.Presentation()
    deck.slide_width, deck.slide_height = (pptx.util.Emu(units(side)) for side in sheet[2:])
    target = deck.slides.add_slide(deck.slide_layouts[_BLANK_LAYOUT])
    shapes = list(_Translation(styles, package, target.part, sheet).slide(slide))
    target.shapes.element.extend(drawingml.elements(shapes))
    for count, names in enumerate(target.element.iter("{*}cNvPr"), 1):
        names.set("id", str(count))
    deck.save(buffer := io.BytesIO())
    return buffer.getvalue()


class _Translation:
    def __init__(self, styles: Styles, package: zipfile.ZipFile, part: SlidePart, sheet: Box) -> None:
        self._styles, self._package, self._part, self._sheet = styles, package, part, sheet
        self._pictures = Pictures()
        self._page: Properties = {}
        self._room = _MOST_SHAPES

    def slide(self, slide: etree._Element) -> Iterator[str]:
        master, own = self._styles.master(slide), self._styles.of_page(slide)
        self._page = own if "fill" in own or master is None else self._styles.of_page(master)
        yield drawingml.shape(self._sheet, self._fill(slide, self._page))
        if master is not None and own.get("background-objects-visible") != "false":
            # What has a class there is a placeholder, for the slide to fill.
            yield from self._group([shape for shape in master if "class" not in odf.attributes(shape)])
        yield from self._group(list(slide))

    def _group(self, shapes: list[etree._Element]) -> Iterator[str]:
        for shape in shapes:
            if shape.tag in (f"{DRAW}g", f"{DRAW}a"):
                yield from self._group(list(shape))
            elif str(shape.tag).startswith(DRAW) and self._room > 0:
                self._room -= 1
                yield from self._shape(shape)

    def _shape(self, shape: etree._Element) -> Iterator[str]:
        said, style, box = odf.attributes(shape), self._styles.of_shape(shape), box_of(shape, self._sheet)
        if "x1" in said:
            ends = [(length(said.get(f"x{end}", "")), length(said.get(f"y{end}", ""))) for end in (1, 2)]
            yield drawingml.polyline(ends, NO_FILL + _outline(style))
            across, down = (sum(pair) / 2 for pair in zip(*ends, strict=True))
            yield drawingml.shape(
                (across - 99, down - 20, across + 99, down + 20), body=self._body(shape, style)
            )
        elif (inner := shape.find(f"{DRAW}object")) is not None:
            self._room -= _MOST_SHAPES // 25
            found = odf.embedded(self._package, inner)
            yield from (
                [drawingml.label(box, found, 18)]
                if isinstance(found, str)
                else chart_shapes.shapes(found, box)
            )
        elif (table := shape.find(f"{TABLE}table")) is not None:
            yield self._table(table, box)
        else:
            custom = shape.find("{*}enhanced-geometry")
            mirrors = {} if custom is None else odf.attributes(custom)
            turn = f'rot="{round(math.degrees(rotation(shape)) % 360 * DEGREE)}"'
            for name, side in (("flipH", "horizontal"), ("flipV", "vertical")):
                turn += (
                    f' {name}="{int(mirrors.get(f"mirror-{side}") == "true" or style.get("mirror") == side)}"'
                )
            picture = odf.picture_in(shape, self._package)
            fill = self._picture(picture, style.get("clip", "")) if picture else self._fill(shape, style)
            geometry = odp_outlines.geometry(shape)
            look = fill + _outline(style) if geometry else NO_FILL
            yield drawingml.shape(box, look, geometry or "", self._body(shape, style), turn)

    def _fill(self, user: etree._Element, style: Properties) -> str:
        def named(kind: str, name: str) -> Properties:
            found = self._styles.find(user, kind, style.get(name))
            return {} if found is None else odf.attributes(found)

        def colour(value: str) -> str:
            opacity = min(max(round(length(style.get("opacity", "100%"), 100_000)), 0), 100_000)
            return odf.colour(value).replace("/>", f'><a:alpha val="{opacity}"/></a:srgbClr>')

        match style.get("fill"):
            case "solid" | "hatch" if style["fill"] == "solid" or style.get("fill-hatch-solid") == "true":
                return solid(colour(style.get("fill-color", "")))
            case "bitmap":
                return self._picture(named("fill-image", "fill-image-name").get("href", ""))
            case "gradient":
                gradient = named("gradient", "fill-gradient-name")
                return _gradient(
                    gradient, *(colour(gradient.get(f"{end}-color", "")) for end in ("start", "end"))
                )
        return NO_FILL

    def _picture(self, member: str, clip: str = "") -> str:
        original = archive.read(self._package, member)
        if not (data := self._pictures.fit(original)):
            return NO_FILL
        _, reference = self._part.get_or_add_image_part(io.BytesIO(data))
        crop = ""
        if any(cuts := [length(cut) for cut in re.findall(r"[-\d.]+[a-z]+", clip)]) and len(cuts) == 4:
            image = Image.from_blob(original)
            width, height = (72 * pixels / dpi for pixels, dpi in zip(image.size, image.dpi, strict=True))
            sides = zip("trbl", cuts, (height, width) * 2, strict=True)
            crop = " ".join(
                f'{side}="{round(min(max(cut / whole, 0), 0.95) * 1e5)}"' for side, cut, whole in sides
            )
        stretch = "<a:stretch><a:fillRect/></a:stretch>"
        return f'<a:blipFill><a:blip r:embed="{reference}"/><a:srcRect {crop}/>{stretch}</a:blipFill>'

    def _body(self, shape: etree._Element, style: Properties) -> str:
        if not any(odf.lines(shape)):
            return ""
        frame = " ".join(
            f'{name}="{units(length(style.get(f"padding-{side}", "4pt")))}"'
            for name, side in _PADDINGS.items()
        )
        anchor = _ANCHORS.get(style.get("textarea-vertical-align", ""), "t")
        shrinks = "true" in (style.get("shrink-to-fit"), style.get("fit-to-size"))
        paragraphs = (
            self._paragraph(one, self._styles.of_shape(shape, len(list(one.iterancestors(f"{TEXT}list")))))
            for one in shape.iter(*PARAGRAPHS)
        )
        fit = "<a:normAutofit/>" if shrinks else ""
        return f'<a:bodyPr {frame} anchor="{anchor}">{fit}</a:bodyPr>{"".join(paragraphs)}'

    def _paragraph(self, paragraph: etree._Element, shape: Properties) -> str:
        def inherited(span: etree._Element) -> Properties:
            return style if span is paragraph else inherited(span.getparent()) | self._own(span, "text")

        style = shape | self._own(paragraph, "paragraph")
        ground = shape if shape.get("fill") == "solid" else self._page
        runs = "".join(_run(text, inherited(holder), ground) for text, holder in odf.runs(paragraph) if text)
        lists = list(paragraph.iterancestors(f"{TEXT}list"))
        bullet = (
            self._bullet(lists) if lists and runs and paragraph.getparent().tag == f"{TEXT}list-item" else ""
        )
        indent = f'marL="{units(24 * min(len(lists), 9))}" indent="{units(-24)}"' if bullet else ""
        spaces = "".join(
            f'<a:{name}><a:spcPts val="{round(100 * min(abs(length(style.get(side, ""))), 999))}"/></a:{name}>'
            for name, side in (("spcBef", "margin-top"), ("spcAft", "margin-bottom"))
        )
        align = _ALIGNMENTS.get(style.get("text-align", ""), "l")
        return f'<a:p><a:pPr algn="{align}" {indent}>{spaces}{bullet}</a:pPr>{runs}</a:p>'

    def _own(self, element: etree._Element, family: str) -> Properties:
        return self._styles.properties(element, family, odf.attributes(element).get("style-name"))

    def _bullet(self, lists: list[etree._Element]) -> str:
        style = self._styles.find(lists[-1], "list-style", odf.attributes(lists[-1]).get("style-name"))
        level = {} if style is None or len(style) < len(lists) else odf.attributes(style[len(lists) - 1])
        if "num-format" in level:
            return '<a:buAutoNum type="arabicPeriod"/>' if level["num-format"] else ""
        sign = level.get("bullet-char", "•")
        return f'<a:buChar char="{escape(sign) if sign and sign < "→" else "•"}"/>'

    def _table(self, table: etree._Element, box: Box) -> str:
        rows = table.findall(f".//{TABLE}table-row")
        count = max(map(len, rows), default=1) or 1
        columns = (self._own(column, "table-column") for column in table.iter(f"{TABLE}table-column"))
        widths = [length(column.get("column-width", "")) for column in columns]
        if len(widths) != count or min(widths) <= 0:
            widths = [(box[2] - box[0]) / count] * count
        grid = "".join(f'<a:gridCol w="{units(width)}"/>' for width in widths)
        inner = "".join(
            f'<a:tr h="{units((box[3] - box[1]) / len(rows))}">'
            + "".join(
                self._cell(row, cell) for cell in [*row, *[etree.Element("empty")] * (count - len(row))]
            )
            + "</a:tr>"
            for row in rows
        )
        return (
            '<p:graphicFrame><p:nvGraphicFramePr><p:cNvPr id="0" name=""/><p:cNvGraphicFramePr/><p:nvPr/>'
            f"</p:nvGraphicFramePr><p:xfrm>{drawingml.place(box)}</p:xfrm><a:graphic><a:graphicData"
            f' uri="http://schemas.openxmlformats.org/drawingml/2006/table"><a:tbl><a:tblPr/><a:tblGrid>{grid}'
            f"</a:tblGrid>{inner}</a:tbl></a:graphicData></a:graphic></p:graphicFrame>"
        )

    def _cell(self, row: etree._Element, cell: etree._Element) -> str:
        name = odf.attributes(cell).get("style-name") or odf.attributes(row).get("default-cell-style-name")
        style = self._styles.properties(row, "table-cell", name)
        paragraphs = "".join(self._paragraph(one, style) for one in cell.iter(*PARAGRAPHS)) or "<a:p/>"
        borders = "".join(f'<a:ln{side} w="6350">{solid(_GREY)}</a:ln{side}>' for side in "LRTB")
        look = f"<a:tcPr>{borders}{self._fill(row, style)}</a:tcPr>"
        said = odf.attributes(cell)
        across, down = (
            max(round(length(said.get(f"number-{way}-spanned", ""))), 1) for way in ("columns", "rows")
        )
        span = (
            'hMerge="1"'
            if cell.tag == f"{TABLE}covered-table-cell"
            else f'gridSpan="{across}" rowSpan="{down}"'
        )
        return f"<a:tc {span}><a:txBody><a:bodyPr/>{paragraphs}</a:txBody>{look}</a:tc>"


def _run(text: str, style: Properties, ground: Properties) -> str:
    colour = odf.colour(style.get("color", ""))
    if not colour or style.get("use-window-font-color") == "true":
        behind = ground.get("fill-color", "") if ground.get("fill") == "solid" else ""
        colour = _WHITE if odf.colour(behind) and sum(bytes.fromhex(behind[1:])) < 300 else _BLACK
    weight = style.get("font-weight", "")
    look = (
        f'b="{int(weight == "bold" or length(weight) >= 600)}" i="{int(style.get("font-style") == "italic")}"'
    )
    font = style.get("font-name") or style.get("font-family", "Arial")
    return drawingml.run(
        text, length(style.get("font-size", ""), 18) or 18, colour, look, font.strip("'0123456789")
    )


def _outline(style: Properties) -> str:
    if style.get("stroke", "none") == "none":
        return ""
    ends = "".join(
        f'<a:{name} type="triangle"/>'
        for name, end in (("headEnd", "start"), ("tailEnd", "end"))
        if style.get(f"marker-{end}")
    )
    return drawingml.outline(
        odf.colour(style.get("stroke-color", "")), length(style.get("stroke-width", "")) or 0.75, ends
    )


def _gradient(gradient: Properties, start: str, end: str) -> str:
    if not (start and end):
        return NO_FILL
    # An angle without a unit is in tenths of a degree. At none, the gradient runs downwards.
    angle = gradient.get("angle", "")
    degrees = length(angle) if angle.endswith("deg") else length(angle) / 10
    colours, course = [start, end], f'<a:lin ang="{round((90 - degrees) % 360 * DEGREE)}" scaled="0"/>'
    if gradient.get("style") == "axial":
        colours.append(start)
    elif gradient.get("style", "linear") != "linear":
        colours.reverse()
        course = '<a:path path="circle"><a:fillToRect l="50000" t="50000" r="50000" b="50000"/></a:path>'
    stops = "".join(
        f'<a:gs pos="{100_000 * at // (len(colours) - 1)}">{one}</a:gs>' for at, one in enumerate(colours)
    )
    return f"<a:gradFill><a:gsLst>{stops}</a:gsLst>{course}</a:gradFill>"
