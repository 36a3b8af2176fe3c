"""The window's copy of the boards and saved searches. It follows changes that any program makes."""

from collections.abc import Callable
from typing import TypeVar

from PySide6.QtCore import QObject, Signal

from desktop.bridge import Bridge
from desktop.jobs import Failed
from retrieval import Library
from retrieval.records import Board, SavedSearch

T = TypeVar("T")
_Loaded = tuple[list[Board], list[SavedSearch]]


def _load(library: Library) -> _Loaded:
    return library.boards(), library.saved_searches()


class Collection(QObject):
    changed = Signal()

    def __init__(self, bridge: Bridge) -> None:
        super().__init__(bridge)
        self._bridge = bridge
        self.boards: list[Board] = []
        self.searches: list[SavedSearch] = []
        self._loaded_at: int | None = None
        bridge.status_changed.connect(self._library_changed)

    def board(self, name: str) -> Board | None:
        return next((board for board in self.boards if board.name.casefold() == name.casefold()), None)

    def change(
        self,
        work: Callable[[Library], T],
        done: Callable[[T], object] | str = "",
        failed: Failed | None = None,
    ) -> None:
        """`done` runs once the change can be seen here. As text, it is a passing word to the user."""

        def finish(outcome: tuple[T, _Loaded]) -> None:
            self._adopt(outcome[1])
            self._reload()  # Another change may have overtaken this one.
            if callable(done):
                done(outcome[0])
            elif done:
                self._bridge.told.emit(done)

        self._bridge.run(lambda library: (work(library), _load(library)), finish, failed)

    def _library_changed(self) -> None:
        if self._bridge.is_open and not self._bridge.broken and self._bridge.status.kept != self._loaded_at:
            self._loaded_at = self._bridge.status.kept
            self._reload()

    def _reload(self) -> None:
        self._bridge.run(_load, self._adopt, lane="kept")

    def _adopt(self, loaded: _Loaded) -> None:
        if loaded != (self.boards, self.searches):
            self.boards, self.searches = loaded
            self.changed.emit()
