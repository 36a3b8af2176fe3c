"""Trims blank margins where that saves a row or a column of tiles."""

from math import ceil

from PIL import Image, ImageChops

from retrieval.records import Box

WHOLE: Box = (0.0, 0.0, 1.0, 1.0)
MIN_SCALE = 0.95
"""Of print along either axis, against its size in the untrimmed page's tiles."""
_PAPER = 8  # Levels by which blank paper may vary.


def trim(page: Image.Image, tile: int, longest: int, scale: float = 1) -> tuple[Box, Image.Image]:
    """The area to keep, and its image in whole tiles. `longest` is the untrimmed page's longest side.

    The page itself comes back if no tile is saved. Its print may shrink by `scale` as well as by `MIN_SCALE`.
    """
    paper = Image.new("RGB", page.size, page.getpixel((0, 0)))
    ink = ImageChops.difference(page, paper).point(lambda level: level > _PAPER).getbbox() or (0, 0, 1, 1)
    across, down = (max(1, ceil(side * longest // max(page.size) / tile)) for side in page.size)
    wide, high = (ink[2] - ink[0]) / page.width, (ink[3] - ink[1]) / page.height
    columns, rows = ceil(wide * across * scale * MIN_SCALE), ceil(high * down * scale * MIN_SCALE)
    if columns == rows == 1:  # The processor gives a lone tile another prompt than any page has.
        columns, rows = (2, 1) if across > 1 else (1, min(2, down))
    fitting = min(columns / across / wide, rows / down / high)
    scale = min(1, max(scale, fitting))  # No smaller than it must be.
    left, right = _window((ink[0] + ink[2]) / 2 / page.width, max(wide, min(1, columns / across / scale)))
    top, bottom = _window((ink[1] + ink[3]) / 2 / page.height, max(high, min(1, rows / down / scale)))
    if (columns, rows) == (across, down):
        return WHOLE, page
    box = (left * page.width, top * page.height, right * page.width, bottom * page.height)
    return (left, top, right, bottom), page.resize(
        (columns * tile, rows * tile), Image.Resampling.LANCZOS, box
    )


def _window(centre: float, length: float) -> tuple[float, float]:
    start = min(max(centre - length / 2, 0.0), 1 - length)
    return start, min(start + length, 1.0)
