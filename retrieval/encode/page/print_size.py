"""Tells from its pixels that all of a page's print is large, as a slide's often is, so that fewer tiles show it."""

from collections.abc import Callable

import cv2
import numpy as np
from PIL import Image

from retrieval.records import Pixels

_BODY = 12
"""The height of an x in 10-point print, on a page of 2,048 pixels."""
_SCALES = (0.75, 0.5)
_SPECK, _HEADLINE = 5, 100
_SURROUNDINGS, _CONTRAST = 41, 20
_WORD = 4
"""Marks count as print where they run on for so many times the height that they must stay under."""


def least_scale(page: Image.Image, longest: int) -> float:
    """How far a page that is seen at `longest` pixels can shrink, and have no print smaller than body text.

    A page without print stays as it is. Fine texture, as in a photo, may pass for small print.
    """
    width, height = (max(side * longest // max(page.size), 1) for side in page.size)
    grey = np.asarray(page.convert("L").resize((width, height)))
    scales, printed = list(_SCALES), False
    for shade in (grey, 255 - grey):  # Dark print, and then light.
        has_print_under = _finder(shade)
        scales = [scale for scale in scales if not has_print_under(round(_BODY / scale))]
        if not scales:
            return 1.0
        printed = printed or has_print_under(_HEADLINE)
    return min(scales) if printed else 1.0


def _finder(grey: Pixels) -> Callable[[int], bool]:
    ink = cv2.adaptiveThreshold(
        grey, 1, cv2.ADAPTIVE_THRESH_MEAN_C, cv2.THRESH_BINARY_INV, _SURROUNDINGS, _CONTRAST
    )
    _, marks, measures, _ = cv2.connectedComponentsWithStats(ink)
    heights = measures[:, cv2.CC_STAT_HEIGHT]
    heights[0] = 0  # The paper.

    def has_print_under(height: int) -> bool:
        letters = ((heights >= _SPECK) & (heights < height)).astype(np.uint8)[np.asarray(marks, np.int32)]
        runs = cv2.morphologyEx(letters, cv2.MORPH_CLOSE, np.ones((1, height | 1), np.uint8))
        return bool(cv2.erode(runs, np.ones((_SPECK, _WORD * height), np.uint8), borderValue=0).any())

    return has_print_under
