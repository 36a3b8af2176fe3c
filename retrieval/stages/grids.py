"""Lays heat on a grid over the whole page."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from retrieval.arrays import runs
from retrieval.records import Box, Floats, Pixels, Word

GRID = 256
_CENTRES = (np.arange(GRID) + 0.5) / GRID
_CELLS = 32
"""Across the page, when blank margins are told from the rest."""
_CONTRAST = 40
"""Of 255. Within a blank cell, paper grain and gradients vary by less."""


def stretched(values: Floats) -> Floats:
    """0 up to the page's typical similarity, 1 at its best."""
    floor = np.percentile(values, 60) if values.size > 4 else values.min() - 1e-3
    return (np.clip((values - floor) / max(values.max() - floor, 1e-6), 0, 1) ** 1.5).astype(np.float32)


class WordCells:
    """The cells that a page's words cover. They are found once, for all of its grids."""

    def __init__(self, words: Sequence[Word]) -> None:
        boxes = np.array([box for word in words for box in word.boxes]).reshape(-1, 4)
        left, top, right, bottom = np.rint(boxes * GRID).clip(0, GRID - 1).astype(np.intp).T
        widths = np.maximum(right - left, 1)
        sizes = widths * np.maximum(bottom - top, 1)
        rows, columns = np.divmod(runs(np.zeros_like(sizes), sizes), np.repeat(widths, sizes))
        self._cells = np.repeat(top * GRID + left, sizes) + rows * GRID + columns
        self._words = np.repeat(np.repeat(np.arange(len(words)), [len(word.boxes) for word in words]), sizes)

    def grid(self, heat: Floats) -> Floats:
        """`heat` has each word's. Where words overlap, the hotter shows."""
        grid = np.zeros(GRID * GRID, np.float32)
        np.maximum.at(grid, self._cells, heat[self._words])
        return grid.reshape(GRID, GRID)


def on_area(cells: Floats, area: Box = (0, 0, 1, 1)) -> Floats:
    """Rows x columns of cells that cover `area`, smoothed between their centres."""
    left, top, right, bottom = area
    rows, columns = cells.shape
    return _spread(rows, top, bottom) @ cells @ _spread(columns, left, right).T


def off_margins(similarities: Floats, picture: Pixels) -> Floats:
    """Heat from rows x columns of similarities over the whole page. Blank paper gets none, and sets no scale."""
    mask, values = on_area(_drawn(picture).astype(np.float32)), on_area(similarities)
    heat = np.zeros_like(values)
    if (inside := mask > 0.5).any():
        heat[inside] = stretched(values[inside]) * (2 * mask[inside] - 1)
    return heat / max(heat.max(), 1e-6)


def _drawn(picture: Pixels) -> NDArray[np.bool_]:
    """_CELLS x _CELLS: those with detail, and the plain insides of shapes that differ from the paper."""
    low = high = picture
    for axis in (0, 1):
        starts = np.arange(_CELLS) * picture.shape[axis] // _CELLS
        low, high = np.minimum.reduceat(low, starts, axis), np.maximum.reduceat(high, starts, axis)
    detail = (high - low).max(axis=-1) > _CONTRAST
    if detail.all():
        return detail
    inside = np.abs(low - np.median(low[~detail], axis=0)).max(axis=-1) > _CONTRAST
    for turns in range(4):  # There is an edge on each of its four sides.
        inside &= np.rot90(np.maximum.accumulate(np.rot90(detail, turns)), -turns)
    return detail | inside


def _spread(cells: int, start: float, end: float) -> Floats:
    """GRID x cells: interpolates between the centres of cells that span part of the page."""
    position = (_CENTRES - start) / (end - start) * cells - 0.5
    weights = np.maximum(0, 1 - np.abs(np.clip(position, 0, cells - 1)[:, None] - np.arange(cells)))
    fading = np.clip(np.minimum(position + 1, cells - position), 0, 1)
    return (weights * fading[:, None]).astype(np.float32)
