"""PowerPoint: its text through python-pptx, and each slide by itself for the renderer."""

import io
import logging
import re
import zipfile
import zlib
from html import escape
from pathlib import Path

import pptx
from pptx.oxml import parse_xml
from pptx.oxml.ns import nsdecls
from pptx.slide import Slide

from retrieval.errors import Unreadable
from retrieval.read import archive
from retrieval.read.formats import MEGABYTE
from retrieval.read.office import ooxml
from retrieval.read.presentations import shapes
from retrieval.read.presentations.drawingml import POINT
from retrieval.read.presentations.presentation import Presentation
from retrieval.read.presentations.shapes import Paragraph, Shape

log = logging.getLogger(__name__)
_SLIDE = re.compile(r"ppt/slides/[^/]+\.xml")
_LARGEST_SLIDE = 16 * MEGABYTE
_LARGEST_RENDERED = 6 * MEGABYTE
_MOST_BESIDE_SLIDES = 32 * MEGABYTE
_ANY_DECK = re.compile(rb"application/vnd\.[\w.-]+\.main\+xml")
_PLAIN_DECK = b"application/vnd.openxmlformats-officedocument.presentationml.presentation.main+xml"


class Slides(Presentation):
    def __init__(self, path: Path | io.BytesIO, legacy_encoding: str) -> None:
        self.file = path
        with archive.checked(path, "a PowerPoint presentation", holding="ppt/") as package:
            self._packed = _packed_slides(package)
            self._deck = pptx.Presentation(archive.lightened(package, _for_python_pptx(package)))
            self.about = ooxml.about(package)
        self._slides = list(self._deck.slides)
        if not self._slides:
            raise Unreadable("it has no slides")
        width, height = self._deck.slide_width or 9_144_000, self._deck.slide_height or 6_858_000
        self.sheet = (0, 0, width / POINT, height / POINT)
        self.page_count = len(self._slides)

    def shapes(self, number: int) -> list[Shape]:
        slide = self._slides[number - 1]
        if name := slide.element.get("member"):
            slide = Slide(parse_xml(zlib.decompress(self._packed[name])), slide.part)
        try:
            return shapes.on(slide, self.sheet)
        except (AttributeError, LookupError, TypeError, ValueError):
            log.info("Slide %d is read without its shapes", number, exc_info=True)
            return [Shape(self.sheet, tuple(map(Paragraph, ooxml.paragraphs_in(slide.element))))]

    def remarks(self, number: int) -> list[str]:
        slide = self._slides[number - 1]
        notes = slide.notes_slide.notes_text_frame if slide.has_notes_slide else None
        remarks = []
        if notes is not None:
            shapes.resolve(slide.notes_slide.element)
            remarks.append(notes.text.replace("\v", "\n").strip())
        for relation in slide.part.rels.values():
            if relation.reltype.endswith("/comments") and not relation.is_external:
                remarks += ooxml.paragraphs_in(archive.parsed(relation.target_part.blob))
        return remarks

    def alone(self, number: int) -> bytes:
        from retrieval.read.presentations import slide_package

        name = self._slides[number - 1].element.get("member")
        with zipfile.ZipFile(self.file) as package:
            if package.getinfo(name).file_size > _LARGEST_RENDERED:
                raise Unreadable("too full to render")
            return slide_package.alone(package, self._deck.part.partname.membername, name, number)


def _for_python_pptx(package: zipfile.ZipFile) -> dict[str, bytes]:
    """It would hold every slide's tree at once, so it gets stand-ins that only name their member.

    It also refuses Strict OOXML, shows and templates.
    """
    parts = {
        name: f'<p:sld {nsdecls("p")} member="{escape(name)}"/>'.encode()
        if _SLIDE.fullmatch(name)
        else ooxml.transitional(package.read(name))
        for name in archive.markup_sizes(package)
    }
    return parts | {"[Content_Types].xml": _ANY_DECK.sub(_PLAIN_DECK, parts.get("[Content_Types].xml", b""))}


def _packed_slides(package: zipfile.ZipFile) -> dict[str, bytes]:
    """Each slide's XML, compressed, by its name in the archive."""
    sizes = archive.markup_sizes(package)
    beside = sum(size for name, size in sizes.items() if not _SLIDE.fullmatch(name))
    archive.check_size(beside, _MOST_BESIDE_SLIDES, "of layouts, charts and speaker notes")
    packed = {}
    for name in filter(_SLIDE.fullmatch, sizes):
        archive.check_size(sizes[name], _LARGEST_SLIDE, "of markup in one slide")
        xml = ooxml.transitional(package.read(name))
        parse_xml(xml)  # A damaged slide refuses the deck now, or it would be indexed as an empty page.
        packed[name] = zlib.compress(xml, 1)
    return packed
