"""A page that Pinleaf has set itself, as light print on dark paper. It is for the screen alone."""

from collections.abc import Iterator

import numpy as np
import pymupdf
from pymupdf import mupdf

from retrieval.colours import NIGHT_INK, NIGHT_PAPER
from retrieval.read import drawing
from retrieval.records import Box, Pixels

_WITH_IMAGES = mupdf.FzStextOptions(pymupdf.TEXT_PRESERVE_IMAGES)


def darkened(pixels: Pixels, drawn: pymupdf.DisplayList, region: Box) -> Pixels:
    """Lightness is turned over and hue is kept, so that links stay blue. Pictures stay as they are."""
    red, green, blue = (pixels[..., channel] for channel in range(3))
    least, most = np.minimum(np.minimum(red, green), blue), np.maximum(np.maximum(red, green), blue)
    dark = np.empty_like(pixels)
    for channel, (paper, ink) in enumerate(zip(NIGHT_PAPER, NIGHT_INK, strict=True)):
        shades = np.linspace(paper, ink, 256).round().astype(np.uint8)
        dark[..., channel] = shades[(pixels[..., channel] - least) + (255 - most)]
    for rows, columns in _pictures(drawn, region, *pixels.shape[:2]):
        dark[rows, columns] = pixels[rows, columns]
    return dark


def _pictures(
    drawn: pymupdf.DisplayList, region: Box, height: int, width: int
) -> Iterator[tuple[slice, slice]]:
    for image in pymupdf.TextPage(mupdf.FzStextPage(drawn.this, _WITH_IMAGES)).extractIMGINFO():
        left, top, right, bottom = drawing.fractions(
            drawing.fractions(image["bbox"], tuple(drawn.rect)), region
        )
        yield (
            slice(round(top * height), round(bottom * height)),
            slice(round(left * width), round(right * width)),
        )
