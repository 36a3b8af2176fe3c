"""The hits as a list or a grid, which can be replaced under the user without moving their selection."""

from pathlib import Path

from PySide6.QtCore import QItemSelection, QItemSelectionModel, QPoint, QStringListModel, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QResizeEvent
from PySide6.QtWidgets import QListView

from desktop.search.listing import HitRow, Listing
from desktop.search.painting import HitPainter
from desktop.thumbnails import Thumbnails
from retrieval.records import Hit


class HitList(QListView):
    current_changed = Signal()
    picked = Signal()
    """The user chose a hit."""
    more_wanted = Signal()
    fold_toggled = Signal(Path)
    entered_hit = Signal()

    def __init__(self, thumbnails: Thumbnails) -> None:
        super().__init__()
        self.rows: list[HitRow] = []
        self._replacing = False
        # Qt's own model, since a model in Python would be called for each row on each layout.
        self._names = QStringListModel(self)
        self._painter = HitPainter(self, lambda position: self.rows[position], thumbnails)
        self.setModel(self._names)
        self.setItemDelegate(self._painter)
        self.setAccessibleName("Hits")
        self.setUniformItemSizes(True)
        self.setMouseTracking(True)
        self.setSelectionMode(QListView.SelectionMode.ExtendedSelection)
        self.setEditTriggers(QListView.EditTrigger.NoEditTriggers)
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        thumbnails.arrived.connect(self.viewport().update)
        self.selectionModel().currentChanged.connect(self._moved)
        scroll = self.verticalScrollBar()
        scroll.valueChanged.connect(self.check_for_end)
        # The bar keeps its room, so that tiles keep their width, and is invisible while disabled.
        scroll.rangeChanged.connect(lambda _, last: scroll.setEnabled(last > 0))
        scroll.setEnabled(False)

    @property
    def current(self) -> HitRow | None:
        position = self.currentIndex().row()
        return self.rows[position] if position >= 0 else None

    @property
    def chosen(self) -> list[Hit]:
        spans = sorted((span.top(), span.bottom()) for span in self.selectionModel().selection().toList())
        return [row.hit for top, bottom in spans for row in self.rows[top : bottom + 1]]

    def set_grid(self, grid: bool) -> None:
        self.setFlow(QListView.Flow.LeftToRight if grid else QListView.Flow.TopToBottom)
        self.setWrapping(grid)
        self.doItemsLayout()
        self.scrollTo(self.currentIndex())

    def step(self, by: int) -> None:
        if self.rows:
            position = min(max(self.currentIndex().row() + by, 0), len(self.rows) - 1)
            index = self._names.index(position)
            self.selectionModel().setCurrentIndex(index, QItemSelectionModel.SelectionFlag.ClearAndSelect)

    def go_to(self, path: Path) -> None:
        if (
            position := next((at for at, row in enumerate(self.rows) if row.hit.path == path), None)
        ) is not None:
            self.step(position - self.currentIndex().row())

    def clear(self) -> None:
        self.rows = []
        self._names.setStringList([])
        self.current_changed.emit()

    def replace(self, listing: Listing, keep: bool) -> None:
        """With `keep`, the selected pages stay selected and what was in sight stays where it was."""
        current, chosen = (self.current, self.chosen) if keep else (None, [])
        scroll = self.verticalScrollBar()
        anchor = self.currentIndex()
        in_sight = self.viewport().rect().intersects(self.visualRect(anchor))
        before, height = scroll.value(), self.visualRect(anchor).top()
        self._replacing = True
        self.rows = listing.rows
        self._names.setStringList(listing.names)
        self.doItemsLayout()
        index = self._names.index(self._position_of(current, listing))
        selection = self._selection(
            {index.row(), *(listing.positions.get(hit.place, index.row()) for hit in chosen)}
        )
        self.selectionModel().setCurrentIndex(index, QItemSelectionModel.SelectionFlag.NoUpdate)
        self.selectionModel().select(selection, QItemSelectionModel.SelectionFlag.ClearAndSelect)
        if current and in_sight:
            scroll.setValue(scroll.value() + self.visualRect(index).top() - height)
        else:
            scroll.setValue(before if keep else 0)
        self._replacing = False
        self.current_changed.emit()
        self.check_for_end()

    def doItemsLayout(self) -> None:
        super().doItemsLayout()
        self.verticalScrollBar().setSingleStep(24)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if self.isWrapping():
            self.doItemsLayout()
        self.check_for_end()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.entered_hit.emit()
        elif event.key() == Qt.Key.Key_Space and (row := self.current) and (row.others or row.nested):
            self.fold_toggled.emit(row.hit.path)
        else:
            super().keyPressEvent(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        super().mousePressEvent(event)
        self.picked.emit()
        if path := self._fold_at(event.position().toPoint()):
            self.fold_toggled.emit(path)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        point = event.position().toPoint()
        if self.indexAt(point).isValid() and not self._fold_at(point):
            self.entered_hit.emit()

    def _fold_at(self, point: QPoint) -> Path | None:
        index = self.indexAt(point)
        if not (index.isValid() and (row := self.rows[index.row()]).others):
            return None
        return row.hit.path if self._painter.fold_area(self.visualRect(index), row).contains(point) else None

    def _selection(self, positions: set[int]) -> QItemSelection:
        """In unbroken runs, since Qt's work grows with the square of their number."""
        firsts = sorted(position for position in positions if position - 1 not in positions)
        lasts = sorted(position for position in positions if position + 1 not in positions)
        selection = QItemSelection()
        for first, last in zip(firsts, lasts, strict=True):
            selection.select(self._names.index(first), self._names.index(last))
        return selection

    @staticmethod
    def _position_of(row: HitRow | None, listing: Listing) -> int:
        if row is None:
            return 0
        if row.view.place in listing.positions:
            return listing.positions[row.view.place]
        return next(
            (number for number, other in enumerate(listing.rows) if other.hit.path == row.hit.path), 0
        )

    def _moved(self) -> None:
        if not self._replacing:
            self.picked.emit()
            self.current_changed.emit()

    def check_for_end(self) -> None:
        scroll = self.verticalScrollBar()
        if self.rows and not self._replacing and scroll.maximum() - scroll.value() < scroll.pageStep():
            self.more_wanted.emit()
