"""Brings the catalog in line with a scan, reading what is new or changed."""

import os
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from retrieval.errors import Crashed, TimedOut, Unopened
from retrieval.indexing import moves
from retrieval.indexing.extract import Extractor
from retrieval.indexing.marking import Marking
from retrieval.indexing.reading import FRESH_FILES, Reading, Readings
from retrieval.indexing.restless import Restless
from retrieval.indexing.scan import Survey, is_watched
from retrieval.process.child import Child, Recipe
from retrieval.read.formats import suffix
from retrieval.store.catalog import Catalog
from retrieval.store.ids import page_id
from retrieval.store.marks import StoredMark
from retrieval.store.settings_file import SettingsFile
from retrieval.store.stats import Stat

_MOST_READERS = 4
_GROUP_SECONDS, _SMALL_BYTES = 0.25, 500_000


class _Waiting(NamedTuple):
    path: str
    stat: Stat
    fresh: bool


_Group = dict[_Waiting, list[Reading]]
"""What has been read of each file, and is yet to be stored."""


class Intake:
    """`reconcile` is for one thread. `read_next` is for one thread a reader."""

    def __init__(
        self,
        home: Path,
        catalog: Catalog,
        settings: SettingsFile,
        marking: Marking,
        rescan: Callable[[], None],
    ) -> None:
        self._catalog, self._settings, self._rescan = catalog, settings, rescan
        self._home, self._marking = home, marking
        self._lock = threading.Lock()
        self._queue: deque[_Waiting] = deque()
        self._reading: dict[str, Stat] = {}
        self._overtaken: set[str] = set()
        """Being read, and found by a later scan to have changed or gone."""
        self._waiting: set[str] = set()
        self._in_parts: set[str] = set()
        """Containers that are stored in part. Their pages cannot be drawn until they are whole."""
        self._notes_outdated = False
        """Some show a picture that has been read since, and wait for a scan."""
        self.restless = Restless()
        self.readers = self._new_readers()

    @property
    def unread(self) -> int:
        with self._lock:
            return len(self._queue) + len(self._reading)

    def reconcile(self, survey: Survey, end_awaited: bool) -> None:
        """While someone waits for indexing to end, a file that changes again and again is left for a time."""
        files = self._catalog.files
        self._catalog.pageless.drop_skipped(survey.skipped, survey.out_of_reach)
        known = files.stats()
        changed = {
            path: stat
            for path, stat in survey.files.items()
            if path not in known or not stat.same(known[path])
        }
        if gone := {path: known[path] for path in moves.missing(known, survey)}:
            # A moved file takes its entry along at once. Its hash confirms that in its turn.
            new = {path: stat for path, stat in changed.items() if path not in known}
            with self._catalog.transaction():
                for path, origin in moves.origins(gone, new).items():
                    files.move(origin, path)
                files.mark_gone(gone)
                if self._catalog.embeds.review([*gone], self._settings.current.folders):
                    self._rescan()
        resting = self.restless.resting(changed.keys())
        if end_awaited:
            changed = {path: stat for path, stat in changed.items() if path not in resting}
        with self._lock:
            news = changed.keys() - self._waiting
            fresh = {waiting.path for waiting in self._queue if waiting.fresh}
            fresh |= news if known and len(news) <= FRESH_FILES else set()
            order = sorted(changed, key=lambda path: (path not in fresh, -changed[path].modified))
            self._queue = deque(
                _Waiting(path, changed[path], path in fresh) for path in order if path not in self._reading
            )
            self._waiting = set(changed) - fresh
            self._overtaken = {
                path
                for path, stat in self._reading.items()
                if path not in survey.files or not stat.same(survey.files[path])
            }
        self._catalog.pageless.add_skipped(survey.skipped)

    def queued(self) -> bool:
        return bool(self._queue)

    def busy(self) -> bool:
        return bool(self._queue or self._in_parts)

    def read_next(self, reader: int, wanted: Callable[[], bool]) -> None:
        """One file, and any small ones that follow within a moment: a commit costs more than reading a note.

        A large container is stored in parts, and is left for later if indexing is no longer `wanted`.
        """
        taken: list[_Waiting] = []
        group: _Group = {}
        deadline = time.monotonic() + _GROUP_SECONDS
        stored = False
        try:
            while time.monotonic() < deadline and (waiting := self._take(small=bool(taken))):
                taken.append(waiting)
                due = deadline
                for reading in Readings(
                    self._catalog, self._settings.current, self.readers[reader], Reading(*waiting)
                ):
                    group.setdefault(waiting, []).append(reading)
                    if time.monotonic() >= due and not reading.is_last:
                        self._in_parts.add(waiting.path)
                        if not (self._store(group) and wanted()):
                            return
                        group, due = {}, time.monotonic() + _GROUP_SECONDS
            stored = self._store(group)
        finally:
            with self._lock:
                paths = {waiting.path for waiting in taken}
                # Only at the end, or a note would be read once for each of its pictures.
                notes_due = self._notes_outdated and not self._queue
                self._notes_outdated &= not notes_due
                if not stored or notes_due or paths & (self._overtaken | self._in_parts):
                    self._rescan()
                for path in paths:
                    del self._reading[path]
                self._waiting -= paths
                self._in_parts -= paths

    def forget_queue(self) -> None:
        with self._lock:
            self._queue.clear()

    def restart(self) -> None:
        before, self.readers = self.readers, self._new_readers()
        for reader in before:
            reader.close()

    def _new_readers(self) -> list[Child[Extractor]]:
        encoding = self._settings.current.notes_encoding
        count = min(os.cpu_count() or 1, _MOST_READERS)
        return [
            Child(Recipe(Extractor, encoding, self._home), background=True, idle=60) for _ in range(count)
        ]

    def _take(self, small: bool) -> _Waiting | None:
        with self._lock:
            if not self._queue or (small and self._queue[0].stat.size > _SMALL_BYTES):
                return None
            self._reading[self._queue[0].path] = self._queue[0].stat
            return self._queue.popleft()

    def _store(self, group: _Group) -> bool:
        """False if a file, or the catalog's copy of its content, has changed meanwhile."""
        kept = {waiting: self._to_keep(waiting, readings) for waiting, readings in group.items()}
        sound: list[tuple[Reading, int | None]] = []
        looks: dict[int, bytes] = {}
        marks = {
            one.path: self._marking.holding_copy(one.path, one.stat.size, one.digest)
            for readings in kept.values()
            for one in readings
            if one.inside and one.digest
        }
        with self._catalog.transaction():
            for waiting, readings in kept.items():
                for reading in readings if is_watched(waiting.path, self._settings.current) else ():
                    document = self._document(reading, looks)
                    if reading.digest and not document:
                        break
                    sound.append((reading, document))
            self._catalog.documents.set_looks(looks)
            # Files come after all pages, since each makes FTS5 write out what it has gathered.
            for reading, document in sound:
                self._put(reading, document, marks.get(reading.path, ()))
            self._review_notes([reading.path for reading, _ in sound if not reading.inside])
        return len(sound) == sum(map(len, group.values()))

    def _review_notes(self, paths: Sequence[str]) -> None:
        if self._catalog.embeds.review(paths, self._settings.current.folders):
            self._notes_outdated = True

    def _document(self, reading: Reading, looks: dict[int, bytes]) -> int | None:
        """If it is new, the looks of its pages are added to `looks`."""
        document = self._catalog.documents.find(reading.digest)
        if reading.document and not document and self._catalog.embeds.are_stored(reading.pictures):
            document = self._catalog.documents.add(reading.digest, reading.document, reading.pages())
            self._catalog.embeds.add(document, reading.document.embedded, reading.pictures)
            if reading.document.lock:
                self._catalog.locks.add(document, reading.document.lock)
            looks |= {page_id(document, number): look for number, look in reading.looks}
        return document

    def _put(self, reading: Reading, document: int | None, marks: Sequence[StoredMark]) -> None:
        """`marks` are those that hold a copy of a member."""
        catalog, path = self._catalog, reading.path
        skipped = None if document or reading.failure else suffix(path)
        catalog.files.put(
            path, reading.stat, document, reading.problem, reading.fresh, reading.inside, skipped
        )
        if document and reading.inside:
            catalog.locks.inherit(document, path, reading.inside)
            for mark in marks:
                catalog.marks.catch_copy(mark, document)
        if isinstance(reading.failure, Crashed | TimedOut | Unopened):
            catalog.setbacks.in_reading(path)
        if reading.members is not None:
            catalog.files.mark_gone(catalog.members.other_than(path, reading.members))

    def _to_keep(self, waiting: _Waiting, readings: Sequence[Reading]) -> Sequence[Reading]:
        """None of them if the file has changed or gone, and a better read may be had."""
        # After a time-out its drive may be dead, and would block this thread too.
        now = waiting.stat if isinstance(readings[-1].failure, TimedOut) else _stat(waiting.path)
        torn = now is not None and not now.same(waiting.stat)
        if (torn or readings[-1].is_last) and self.restless.note(waiting.path, torn):
            # The pages may not be those that were hashed, so no other file may match them.
            salt = os.urandom(32)
            return [one._replace(digest=salt + one.digest) if one.document else one for one in readings]
        return readings if now and not torn else ()


def _stat(path: str) -> Stat | None:
    try:
        return Stat.of(os.stat(path))
    except OSError:
        return None
