"""PowerPoint: a slide is a page, with its text and pictures in place, in black on white without its theme."""

import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from html import escape
from pathlib import Path
from typing import Any

import pptx
import pymupdf
from pptx.oxml import parse_xml
from pptx.oxml.ns import nsdecls
from pptx.slide import Slide
from pymupdf import mupdf

from retrieval.read import archive, illustrations, pictures, shapes, titles
from retrieval.read.formats import MEGABYTE
from retrieval.read.shapes import Paragraph, Shape
from retrieval.read.source import Source
from retrieval.records import Box, Document, Page

_CSS = """
body {margin: 0; font-family: sans-serif; color: #1c1e21}
p {margin: 0 0 0.25em 0; overflow-wrap: break-word}
span, td {background-color: white}
table {border-collapse: collapse; width: 100%}
td {border: 0.5px solid #8a9099; padding: 4px; font-size: 14px}
"""
_SMALLEST_BOX = 24
_MOST_DRAWN = 120_000
"""Characters of markup on one slide. By then its print is far too small to read, and the rest is only searched."""
_SLIDE = re.compile(r"ppt/slides/[^/]+\.xml")
_LARGEST_SLIDE = 16 * MEGABYTE
_MOST_BESIDE_SLIDES = 32 * MEGABYTE


class Slides(Source):
    def __init__(self, path: Path, legacy_encoding: str) -> None:
        self._path = path
        with archive.checked(path, "a PowerPoint presentation", holding="ppt/") as package:
            self._packed = _packed_slides(package)
            # python-pptx would hold every slide's tree at once, so it gets stand-ins that only name their member.
            stubs = {
                name: f'<p:sld {nsdecls("p")} member="{escape(name)}"/>'.encode() for name in self._packed
            }
            self._deck = pptx.Presentation(archive.lightened(package, stubs))
        self._slides = list(self._deck.slides)
        width, height = self._deck.slide_width or 9_144_000, self._deck.slide_height or 6_858_000
        self._sheet: Box = (0, 0, width / shapes.POINT, height / shapes.POINT)
        self.page_count = len(self._slides)

    def describe(self) -> Document:
        # A deck's metadata mostly still names the template it was made from.
        shown = next((shape.text for shape in self._shapes(1) if shape.is_title), "")
        return Document(
            self.page_count, titles.tidy(shown) or titles.trusted(self._deck.core_properties.title)
        )

    def page(self, number: int) -> Page:
        found = sorted(
            self._shapes(number), key=lambda shape: (not shape.is_title, shape.box[1], shape.box[0])
        )
        shown = "\n\n".join(filter(None, (shape.text for shape in found)))
        needs_ocr = illustrations.any_to_read([shape.box for shape in found if shape.picture], self._sheet)
        text = "\n\n".join(filter(None, [shown, *_remarks(self._slides[number - 1])]))
        return Page(number, text, needs_ocr=needs_ocr, pictorial=True)

    def draw(self, number: int) -> pymupdf.DisplayList:
        drawing = mupdf.FzDisplayList(mupdf.FzRect(*self._sheet))
        device = mupdf.fz_new_list_device(drawing)
        room = _MOST_DRAWN
        for shape in self._shapes(number):
            if shape.picture:
                with self._layer(device) as page:
                    _draw_picture(page, shape, archive.picture(self._path, shape.picture))
            elif shape.text and room:
                markup = _markup(shape)[:room]
                room -= len(markup)
                with self._layer(device) as page:
                    _draw_text(page, shape.box, markup)
        mupdf.fz_close_device(device)
        return pymupdf.DisplayList(drawing)

    @contextmanager
    def _layer(self, device: mupdf.FzDevice) -> Iterator[pymupdf.Page]:
        """A blank page for one shape, which is then drawn on `device`.

        On a shared page each shape takes longer than the one before, and keeps a whole copy of its fonts.
        """
        with pymupdf.open() as document:
            page = document.new_page(-1, *self._sheet[2:])
            yield page
            document.subset_fonts()
            mupdf.fz_run_page(page.this, device, mupdf.FzMatrix(), mupdf.FzCookie())

    def _shapes(self, number: int) -> list[Shape]:
        slide = self._slides[number - 1]
        if name := slide.element.get("member"):
            slide = Slide(parse_xml(zlib.decompress(self._packed[name])), slide.part)
        return shapes.on(slide, self._sheet)


def _packed_slides(package: zipfile.ZipFile) -> dict[str, bytes]:
    """Each slide's XML, compressed, by its name in the archive."""
    sizes = archive.markup_sizes(package)
    beside = sum(size for name, size in sizes.items() if not _SLIDE.fullmatch(name))
    archive.check_size(beside, _MOST_BESIDE_SLIDES, "of layouts, charts and speaker notes")
    packed = {}
    for name in filter(_SLIDE.fullmatch, sizes):
        archive.check_size(sizes[name], _LARGEST_SLIDE, "of markup in one slide")
        xml = package.read(name)
        parse_xml(xml)  # A damaged slide refuses the deck now, or it would be indexed as an empty page.
        packed[name] = zlib.compress(xml, 1)
    return packed


def _remarks(slide: Any) -> list[str]:
    """Speaker notes and comments."""
    notes = slide.notes_slide.notes_text_frame if slide.has_notes_slide else None
    remarks = [] if notes is None else [notes.text.replace("\v", "\n").strip()]
    for relation in slide.part.rels.values():
        if relation.reltype.endswith("/comments") and not relation.is_external:
            remarks += shapes.paragraphs_in(relation.target_part.blob)
    return remarks


def _draw_picture(page: pymupdf.Page, shape: Shape, data: bytes) -> None:
    picture = pictures.embedded(data)
    left, top, right, bottom = (max(share, 0) for share in shape.crop)
    if not picture or pymupdf.Rect(shape.box).is_empty:
        return
    width, height = picture.size
    kept = (
        round(left * width),
        round(top * height),
        round((1 - right) * width),
        round((1 - bottom) * height),
    )
    if not pymupdf.Rect(kept).is_empty:
        page.insert_image(shape.box, stream=pictures.as_jpeg(picture.crop(kept)), keep_proportion=False)


def _draw_text(page: pymupdf.Page, place: Box, markup: str) -> None:
    """Text shrinks to fit its box. A white backing keeps it legible over a picture."""
    left, top, right, bottom = place
    box = (
        pymupdf.Rect(left, top, max(right, left + _SMALLEST_BOX), max(bottom, top + _SMALLEST_BOX))
        & page.rect
    )
    if not box.is_empty:
        page.insert_htmlbox(box, markup, css=_CSS)


def _markup(shape: Shape) -> str:
    if not shape.rows:
        return "".join(map(_paragraph, shape.paragraphs))
    rows = ("".join(f"<td>{escape(cell)}</td>" for cell in row) for row in shape.rows)
    return f"<table><tr>{'</tr><tr>'.join(rows)}</tr></table>"


def _paragraph(paragraph: Paragraph) -> str:
    style = (
        f"font-size: {paragraph.size}px; text-align: {paragraph.align}; "
        f"margin-left: {24 * paragraph.level}px; font-weight: {'bold' if paragraph.bold else 'normal'}"
    )
    text = escape(paragraph.text).replace("\n", "<br>")
    bullet = "• " if paragraph.bulleted and text else ""
    return f'<p style="{style}"><span>{bullet}{text}</span></p>'
