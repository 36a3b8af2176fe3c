"""Adds a strip under an exported page that says where it came from, and covers none of it."""

import html
from collections.abc import Sequence
from itertools import groupby

import pymupdf

from retrieval.records import Caption

_STYLE = "* {font-family: sans-serif; font-size: 8pt; color: #444} p {margin: 0 0 3pt 0} b {color: #000}"
_LETTER, _MARGIN, _TALLEST = 612, 14, 5000
"""In points. A strip is set for a letter page, and scaled to its own."""
_OUTLINE = (0.08, 0.35, 0.78)


def add_captions(document: pymupdf.Document, captions: Sequence[Caption]) -> None:
    for number, caption in enumerate(captions):
        _add(document[number], caption)
    if captions:
        bookmarks: list[Sequence[object]] = []
        for board, run in groupby(enumerate(captions, 1), lambda one: one[1].board):
            pages = [[2 if board else 1, caption.source, number] for number, caption in run]
            bookmarks += [[1, board, pages[0][2]], *pages] if board else pages
        document.set_toc(bookmarks)
        document.set_pagemode("UseOutlines")


def _add(page: pymupdf.Page, caption: Caption) -> None:
    width, height = page.rect.width, page.rect.height
    with _strip(caption) as strip:
        depth = strip[0].rect.height * width / _LETTER
        _lengthen(page, depth)
        area = pymupdf.Rect(0, height, width, height + depth)
        _place(page, strip, area)
    if caption.region:
        outline = pymupdf.Rect(caption.region) * pymupdf.Matrix(width, height) * page.derotation_matrix
        mark = page.add_rect_annot(outline.normalize())
        mark.set_colors(stroke=_OUTLINE)
        mark.update()


def _strip(caption: Caption) -> pymupdf.Document:
    """One opaque page, since a page may have hidden content beyond its edge."""
    comment = "<br>".join(map(html.escape, caption.comment.splitlines()))
    markup = f"<p>{html.escape(caption.source)}</p>" + (f"<p><b>{comment}</b></p>" if comment else "")
    strip = pymupdf.open()
    page = strip.new_page(width=_LETTER, height=_TALLEST)
    page.draw_rect(page.rect, color=None, fill=(0.96, 0.96, 0.95))
    spare, _ = page.insert_htmlbox((_MARGIN, 5, _LETTER - _MARGIN, _TALLEST), markup, css=_STYLE)
    page.set_cropbox((0, 0, _LETTER, min(_TALLEST - spare + 3, _TALLEST)))
    strip.subset_fonts()
    return strip


def _lengthen(page: pymupdf.Page, depth: float) -> None:
    """At the edge that is shown at the bottom, however the page is turned."""
    rotation = page.rotation
    page.set_rotation(0)
    box = page.rect * ~page.transformation_matrix
    depth *= box.width / page.rect.width  # A page may have a unit of its own.
    box += {0: (0, -depth, 0, 0), 90: (0, 0, depth, 0), 180: (0, 0, 0, depth), 270: (-depth, 0, 0, 0)}[
        rotation
    ]
    for key in ("MediaBox", "CropBox"):
        page.parent.xref_set_key(page.xref, key, f"[{' '.join(f'{edge:.3f}' for edge in box)}]")
    page.set_rotation(rotation)


def _place(page: pymupdf.Page, strip: pymupdf.Document, area: pymupdf.Rect) -> None:
    """PyMuPDF places things by the page as it lies before it is turned."""
    rotation, area = page.rotation, (area * page.derotation_matrix).normalize()
    page.set_rotation(0)
    page.show_pdf_page(area, strip, rotate=rotation, keep_proportion=False)
    page.set_rotation(rotation)
