"""Puts Pin and Copy citation into the menus of hits and pages, and opens boards."""

from collections.abc import Sequence
from functools import partial

from desktop import wording
from desktop.bridge import Bridge
from desktop.keep import citing as clipboard
from desktop.keep.board import BoardPane
from desktop.keep.collection import Collection
from desktop.keep.forms import PinForm, Work
from desktop.messages import Blank
from desktop.page.selection import Selection
from desktop.search.shelves import Entry
from desktop.widgets import action
from desktop.workspace import Workspace
from retrieval.records import PinState, Place
from retrieval.text import citing

_REMEDIES = {
    PinState.GONE: "No file in your library holds it now. If it comes back, the pin finds it again.",
    PinState.UNREAD: "The page shows once the file has been read. The library lists files that cannot be.",
    PinState.FORGOTTEN: "All that came from it was erased. Add the folder again to see the page.",
}


class Pinning:
    def __init__(self, bridge: Bridge, collection: Collection, space: Workspace) -> None:
        self._bridge, self._collection, self._space = bridge, collection, space
        self.board, self.absent = BoardPane(bridge, collection, space.thumbnails), Blank("desk")
        hits, page = space.results.hits, space.page
        page.offer("Copy citation", lambda one: clipboard.copy(bridge, one.place, one.text), "Ctrl+Shift+C")
        page.offer("Pin…", lambda one: self._pin([one]), "Ctrl+P")
        page.offer("Pin a region…", lambda one: self._pin([one]), needs_region=True)
        space.results.offer("Copy citation", self._cite_hit)
        space.results.offer(
            "Pin…", lambda: self._pin([Selection(one.place) for one in hits.chosen if not one.pageless])
        )
        action(space, "Pinboards", self._toggle, "Ctrl+B")

        self.board.close_wanted.connect(lambda: space.show_aside(None))
        self.board.pins.current_changed.connect(self._show_pin)
        self.board.pins.clicked.connect(self._show_pin)
        self.board.ask_wanted.connect(space.ask_within)
        space.aside_closed.connect(lambda: self.board.show_board(""))
        space.stepped_aside.connect(self.board.pins.step)
        collection.changed.connect(self._list)

    def open(self, name: str, at: Place | None = None) -> None:
        self._space.show_aside(self.board)
        self.board.show_board(name, at)
        self.board.pins.setFocus()

    def _toggle(self) -> None:
        if self.board.name:
            self._space.show_aside(None)
        elif self._collection.boards:
            self.open(self._collection.boards[0].name)
        else:
            self._bridge.told.emit("There are no boards yet. Pin a page to start one")

    def _list(self) -> None:
        boards = self._collection.boards
        self._space.start.boards.offer(
            [Entry(one.name, partial(self.open, one.name), len(one.pins)) for one in boards]
        )

    def _pin(self, chosen: Sequence[Selection]) -> None:
        def work(board: str, comment: str) -> Work:
            return lambda library: [
                library.pin(one.place, board, comment, one.region, one.text) for one in chosen
            ]

        if not chosen:
            return
        first = chosen[0]
        about = f"{'A region of ' if first.region else ''}{wording.place(first.place)}"
        about = wording.count(len(chosen), "page") if chosen[1:] else about
        form = PinForm(self._space, self._collection, about, work, first.text)
        form.accepted.connect(
            lambda: self._bridge.told.emit(f"Pinned to “{form.board.currentText().strip()}”")
        )

    def _cite_hit(self) -> None:
        if row := self._space.results.hits.current:
            clipboard.copy(self._bridge, row.hit.place, line=row.hit.line or row.hit.row)

    def _show_pin(self) -> None:
        if not self.board.name:
            return
        row = self.board.pins.current
        if row and not row.view:
            state = row.pin.state
            self.absent.tell("pin", citing.ABSENCES[state].removesuffix("."), _REMEDIES[state])
        self._space.show_page(row.view if row else None, self.absent if row and not row.view else None)
