"""The outline of an OpenDocument shape, in PowerPoint's markup."""

import re
from collections.abc import Iterator

import pymupdf
from lxml import etree
from pptx.enum.shapes import MSO_SHAPE

from retrieval.read.office import odf
from retrieval.read.presentations import drawingml
from retrieval.read.presentations.drawingml import Point, Step
from retrieval.read.presentations.odf_styles import NUMBER

_KNOWN = {shape.xml_value for shape in MSO_SHAPE}
_PRESETS = {
    **dict.fromkeys(("circle", "ellipse"), "ellipse"),
    "round-rectangle": "roundRect",
    "isosceles-triangle": "triangle",
    "right-triangle": "rtTriangle",
    "pentagon-right": "homePlate",
    "ring": "donut",
    "cross": "plus",
    "smiley": "smileyFace",
    "paper": "foldedCorner",
    "rectangular-callout": "wedgeRectCallout",
    "round-rectangular-callout": "wedgeRoundRectCallout",
    "round-callout": "wedgeEllipseCallout",
}
"""The other names mostly differ only in spelling, as right-arrow and rightArrow do."""
_STEPS = {"M": ("moveTo", 1), "L": ("lnTo", 1), "Q": ("quadBezTo", 2), "C": ("cubicBezTo", 3)}
_PLAIN_PATH = re.compile(r"[MLQCZNFS\d\s,.-]+")
_SVG_PATH = re.compile(r"[A-Za-z\d\s,.+-]+")


def geometry(shape: etree._Element) -> str | None:
    """None for a free form that is given by formulas."""
    said = odf.attributes(shape)
    if (custom := shape.find("{*}enhanced-geometry")) is not None:
        said = odf.attributes(custom)
    name = etree.QName(shape).localname.replace("frame", "rect") if custom is None else said.get("type", "")
    name = _PRESETS.get(name) or re.sub("-(.)", lambda match: match[1].upper(), name.removeprefix("ooxml-"))
    if (name := name.replace("flowchart", "flowChart")) in _KNOWN:
        return drawingml.preset(name)
    left, top, width, height = [*_numbers(said.get("viewBox", "")), 0, 0, 0, 0][:4]
    if not width:
        width, height = [*_numbers(said.get("sub-view-size", "")), 21_600, 21_600][:2]
    if _PLAIN_PATH.fullmatch(said.get("enhanced-path", "")):
        steps = _plain_steps(said["enhanced-path"])
    elif "points" in said:
        steps = _plain_steps(f"M {said['points']} {'Z' if name == 'polygon' else ''}")
    elif _SVG_PATH.fullmatch(said.get("d", "")):
        steps = _svg_steps(said["d"])
    else:
        return None if "onPrimitive" in name else drawingml.preset("rect")
    return drawingml.path(steps, (left, top, left + width, top + height))


def _numbers(text: str) -> list[float]:
    return [float(number) for number in re.findall(NUMBER, text)]


def _plain_steps(path: str) -> Iterator[Step]:
    for command, text in re.findall(r"([A-Z])([^A-Z]*)", path):
        numbers = _numbers(text)
        points = list(zip(numbers[::2], numbers[1::2], strict=False))
        if command == "Z":
            yield "close", []
        elif command in _STEPS:
            name, count = _STEPS[command]
            for start in range(0, len(points) - count + 1, count):
                yield "lnTo" if start and command == "M" else name, points[start : start + count]


def _svg_steps(path: str) -> Iterator[Step]:
    """MuPDF turns all of SVG's commands into lines and curves."""
    svg = f'<svg width="99999" height="99999"><path fill="none" stroke="black" d="{path}"/></svg>'
    with pymupdf.open("svg", svg.encode()) as document:
        items = [item for drawing in document[0].get_cdrawings() for item in drawing["items"]]
    reached: Point | None = None
    for kind, *points in items:
        if kind == "re":
            left, top, right, bottom = points[0]
            points = [(left, top), (right, top), (right, bottom), (left, bottom), (left, top)]
        elif kind == "qu":
            points = [points[0][corner] for corner in (0, 1, 3, 2, 0)]
        if points[0] != reached:
            yield "moveTo", points[:1]
        if kind == "c":
            yield "cubicBezTo", points[1:]
        else:
            yield from (("lnTo", [point]) for point in points[1:])
        reached = points[-1]
