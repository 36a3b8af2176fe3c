"""One slide as a presentation of its own, with only what the renderer can draw, and nothing from outside the file."""

import io
import zipfile
from collections.abc import Iterator

from lxml import etree
from pptx.oxml.ns import qn

from retrieval.read import archive
from retrieval.read.office import charts, ooxml
from retrieval.read.presentations import chart_shapes, drawingml, shapes
from retrieval.read.presentations.drawingml import POINT
from retrieval.read.presentations.slide_look import Pictures

_R = f"{{{ooxml.RELATION}}}"
_PACKAGE = "http://schemas.openxmlformats.org/package/2006"
_TYPE = "application/vnd.openxmlformats-officedocument"
_UNDRAWN = (
    *("timing", "transition", "extLst", "custDataLst", "controls", "videoFile", "audioFile", "hlinkHover"),
    *("notesMasterIdLst", "handoutMasterIdLst", "embeddedFontLst", "custShowLst", "stCxn", "endCxn"),
)
_MOST_CHARTS = 24


def alone(package: zipfile.ZipFile, deck: str, slide: str, number: int) -> bytes:
    """`deck` and `slide` are members of the archive."""
    kinds = {deck: "presentation.main", slide: "slide"}
    holder = slide
    for kind in ("slideLayout", "slideMaster", "theme"):
        holder = next(one.member for one in ooxml.relations(package, holder).values() if one.kind == kind)
        kinds[holder] = kind
    kinds |= {
        one.member: one.kind for one in ooxml.relations(package, deck).values() if one.kind == "tableStyles"
    }
    pictures, buffer = Pictures(), io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as copy:
        for member in kinds:
            root, relations = ooxml.part(package, member), ooxml.relations(package, member)
            _mend(root, package, relations)
            if member == deck:
                root.set("firstSlideNum", str(number - 1 + int(root.get("firstSlideNum", 1))))
            kept = {key: relation for key, relation in relations.items() if relation.member in kinds}
            for key in dict.fromkeys(blip.get(f"{_R}embed") for blip in root.iter("{*}blip")):
                if key in relations and (
                    picture := pictures.fit(archive.read(package, relations[key].member))
                ):
                    name = f"ppt/media/{len(copy.filelist)}.{'png' if picture[1:4] == b'PNG' else 'jpg'}"
                    copy.writestr(name, picture)
                    kept[key] = ooxml.Relation("image", name)
            _drop_references(root, kept)
            copy.writestr(member, etree.tostring(root, encoding="utf-8"))
            copy.writestr(ooxml.relations_of(member), _listed(kept))
        copy.writestr("_rels/.rels", _listed({"deck": ooxml.Relation("officeDocument", deck)}))
        copy.writestr("[Content_Types].xml", _types(kinds))
    return buffer.getvalue()


def _mend(root: etree._Element, package: zipfile.ZipFile, relations: dict[str, ooxml.Relation]) -> None:
    shapes.resolve(root)
    etree.strip_elements(root, *(f"{{*}}{name}" for name in _UNDRAWN))
    root.attrib.pop("show", None)

    def part(reference: str | None) -> etree._Element:
        return ooxml.part(package, relations[reference].member if reference in relations else "")

    frames = [frame for frame in root.iter(qn("p:graphicFrame")) if frame.find(".//{*}tbl") is None]
    for count, frame in enumerate(frames):
        left, top, width, height = (
            int(frame.xpath(f"string(*[local-name()='xfrm']/*/@{name})") or 0) / POINT
            for name in ("x", "y", "cx", "cy")
        )
        box = left, top, left + width, top + height
        chart, diagram = frame.find(".//{*}chart"), frame.find(".//{*}relIds")
        if chart is not None and count < _MOST_CHARTS:
            drawn = drawingml.elements(chart_shapes.shapes(charts.read(part(chart.get(f"{_R}id"))), box))
        elif diagram is not None and count < _MOST_CHARTS:
            data = part(diagram.get(f"{_R}dm"))
            drawing = part(data.xpath("string(.//*[local-name()='dataModelExt']/@relId)"))
            words = drawingml.label(box, "\n".join(ooxml.paragraphs_in(data)), 14)
            drawn = list(_diagram(drawing, left, top)) or drawingml.elements([words])
        else:  # An embedded object has a picture of itself.
            drawn = frame.findall(f".//{qn('p:pic')}")[:1]
        for element in drawn:
            frame.addprevious(element)
        frame.getparent().remove(frame)
    for field in root.iter(qn("a:fld")):  # A date stays as it was saved, so that the page does not change.
        if field.get("type") != "slidenum":
            etree.strip_elements(field, "{*}pPr")
            field.attrib.clear()
            field.tag = qn("a:r")
    for count, names in enumerate(root.iter(qn("p:cNvPr")), 1):
        names.set("id", str(count))
        etree.strip_elements(names, "{*}hlinkClick")


def _diagram(drawing: etree._Element, left: float, top: float) -> Iterator[etree._Element]:
    """PowerPoint saves SmartArt as ordinary shapes too, in a namespace of their own."""
    for saved in list(drawing.iter("{*}sp")):
        for corner in saved.iter("{*}off"):
            corner.set("x", str(int(corner.get("x", 0)) + drawingml.units(left)))
            corner.set("y", str(int(corner.get("y", 0)) + drawingml.units(top)))
        etree.strip_elements(saved, "{*}blipFill", "{*}extLst")
        (shape,) = drawingml.elements([drawingml.shape((0, 0, 0, 0))])
        del shape[1:]
        for name in ("spPr", "style", "txBody"):
            if (child := saved.find(f"{{*}}{name}")) is not None:
                child.tag = qn(f"p:{name}")
                shape.append(child)
        yield shape


def _drop_references(root: etree._Element, kept: dict[str, ooxml.Relation]) -> None:
    """To other slides and layouts, and to pictures that cannot be shown."""
    for element in list(root.iter("{*}sldId", "{*}sldMasterId", "{*}sldLayoutId", "{*}blip")):
        if (element.get(f"{_R}id") or element.get(f"{_R}embed")) in kept:
            element.attrib.pop(f"{_R}link", None)
        elif not element.tag.endswith("}blip"):
            element.getparent().remove(element)
        elif (picture := next(element.iterancestors(qn("p:pic")), None)) is not None:
            picture.getparent().remove(picture)
        else:
            fill = element.getparent()
            fill.clear()
            fill.tag = qn("a:buNone" if fill.tag.endswith("}buBlip") else "a:noFill")


def _listed(relations: dict[str, ooxml.Relation]) -> bytes:
    root = etree.Element("Relationships", xmlns=f"{_PACKAGE}/relationships")
    for key, (kind, member) in relations.items():
        etree.SubElement(root, "Relationship", Id=key, Type=f"{ooxml.RELATION}/{kind}", Target=f"/{member}")
    return etree.tostring(root)


def _types(kinds: dict[str, str]) -> bytes:
    root = etree.Element("Types", xmlns=f"{_PACKAGE}/content-types")
    relations = "application/vnd.openxmlformats-package.relationships+xml"
    for suffix, name in {"png": "image/png", "jpg": "image/jpeg", "rels": relations}.items():
        etree.SubElement(root, "Default", Extension=suffix, ContentType=name)
    for member, kind in kinds.items():
        name = f"{_TYPE}.theme+xml" if kind == "theme" else f"{_TYPE}.presentationml.{kind}+xml"
        etree.SubElement(root, "Override", PartName=f"/{member}", ContentType=name)
    return etree.tostring(root)
