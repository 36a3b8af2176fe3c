"""Makers of small documents."""

import html

import pymupdf


def _typeset(pages):
    document = pymupdf.open()
    for text in pages:
        page = document.new_page(width=612, height=792)
        if text:
            markup = html.escape(text).replace("\n", "<br>")
            page.insert_htmlbox(
                (72, 72, 540, 720), markup, css="* {font-family: sans-serif; font-size: 14px}"
            )
    return document


def write_pdf(path, pages):
    """One US Letter page for each string, in any script, from the top left. Long text shrinks to fit."""
    with _typeset(pages) as document:
        document.subset_fonts()
        path.write_bytes(document.tobytes(garbage=4, deflate=True, no_new_id=True))
    return path


def write_scan(path, pages, turn=0):
    """As `write_pdf`, but each page is only a picture, turned clockwise by `turn` degrees."""
    with _typeset(pages) as source, pymupdf.open() as document:
        for page in source:
            page.set_rotation(turn)
            sheet = document.new_page(width=page.rect.width, height=page.rect.height)
            sheet.insert_image(sheet.rect, pixmap=page.get_pixmap(dpi=150, colorspace=pymupdf.csGRAY))
        path.write_bytes(document.tobytes(deflate=True, no_new_id=True))
    return path
