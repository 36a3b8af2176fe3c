"""Gets the region that an action needs: the one that is selected, or else the next that the user drags."""

from collections.abc import Callable

from PySide6.QtCore import QObject

from desktop.bridge import Bridge
from desktop.page.actions import PageActions
from desktop.page.document import DocumentView
from desktop.page.selection import Selection
from desktop.pictures import on_page
from retrieval.records import Box

Act = Callable[[Selection], object]


class Regions(QObject):
    def __init__(self, bridge: Bridge, document: DocumentView, does: PageActions, search: Act) -> None:
        """`search` takes a region that no other action waits for, as one dragged with Shift is."""
        super().__init__(document)
        self._bridge, self._document, self._does, self._search = bridge, document, does, search
        self._waiting: Act | None = None
        self.keeping: list[Act] = [self._show_menu]
        """After these the region stays selected, for another action to take."""
        document.canvas.region_chosen.connect(self._take)
        does.region.triggered.connect(lambda on: self.give(search) if on else self.cancel())
        does.select.triggered.connect(lambda on: self._ask(self._show_menu) if on else self.cancel())

    def give(self, act: Act) -> None:
        if (selection := self._document.selection) and selection.region:
            self._hand(act, selection)
        else:
            self._ask(act)

    def cancel(self) -> None:
        self._wait_for(None)

    def _ask(self, act: Act) -> None:
        self._does.grid.setChecked(False)
        self._wait_for(act)
        self._document.canvas.setFocus()
        self._bridge.told.emit("Drag over part of the page, or zoom to it and press Enter")

    def _wait_for(self, act: Act | None) -> None:
        self._waiting = act
        self._document.canvas.set_region_mode(act is not None)
        self._does.region.setChecked(act == self._search)
        self._does.select.setChecked(act is not None)

    def _take(self, region: Box) -> None:
        if view := self._document.loader.view:
            self._hand(self._waiting or self._search, Selection(view.place, region=region))

    def _hand(self, act: Act, selection: Selection) -> None:
        self.cancel()
        if act not in self.keeping:
            self._document.canvas.deselect()
        act(selection)

    def _show_menu(self, selection: Selection) -> None:
        canvas = self._document.canvas
        corner = on_page(selection.region or canvas.in_sight, canvas.page).bottomRight().toPoint()
        self._does.for_region.popup(canvas.viewport().mapToGlobal(corner))
