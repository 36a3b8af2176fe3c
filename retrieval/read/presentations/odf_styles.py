"""The styles, lengths and places in an OpenDocument presentation."""

import math
import re
import zipfile

from lxml import etree

from retrieval.read import archive
from retrieval.read.office import odf
from retrieval.records import Box

Properties = dict[str, str]
"""By their names without a namespace."""
NUMBER = r"[-+]?(?:\d{1,9}\.?\d*|\.\d+)(?:[eE]-\d+)?"
_LENGTH = re.compile(rf"({NUMBER})\s*([a-z%]*)")
_POINTS = {"cm": 72 / 2.54, "mm": 72 / 25.4, "in": 72, "inch": 72, "pc": 12, "px": 0.75}
_ROTATION = re.compile(rf"rotate\s*\(\s*({NUMBER})")
_SHIFT = re.compile(r"translate\s*\(\s*([^\s,)]+)[\s,]+([^\s)]+)")
_DEEPEST = 20


class Styles:
    def __init__(self, package: zipfile.ZipFile, content: etree._Element) -> None:
        shared = archive.xml(package, "styles.xml")
        self._common = _named(shared, "{*}styles/*") | _named(shared, "{*}master-styles/*")
        # The automatic styles of the slides and those of their masters may have the same names.
        self._automatic = {root: _named(root, "{*}automatic-styles/*") for root in (shared, content)}

    def find(self, user: etree._Element, kind: str, name: str | None) -> etree._Element | None:
        """`kind` is a style's family, or else its tag. `user` is the element that names it."""
        own = self._automatic.get(user.getroottree().getroot(), {})
        return own.get((kind, name), self._common.get((kind, name)))

    def properties(self, user: etree._Element, kind: str, name: str | None, level: int = 1) -> Properties:
        """With those that it inherits. An outline has a style for each `level`."""
        found: Properties = {}
        for _ in range(_DEEPEST):
            if not name or (style := self.find(user, kind, name)) is None:
                break
            found = _own(style) | found
            name = odf.attributes(style).get("parent-style-name")
            if name and name.endswith("outline1") and level > 1:
                name, level = f"{name[:-1]}{level}", 1
        return found

    def of_shape(self, shape: etree._Element, level: int = 1) -> Properties:
        name = odf.attributes(shape).get("style-name")
        default = self._common.get(("graphic", None))
        own = self.properties(shape, "presentation", name, level) or self.properties(shape, "graphic", name)
        return ({} if default is None else _own(default)) | own

    def of_page(self, page: etree._Element) -> Properties:
        return self.properties(page, "drawing-page", odf.attributes(page).get("style-name"))

    def master(self, slide: etree._Element) -> etree._Element | None:
        return self._common.get(("master-page", odf.attributes(slide).get("master-page-name")))

    def layout(self, slide: etree._Element) -> Properties:
        if (master := self.master(slide)) is None:
            return {}
        return self.properties(master, "page-layout", odf.attributes(master).get("page-layout-name"))


def _named(root: etree._Element, path: str) -> dict[tuple[str, str | None], etree._Element]:
    described = ((odf.attributes(style), style) for style in root.iterfind(path))
    return {
        (said.get("family") or etree.QName(style).localname, said.get("name")): style
        for said, style in described
    }


def _own(style: etree._Element) -> Properties:
    found: Properties = {}
    for group in style.iterchildren(etree.Element):
        properties = odf.attributes(group)
        if group.tag.endswith("}text-properties"):
            properties.pop("opacity", None)
            if "color" in properties:
                properties.setdefault("use-window-font-color", "false")
        found |= properties
    return found


def length(value: str, whole: float = 0) -> float:
    """In points, or 0 if it is none. A percentage is of `whole`."""
    if not (match := _LENGTH.fullmatch(value.strip())):
        return 0
    return float(match[1]) * (whole / 100 if match[2] == "%" else _POINTS.get(match[2], 1))


def rotation(shape: etree._Element) -> float:
    """Clockwise, in radians."""
    match = _ROTATION.search(odf.attributes(shape).get("transform", ""))
    return -float(match[1]) if match else 0


def box_of(shape: etree._Element, sheet: Box) -> Box:
    """Before it is turned about its middle. In the file it turns about its corner."""
    said = odf.attributes(shape)
    if "width" not in said:
        return sheet
    x, y, width, height = (length(said.get(name, "")) for name in ("x", "y", "width", "height"))
    shift = _SHIFT.search(said.get("transform", ""))
    middle = complex(x + width / 2, y + height / 2) * complex(
        math.cos(turn := rotation(shape)), math.sin(turn)
    )
    if shift:
        middle += complex(length(shift[1]), length(shift[2]))
    return (
        middle.real - width / 2,
        middle.imag - height / 2,
        middle.real + width / 2,
        middle.imag + height / 2,
    )
