"""A drawn page into pixels, words or a page of a PDF."""

import io
from itertools import groupby

import pymupdf
from pymupdf import mupdf

from retrieval.read import illustrations
from retrieval.read.formats import LONGEST
from retrieval.read.hyphens import join_words
from retrieval.records import Box, Pixels, Word

# Ligatures are expanded, odd spaces become plain ones, and a glyph with no known character reads as U+FFFD.
TEXT_OPTIONS = mupdf.FzStextOptions(pymupdf.TEXT_MEDIABOX_CLIP)
WITH_IMAGES = mupdf.FzStextOptions(TEXT_OPTIONS.flags | pymupdf.TEXT_PRESERVE_IMAGES)
_COARSEST, _FINEST = 1500, 4200
"""Pixels to the page's shorter side, between which a picture goes to OCR at its own resolution."""

pymupdf.TOOLS.mupdf_display_errors(False)


def pixels(drawing: pymupdf.DisplayList, longest: int, region: Box, as_printed: bool = True) -> Pixels:
    """`as_printed` takes colours through CMYK, which is slow and dulls them. Results are keyed by such pixels."""
    import numpy as np

    page = drawing.rect
    clip = pymupdf.Rect(region) * pymupdf.Matrix(page.width, 0, 0, page.height, page.x0, page.y0)
    width, height = fitted(clip.width, clip.height, longest)
    matrix = clip.torect((0, 0, width, height))
    inks = mupdf.FzSeparations(0) if as_printed else mupdf.FzSeparations()
    pixmap = pymupdf.Pixmap("raw", mupdf.fz_new_pixmap(pymupdf.csRGB.this, width, height, inks, 0))
    pixmap.clear_with(255)
    # Were an image decoded for another size reused, the pixels would depend on what was rendered before.
    pymupdf.TOOLS.store_shrink(100)
    device = mupdf.fz_new_draw_device(mupdf.FzMatrix(), pixmap.this)
    area = mupdf.FzRect(0, 0, width, height)
    mupdf.fz_run_display_list(drawing.this, device, mupdf.FzMatrix(*matrix), area, mupdf.FzCookie())
    mupdf.fz_close_device(device)
    return np.frombuffer(pixmap.samples_mv, np.uint8).reshape(height, width, 3).copy()


def fitted(width: float, height: float, longest: int) -> tuple[int, int]:
    scale = longest / max(width, height)
    return max(round(width * scale), 1), max(round(height * scale), 1)


def text_of(drawing: pymupdf.DisplayList) -> pymupdf.TextPage:
    return pymupdf.TextPage(mupdf.FzStextPage(drawing.this, TEXT_OPTIONS))


def words(text: pymupdf.TextPage) -> tuple[Word, ...]:
    page = tuple(text.rect)
    lines = groupby(text.extractWORDS(), key=lambda word: word[5:7])
    return join_words([Word(word[4], (fractions(word[:4], page),)) for word in line] for _, line in lines)


def pictures_in(text: pymupdf.TextPage) -> list[Box]:
    """Those that are worth reading. The text must have been extracted `WITH_IMAGES`."""
    blocks = text.extractBLOCKS()
    prose = [(block[:4], len(block[4])) for block in blocks if not block[6]]
    return illustrations.worth_reading((block[:4] for block in blocks if block[6]), prose, tuple(text.rect))


def pictures_to_read(drawing: pymupdf.DisplayList) -> list[tuple[Box, int]]:
    """Each one's place on the page, and the pixels that its longest side should have."""
    text, page = pymupdf.TextPage(mupdf.FzStextPage(drawing.this, WITH_IMAGES)), drawing.rect
    images = [(pymupdf.Rect(one["bbox"]), one["width"] * one["height"]) for one in text.extractIMGINFO()]
    side, found = min(page.width, page.height), []
    for box in map(pymupdf.Rect, pictures_in(text)):
        own = max(
            ((count / abs(place)) ** 0.5 for place, count in images if place.intersects(box)), default=0
        )
        scale = min(max(own, _COARSEST / side), _FINEST / side)
        found.append(
            (fractions(tuple(box), tuple(page)), min(round(scale * max(box.width, box.height)), LONGEST))
        )
    return found


def fractions(box: Box, page: Box) -> Box:
    (left, top, right, bottom), (x, y, last_x, last_y) = box, page
    return (
        _share(left, x, last_x),
        _share(top, y, last_y),
        _share(right, x, last_x),
        _share(bottom, y, last_y),
    )


def _share(edge: float, start: float, end: float) -> float:
    return 0.0 if edge <= start else 1.0 if edge >= end else (edge - start) / (end - start)


def append(drawing: pymupdf.DisplayList, target: pymupdf.Document) -> None:
    buffer = io.BytesIO()
    writer = pymupdf.DocumentWriter(buffer)
    device = writer.begin_page(drawing.rect)
    mupdf.fz_run_display_list(
        drawing.this, device.this, mupdf.FzMatrix(), mupdf.FzRect(*drawing.rect), mupdf.FzCookie()
    )
    writer.end_page()
    writer.close()
    with pymupdf.open("pdf", buffer) as written:
        written.subset_fonts()
        target.insert_pdf(written)
