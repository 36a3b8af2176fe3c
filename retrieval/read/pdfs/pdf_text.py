"""A PDF page's own text, and whether OCR has to add to it."""

from functools import cache, partial
from statistics import mode
from typing import NamedTuple

import pymupdf
from pymupdf import mupdf

from retrieval.read import drawing, illustrations, text_layer
from retrieval.read.pdfs import glyphs, pdf_images, typography
from retrieval.records import Box, Word


class Judged(NamedTuple):
    text: str
    is_scan: bool
    """OCR has to read all of it."""
    illustrated: bool
    """OCR has to read its pictures."""
    pictorial: bool


def judged(
    page: pymupdf.Page, ornaments: set[tuple[int, ...]], known: pymupdf.TextPage | None = None
) -> Judged:
    """`ornaments` gathers the sets of images that have proved not worth reading. A logo is on every page.

    `known` is its `text_page`, if the caller has that.
    """
    large, any_picture, objects = pdf_images.listed(page)
    if known and not large:
        extracted = known.this
    else:
        extracted = mupdf.FzStextPage(page.this, drawing.WITH_IMAGES if large else drawing.TEXT_OPTIONS)
    text = _plain(extracted)
    if text_layer.is_garbage(text):
        return Judged("", True, False, True)
    without_images = cache(partial(text_page, page)) if large else partial(pymupdf.TextPage, extracted)
    if mended := typography.mended(text, without_images):
        text = glyphs.text(mended)
    text, lossy = text_layer.without_unmapped(text)
    lossy = lossy or text_layer.is_doubtful(text)
    if len(text) < text_layer.LITTLE_TEXT:  # Only these pages are worth a second pass.
        marks, sheet = page.get_bboxlog(), page.rect * page.derotation_matrix
        any_picture = any(kind in text_layer.PICTURES for kind, _ in marks)
    else:
        marks = [("fill-image", box) for box in _images(extracted)] if large else []
        sheet = page.rect if marks else (0, 0, 1, 1)
        if large:
            any_picture = bool(marks)
        else:
            named = any_picture and objects not in ornaments and pdf_images.any_drawn(page)
            any_picture = named or pdf_images.any_inline(page, len(text))
    hidden, pictorial = text_layer.judge(text, marks, sheet)
    if lossy or hidden or not any_picture:
        return Judged(text, lossy or hidden, False, pictorial)
    with_images = extracted if large else mupdf.FzStextPage(page.this, drawing.WITH_IMAGES)
    pictures = drawing.pictures_in(pymupdf.TextPage(with_images))
    illustrated = illustrations.any_to_read(pictures, tuple(page.rect), is_first=not page.number)
    # Pages may share their resources, and each show only some.
    if not (illustrated or large) and 0 < len(objects) <= len(_images(with_images)):
        ornaments.add(objects)
    return Judged(text, False, illustrated, pictorial)


def _images(text: mupdf.FzStextPage) -> list[Box]:
    return [image["bbox"] for image in pymupdf.TextPage(text).extractIMGINFO()]


def words(page: pymupdf.Page) -> tuple[Word, ...]:
    """Less those for which OCR's are to be taken."""
    text = text_page(page)
    if text_layer.is_garbage(own := _plain(text.this)):
        return ()
    mended = typography.mended(own, lambda: text)
    kept, lossy = text_layer.without_unmapped(glyphs.text(mended) if mended else own)
    if text_layer.is_doubtful(kept):
        return ()
    found = glyphs.words(mended, tuple(text.rect)) if mended else drawing.words(text)
    return tuple(word for word in found if not (lossy and text_layer.has_unmapped(word.text)))


def sized_lines(text: pymupdf.TextPage) -> list[tuple[float, str]]:
    """Those that run across the page, each with the size of most of its print. Stamps run up the margin."""
    if text_layer.is_garbage(own := _plain(text.this)):
        return []
    if mended := typography.mended(own, lambda: text):
        lines = [line for line in glyphs.runs(mended, "\n") if line[0].heading[0] > 0.9]
        return [(mode(glyph.size for glyph in line), glyphs.text(line)) for line in lines]
    return [
        (
            max(spans, key=lambda span: len(span["text"].strip()))["size"],
            "".join(span["text"] for span in spans),
        )
        for block in text.extractDICT()["blocks"]
        for line in block["lines"]
        if line["dir"][0] > 0.9 and (spans := line["spans"])
    ]


def text_page(page: pymupdf.Page) -> pymupdf.TextPage:
    """Unlike `get_textpage`, this leaves out annotations and has the page's rotation applied."""
    return pymupdf.TextPage(mupdf.FzStextPage(page.this, drawing.TEXT_OPTIONS))


def _plain(text: mupdf.FzStextPage) -> str:
    """A fifth of the cost of `extractText`, and with a blank line between paragraphs."""
    buffer = mupdf.fz_new_buffer(16384)
    output = mupdf.FzOutput(buffer)
    mupdf.fz_print_stext_page_as_text(output, text)
    output.fz_close_output()
    return buffer.fz_buffer_extract().decode(errors="replace").strip()
