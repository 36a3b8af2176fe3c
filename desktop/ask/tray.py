"""The pages that the user chose. They go with every question."""

from collections.abc import Iterable

from PySide6.QtCore import QRectF, QSize, QStringListModel, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter
from PySide6.QtWidgets import QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from desktop import theme, wording
from desktop.page.view import View
from desktop.search.painting import Index
from desktop.thumbnails import Thumbnails
from retrieval.records import Place
from retrieval.text.display import plain

_CELL = QSize(148, 46)
_CROSS = 18


class _PagePainter(QStyledItemDelegate):
    def __init__(self, tray: "Tray", thumbnails: Thumbnails) -> None:
        super().__init__(tray)
        self._tray, self._thumbnails = tray, thumbnails

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return _CELL

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        place, cell = self._tray.pages[index.row()], option.rect
        active = option.state & (QStyle.StateFlag.State_MouseOver | QStyle.StateFlag.State_HasFocus)
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if active:
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(theme.colour("chosen"))
            painter.drawRoundedRect(cell, 7, 7)
        self._thumbnails.paint(painter, QRectF(cell.adjusted(6, 4, 38 - cell.width(), -4)), View(place))
        painter.setFont(theme.font("small"))
        painter.setPen(theme.colour("muted"))
        name = painter.fontMetrics().elidedText(
            plain(place.path.stem), Qt.TextElideMode.ElideRight, cell.width() - 52
        )
        text = f"{name}\n{wording.page(place.page)}"
        painter.drawText(cell.adjusted(46, 0, 0, 0), Qt.AlignmentFlag.AlignVCenter, text)
        if active:
            cross = cell.adjusted(cell.width() - _CROSS, 0, 0, _CROSS - cell.height())
            painter.setBrush(theme.colour("surface"))
            painter.setPen(theme.colour("edge"))
            painter.drawEllipse(cross.adjusted(1, 1, -1, -1))
            theme.icon("close").paint(painter, cross.adjusted(3, 3, -3, -3))
        painter.restore()


class Tray(QListView):
    changed = Signal()
    opened = Signal(View)

    def __init__(self, thumbnails: Thumbnails) -> None:
        super().__init__()
        self.pages: list[Place] = []
        self._names = QStringListModel(self)
        self.setModel(self._names)
        self.setItemDelegate(_PagePainter(self, thumbnails))
        self.setAccessibleName("Pages for the question")
        self.setAccessibleDescription("Enter shows a page, and Delete takes it out")
        self.setFlow(QListView.Flow.LeftToRight)
        self.setMouseTracking(True)
        self.setEditTriggers(QListView.EditTrigger.NoEditTriggers)
        self.setHorizontalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setFixedHeight(_CELL.height() + 10)
        thumbnails.arrived.connect(self.viewport().update)

    def set_pages(self, pages: Iterable[Place]) -> None:
        self.pages = list(dict.fromkeys(pages))
        self._names.setStringList([wording.place(place) for place in self.pages])
        self.changed.emit()

    def add(self, pages: Iterable[Place]) -> None:
        self.set_pages([*self.pages, *pages])

    def keyPressEvent(self, event: QKeyEvent) -> None:
        position = self.currentIndex().row()
        if position >= 0 and event.key() in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace):
            self._remove(position)
        elif position >= 0 and event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.opened.emit(View(self.pages[position]))
        else:
            super().keyPressEvent(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        point = event.position().toPoint()
        if event.button() == Qt.MouseButton.LeftButton and (index := self.indexAt(point)).isValid():
            corner = self.visualRect(index).topRight()
            if corner.x() - point.x() <= _CROSS and point.y() - corner.y() <= _CROSS:
                self._remove(index.row())
            else:
                self.opened.emit(View(self.pages[index.row()]))

    def _remove(self, position: int) -> None:
        self.set_pages(self.pages[:position] + self.pages[position + 1 :])
        self.setCurrentIndex(self._names.index(min(position, len(self.pages) - 1)))
