"""The keyword stage: brings the catalog in line with a scan, reading what is new or changed."""

import hashlib
import os
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from weakref import WeakValueDictionary

from retrieval.child import Child
from retrieval.errors import ChildFailed, Unreadable
from retrieval.indexing.scan import Survey, suffix
from retrieval.read.formats import FORMATS
from retrieval.settings import SettingsFile
from retrieval.store.catalog import Catalog
from retrieval.store.files import Stat

READ_SECONDS = 90
"""For each batch of pages."""
_MOST_READERS = 4
_FRESH_FILES = 20
"""A change of up to this many files is the user at work, and goes ahead of the backlog."""


class Intake:
    """`reconcile` is for one thread. `read_next` is for one thread a reader."""

    def __init__(self, catalog: Catalog, settings: SettingsFile, rescan: Callable[[], None]) -> None:
        self._catalog, self._settings, self._rescan = catalog, settings, rescan
        self._lock = threading.Lock()
        self._queue: deque[tuple[str, Stat, bool]] = deque()
        self._reading: set[str] = set()
        self._overtaken = False
        self._same_content: WeakValueDictionary[bytes, threading.Semaphore] = WeakValueDictionary()
        self._waiting: set[str] = set()
        self.readers = self._new_readers()

    @property
    def unread(self) -> int:
        with self._lock:
            return len(self._queue) + len(self._reading)

    def reconcile(self, survey: Survey) -> None:
        files = self._catalog.files
        known = files.stats()
        changed = {
            path: stat
            for path, stat in survey.files.items()
            if path not in known or not stat.same(known[path])
        }
        missing = [path for path in known.keys() - survey.files.keys() if not survey.out_of_reach(path)]
        if missing:
            # A moved file takes its entry along at once. Its hash confirms that in its turn.
            origins = {_identity(path, known[path]): path for path in missing}
            with self._catalog.db.transaction():
                for path in changed.keys() - known.keys():
                    if origin := origins.pop(_identity(path, changed[path]), None):
                        files.move(origin, path)
                files.mark_gone(missing)
        with self._lock:
            news = changed.keys() - self._waiting
            fresh = {path for path, _, is_fresh in self._queue if is_fresh}
            fresh |= news if known and len(news) <= _FRESH_FILES else set()
            order = sorted(changed, key=lambda path: (path not in fresh, -changed[path].modified))
            self._queue = deque(
                (path, changed[path], path in fresh) for path in order if path not in self._reading
            )
            self._waiting = set(changed) - fresh
            self._overtaken = any(path in self._reading for path in (*changed, *missing))

    def queued(self) -> bool:
        return bool(self._queue)

    def read_next(self, reader: int) -> None:
        with self._lock:
            if not self._queue:
                return
            path, stat, fresh = self._queue.popleft()
            self._reading.add(path)
        try:
            self._read(self.readers[reader], path, stat, fresh)
        finally:
            if self._overtaken:
                self._rescan()
            with self._lock:
                self._reading.discard(path)
                self._waiting.discard(path)

    def forget_queue(self) -> None:
        with self._lock:
            self._queue.clear()

    def restart(self) -> None:
        before, self.readers = self.readers, self._new_readers()
        for reader in before:
            reader.close()

    def _new_readers(self) -> list[Child]:
        encoding = self._settings.current.notes_encoding
        count = min(os.cpu_count() or 1, _MOST_READERS)
        return [
            Child("retrieval.indexing.extract:Extractor", encoding, background=True, idle=60)
            for _ in range(count)
        ]

    def _read(self, reader: Child, path: str, stat: Stat, fresh: bool) -> None:
        catalog, problem = self._catalog, None
        try:
            digest = self._digest(path, stat)
        except OSError as error:
            digest, problem = b"", f"it cannot be opened: {error.strerror}"
        with self._lock:
            turn = self._same_content.setdefault(digest, threading.Semaphore())
        with turn:
            extracted = None
            if not problem and not catalog.documents.find(digest):
                try:
                    extracted = self._extract(reader, Path(path), digest)
                except Unreadable as error:
                    problem = str(error)
            with catalog.db.transaction():
                document = None if problem else catalog.documents.find(digest)
                if (document or problem) and self._still_there(path, stat):
                    catalog.files.put(path, stat, document, problem, fresh)
                    return
                if extracted:  # It changed while it was read, so this text may not belong to that digest.
                    catalog.documents.drop(extracted)
            self._rescan()

    def _still_there(self, path: str, stat: Stat) -> bool:
        try:
            watched = any(Path(path).is_relative_to(folder) for folder in self._settings.current.folders)
            return watched and stat.same(Stat.of(os.stat(path)))
        except OSError:
            return False

    def _digest(self, path: str, stat: Stat) -> bytes:
        """Of all that decides what is read: the bytes, the format, and for text files the legacy encoding."""
        form = FORMATS[suffix(path)]
        encoding = self._settings.current.notes_encoding if form.kind in ("note", "web") else ""
        digest = hashlib.sha256(f"{form.reader}\0{encoding}\0".encode())
        if stat.size <= form.max_bytes:  # The reader refuses the rest at once.
            with open(path, "rb") as file:
                hashlib.file_digest(file, lambda: digest)
        return digest.digest()

    def _extract(self, reader: Child, path: Path, digest: bytes, tries: int = 2) -> int:
        documents = self._catalog.documents
        started = time.monotonic()
        try:
            with closing(reader.stream("extract", path, timeout=READ_SECONDS)) as stream:
                document = documents.begin(digest, next(stream))
                for batch in stream:
                    documents.add_pages(document, batch)
            return document
        except Exception as error:
            if unfinished := documents.find(digest):
                documents.drop(unfinished)
            if not isinstance(error, ChildFailed):
                raise
            # A crash may have come from outside, so it gets another try. A time-out does not.
            if tries > 1 and time.monotonic() - started < READ_SECONDS:
                return self._extract(reader, path, digest, tries - 1)
            raise Unreadable(
                f"reading it {error}" if str(error).startswith(("timed", "crashed")) else str(error)
            ) from error


def _identity(path: str, stat: Stat) -> tuple[object, ...]:
    return stat.size, stat.modified, stat.inode, suffix(path)
