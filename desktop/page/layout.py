"""Where each page of a document lies on the desk, in rows from the top down."""

import numpy as np
from PySide6.QtCore import QRectF, QSizeF

from retrieval.records import Floats

MARGIN = 16
CAPTION = 26
"""The room under each page of the grid."""
_GAP, _ROW_GAP = 14, MARGIN + 4
"""With a page at the top of the window, the one before is out of sight, shadow and all."""
_READING_WIDTH = 900
_TILE, _TILE_SHAPE = 150, 1.42


class Layout:
    """Each page is fitted by itself, so a wide one among tall ones needs no scrolling sideways."""

    def __init__(self, shapes: Floats, widths: Floats, across: int, below: int = 0) -> None:
        """`shapes` has each page's height over its width, and `below` is kept free under each row."""
        self.across, self._widths, self._heights = across, widths, widths * shapes
        self._column = float(widths.max())
        rows = np.maximum.reduceat(self._heights, np.arange(0, len(shapes), across)) + below + _ROW_GAP
        self._tops = MARGIN + np.concatenate([[0], np.cumsum(rows.round(), dtype=np.float64)])
        self.size = QSizeF(
            across * (self._column + _GAP) - _GAP + 2 * MARGIN, self._tops[-1] - _ROW_GAP + MARGIN
        )

    @classmethod
    def for_reading(cls, shapes: Floats, room: QSizeF, across: int, wide: bool, zoom: float) -> "Layout":
        """At a `zoom` of 1 the whole page fits, or if `wide`, its width."""
        across = min(across, len(shapes))
        width = max((room.width() - 2 * MARGIN + _GAP) / across - _GAP, 1)
        whole = np.minimum(width, max(room.height() - 2 * MARGIN, 1) / shapes)
        return cls(shapes, zoom * (np.maximum(whole, min(width, _READING_WIDTH)) if wide else whole), across)

    @classmethod
    def for_grid(cls, shapes: Floats, room: QSizeF) -> "Layout":
        free = room.width() - 2 * MARGIN + _GAP
        across = max(int(free // (_TILE + _GAP)), 1)
        width = max(free / across - _GAP, 1)
        return cls(shapes, np.minimum(width, _TILE_SHAPE * width / shapes), across, CAPTION)

    def rect(self, number: int) -> QRectF:
        row, column = divmod(number - 1, self.across)
        width, height = float(self._widths[number - 1]), float(self._heights[number - 1])
        left = MARGIN + column * (self._column + _GAP) + (self._column - width) / 2
        return QRectF(left, self._tops[row], width, height)

    def between(self, top: float, bottom: float) -> range:
        """The numbers of the pages in the rows from one height to another. There is always one."""
        first, last = np.searchsorted(self._tops[1:-1], [top, bottom], "right").tolist()
        return range(first * self.across + 1, min((last + 1) * self.across, len(self._widths)) + 1)
