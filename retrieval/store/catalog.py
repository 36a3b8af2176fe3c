"""Everything that is stored, opened together. No SQL is written outside this package."""

import time
from collections.abc import Sequence
from contextlib import AbstractContextManager
from pathlib import Path

from retrieval.home import damaged_catalogs
from retrieval.records import Damage
from retrieval.store.backlog import Backlog
from retrieval.store.counts import Counts
from retrieval.store.database import Database
from retrieval.store.documents import DocumentStore
from retrieval.store.embeds import Embeds
from retrieval.store.files import FileStore
from retrieval.store.filters import Filters
from retrieval.store.fulltext import FullText
from retrieval.store.inputs import InputStore
from retrieval.store.locks import Locks
from retrieval.store.marks import Marks
from retrieval.store.members import Members
from retrieval.store.meta import Meta
from retrieval.store.mirror import Mirror
from retrieval.store.names import Names
from retrieval.store.pageless import Pageless
from retrieval.store.replaced import Replaced
from retrieval.store.results import KEEP_SECONDS, ResultStore
from retrieval.store.scrubbing import Scrubbing
from retrieval.store.setbacks import Setbacks
from retrieval.store.shelves import Shelves
from retrieval.store.stage import StoredStage
from retrieval.store.versions import Versions
from retrieval.store.whereabouts import Whereabouts
from retrieval.store.withheld import Withheld
from retrieval.text import reports


class Catalog:
    def __init__(
        self, home: Path, chroma_url: str, stages: Sequence[StoredStage], in_use: bool = False
    ) -> None:
        """`in_use` says that the home has been given folders."""
        self._home = home
        self._db = db = Database(home, in_use)
        try:
            inputs = InputStore(db, stages)
            inputs.enrol()
            self.meta = Meta(db)
            self.results = ResultStore(db)
            self.documents = DocumentStore(db, inputs, self.results)
            self.marks = Marks(db)
            self.locks = Locks(db, self.marks)
            self.withheld = Withheld(db, self.marks, self.locks)
            self.files = FileStore(db, self.documents, self.marks)
            self.embeds = Embeds(db, self.files)
            self.members = Members(db)
            self.pageless = Pageless(db)
            self.names = Names(db)
            self.scrubbing = Scrubbing(db)
            self.replaced = Replaced(db, self.documents, self.files, self.scrubbing)
            self.filters = Filters(db)
            self.shelves = Shelves(db)
            self.whereabouts = Whereabouts(db)
            self.backlog = Backlog(db)
            self.setbacks = Setbacks(db)
            self.counts = Counts(db, stages)
            self.fulltext = FullText(db)
            self.versions = Versions(db, self.documents, self.files, self.fulltext.census)
            self.mirror = Mirror(db, home, chroma_url, stages, self.withheld)
        except BaseException:
            db.close()
            raise

    @property
    def version(self) -> int:
        """Rises with each commit."""
        return self._db.version

    @property
    def damage(self) -> Damage | None:
        """From when it was found until `mended`."""
        noted = self.meta.recall("damage")
        return Damage(noted["recovered"]) if noted else None

    @property
    def notices(self) -> list[str]:
        return [reports.damage(damage)] if (damage := self.damage) else []

    @property
    def lacks_files(self) -> bool:
        """A scan found files to read, and not all have been. It outlasts a run that is broken off."""
        return bool(self.meta.recall("lacks_files"))

    def note_lacking(self, lacking: bool) -> None:
        if lacking != self.lacks_files:
            self.meta.remember("lacks_files", lacking)

    def mended(self) -> None:
        self.meta.forget("damage")

    def transaction(self) -> AbstractContextManager[None]:
        return self._db.transaction()

    def check(self, thorough: bool = True) -> bool:
        """Raises Damaged. False if the models' results were left unread."""
        return self._db.check(thorough)

    def use_model(self, stage: str, fingerprint: str) -> None:
        """Vectors of two models never meet: pages have those of one, and Chroma is filled anew from it."""
        if (before := self.results.model(stage)) != fingerprint:
            self.documents.use_model(stage, fingerprint)
            if before:
                self.mirror.rebuild()

    def expire(self) -> None:
        before = time.time() - KEEP_SECONDS
        if self.files.expire() | self.results.expire(before):
            self.scrubbing.require()
            self.fulltext.census.forget()
        self.mirror.expire()
        for path in damaged_catalogs(self._home, before):
            path.unlink()

    def forget(self) -> None:
        """Purges all that is kept only in case a file, a model or an import is wanted again."""
        self.files.expire(0)
        self.results.expire(time.time())
        self._db.run("DELETE FROM imported_looks")
        self.erase_traces()

    def erase_traces(self) -> None:
        """Of all that has been deleted from the tables."""
        self.scrubbing.require()
        if copies := damaged_catalogs(self._home):
            self.results.release_unclaimed()  # What was recovered from them may be of the deleted files.
        for path in copies:
            path.unlink()
        self.mirror.purge()
        self.meta.forget("related.*")
        self.fulltext.census.forget()
        self.scrubbing.scrub()

    def close(self) -> None:
        self.mirror.close()
        self._db.close()
