"""Rewrites what mammoth passes over in a Word document as markup that it reads."""

import re
import zipfile
from collections.abc import Iterable, Iterator

from lxml import etree
from lxml.builder import ElementMaker

from retrieval.read.office import charts, ooxml

_WORD = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
_W, _R, _VML = f"{{{_WORD}}}", f"{{{ooxml.RELATION}}}", "{urn:schemas-microsoft-com:vml}"
_make = ElementMaker(namespace=_WORD)
_MARK = "\ufdd0"
CHUNK = re.compile(f"{_MARK}([^{_MARK}<]*){_MARK}".encode())
"""Stands in the text where another file was inserted (altChunk), and holds that file's name in the archive."""
_NO_OBJECT = "\ufffc".encode()
"""Converters leave it where they dropped a drawing."""
_FRAMES = (f"{_W}drawing", f"{_W}pict", f"{_W}object", "{*}AlternateContent")
_ENTERED = {"pict", "object", "drawing", "group", "rect", "roundrect", "shape", "textbox", "Fallback"}
"""What mammoth looks into, on its way from a run to a text box."""


def simplified(xml: bytes, package: zipfile.ZipFile, member: str) -> bytes:
    parser = etree.XMLParser(resolve_entities=False, no_network=True, huge_tree=True, remove_comments=True)
    root = etree.fromstring(ooxml.transitional(xml).replace(_NO_OBJECT, b""), parser)
    parts = _Parts(package, member)
    etree.strip_tags(root, f"{_W}fldSimple", f"{_W}dir", f"{_W}bdo")
    for ruby in list(root.iter(f"{_W}ruby")):
        _unfold_ruby(ruby)
    _unfold_ruby_fields(root)
    for math in reversed(list(root.iter(f"{ooxml.MATH}oMath"))):
        _replace(math, [_make.r(_make.t(f" {ooxml.equation(math)} "))])
    etree.strip_tags(root, f"{ooxml.MATH}oMathPara")
    for choices in list(root.iter(f"{_W}ddList")):
        _show_choice(choices)
    for gap in root.iter(f"{_W}cr", f"{_W}ptab", f"{_W}br"):
        _part_words(gap)
    for frame in list(root.iter(f"{_W}framePr")):
        if frame.get(f"{_W}dropCap") in ("drop", "margin"):
            _join_to_next(frame.getparent().getparent())
    for chunk in list(root.iter(f"{_W}altChunk")):
        _replace(chunk, [_paragraph(f"{_MARK}{parts.member(chunk.get(f'{_R}id'))}{_MARK}")])
    # Inner ones first, since a text box may hold a chart.
    for frame in reversed(list(root.iter(*_FRAMES))):
        _open_frame(frame, parts)
    return etree.tostring(root, encoding="utf-8")


class _Parts:
    """The parts that one part refers to. Each is given once, so that repeating a reference multiplies nothing."""

    def __init__(self, package: zipfile.ZipFile, member: str) -> None:
        self._package = package
        self.relations = ooxml.relations(package, member)
        self._given = {""}

    def member(self, reference: str | None) -> str:
        name = self.relations[reference].member if reference in self.relations else ""
        if name in self._given:
            return ""
        self._given.add(name)
        return name

    def xml(self, reference: str | None) -> etree._Element:
        return ooxml.part(self._package, self.member(reference))


def _unfold_ruby(ruby: etree._Element) -> None:
    """The reading goes after the paragraph, where it breaks no phrase."""
    reading = "".join(text.text or "" for text in ruby.iterfind(f"{_W}rt//{_W}t"))
    _replace(ruby, [*ruby.iterfind(f"{_W}rubyBase/*"), _aside([_paragraph(reading)])])


def _unfold_ruby_fields(root: etree._Element) -> None:
    instruction = ""
    for element in list(root.iter(f"{_W}fldChar", f"{_W}instrText")):
        if element.tag == f"{_W}instrText":
            instruction += element.text or ""
            continue
        if ruby := ooxml.RUBY_FIELD.search(instruction):
            element.addprevious(_make.t(ruby[2]))
            element.addprevious(_aside([_paragraph(ruby[1])]))
        instruction = ""


