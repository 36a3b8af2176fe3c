"""A PDF page's own text, and whether OCR has to add to it."""

import re
from collections.abc import Iterator
from itertools import islice
from statistics import mode
from typing import NamedTuple

import pymupdf
from pymupdf import mupdf

from retrieval.read import drawing, glyphs, illustrations, text_layer, typography
from retrieval.records import Word

_LARGE_IMAGE, _WORDY_IMAGE = 400 * 400, 300 * 40
_MOST_LISTED, _DEEPEST_FORM = 40, 3
_INLINE_IMAGE = re.compile(rb"BI\s*/")


class Judged(NamedTuple):
    text: str
    is_scan: bool
    """OCR has to read all of it."""
    illustrated: bool
    """OCR has to read its pictures."""
    pictorial: bool


def judged(page: pymupdf.Page) -> Judged:
    large, any_picture = _listed_images(page)
    extracted = mupdf.FzStextPage(page.this, drawing.WITH_IMAGES if large else drawing.TEXT_OPTIONS)
    text = _plain(extracted)
    if text_layer.is_garbage(text):
        return Judged("", True, False, True)
    if mended := typography.mended(text, pymupdf.TextPage(extracted)):
        text = glyphs.text(mended)
    text, lossy = text_layer.without_unmapped(text)
    if len(text) < text_layer.LITTLE_TEXT:  # Only these pages are worth a second pass.
        marks, sheet = page.get_bboxlog(), page.rect * page.derotation_matrix
        any_picture = any(kind in text_layer.PICTURES for kind, _ in marks)
    else:
        any_picture = any_picture or _has_inline_image(page, len(text))
        images = pymupdf.TextPage(extracted).extractIMGINFO() if large else []
        marks, sheet = [("fill-image", image["bbox"]) for image in images], page.rect
    hidden, pictorial = text_layer.judge(text, marks, sheet)
    if lossy or hidden or not any_picture:
        return Judged(text, lossy or hidden, False, pictorial)
    with_images = extracted if large else mupdf.FzStextPage(page.this, drawing.WITH_IMAGES)
    pictures = drawing.pictures_in(pymupdf.TextPage(with_images))
    return Judged(text, False, illustrations.any_to_read(pictures, tuple(page.rect)), pictorial)


def _listed_images(page: pymupdf.Page) -> tuple[bool, bool]:
    """Whether its resources name a large image, and enough pixels for a few words. Far cheaper than drawing."""
    objects = mupdf.pdf_dict_gets(mupdf.pdf_page_resources(mupdf.pdf_page_from_fz_page(page.this)), "XObject")
    sizes = list(islice(_image_sizes(objects, 0), _MOST_LISTED))
    own = [pixels for pixels, depth in sizes if not depth][:20]
    wordy = len(sizes) == _MOST_LISTED or sum(pixels for pixels, _ in sizes) >= _WORDY_IMAGE
    return max(own, default=0) >= _LARGE_IMAGE, wordy


def _has_inline_image(page: pymupdf.Page, characters: int) -> bool:
    """No resource names one. It is sought only where the page's contents are far longer than its text needs."""
    contents = mupdf.pdf_page_contents(mupdf.pdf_page_from_fz_page(page.this))
    streams = [contents.pdf_array_get(index) for index in range(contents.pdf_array_len())] or [contents]
    length = sum(mupdf.pdf_dict_gets(stream, "Length").pdf_to_int() for stream in streams)
    return length > 3 * characters and bool(_INLINE_IMAGE.search(page.read_contents()))


def _image_sizes(objects: mupdf.PdfObj, depth: int) -> Iterator[tuple[int, int]]:
    """The pixels of each entry, none for a form, and how deep in forms it lies. A level comes before the next."""
    forms = []
    for index in range(objects.pdf_dict_len()):
        entry = objects.pdf_dict_get_val(index)
        if width := mupdf.pdf_dict_gets(entry, "Width").pdf_to_int():
            yield width * mupdf.pdf_dict_gets(entry, "Height").pdf_to_int(), depth
        else:
            yield 0, depth
            forms.append(entry)
    for form in forms if depth < _DEEPEST_FORM else ():
        yield from _image_sizes(mupdf.pdf_dict_getp(form, "Resources/XObject"), depth + 1)


def words(page: pymupdf.Page) -> tuple[Word, ...]:
    text = _text_page(page)
    if text_layer.is_garbage(own := _plain(text.this)):
        return ()
    mended = typography.mended(own, text)
    return glyphs.words(mended, tuple(text.rect)) if mended else drawing.words(text)


def sized_lines(page: pymupdf.Page) -> list[tuple[float, str]]:
    """Those that run across the page, each with the size of most of its print. Stamps run up the margin."""
    text = _text_page(page)
    if text_layer.is_garbage(own := _plain(text.this)):
        return []
    if mended := typography.mended(own, text):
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


def _text_page(page: pymupdf.Page) -> pymupdf.TextPage:
    """Unlike `get_textpage`, this leaves out annotations and has the page's rotation applied."""
    return pymupdf.TextPage(mupdf.FzStextPage(page.this, drawing.TEXT_OPTIONS))


def _plain(text: mupdf.FzStextPage) -> str:
    """A fifth of the cost of `extractText`, and with a blank line between paragraphs."""
    buffer = mupdf.fz_new_buffer(4096)
    output = mupdf.FzOutput(buffer)
    mupdf.fz_print_stext_page_as_text(output, text)
    output.fz_close_output()
    return buffer.fz_buffer_extract().decode(errors="replace").strip()
