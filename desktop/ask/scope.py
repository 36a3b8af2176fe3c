"""Where a question's pages are looked for."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QEvent, Qt

from desktop.bridge import Bridge
from desktop.choice import Choice, Options
from desktop.widgets import caption, tip
from retrieval import Library
from retrieval.records import Board, Place
from retrieval.text.display import plain

CHOSEN, DOCUMENT, BOARD = "chosen", "document:", "board:"
"""A value is empty, or one of these. The last two are followed by a path or a name."""


class Scope(Choice):
    def __init__(
        self, bridge: Bridge, filters: Callable[[], str], in_sight: Callable[[], Place | None]
    ) -> None:
        self._bridge, self._filters, self._in_sight = bridge, filters, in_sight
        self._boards: list[str] = []
        super().__init__("Where to look", self._offered)

    @property
    def document(self) -> Path | None:
        """The one that is chosen, or else the one in sight."""
        if self.value.startswith(DOCUMENT):
            return Path(self.value.removeprefix(DOCUMENT))
        return place.path if (place := self._in_sight()) else None

    def within(self) -> Callable[[Library], str | Path | tuple[Place, ...]]:
        """For a job, which has the library."""
        value, filters = self.value, self._filters()
        if value.startswith(BOARD):
            return lambda library: library.board(value.removeprefix(BOARD)).places
        if value.startswith(DOCUMENT):
            return lambda _: Path(value.removeprefix(DOCUMENT))
        return lambda _: () if value == CHOSEN else filters

    def choose(self, value: str, text: str = "") -> None:
        super().choose(value, self._named(value))
        self.describe()

    def keep_to(self, document_or_board: Path | str) -> None:
        self.choose(f"{DOCUMENT if isinstance(document_or_board, Path) else BOARD}{document_or_board}")

    def describe(self) -> None:
        name = self._named(self.value)
        self.setText(caption(self.fontMetrics().elidedText(name, Qt.TextElideMode.ElideMiddle, 150)))
        self.setAccessibleName(f"Where to look: {name}")
        self.setToolTip(tip(plain(self._filters()) if not self.value else name))
        if self.property("set") != (narrowed := bool(self.value or self._filters())):
            self.setProperty("set", narrowed)
            self.style().polish(self)

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Show, QEvent.Type.Enter, QEvent.Type.FocusIn):
            self._bridge.run(lambda library: library.boards(), self._list, lambda _: None, "boards to ask")
        return super().event(event)

    def _list(self, boards: list[Board]) -> None:
        self._boards = [board.name for board in boards]

    def _named(self, value: str) -> str:
        if value.startswith(DOCUMENT):
            return f"In {plain(Path(value.removeprefix(DOCUMENT)).name)}"
        if value.startswith(BOARD):
            return f"On the board {plain(value.removeprefix(BOARD))}"
        if value == CHOSEN:
            return "In the chosen pages"
        return "Within the search’s filters" if self._filters() else "In the whole library"

    def _offered(self) -> Options:
        in_sight = [f"{DOCUMENT}{place.path}"] if (place := self._in_sight()) else []
        values = ["", CHOSEN, *in_sight, self.value, *(BOARD + name for name in self._boards)]
        return {value: self._named(value) for value in values}
