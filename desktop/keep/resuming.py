"""Keeps what the window has open, and brings it back after a restart."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QObject, QTimer

from desktop.ask.scope import DOCUMENT
from desktop.bridge import Bridge
from desktop.keep.collection import Collection
from desktop.keep.conversations import Conversations, Turns
from desktop.keep.pinning import Pinning
from desktop.search.box import SearchBox
from desktop.workspace import Workspace
from retrieval import Library
from retrieval.records import Desk, Place

_QUIET_MS = 3000
_LANE = "desk"


def _left_open(library: Library) -> tuple[Desk, Turns]:
    desk = library.desk()
    return desk, library.conversation(desk.conversation)


class Resuming(QObject):
    def __init__(
        self,
        bridge: Bridge,
        collection: Collection,
        box: SearchBox,
        space: Workspace,
        pinning: Pinning,
        conversations: Conversations,
    ) -> None:
        super().__init__(bridge)
        self._bridge, self._collection, self._box = bridge, collection, box
        self._space, self._pinning, self._conversations = space, pinning, conversations
        self._kept: Desk | None = None
        """None until it has been read, since it must not be overwritten unread."""
        self._followed_at = 0
        self._quiet = QTimer(self, singleShot=True, interval=_QUIET_MS)
        self._quiet.timeout.connect(self._keep)
        moves = (space.searched, space.page.used, space.results.hits.current_changed, space.ask.changed)
        for moved in (*moves, space.aside_closed, pinning.board.pins.current_changed, conversations.switched):
            moved.connect(self._quiet.start)
        bridge.opened.connect(self._load)
        bridge.status_changed.connect(self._follow)
        bridge.jobs.freed.connect(self._follow)
        bridge.closing.connect(self._keep_at_last)

    @property
    def resumed(self) -> bool:
        return self._kept is not None

    def _desk(self) -> Desk:
        space, scope = self._space, self._space.ask.scope
        document = scope.document if scope.value.startswith(DOCUMENT) else None
        return Desk(
            self._box.text(),
            space.filters.chosen,
            self._pinning.board.name,
            space.in_sight,
            space.ask.conversation.chosen,
            self._conversations.key,
            "" if document else scope.value,
            Place(document, 1) if document else None,
        )

    def _load(self) -> None:
        if self._bridge.is_open:
            # Whatever is wrong with the file is said when the boards are read.
            self._collection.change(_left_open, lambda left: self._resume(*left), lambda _: None)

    def _resume(self, desk: Desk, turns: Turns) -> None:
        space, now = self._space, self._desk()
        untouched = not (self._box.picture or now.query or now.filters)
        self._kept = desk
        if not (space.ask.asker.busy or now.conversation):
            self._conversations.show(desk.conversation, turns)
            self._choose_scope(desk)
        space.ask.tray.add(desk.tray)
        if untouched and (desk.query or desk.filters or desk.place):
            space.filters.choose(desk.filters)
            self._box.setText(desk.query)
            self._box.selectAll()
            space.resume(None if desk.board else desk.place)
        if untouched and self._collection.board(desk.board):
            self._pinning.open(desk.board, desk.place)
            self._box.setFocus()
        self._follow()

    def _choose_scope(self, desk: Desk) -> None:
        self._space.ask.scope.choose(f"{DOCUMENT}{desk.document.path}" if desk.document else desk.scope)

    def _follow(self) -> None:
        """Files have changed, perhaps while the window was closed. The kept desk knows where its pages went."""
        bridge, kept = self._bridge, self._kept
        if kept and bridge.status.kept != self._followed_at and not bridge.jobs.busy(_LANE):
            self._followed_at = bridge.status.kept
            if kept.place or kept.tray or kept.document:
                bridge.run(lambda library: library.desk(), partial(self._move, kept), lambda _: None, _LANE)

    def _move(self, before: Desk, after: Desk) -> None:
        space, now = self._space, self._desk()
        self._kept = replace(before, place=after.place, tray=after.tray, document=after.document)
        if now.tray == before.tray != after.tray:
            space.ask.tray.set_pages(after.tray)
        if now.document == before.document != after.document:
            self._choose_scope(after)
        reading = now.query == before.query and not (now.board or space.live.request.by_example)
        if reading and after.place and now.place == before.place != after.place:
            space.resume(after.place)

    def _keep(self) -> None:
        if self.resumed and (desk := self._desk()) != self._kept:
            self._kept = desk
            self._bridge.run(lambda library: library.keep_desk(desk), failed=lambda _: None, lane=_LANE)

    def _keep_at_last(self) -> None:
        if self.resumed and ((desk := self._desk()) != self._kept or self._bridge.jobs.busy(_LANE)):
            self._bridge.run_at_close(lambda library: library.keep_desk(desk))