def _show_choice(choices: etree._Element) -> None:
    """A drop-down field has no result of its own."""
    entries = [entry.get(f"{_W}val", "") for entry in choices.iterfind(f"{_W}listEntry")]
    result = choices.find(f"{_W}result")
    chosen = charts.number(result.get(f"{_W}val", "")) if result is not None else 0
    start = next(choices.iterancestors(f"{_W}fldChar"), None)
    if start is not None and chosen in range(len(entries)):
        start.addnext(_make.t(entries[int(chosen or 0)]))


def _part_words(gap: etree._Element) -> None:
    """mammoth drops every break but the plain one, which joins the words around it."""
    if gap.tag != f"{_W}br" or gap.get(f"{_W}type") in ("page", "column"):
        gap.tag = f"{_W}tab"


def _join_to_next(initial: etree._Element | None) -> None:
    following = None if initial is None else next(initial.itersiblings(f"{_W}p"), None)
    if initial is not None and following is not None:
        start = 0 if following.find(f"{_W}pPr") is None else 1
        following[start:start] = [child for child in initial if child.tag != f"{_W}pPr"]


def _open_frame(frame: etree._Element, parts: _Parts) -> None:
    """Puts beside a drawing what mammoth would not find in it. Of two versions, it reads only the older."""
    holder = frame.getparent()
    if holder is None or holder.tag.endswith(("}Choice", "}Fallback")):
        return
    if frame.tag.endswith("}AlternateContent"):
        newer, older = frame.find("{*}Choice"), frame.find("{*}Fallback")
        if newer is not None and older is None and holder.tag != f"{_W}r":
            _replace(frame, list(newer))
            return
        says_all = older is not None and next(older.iter(f"{_W}t", f"{_VML}textpath"), None) is not None
        version = older if says_all or newer is None else newer
        has_picture = older is not None and next(older.iter("{*}blip", "{*}imagedata"), None) is not None
        found = [] if version is None else list(_unread(version, parts, with_pictures=not has_picture))
    else:
        found = list(_unread(frame, parts, with_pictures=True))
    if found:
        frame.addnext(_aside(found))


def _unread(element: etree._Element, parts: _Parts, with_pictures: bool) -> Iterator[etree._Element]:
    for inner, is_read in _contents(element, etree.QName(element).localname in _ENTERED):
        match etree.QName(inner).localname:
            case "txbxContent" if not is_read:
                yield from list(inner)
            case "textpath" if inner.get("string"):
                yield _paragraph(inner.get("string", ""))
            case "chart":
                yield from _chart(charts.read(parts.xml(inner.get(f"{_R}id"))))
            case "relIds":
                yield from map(_paragraph, ooxml.paragraphs_in(parts.xml(inner.get(f"{_R}dm"))))
            case "txBody":
                yield from map(_paragraph, ooxml.paragraphs_in(inner))
            case "blip" if (
                with_pictures and _is_grouped(inner) and inner.get(f"{_R}embed") in parts.relations
            ):
                yield _make.p(etree.Element(f"{_VML}imagedata", {f"{_R}id": inner.get(f"{_R}embed", "")}))


def _contents(element: etree._Element, is_read: bool) -> Iterator[tuple[etree._Element, bool]]:
    """Each descendant outside text boxes, and whether mammoth gets as far as it."""
    for child in element.iterchildren(etree.Element):
        yield child, is_read
        name = etree.QName(child).localname
        if name != "txbxContent":
            yield from _contents(child, is_read and name in _ENTERED)


def _is_grouped(picture: etree._Element) -> bool:
    return next(picture.iterancestors("{*}wgp", "{*}wpc"), None) is not None


def _chart(chart: charts.Chart) -> Iterator[etree._Element]:
    for row in chart.rows:
        yield _make.tbl(_make.tr(*(_make.tc(_paragraph(cell)) for cell in row)))


def _paragraph(text: str) -> etree._Element:
    return _make.p(_make.r(_make.t(text)))


def _aside(blocks: Iterable[etree._Element]) -> etree._Element:
    """mammoth sets these after the paragraph that holds them."""
    return _make.pict(_make.txbxContent(*blocks))


def _replace(element: etree._Element, others: list[etree._Element]) -> None:
    for other in others:
        element.addprevious(other)
    element.getparent().remove(element)
