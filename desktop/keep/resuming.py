"""Keeps what the window has open, and brings it back after a restart."""

from PySide6.QtCore import QObject, QTimer

from desktop.bridge import Bridge
from desktop.keep.collection import Collection
from desktop.keep.pinning import Pinning
from desktop.search.box import SearchBox
from desktop.workspace import Workspace
from retrieval.kept import Desk

_QUIET_MS = 3000


class Resuming(QObject):
    def __init__(
        self, bridge: Bridge, collection: Collection, box: SearchBox, space: Workspace, pinning: Pinning
    ) -> None:
        super().__init__(bridge)
        self._bridge, self._collection, self._box, self._space, self._pinning = (
            bridge,
            collection,
            box,
            space,
            pinning,
        )
        self._kept: Desk | None = None
        """None until it has been read, since it must not be overwritten unread."""
        self._quiet = QTimer(self, singleShot=True, interval=_QUIET_MS)
        self._quiet.timeout.connect(self._keep)
        moves = (space.searched, space.page.used, space.results.hits.current_changed, space.ask.changed)
        for moved in (*moves, space.aside_closed, pinning.board.pins.current_changed):
            moved.connect(self._quiet.start)
        bridge.opened.connect(self._load)
        bridge.closing.connect(self._keep_at_last)

    @property
    def resumed(self) -> bool:
        return self._kept is not None

    def _desk(self) -> Desk:
        space = self._space
        return Desk(
            self._box.text(),
            space.filters.chosen,
            self._pinning.board.name,
            space.in_sight,
            space.ask.conversation.chosen,
        )

    def _load(self) -> None:
        if self._bridge.is_open:
            # Whatever is wrong with the file is said when the boards are read.
            self._collection.change(lambda library: library.desk(), self._resume, lambda _: None)

    def _resume(self, desk: Desk) -> None:
        space, untouched = self._space, not (self._box.picture or self._desk().query or self._desk().filters)
        self._kept = desk
        space.ask.tray.add(desk.tray)
        if untouched and (desk.query or desk.filters or desk.place):
            space.filters.choose(desk.filters)
            self._box.setText(desk.query)
            self._box.selectAll()
            space.resume(None if desk.board else desk.place)
        if untouched and self._collection.board(desk.board):
            self._pinning.open(desk.board, desk.place)
            self._box.setFocus()

    def _keep(self) -> None:
        if self.resumed and (desk := self._desk()) != self._kept:
            self._kept = desk
            self._bridge.run(lambda library: library.keep_desk(desk), failed=lambda _: None, lane="desk")

    def _keep_at_last(self) -> None:
        if self.resumed and ((desk := self._desk()) != self._kept or self._bridge.jobs.busy("desk")):
            self._bridge.run_at_close(lambda library: library.keep_desk(desk))
