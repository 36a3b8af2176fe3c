"""The search box, which holds words or a picture, and the history behind it."""

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent, QResizeEvent
from PySide6.QtWidgets import QLineEdit, QMenu, QToolButton

from desktop import abilities, dialogs, wording
from desktop.bridge import Bridge
from desktop.search.chip import PictureChip
from desktop.search.picture import Picture
from desktop.widgets import action, caption
from retrieval.text.query import without_filters

_KEPT = 15
_CHIP_LEFT = 38


class SearchBox(QLineEdit):
    changed = Signal()
    """Its text or its picture."""
    stepped = Signal(int)
    history_changed = Signal()
    offering = Signal(QMenu)
    """The menu of searches is being filled, and others may lead it."""

    def __init__(self, bridge: Bridge) -> None:
        super().__init__()
        self._bridge, self._memory = bridge, bridge.memory
        self.picture: Picture | None = None
        self.setProperty("role", "query")
        self.setAccessibleName("Search")
        self.addAction(
            action(self, "Search", self.take_focus, icon="search"), QLineEdit.ActionPosition.LeadingPosition
        )
        self.menu = QMenu(self)
        recent = action(self, "Recent searches", self._offer_history, "Ctrl+Shift+H", icon="history")
        self.addAction(recent, QLineEdit.ActionPosition.TrailingPosition)
        self.pick = action(self, "Search with a picture…", self._pick, "Ctrl+Shift+F", icon="picture")
        self.addAction(self.pick, QLineEdit.ActionPosition.TrailingPosition)
        self.wipe = action(self, "Clear the search", self.reset, icon="close")
        self.addAction(self.wipe, QLineEdit.ActionPosition.TrailingPosition)
        self.wipe.setVisible(False)
        for inset in self.findChildren(QToolButton):
            inset.setAccessibleName(inset.defaultAction().text())
        self.chip = PictureChip(bridge, self)
        self.chip.dismissed.connect(self.reset)
        self.chip.resized.connect(self._place_chip)
        self.textChanged.connect(lambda: self._hold(None))
        bridge.status_changed.connect(self._invite)
        self._invite()

    @property
    def history(self) -> list[str]:
        stored = self._memory.value("history", [], list)
        return [str(query) for query in stored] if isinstance(stored, list) else []

    def remember(self) -> None:
        """A search counts once the user acts on it, so that half-typed words stay out. Browsing does not count."""
        query = self.text().strip()
        if without_filters(query) and self.history[:1] != [query]:
            earlier = [other for other in self.history if other != query]
            self._memory.setValue("history", [query, *earlier][:_KEPT])
            self.history_changed.emit()

    def clear_history(self) -> None:
        self._memory.remove("history")
        self.history_changed.emit()

    def search_for(self, query: str) -> None:
        self.setText(query)
        self.setFocus()

    def search_with(self, picture: Picture) -> None:
        self.clear()
        self._hold(picture)
        self.setFocus()

    def reset(self) -> None:
        self.clear()
        self._hold(None)

    def take_focus(self) -> None:
        self.setFocus()
        self.selectAll()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        steps = {Qt.Key.Key_Down: 1, Qt.Key.Key_Up: -1, Qt.Key.Key_PageDown: 5, Qt.Key.Key_PageUp: -5}
        step = steps.get(Qt.Key(event.key()))
        if self.picture and event.key() in (Qt.Key.Key_Backspace, Qt.Key.Key_Delete):
            self.reset()
        elif step and not (self.text() or self.picture) and self.history:
            self._offer_history()
        elif step:
            self.stepped.emit(step)
        else:
            super().keyPressEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._place_chip()

    def _pick(self) -> None:
        dialogs.pick_picture(self, lambda path: self.search_with(Picture(path)))

    def _hold(self, picture: Picture | None) -> None:
        if picture is not self.picture:
            self.picture = picture
            self.chip.show_picture(picture)
            self._invite()
        self.wipe.setVisible(bool(self.text()))
        self.changed.emit()

    def _place_chip(self) -> None:
        self.chip.move(_CHIP_LEFT, (self.height() - self.chip.height()) // 2)
        self.setTextMargins(self.chip.width() + 8 if self.picture else 0, 0, 0, 0)

    def _invite(self) -> None:
        ways = (ability.label.lower() for ability in abilities.searchable(self._bridge.status))
        invitation = f"Search your pages by {wording.listed(ways, 'or')}"
        self.setPlaceholderText("Type to search with words instead" if self.picture else invitation)

    def _offer_history(self) -> None:
        self.menu.clear()
        self.offering.emit(self.menu)
        for query in self.history:
            self.menu.addAction(caption(query), partial(self.search_for, query))
        self.menu.addSeparator()
        clear = self.menu.addAction("Clear history" if self.history else "No recent searches")
        clear.setEnabled(bool(self.history))
        clear.triggered.connect(self.clear_history)
        self.menu.setMinimumWidth(self.width())
        self.menu.popup(self.mapToGlobal(self.rect().adjusted(0, 0, 0, 4).bottomLeft()))
