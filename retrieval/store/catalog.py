"""Everything that is stored, opened together."""

import time
from pathlib import Path

from retrieval.store.backlog import Backlog
from retrieval.store.counts import Counts
from retrieval.store.database import Database
from retrieval.store.documents import DocumentStore
from retrieval.store.files import FileStore
from retrieval.store.fulltext import FullText
from retrieval.store.mirror import Mirror
from retrieval.store.results import KEEP_SECONDS, ResultStore


class Catalog:
    def __init__(self, home: Path, chroma_url: str) -> None:
        self.db = Database(home)
        try:
            self.results = ResultStore(self.db)
            self.documents = DocumentStore(self.db, self.results)
            self.files = FileStore(self.db, self.documents)
            self.backlog = Backlog(self.db)
            self.counts = Counts(self.db)
            self.fulltext = FullText(self.db)
            self.mirror = Mirror(self.db, home, chroma_url)
        except BaseException:
            self.db.close()
            raise

    def use_model(self, stage: str, fingerprint: str) -> None:
        """Vectors of two models never meet: pages are linked to one, and Chroma is filled anew from it."""
        if (before := self.results.model(stage)) != fingerprint:
            self.documents.use_model(stage, fingerprint)
            if before:
                self.mirror.rebuild()

    def expire(self) -> None:
        if self.files.expire() | self.results.expire(time.time() - KEEP_SECONDS):
            self._scrub()
        self.mirror.expire()

    def purge(self, folder: Path, still_watched: list[Path]) -> None:
        self.files.purge(folder, still_watched)
        self.mirror.purge()
        self._scrub()

    def forget(self) -> None:
        """Purges all that is kept only in case a file, a model or an import is wanted again."""
        self.files.expire(0)
        self.results.expire(time.time())
        self.db.run("DELETE FROM imported_looks")
        self.mirror.purge()
        self._scrub()

    def close(self) -> None:
        self.mirror.close()
        self.db.close()

    def _scrub(self) -> None:
        self.db.run("DELETE FROM meta WHERE key LIKE 'related%'")
        self.fulltext.census.forget()
        self.db.scrub()
