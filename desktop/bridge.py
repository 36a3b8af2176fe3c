"""The window's way to the library. Only jobs are handed the library, so the GUI thread cannot call it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TypeVar

from PySide6.QtCore import QObject, QSettings, Signal

from desktop.jobs import Failed, Jobs
from retrieval import Library
from retrieval.errors import PinleafError, Refused, Unanswered
from retrieval.home import is_foreign
from retrieval.records import Place, Status
from retrieval.settings import Settings
from retrieval.stages import default_settings

T = TypeVar("T")
_CLOSING_SECONDS = 1.5


class Bridge(QObject):
    opened = Signal()
    """The library has told its state, or `broken` says why it cannot."""
    second_launch = Signal()
    """Another window is open, and was asked to come forward."""
    summoned = Signal()
    closing = Signal()
    """The last chance for `run_at_close`."""
    status_changed = Signal()
    settings_changed = Signal()
    failed = Signal(str)
    told = Signal(str)
    """A passing word on something that went well."""

    def __init__(self, home: Path, folders: Sequence[Path] = ()) -> None:
        super().__init__()
        self.home = home
        # A folder that the library will refuse must not be written to. Without a file, Qt keeps nothing.
        kept_in = "" if is_foreign(home) else str(home / "window.ini")
        self.memory = QSettings(kept_in, QSettings.Format.IniFormat, self)
        self.status = Status(0, 0, {})
        self.settings = default_settings()
        self.is_open = False
        self.broken = ""
        self.jobs = Jobs(self)
        self._library: Future[Library] = Future()
        self._last: list[Callable[[Library], object]] = []
        self.jobs.start(self._open, lambda _: self._follow(folders), self._break)

    def run(
        self,
        work: Callable[[Library], T],
        done: Callable[[T], object] = lambda _: None,
        failed: Failed | None = None,
        lane: str = "",
    ) -> None:
        self.stream(lambda library: [work(library)], done, failed, lane)

    def stream(
        self,
        work: Callable[[Library], Iterable[T]],
        each: Callable[[T], object],
        failed: Failed | None = None,
        lane: str = "",
        overtake: bool = False,
    ) -> None:
        self.jobs.start(
            lambda: work(self._library.result()), each, failed or self.failed.emit, lane, overtake
        )

    def configure(self, key: str, value: object) -> None:
        def change(library: Library) -> Settings:
            library.configure(key, value)
            return library.settings()

        def refused(reason: str) -> None:
            self.failed.emit(reason)
            self.settings_changed.emit()

        self.run(change, self._adopt, refused, lane=f"set {key}")

    def _adopt(self, settings: Settings) -> None:
        if settings != self.settings:
            self.settings = settings
            self.settings_changed.emit()

    def toggle_pause(self) -> None:
        self.configure("index.paused", not self.settings.index_paused)

    def look_closer(self, targets: Sequence[Place | Path], name: str) -> None:
        told = f"{name} moved to the front of the queue for indexing"
        self.run(lambda library: library.look_closer(targets), lambda _: self.told.emit(told))

    def add_folder(self, folder: Path) -> None:
        self.run(lambda library: library.add_folder(folder))

    def flag(self, name: str, default: bool = False) -> bool:
        return bool(self.memory.value(name, default, bool))

    def run_at_close(self, work: Callable[[Library], object]) -> None:
        self._last.append(work)

    def close(self) -> None:
        def release() -> None:
            if not self._library.exception():
                with self._library.result() as library, suppress(PinleafError):
                    for work in self._last:
                        work(library)

        self.closing.emit()
        self.memory.sync()
        self.jobs.stop(release, _CLOSING_SECONDS)

    def _open(self) -> Iterator[None]:
        try:
            self._library.set_result(Library(self.home))
        except Exception as error:
            self._library.set_exception(error)
            raise
        yield

    def _follow(self, folders: Sequence[Path]) -> None:
        def changes(library: Library) -> Iterator[Callable[[], None]]:
            if not self.is_open:
                for folder in folders:
                    try:
                        library.add_folder(folder)
                    except Refused as error:
                        yield partial(self.failed.emit, str(error))
                if library.summon():
                    yield self.second_launch.emit
                    return
            for status in library.watch(window=True):
                yield partial(self._update, status, library.settings())

        def patiently(library: Library) -> Iterator[Callable[[], None]]:
            """A process that holds the index and does not answer may yet be resumed or ended."""
            while True:
                try:
                    return (yield from changes(library))
                except Unanswered as error:
                    yield partial(self._break, str(error))

        self.stream(patiently, lambda announce: announce(), self._break)

    def _update(self, status: Status, settings: Settings) -> None:
        first, mended, before = not self.is_open, bool(self.broken), self.status
        self.is_open, self.status, self.broken = True, status, ""
        self._adopt(settings)
        if first or mended or status != before:
            self.status_changed.emit()
        if first:
            self.opened.emit()
        elif status.summons > before.summons:
            self.summoned.emit()

    def _break(self, reason: str) -> None:
        before, self.broken = self.broken, reason
        self.status_changed.emit()
        if not before:
            self.opened.emit()
