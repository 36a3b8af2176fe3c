"""Scrolls through a document at any zoom. It holds only the pages near those in sight, and knows no library."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, QSizeF, Qt, QTimer, Signal
from PySide6.QtGui import QColor, QNativeGestureEvent, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QAbstractScrollArea

from desktop.page.layout import MARGIN, Layout
from desktop.page.sheet import Drawn, Sheet
from desktop.pictures import as_box, on_page
from retrieval.colours import NIGHT_PAPER
from retrieval.records import Box

_MOST_ZOOM = 24.0
_LONGEST_SCROLL = 2**31 - 2**20
_WHOLE_PAGE = 1400
"""The most that a whole page's longest side is rendered at. Beyond it, only the part in sight is sharpened."""
_EYE = 0.4
"""The page that is this far down the window is the one being read."""


class Canvas(QAbstractScrollArea):
    moved = Signal()
    """Other pages or pixels may be needed."""
    turned = Signal(int)
    """The user has come to this page."""

    def __init__(self) -> None:
        super().__init__()
        self.setProperty("role", "page")
        self.setAccessibleName("Page")
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.viewport().setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.labels: tuple[str, ...] = ()
        """One for each page of the open document."""
        self.sheets: dict[int, Sheet] = {}
        self.number = 1
        self.zoom, self.wide, self.across, self.grid = 1.0, True, 1, False
        self.steered = False
        """The user has scrolled or zoomed since the last `go_to`, so nothing else should."""
        self.blank = QColor(Qt.GlobalColor.white)
        self._shapes = np.full(1, 11 / 8.5, np.float32)
        self._layout = self._laid_out(self.wide, self.zoom)
        self._aim: tuple[float, Box | None] = 0.0, None
        self._read_at = 0, 0.0
        self._placing = False
        self._moving = QTimer(self, singleShot=True, interval=70)
        self._moving.timeout.connect(self.moved)
        for scroll in (self.horizontalScrollBar(), self.verticalScrollBar()):
            scroll.setSingleStep(32)

    @property
    def page(self) -> QRectF:
        return self.rect_of(self.number)

    @property
    def top(self) -> float:
        """As `go_to` takes it."""
        return (MARGIN - self.page.top()) / self.page.height()

    @property
    def sheet(self) -> Sheet:
        return self.sheets.get(self.number) or Sheet()

    @property
    def in_sight(self) -> Box:
        return as_box(QRectF(self.viewport().rect()), self.page)

    @property
    def columns(self) -> int:
        return self._layout.across

    @property
    def at_rest(self) -> bool:
        return not self._moving.isActive()

    def rect_of(self, number: int) -> QRectF:
        """Where a page lies in the viewport, on whole device pixels."""
        page, ratio = self._layout.rect(number).translated(self._origin()), self.devicePixelRatioF()
        return QRectF(*(round(n * ratio) / ratio for n in (page.x(), page.y(), page.width(), page.height())))

    def numbers(self, rows: int = 0) -> range:
        """Of the pages in sight, and of so many `rows` before and after them."""
        top, more = -self._origin().y(), rows * self.columns
        shown = self._layout.between(top + MARGIN, top + max(self.viewport().height(), MARGIN))
        return range(max(shown.start - more, 1), min(shown.stop + more, len(self.labels) + 1))

    def number_at(self, point: QPointF) -> int:
        """Of the nearest page."""
        height = point.y() - self._origin().y()
        row = self._layout.between(height, height)
        return min(row, key=lambda number: abs(self.rect_of(number).center().x() - point.x()))

    def longest(self, number: int) -> int:
        """The pixels that a picture of the whole page should have on its longest side."""
        page = self._layout.rect(min(max(number, 1), len(self._shapes)))
        return round(min(max(page.width(), page.height(), 16), _WHOLE_PAGE) * self.devicePixelRatioF())

    def open(self, labels: tuple[str, ...], shape: float) -> None:
        """Each page is taken to have this height over its width, until its picture says otherwise."""
        self.labels, self.sheets, self.number, self._read_at = labels, {}, 1, (0, 0.0)
        self._shapes = np.full(max(len(labels), 1), shape, np.float32)
        self.lay_out()

    def take(self, number: int, drawn: Drawn) -> None:
        sheet = self.sheets.setdefault(number, Sheet())
        sheet.drawn, sheet.detail = drawn, None
        self.blank = QColor(*NIGHT_PAPER) if drawn.is_dark else QColor(Qt.GlobalColor.white)
        shape = drawn.image.height() / drawn.image.width()
        # A difference of a pixel or two is the renderer's rounding.
        if abs(shape / self._shapes[number - 1] - 1) * min(drawn.image.width(), drawn.image.height()) > 2:
            self._shapes[number - 1] = shape
            self.lay_out()

    def refresh(self, number: int) -> None:
        if number in self.numbers():
            self.viewport().update(self.rect_of(number).toAlignedRect().adjusted(-4, -4, 4, 4))

    def go_to(self, number: int, top: float = 0.0) -> None:
        """Puts that fraction down the page at the top of the window."""
        self.number, self._aim, self.steered = min(max(number, 1), len(self._shapes)), (top, None), False
        with self._placed():
            self._take_aim()

    def reveal(self, box: Box) -> None:
        """A part of the current page."""
        self._aim = self._aim[0], box
        with self._placed():
            self._bring(box)

    def set_zoom(self, zoom: float, around: QPointF | None = None) -> None:
        if not self.grid:
            whole, fitted = (self._laid_out(wide, 1).rect(self.number).width() for wide in (False, self.wide))
            most = min(_MOST_ZOOM, _LONGEST_SCROLL / self._laid_out(self.wide, 1).size.height())
            self.zoom, self.steered = min(max(zoom, whole / fitted), most), True
            self.lay_out(around or QRectF(self.viewport().rect()).center())

    def toggle_fit(self) -> None:
        """Back from any zoom, or else between the page's width and the whole page."""
        if self.zoom == 1:
            self.wide = not self.wide
        self.zoom = 1.0
        self.arrange(self.across, self.grid)

    def arrange(self, across: int, grid: bool) -> None:
        """The place on the page is kept, even through the grid, unless the whole page then fits."""
        if not self.grid:
            self._read_at = self.number, self.top
        self.across, self.grid = across, grid
        self.lay_out()
        number, top = self._read_at
        self.go_to(self.number, top if number == self.number and self.page.height() > self.height() else 0.0)

    def lay_out(self, around: QPointF | None = None) -> None:
        """What is at `around` on the current page stays there. By default that is the top of the window."""
        point = around or QPointF(self.viewport().width() / 2, 0)
        before = self._layout.rect(self.number).translated(self._origin())
        self._layout = self._laid_out(self.wide, self.zoom)
        size, view = self._layout.size, self.viewport().size()
        with self._placed():
            for scroll, length, room in (
                (self.horizontalScrollBar(), size.width(), view.width()),
                (self.verticalScrollBar(), size.height(), view.height()),
            ):
                scroll.setRange(0, max(0, int(length) - room) if self.labels else 0)
                scroll.setPageStep(room)
                scroll.setEnabled(scroll.maximum() > 0)
            if self.steered:
                after = self._layout.rect(self.number).translated(self._origin())
                offset = (point - before.topLeft()) * (after.width() / before.width())
                self._scroll_by(after.topLeft() + offset - point)
            else:
                self._take_aim()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.lay_out()

    def scrollContentsBy(self, dx: int, dy: int) -> None:
        if not self._placing:
            self.steered = True
            self.viewport().scroll(dx, dy)
            self._moving.start()
            if not self.grid and self.number not in (row := self._row_being_read()):
                self.choose(row[0])
            self.moved.emit()

    def choose(self, number: int) -> None:
        """Makes a page that is in sight the current one."""
        if number != self.number:
            self.number, self.steered = number, True
            self.turned.emit(number)

    def wheelEvent(self, event: QWheelEvent) -> None:
        if event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            self.set_zoom(self.zoom * 1.0015 ** event.angleDelta().y(), event.position())
        else:
            super().wheelEvent(event)

    def viewportEvent(self, event: QEvent) -> bool:
        if (
            isinstance(event, QNativeGestureEvent)
            and event.gestureType() == Qt.NativeGestureType.ZoomNativeGesture
        ):
            self.set_zoom(self.zoom * (1 + event.value()), event.position())
            return True
        if event.type() in (QEvent.Type.DevicePixelRatioChange, QEvent.Type.PaletteChange):
            self._moving.start()
        return super().viewportEvent(event)

    def _laid_out(self, wide: bool, zoom: float) -> Layout:
        # The whole height counts, since a scroll bar's coming would otherwise change the size that needs it.
        room = QSizeF(self.viewport().width(), self.height())
        if self.grid:
            return Layout.for_grid(self._shapes, room)
        return Layout.for_reading(self._shapes, room, self.across, wide, zoom)

    def _origin(self) -> QPointF:
        """A desk that is smaller than the window is centred in it."""
        spare = QSizeF(self.viewport().size()) - self._layout.size
        left = max(spare.width(), 0) // 2 - self.horizontalScrollBar().value()
        return QPointF(
            left, (0 if self.grid else max(spare.height(), 0) // 2) - self.verticalScrollBar().value()
        )

    def _row_being_read(self) -> range:
        """Near either end the eye goes to that edge of the window, so that every page has its turn."""
        scroll, height = self.verticalScrollBar(), self.viewport().height()
        reach = max(min(height, scroll.maximum()), 1)
        start, end = (min(gone / reach, 1) for gone in (scroll.value(), scroll.maximum() - scroll.value()))
        eye = scroll.value() + height * (_EYE * start + (1 - _EYE) * (1 - end))
        return self._layout.between(eye, eye)

    def _take_aim(self) -> None:
        top, box = self._aim
        if self.grid:
            self._bring((0, 0, 1, 1))
            return
        self._scroll_by(QPointF(0, self.page.top() + top * self.page.height() - MARGIN))
        if box:
            self._bring(box)

    def _bring(self, box: Box) -> None:
        page, view, inset = self.page, QRectF(self.viewport().rect()), QPointF(12, 40)
        area = page if self.grid else on_page(box, page)
        if not (view.contains(area.topLeft() - inset) and view.contains(area.bottomRight() + inset)):
            offset = area.center() - view.center()
            if not self.grid:  # The window stays on this page as far as it can.
                first, last = page.top() - MARGIN, page.bottom() + MARGIN - view.height()
                offset.setY(max(min(offset.y(), last), first))
            self._scroll_by(offset)

    def _scroll_by(self, offset: QPointF) -> None:
        for scroll, by in ((self.horizontalScrollBar(), offset.x()), (self.verticalScrollBar(), offset.y())):
            scroll.setValue(min(max(scroll.value() + round(by), 0), scroll.maximum()))

    @contextmanager
    def _placed(self) -> Iterator[None]:
        """Scrolling within this is not the user's."""
        before, self._placing = self._placing, True
        try:
            yield
        finally:
            self._placing = before
        self.viewport().update()
        self._moving.start()
