"""The strip along the scroll bar: a mark for each page, as long and as hot as the page matches."""

import numpy as np
from PySide6.QtCore import QEvent, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QHelpEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QToolTip, QWidget

from desktop import theme, wording
from retrieval.colours import tint
from retrieval.records import Floats

_WIDTH, _INSET, _THINNEST, _THICKEST, _REACH = 16, 3, 3, 20, 5
_FOUND = QColor(60, 130, 230)
_NONE = np.zeros(0, np.float32)


class Strip(QWidget):
    chosen = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.strengths: Floats = _NONE
        """From 0 to 1 for each page."""
        self._counts: tuple[int, ...] = ()
        self.setFixedWidth(_WIDTH)
        self.setAccessibleName("How well each page matches")

    def show_strengths(self, strengths: Floats | None) -> None:
        self._show(_NONE if strengths is None else strengths, ())

    def show_counts(self, counts: tuple[int, ...]) -> None:
        """Of the text that is sought in the document."""
        if counts is not self._counts:
            self._show(np.divide(counts, max([1, *counts]), dtype=np.float32), counts)

    def page_at(self, y: float) -> int:
        """The best within reach, since in a long document a pixel is many pages."""
        count = len(self.strengths)
        first, here, last = (
            min(max(int((y + off - _INSET) / self._length() * count), 0), count - 1)
            for off in (-_REACH, 0, _REACH)
        )
        near = self.strengths[first : last + 1]
        if not near.any() or (self.strengths[here] and self._length() > _REACH * count):
            return here + 1
        return first + int(near.argmax()) + 1

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), theme.colour("desk"))
            if len(self.strengths) < 2:
                return
            painter.fillRect(QRectF(0, _INSET, 1, self._length()), theme.colour("edge"))
            rows = min(len(self.strengths), self._length() // _THINNEST)
            best = np.maximum.reduceat(self.strengths, np.arange(rows) * len(self.strengths) // rows)
            colours, height = (
                tint((0.3 + 0.7 * best).astype(np.float32), theme.is_dark())[:, :3].tolist(),
                self._length() / rows,
            )
            for row in np.flatnonzero(best).tolist():
                spare = max(height - _THICKEST, 0) / 2
                top, bottom = round(row * height + spare), round((row + 1) * height - spare) - (height > 5)
                mark = QRectF(1, _INSET + top, round(2 + (_WIDTH - 6) * float(best[row])), bottom - top)
                painter.fillRect(mark, _FOUND if self._counts else QColor(*colours[row]))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if len(self.strengths) > 1 and event.button() == Qt.MouseButton.LeftButton:
            self.chosen.emit(self.page_at(event.position().y()))
        else:
            event.ignore()

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and len(self.strengths) > 1:
            QToolTip.showText(event.globalPos(), self._describe(self.page_at(event.pos().y())), self)
            return True
        return super().event(event)

    def _describe(self, number: int) -> str:
        strength = self.strengths[number - 1]
        if self._counts:
            return f"Page {number:,}: found {wording.count(self._counts[number - 1], 'time')}"
        grades = (
            (1, "the best match here"),
            (0.5, "a good match"),
            (1e-6, "matches a little"),
            (0, "no match"),
        )
        return f"Page {number:,}: {next(words for least, words in grades if strength >= least)}"

    def _show(self, strengths: Floats, counts: tuple[int, ...]) -> None:
        if strengths is not self.strengths:
            self.strengths, self._counts = strengths, counts
            self.setCursor(
                Qt.CursorShape.PointingHandCursor if len(strengths) > 1 else Qt.CursorShape.ArrowCursor
            )
            self.update()

    def _length(self) -> int:
        return max(self.height() - 2 * _INSET, _THINNEST)
