"""Offers the values of the filter that is being typed, in a list under the search box.

The list is no pop-up, so the box keeps the keyboard and the window's keys go on working.
"""

from functools import partial

from PySide6.QtCore import QEvent, QObject, QPoint, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QHeaderView, QLineEdit, QTreeWidget, QTreeWidgetItem, QWidget

from desktop import theme
from desktop.bridge import Bridge
from retrieval.records import Shelf
from retrieval.text.query import half_typed

_WIDTH, _ROWS, _TEXT_LEFT = 320, 8, 24
_STEPS = {Qt.Key.Key_Down: 1, Qt.Key.Key_Up: -1}
_ENTER = (Qt.Key.Key_Return, Qt.Key.Key_Enter)


class Completions(QTreeWidget):
    def __init__(self, bridge: Bridge, box: QLineEdit, window: QWidget) -> None:
        super().__init__(window, columnCount=2)
        self._bridge, self._box = bridge, box
        self.offered: tuple[Shelf, ...] = ()
        self.setProperty("role", "completions")
        self.setAccessibleName("Values of the filter")
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.setRootIsDecorated(False)
        self.setHeaderHidden(True)
        self.header().setAccessibleName("Value, and its number of documents")
        self.header().setStretchLastSection(False)
        self.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.header().setSectionResizeMode(1, QHeaderView.ResizeMode.ResizeToContents)
        self.hide()
        self.clicked.connect(lambda index: self._box.setText(self.offered[index.row()].query))
        box.textChanged.connect(self._ask)
        box.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if watched is not self._box:
            return super().eventFilter(watched, event)
        if event.type() in (QEvent.Type.FocusOut, QEvent.Type.Resize):
            self._dismiss()
        elif isinstance(event, QKeyEvent) and self.isVisible():
            if event.type() == QEvent.Type.ShortcutOverride and event.key() == Qt.Key.Key_Escape:
                event.accept()
            elif event.type() == QEvent.Type.KeyPress:
                return self._press(Qt.Key(event.key()))
        return False

    def _press(self, key: Qt.Key) -> bool:
        position = self.currentIndex().row()
        query = self.offered[position].query
        if key in _STEPS:
            self.setCurrentIndex(self.model().index((position + _STEPS[key]) % len(self.offered), 0))
        elif key == Qt.Key.Key_Escape:
            self._dismiss()
        elif key not in (Qt.Key.Key_Tab, *_ENTER) or (key in _ENTER and self._is_typed(query)):
            return False
        elif not self._bridge.jobs.busy("completions"):  # Else the list is for what was typed before.
            self._box.setText(query)
        return True

    def _is_typed(self, query: str) -> bool:
        return query.strip().lower() == self._box.text().strip().lower()

    def _ask(self, text: str) -> None:
        if typed := half_typed(text):
            show = partial(self._show, typed[0])
            self._bridge.run(lambda library: library.complete(text), show, lane="completions")
        else:
            self._dismiss()

    def _dismiss(self) -> None:
        self._bridge.jobs.cancel("completions")
        self.hide()

    def _show(self, before: str, offered: tuple[Shelf, ...]) -> None:
        box, self.offered = self._box, offered
        self.clear()
        if not box.hasFocus() or all(self._is_typed(one.query) for one in offered):
            self.hide()
            return
        for one in offered:
            item = QTreeWidgetItem(self, [one.name, "" if one.documents is None else f"{one.documents:,}"])
            item.setForeground(1, theme.colour("muted"))
            item.setTextAlignment(1, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        typed = next((at for at, one in enumerate(offered) if self._is_typed(one.query)), 0)
        self.setCurrentIndex(self.model().index(typed, 0))
        self.ensurePolished()
        self.resize(_WIDTH, min(len(offered), _ROWS) * self.sizeHintForRow(0) + 2 * self.frameWidth())
        left = min(_TEXT_LEFT + box.fontMetrics().horizontalAdvance(before), box.width() - _WIDTH)
        self.move(box.mapTo(self.window(), QPoint(left, box.height() + 4)))
        self.raise_()
        self.show()
