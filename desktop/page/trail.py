"""Follows links and other jumps, and remembers the way for Back and Forward."""

from collections.abc import Callable

from PySide6.QtCore import QObject, Signal

from desktop.bridge import Bridge
from desktop.page import addresses
from desktop.page.document import DocumentView
from desktop.page.view import View
from retrieval import Library
from retrieval.paths import on_disk
from retrieval.records import Link, Target

_MOST_STOPS = 200
_Stop = tuple[View, float]
"""With how far down its page the window was."""


class Trail(QObject):
    changed = Signal()
    moved = Signal()

    def __init__(self, bridge: Bridge, document: DocumentView) -> None:
        super().__init__(document)
        self._bridge, self._canvas, self._loader = bridge, document.canvas, document.loader
        self.behind: list[_Stop] = []
        self.ahead: list[_Stop] = []
        self._before_grid: list[_Stop] = []

    def clear(self) -> None:
        self._bridge.jobs.cancel("follow")
        self.behind, self.ahead, self._before_grid = [], [], []
        self.changed.emit()

    def click(self, link: Link) -> None:
        if link.target:
            self.follow(link.target)
        else:
            addresses.open_outside(self._bridge, link)

    def follow(self, target: Target) -> None:
        """The query comes along, so that the other document has its heat too."""

        def find(library: Library) -> tuple[Target, int]:
            return library.follow(target), on_disk(target.place.path).stat().st_mtime_ns

        def arrive(found: tuple[Target, int]) -> None:
            reached, saved = found
            if (view := self._loader.view) and view.place.path == reached.place.path:
                self.jump(reached.place.page, reached.top)
            elif view:
                self._leave(self._here())
                self._loader.show(View(reached.place, view.query, view.using, saved), reached.top)
                self.moved.emit()

        self._bridge.run(find, arrive, lane="follow")

    def jump(self, page: int, top: float | None = 0.0) -> None:
        self._leave(self._here())
        self._loader.turn_to(page, top)
        self.moved.emit()

    def pass_grid(self, entering: bool) -> None:
        """To leave the grid at another page is a jump too."""
        here, before = self._here(), self._before_grid
        self._before_grid = here if entering else []
        if before and here and before[0][0].place != here[0][0].place:
            self._leave(before)

    def back(self) -> None:
        self._retrace(self.behind, self.ahead)

    def forward(self) -> None:
        self._retrace(self.ahead, self.behind)

    def step(self, by: int, turn: Callable[[], object]) -> None:
        """Back or Forward, or else `turn` to the adjacent page. A step the other way always undoes it."""
        source, other = (self.behind, self.ahead) if by < 0 else (self.ahead, self.behind)
        if source:
            self._retrace(source, other)
            return
        left = self._here()
        turn()
        if other and left and left[0][0] != self._loader.view:
            other += left

    def _here(self) -> list[_Stop]:
        view = self._loader.view
        return (
            [(view, self._canvas.top if self._loader.painted and not self._canvas.grid else 0.0)]
            if view
            else []
        )

    def _leave(self, stops: list[_Stop]) -> None:
        self.behind, self.ahead = [*self.behind, *stops][-_MOST_STOPS:], []
        self.changed.emit()

    def _retrace(self, source: list[_Stop], other: list[_Stop]) -> None:
        if source:
            other += self._here()
            view, top = source.pop()
            if self._loader.view and self._loader.view.file == view.file:
                self._loader.turn_to(view.place.page, top)
            else:
                self._loader.show(view, top)
            self.changed.emit()
            self.moved.emit()
