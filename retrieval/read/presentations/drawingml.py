"""Shapes in PowerPoint's markup, for what the slide renderer cannot draw as it is stored. Lengths are in points."""

from collections.abc import Iterable, Sequence
from html import escape

from lxml import etree
from pptx.oxml.ns import nsdecls

from retrieval.records import Box

POINT = 12_700
"""In the file's units."""
DEGREE = 60_000
NO_FILL = "<a:noFill/>"
INK = '<a:schemeClr val="tx1"/>'
Point = tuple[float, float]
Step = tuple[str, Sequence[Point]]
"""One of moveTo, lnTo, quadBezTo, cubicBezTo and close, with its points."""


def units(points: float) -> int:
    return round(min(max(points, -1e5), 1e5) * POINT)


def elements(markup: Iterable[str]) -> list[etree._Element]:
    return list(etree.fromstring(f"<shapes {nsdecls('a', 'p', 'r')}>{''.join(markup)}</shapes>"))


def solid(colour: str) -> str:
    return f"<a:solidFill>{colour}</a:solidFill>" if colour else NO_FILL


def outline(colour: str, width: float, ends: str = "") -> str:
    return f'<a:ln w="{units(min(abs(width), 1000))}">{solid(colour)}{ends}</a:ln>'


def preset(name: str, *adjustments: float) -> str:
    names = ["adj"] if len(adjustments) == 1 else [f"adj{index + 1}" for index in range(len(adjustments))]
    guides = "".join(
        f'<a:gd name="{one}" fmla="val {round(value)}"/>'
        for one, value in zip(names, adjustments, strict=True)
    )
    return f'<a:prstGeom prst="{name}"><a:avLst>{guides}</a:avLst></a:prstGeom>'


def path(steps: Iterable[Step], view: Box) -> str:
    """`view` is the shape's box in the units of the steps."""
    left, top, width, height = view[0], view[1], view[2] - view[0] or 1, view[3] - view[1] or 1

    def point(x: float, y: float) -> str:
        across, down = (
            round(min(max(share, -99), 99) * 1e5) for share in ((x - left) / width, (y - top) / height)
        )
        return f'<a:pt x="{across}" y="{down}"/>'

    inner = "".join(
        f"<a:{name}>{''.join(point(*one) for one in points)}</a:{name}>" for name, points in steps
    )
    return f'<a:custGeom><a:pathLst><a:path w="100000" h="100000">{inner}</a:path></a:pathLst></a:custGeom>'


def place(box: Box) -> str:
    width, height = (units(max(side, 0.01)) for side in (box[2] - box[0], box[3] - box[1]))
    return f'<a:off x="{units(box[0])}" y="{units(box[1])}"/><a:ext cx="{width}" cy="{height}"/>'


def shape(box: Box, look: str = NO_FILL, geometry: str = "", body: str = "", turn: str = "") -> str:
    """`look` is its fill and outline, `body` the inside of its text's body, and `turn` its rotation's attributes."""
    return (
        '<p:sp><p:nvSpPr><p:cNvPr id="0" name=""/><p:cNvSpPr/><p:nvPr/></p:nvSpPr><p:spPr>'
        f"<a:xfrm {turn}>{place(box)}</a:xfrm>{geometry or preset('rect')}{look}</p:spPr>"
        f"{f'<p:txBody>{body}</p:txBody>' if body else ''}</p:sp>"
    )


def polyline(points: Sequence[Point], look: str, is_closed: bool = False) -> str:
    across, down = zip(*points, strict=True)
    box = min(across), min(down), max(across), max(down)
    steps: list[Step] = [("moveTo", points[:1]), *(("lnTo", [point]) for point in points[1:])]
    if is_closed:
        steps.append(("close", []))
    return shape(box, look, path(steps, box))


def run(text: str, size: float, colour: str, style: str = "", font: str = "") -> str:
    """`style` has attributes such as b="1"."""
    face = f'<a:latin typeface="{escape(font)}"/>' if font else ""
    look = f'<a:rPr sz="{round(min(max(size, 1), 1000) * 100)}" {style}>{solid(colour)}{face}</a:rPr>'
    return f"<a:br>{look}</a:br>".join(
        f"<a:r>{look}<a:t>{escape(line)}</a:t></a:r>" for line in text.split("\n")
    )


def label(
    box: Box, text: str, size: float, colour: str = INK, align: str = "ctr", anchor: str = "ctr"
) -> str:
    frame = f'<a:bodyPr lIns="0" tIns="0" rIns="0" bIns="0" anchor="{anchor}"><a:normAutofit/></a:bodyPr>'
    return shape(box, body=f'{frame}<a:p><a:pPr algn="{align}"/>{run(text, size, colour)}</a:p>')
