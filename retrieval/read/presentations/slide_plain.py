"""Draws a slide's text, tables and pictures in place, in black on white: for one that the renderer cannot draw."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from html import escape

import pymupdf
from pymupdf import mupdf

from retrieval.read import pictures
from retrieval.read.presentations.shapes import Paragraph, Shape
from retrieval.records import Box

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


def drawn(shapes: Iterable[Shape], sheet: Box, unpack: Callable[[str], bytes]) -> pymupdf.DisplayList:
    drawing = mupdf.FzDisplayList(mupdf.FzRect(*sheet))
    device = mupdf.fz_new_list_device(drawing)
    room = _MOST_DRAWN
    for shape in shapes:
        if shape.picture:
            with _layer(device, sheet) as page:
                _draw_picture(page, shape, unpack(shape.picture))
        elif shape.text and room:
            markup = _markup(shape)[:room]
            room -= len(markup)
            with _layer(device, sheet) as page:
                _draw_text(page, shape.box, markup)
    mupdf.fz_close_device(device)
    return pymupdf.DisplayList(drawing)


@contextmanager
def _layer(device: mupdf.FzDevice, sheet: Box) -> Iterator[pymupdf.Page]:
    """A blank page for one shape, which is then drawn on `device`.

    On a shared page each shape takes longer than the one before, and keeps a whole copy of its fonts.
    """
    with pymupdf.open() as document:
        page = document.new_page(-1, *sheet[2:])
        yield page
        document.subset_fonts()
        mupdf.fz_run_page(page.this, device, mupdf.FzMatrix(), mupdf.FzCookie())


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
