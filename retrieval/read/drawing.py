"""A drawn page into pixels, words or a page of a PDF."""

import io
from itertools import groupby

import pymupdf
from pymupdf import mupdf

from retrieval.read.hyphens import join_words
from retrieval.records import Box, Pixels, Word

# Ligatures are expanded, odd spaces become plain ones, and a glyph with no known character reads as U+FFFD.
TEXT_OPTIONS = mupdf.FzStextOptions(pymupdf.TEXT_MEDIABOX_CLIP)

pymupdf.TOOLS.mupdf_display_errors(False)


def pixels(drawing: pymupdf.DisplayList, longest: int, region: Box) -> Pixels:
    import numpy as np

    page = drawing.rect
    clip = pymupdf.Rect(region) * pymupdf.Matrix(page.width, 0, 0, page.height, page.x0, page.y0)
    width, height = fitted(clip.width, clip.height, longest)
    matrix = clip.torect((0, 0, width, height))
    pixmap = pymupdf.Pixmap(pymupdf.csRGB, (0, 0, width, height), False)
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


def fractions(box: Box, page: Box) -> Box:
    left, top, right, bottom = (
        min(max((edge - page[axis]) / (page[axis + 2] - page[axis]), 0.0), 1.0)
        for edge, axis in zip(box, (0, 1, 0, 1), strict=True)
    )
    return left, top, right, bottom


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
