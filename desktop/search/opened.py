"""Notes which pages the user has opened."""

from collections.abc import Callable

from PySide6.QtCore import QObject, QTimer, Signal

from desktop.bridge import Bridge
from retrieval.records import Place

_DWELL_MS = 1500


class Opened(QObject):
    """A page counts once the user stays on it or leaves from it, and not while they step through the hits."""

    noted = Signal()

    def __init__(self, bridge: Bridge, in_sight: Callable[[], Place | None]) -> None:
        super().__init__(bridge)
        self._bridge, self._in_sight = bridge, in_sight
        self._dwell = QTimer(self, singleShot=True, interval=_DWELL_MS)
        self._dwell.timeout.connect(self._note)

    def arrive(self) -> None:
        self._dwell.start()

    def leave(self) -> None:
        if self._dwell.isActive():
            self._dwell.stop()
            self._note()

    def _note(self) -> None:
        if place := self._in_sight():
            # A page that has just left the library needs no note, and no message.
            self._bridge.run(
                lambda library: library.note_opened(place), lambda _: self.noted.emit(), lambda _: None
            )
