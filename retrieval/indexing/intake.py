"""Brings the catalog in line with a scan, reading what is new or changed."""

import os
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from pathlib import Path

from retrieval.errors import TimedOut
from retrieval.indexing import moves, readers
from retrieval.indexing.extract import Extractor
from retrieval.indexing.marking import Marking
from retrieval.indexing.reading import FILES_AT_ONCE, FRESH_FILES, Reading, Readings
from retrieval.indexing.restless import Restless
from retrieval.indexing.scan import Survey
from retrieval.indexing.sharing import Sharing
from retrieval.indexing.storing import Storing
from retrieval.process.child import Child, Recipe
from retrieval.store.catalog import Catalog
from retrieval.store.settings_file import SettingsFile
from retrieval.store.stats import Stat

_FEWEST_AT_ONCE = 16
_GROUP_SECONDS, _GROUP_BYTES = 2.0, 500_000
"""Of one commit, which costs as much as reading ten notes. On a busy machine the seconds run out first."""
_Group = dict[str, list[Reading]]
"""What has been read of each file on disk, and is yet to be stored."""


class Intake:
    """`reconcile` is for one thread. `read_next` is for `threads` others."""

    def __init__(
        self,
        home: Path,
        catalog: Catalog,
        settings: SettingsFile,
        marking: Marking,
        rescan: Callable[[], None],
        signal: Callable[[], None],
    ) -> None:
        self._catalog, self._settings, self._rescan, self._home = catalog, settings, rescan, home
        self._storing, self._sharing = Storing(catalog, settings, marking), Sharing(signal)
        self._lock = threading.Lock()
        self._queue: deque[Reading] = deque()
        self._reading: dict[str, Stat] = {}
        self._overtaken: set[str] = set()
        """Being read, and found by a later scan to have changed or gone."""
        self._waiting: set[str] = set()
        self._in_parts: set[str] = set()
        """Containers that are stored in part. Their pages cannot be drawn until they are whole."""
        self.restless = Restless()
        self.readers = self._new_readers()
        self._turns = [threading.Lock() for _ in self.readers]
        self.threads = 2 * len(self.readers)
        """Two take turns at each reader, so that it reads for one while the other stores."""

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
                files.move(origins := moves.origins(gone, new))
                files.mark_gone(gone.keys() - origins.values())
                if self._catalog.embeds.review([*gone, *origins], self._settings.current.folders):
                    self._rescan()
            for path, origin in origins.items():
                if changed[path] == gone[origin]:  # Only its folder has moved.
                    del changed[path]
        resting = self.restless.resting(changed.keys())
        if end_awaited:
            changed = {path: stat for path, stat in changed.items() if path not in resting}
        with self._lock:
            news = changed.keys() - self._waiting
            fresh = {waiting.path for waiting in self._queue if waiting.fresh}
            fresh |= news if known and len(news) <= FRESH_FILES else set()
            order = sorted(changed, key=lambda path: (path not in fresh, -changed[path].modified))
            self._queue = deque(
                Reading(path, changed[path], path in fresh) for path in order if path not in self._reading
            )
            self._waiting = set(changed) - fresh
            self._overtaken = {
                path
                for path, stat in self._reading.items()
                if path not in survey.files or not stat.same(survey.files[path])
            }
        if changed:  # Not before they are queued, or it could be taken back for an empty queue.
            self._catalog.note_lacking(True)
        self._catalog.pageless.add_skipped(survey.skipped)

    def queued(self) -> bool:
        return bool(self._queue) or self._sharing.offered()

    def busy(self) -> bool:
        return bool(self.queued() or self._in_parts)

    def read_next(self, thread: int, wanted: Callable[[], bool]) -> None:
        """One file or many small ones, or else pages of another reader's file.

        What takes long is stored in parts, and the rest is left for later if indexing is no longer `wanted`.
        """
        taken: list[Reading] = []
        stored = False
        try:
            with self._turns[number := thread % len(self._turns)]:
                if not wanted():
                    return
                if not (taken := self._take()):
                    self._sharing.help(self.readers[number], lambda: bool(self._queue))
                    return
                readings = Readings(
                    self._catalog, self._settings.current, self.readers[number], self._sharing
                )
                hashed = readings.hashed(taken)
                self._put_back(taken[len(hashed) :])
                taken = hashed
                rest = self._read(readings, taken, wanted)
            stored = rest is not None and self._store(rest)
        finally:
            if taken:
                self._let_go({file.path for file in taken}, stored)

    def forget_queue(self) -> None:
        with self._lock:
            self._queue.clear()

    def restart(self) -> None:
        before, self.readers = self.readers, self._new_readers()
        for reader in before:
            reader.close()

    def _new_readers(self) -> list[Child[Extractor]]:
        encoding = self._settings.current.notes_encoding
        recipe = Recipe(Extractor, encoding, self._home)
        return [Child(recipe, background=True, idle=60) for _ in range(readers.count())]

    def _take(self) -> list[Reading]:
        """Fewer towards the end, so that every reader has some."""
        with self._lock:
            most = min(max(len(self._queue) // len(self.readers), _FEWEST_AT_ONCE), FILES_AT_ONCE)
            taken: list[Reading] = []
            size = 0
            while self._queue and len(taken) < most:
                size += self._queue[0].stat.size
                if taken and (size > _GROUP_BYTES or self._queue[0].fresh != taken[0].fresh):
                    break
                self._reading[self._queue[0].path] = self._queue[0].stat
                taken.append(self._queue.popleft())
            return taken

    def _put_back(self, files: Sequence[Reading]) -> None:
        if files:
            with self._lock:
                for file in files:
                    del self._reading[file.path]
                self._queue = deque(sorted([*files, *self._queue], key=lambda file: not file.fresh))

    def _read(self, readings: Readings, files: list[Reading], wanted: Callable[[], bool]) -> _Group | None:
        """Returns the last part, or None if it broke off."""
        group: _Group = {}
        due, path = time.monotonic() + _GROUP_SECONDS, ""
        for reading in readings.of(files):
            path = path if reading.inside else reading.path
            group.setdefault(path, []).append(reading)
            if time.monotonic() >= due and not (reading.is_last and path == files[-1].path):
                if not reading.is_last:
                    self._in_parts.add(path)
                if not (self._store(group) and wanted()):
                    return None
                group, due = {}, time.monotonic() + _GROUP_SECONDS
        return group

    def _let_go(self, paths: set[str], stored: bool) -> None:
        with self._lock:
            # Only at the end, or a note would be read once for each of its pictures.
            notes_due = self._storing.notes_outdated and not self._queue
            if notes_due:
                self._storing.notes_outdated = False
            if not stored or notes_due or paths & (self._overtaken | self._in_parts):
                self._rescan()
            for path in paths:
                del self._reading[path]
            self._waiting -= paths
            self._in_parts -= paths

    def _store(self, group: _Group) -> bool:
        """False if a file, or the catalog's copy of its content, has changed meanwhile."""
        kept = {path: self._to_keep(path, readings) for path, readings in group.items()}
        return self._storing.store(kept) == sum(map(len, group.values()))

    def _to_keep(self, path: str, readings: Sequence[Reading]) -> Sequence[Reading]:
        """None of them if the file has changed or gone, and a better read may be had."""
        scanned = self._reading[path]
        # After a time-out its drive may be dead, and would block this thread too.
        now = scanned if isinstance(readings[-1].failure, TimedOut) else _stat(path)
        torn = now is not None and not now.same(scanned)
        if (torn or readings[-1].is_last) and self.restless.note(path, torn):
            # The pages may not be those that were hashed, so no other file may match them.
            salt = os.urandom(32)
            return [one._replace(digest=salt + one.digest) if one.document else one for one in readings]
        return readings if now and not torn else ()


def _stat(path: str) -> Stat | None:
    try:
        return Stat.of(os.stat(path))
    except OSError:
        return None
