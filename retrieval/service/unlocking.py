"""Takes the password of a locked PDF, and gives it up again."""

import os
from pathlib import Path

from retrieval import passwords
from retrieval.errors import Locked, Refused
from retrieval.indexing.indexer import Indexer
from retrieval.records import Place
from retrieval.search.viewer import Viewer
from retrieval.service.purging import Purging
from retrieval.store.catalog import Catalog
from retrieval.store.files import File
from retrieval.text.display import plain


class Unlocking:
    """Any thread may call."""

    def __init__(
        self, home: Path, catalog: Catalog, indexer: Indexer, viewer: Viewer, purging: Purging
    ) -> None:
        self._home, self._catalog, self._indexer = home, catalog, indexer
        self._viewer, self._purging = viewer, purging

    def unlock(self, path: Path, password: str) -> None:
        """The password is tried by way of the keyring, which shows that the readers can have it from there."""
        file = self._file(path)
        if lock := self._lock_in_the_way(file.path):
            passwords.keep(self._home, lock, password)
            if self._lock_in_the_way(file.path):
                passwords.drop(self._home, lock)
                raise Refused(f"That is not the password of {plain(path.name)}.")
        elif not (file.problem or self._catalog.locks.of(file.document or 0)):
            raise Refused(f"{plain(path.name)} needs no password.")
        for problem in self._catalog.counts.problems():  # Its copies open too.
            if problem.locked and (locked := self._catalog.files.at(problem.path)):
                self._catalog.files.read_again(locked.id)
        self._indexer.rescan()

    def lock(self, path: Path) -> None:
        if not (lock := self._catalog.locks.of(self._file(path).document or 0)):
            raise Refused(f"No password is kept for {plain(path.name)}.")
        self._purging.files([os.fsdecode(one) for one in self._catalog.locks.paths(lock)])

    def _file(self, path: Path) -> File:
        if not (file := self._catalog.files.at(path)):
            raise Refused(f"{plain(path)} is not in the library. Index its folder first.")
        return file

    def _lock_in_the_way(self, path: Path) -> str:
        try:
            self._viewer.read(Place(path, 1), lambda reader: reader.describe(path))
        except Locked as error:
            return error.lock
        return ""
