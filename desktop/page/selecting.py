"""Adds the pointer and the keys to the canvas: selecting text or a region, links, and the grid."""

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QKeySequence, QMouseEvent, QPainter
from PySide6.QtWidgets import QApplication

from desktop.page import painting
from desktop.page.marked import MarkedCanvas
from desktop.page.selection import as_text
from desktop.page.sheet import Sheet
from desktop.pictures import as_box, on_page
from retrieval.records import Box, Link, Word

_SMALLEST_REGION = 8
Key, Cursor, Held = Qt.Key, Qt.CursorShape, Qt.KeyboardModifier


class SelectingCanvas(MarkedCanvas):
    region_chosen = Signal(object)
    """On the current page, with Shift or in `region_mode`."""
    copy_wanted = Signal()
    hovered = Signal(object)
    """The link under the pointer, or None."""
    link_clicked = Signal(object)
    opened = Signal()
    """The current page, from the grid."""
    pulled = Signal()
    """The current page is being dragged out of the grid."""

    def __init__(self) -> None:
        super().__init__()
        self.region_mode = False
        self.selected: dict[int, tuple[Word, ...]] = {}
        """By page."""
        self.band: tuple[int, Box] | None = None
        """The selected region, after its page."""
        self._pressed: tuple[int, QPointF] | None = None
        """A page, and a point from its corner, which stays true while it scrolls."""
        self._dragged = False
        self._anchor: int | None = None
        self._passed: dict[int, tuple[Word, ...]] = {}
        """The words of the pages that a selection has passed over. Their sheets may be gone."""
        self._link: Link | None = None
        self.viewport().setMouseTracking(True)
        self.set_region_mode(False)

    @property
    def selected_text(self) -> str:
        return "\n".join(as_text(words) for words in self.selected.values())

    def set_region_mode(self, on: bool) -> None:
        self.region_mode = on
        self._hover(None)

    def deselect(self) -> None:
        self.selected, self.band, self._anchor, self._passed = {}, None, None, {}
        self.viewport().update()

    def open(self, labels: tuple[str, ...], shape: float) -> None:
        self._pressed = None
        self.deselect()
        self._hover(None)
        super().open(labels, shape)

    def arrange(self, across: int, grid: bool) -> None:
        super().arrange(across, grid)
        self._hover(None)

    def paint_page(self, painter: QPainter, number: int, page: QRectF, sheet: Sheet) -> None:
        super().paint_page(painter, number, page, sheet)
        painting.wash(
            painter, page, sheet, (box for word in self.selected.get(number, ()) for box in word.boxes)
        )
        if self.band and self.band[0] == number:
            painting.band(painter, page, sheet, self.band[1])

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if not self.labels or event.button() not in (Qt.MouseButton.LeftButton, Qt.MouseButton.RightButton):
            event.ignore()
            return
        self.choose(number := self.number_at(point := event.position()))
        self.viewport().update()
        if event.button() == Qt.MouseButton.LeftButton:
            self.deselect()
            self._pressed, self._dragged = (number, point - self.page.topLeft()), False
            if self.grid:
                return
            if self.region_mode or event.modifiers() & (Held.ShiftModifier | Held.ControlModifier):
                self.band = number, (0, 0, 0, 0)
            else:
                self._anchor, self._passed = self._nearest(number, point), {number: self.words}

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        point = event.position()
        if self._pressed is None:
            self._hover(self._link_at(point))
            return
        number, offset = self._pressed
        start = (page := self.rect_of(number)).topLeft() + offset
        self._dragged |= (point - start).manhattanLength() >= QApplication.startDragDistance()
        if self.grid:
            if self._dragged:
                self._pressed = None
                self.pulled.emit()
            return
        if self.band:
            self.band = number, as_box(QRectF(start, point), page)
        elif self._dragged:
            self._select_to(number, point)
        beyond = point.y() - min(max(point.y(), 0), self.viewport().height())
        self.verticalScrollBar().setValue(self.verticalScrollBar().value() + round(beyond))
        self.viewport().update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() != Qt.MouseButton.LeftButton or not (pressed := self._pressed):
            return
        self._pressed = None
        if self.grid:
            self.opened.emit()
        elif self.band:
            self.choose(pressed[0])
            area = on_page(self.band[1], self.page)
            if min(area.width(), area.height()) < _SMALLEST_REGION:
                self.deselect()
            elif self.region_mode or not event.modifiers() & Held.ControlModifier:
                self.region_chosen.emit(self.band[1])
        elif not self._dragged and (link := self._link_at(event.position())):
            self._hover(None)
            self.link_clicked.emit(link)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        number = self.number_at(event.position())
        if not self.grid and (at := self._nearest(number, event.position())) is not None:
            self.selected = {number: self.sheets[number].words[at : at + 1]}
            self.viewport().update()

    def scrollContentsBy(self, dx: int, dy: int) -> None:
        super().scrollContentsBy(dx, dy)
        if self._link:
            self._hover(None)

    def leaveEvent(self, event: QEvent) -> None:
        self._hover(None)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = event.key()
        if key == Key.Key_Space:
            paging = Key.Key_PageUp if event.modifiers() & Held.ShiftModifier else Key.Key_PageDown
            self.keyPressEvent(QKeyEvent(event.type(), paging, Held.NoModifier))
        elif event.matches(QKeySequence.StandardKey.Copy):
            self.copy_wanted.emit()
        elif event.matches(QKeySequence.StandardKey.SelectAll):
            self.deselect()
            self.selected = {self.number: self.words} if self.words else {}
        elif key in (Key.Key_Return, Key.Key_Enter) and self.grid:
            self.opened.emit()
        elif key in (Key.Key_Return, Key.Key_Enter) and self.region_mode:
            self.band = self.number, self.in_sight
            self.region_chosen.emit(self.in_sight)
        elif self.labels and (step := self._steps().get(key)):
            self.go_to(self.number + step)
            self.turned.emit(self.number)
        else:
            super().keyPressEvent(event)

    def _steps(self) -> dict[int, int]:
        """The keys that go by whole pages, each with its number of them."""
        steps: dict[int, int] = {Key.Key_Home: -len(self.labels), Key.Key_End: len(self.labels)}
        if self.grid:
            return steps | {
                Key.Key_Left: -1,
                Key.Key_Right: 1,
                Key.Key_Up: -self.columns,
                Key.Key_Down: self.columns,
            }
        if not self.horizontalScrollBar().maximum():
            steps |= {Key.Key_Left: -self.columns, Key.Key_Right: self.columns}
        if self.page.height() <= self.viewport().height():
            return steps | {Key.Key_PageUp: -self.columns, Key.Key_PageDown: self.columns}
        return steps

    def _hover(self, link: Link | None) -> None:
        plain = Cursor.CrossCursor if self.region_mode else Cursor.IBeamCursor
        self.viewport().setCursor(Cursor.PointingHandCursor if link or self.grid else plain)
        if link != self._link:
            self._link = link
            self.hovered.emit(link)

    def _link_at(self, point: QPointF) -> Link | None:
        if self.grid or self.region_mode or not (sheet := self.sheets.get(number := self.number_at(point))):
            return None
        page = self.rect_of(number)
        return next(
            (one for one in sheet.links for box in one.boxes if on_page(box, page).contains(point)), None
        )

    def _select_to(self, first: int, point: QPointF) -> None:
        """It stops short of a page whose words have not come, and so never leaves one out."""
        self._passed |= {
            number: sheet.words for number, sheet in self.sheets.items() if "words" in sheet.made
        }
        last = self.number_at(point)
        numbers = range(min(first, last), max(first, last) + 1)
        reached = self._nearest(last, point)
        if self._anchor is None or reached is None or not all(number in self._passed for number in numbers):
            return
        (_, start), (_, end) = sorted([(first, self._anchor), (last, reached)])
        words = {number: self._passed[number] for number in numbers}
        words[numbers[-1]] = words[numbers[-1]][: end + 1]
        words[numbers[0]] = words[numbers[0]][start:]
        self.selected = {number: some for number, some in words.items() if some}

    def _nearest(self, number: int, point: QPointF) -> int | None:
        page, sheet = self.rect_of(number), self.sheets.get(number) or Sheet()
        x, y = (point.x() - page.x()) / page.width(), (point.y() - page.y()) / page.height()
        # Height counts for more, so that a point in the margin takes the word on its own line.
        distances = (
            (max(left - x, 0, x - right) + 8 * max(top - y, 0, y - bottom), at)
            for at, word in enumerate(sheet.words)
            for left, top, right, bottom in word.boxes
        )
        return min(distances, default=(0, None))[1]
