"""Adds the pointer and the keys to the canvas: selecting text, and dragging a region to search for."""

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QGuiApplication, QKeyEvent, QKeySequence, QMouseEvent

from desktop.page.canvas import Canvas
from desktop.pictures import as_box
from retrieval.records import Word

_SMALLEST_REGION = 8


class SelectingCanvas(Canvas):
    region_chosen = Signal(object)
    turned = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.words: tuple[Word, ...] = ()
        self.region_mode = False
        self._range = range(0)
        self._pressed: QPointF | None = None
        self._anchor: int | None = None
        self.set_region_mode(False)

    @property
    def selected_text(self) -> str:
        text, last = "", None
        for word in (self.words[number] for number in self._range):
            if last and word.boxes:
                text += "\n" if word.boxes[0][1] > (last[1] + last[3]) / 2 else " "
            text += word.text.replace("\xad", "")
            last = word.boxes[-1] if word.boxes else last
        return text

    def set_words(self, words: tuple[Word, ...]) -> None:
        self.words, self._anchor = words, None
        self._select(range(0))

    def set_region_mode(self, on: bool) -> None:
        self.region_mode = on
        self.viewport().setCursor(Qt.CursorShape.CrossCursor if on else Qt.CursorShape.IBeamCursor)

    def copy(self) -> None:
        if text := self.selected_text:
            QGuiApplication.clipboard().setText(text)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self._pressed = event.position()
            self._select(range(0))
            if self.region_mode or event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
                self.band = QRectF(self._pressed, self._pressed)
            else:
                self._anchor = self._nearest(self._pressed)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._pressed is None:
            return
        if self.band is not None:
            self.band = QRectF(self._pressed, event.position()).normalized().intersected(self.page)
            self.viewport().update()
        elif self._anchor is not None and (reached := self._nearest(event.position())) is not None:
            self._select(range(min(self._anchor, reached), max(self._anchor, reached) + 1))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        band, self.band, self._pressed = self.band, None, None
        self.viewport().update()
        if band and min(band.width(), band.height()) >= _SMALLEST_REGION:
            self.region_chosen.emit(as_box(band, self.page))

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if (number := self._nearest(event.position())) is not None:
            self._select(range(number, number + 1))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        scroll, key = self.verticalScrollBar(), event.key()
        if event.matches(QKeySequence.StandardKey.Copy):
            self.copy()
        elif event.matches(QKeySequence.StandardKey.SelectAll):
            self._select(range(len(self.words)))
        elif self.region_mode and key in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.region_chosen.emit(self.in_sight)
        elif key == Qt.Key.Key_PageDown and scroll.value() == scroll.maximum():
            self.turned.emit(1)
        elif key == Qt.Key.Key_PageUp and scroll.value() == 0:
            self.turned.emit(-1)
        else:
            super().keyPressEvent(event)

    def _select(self, numbers: range) -> None:
        self._range = numbers
        self.selected = tuple(box for number in numbers for box in self.words[number].boxes)
        self.viewport().update()

    def _nearest(self, point: QPointF) -> int | None:
        page = self.page
        x, y = (point.x() - page.x()) / page.width(), (point.y() - page.y()) / page.height()
        # Height counts for more, so that a point in the margin takes the word on its own line.
        distances = (
            (max(left - x, 0, x - right) + 8 * max(top - y, 0, y - bottom), number)
            for number, word in enumerate(self.words)
            for left, top, right, bottom in word.boxes
        )
        return min(distances, default=(0, None))[1]
