"""Brings what is indexed up to the present readers and terms, so that their fixes reach it."""

from collections.abc import Mapping

from retrieval.store.census import Census
from retrieval.store.database import PAGE_BITS, Database
from retrieval.store.documents import DocumentStore
from retrieval.store.files import FileStore
from retrieval.store.ids import document_of, number_of
from retrieval.store.meta import Meta

_PAGES_A_STEP = 300


class Versions:
    def __init__(self, db: Database, documents: DocumentStore, files: FileStore, census: Census) -> None:
        self._db, self._meta = db, Meta(db)
        self._documents, self._files, self._census = documents, files, census

    def require(self, readers: Mapping[str, int], terms: int) -> None:
        """Takes the reader's version for each suffix. Only notes what is due: all stays searchable meanwhile."""
        before = self._meta.recall("versions", {"readers": {}, "terms": 1})
        if before == (now := {"readers": dict(readers), "terms": terms}):
            return
        with self._db.transaction():
            for suffix, version in readers.items():
                if before["readers"].get(suffix, 1) != version:
                    self._files.read_again_all(suffix)
            if before["terms"] != terms and (last := self._db.value("SELECT max(id) FROM pages")):
                self._meta.remember("old terms", [0, last])
            self._meta.remember("versions", now)

    def terms_due(self) -> bool:
        return bool(self._meta.recall("old terms"))

    def renew_terms(self) -> None:
        """A few pages, from their stored text, which also dates a document whose file is out of reach.

        A hidden page has no terms, and gets them when it is shown.
        """
        with self._db.transaction():
            after, last = self._meta.recall("old terms")
            pages = self._db.rows(
                f"""SELECT pages.id, text FROM pages CROSS JOIN documents ON documents.id = pages.id >> {PAGE_BITS}
                WHERE pages.id > ? AND pages.id <= ? AND live ORDER BY pages.id LIMIT ?""",
                after,
                last,
                _PAGES_A_STEP,
            )
            for page, text in pages:
                self._documents.index(page, text)
                if number_of(page) == 1:
                    self._documents.identify(document_of(page))
            self._files.name_again(document_of(page) for page, _ in pages if number_of(page) == 1)
            if pages:
                self._meta.remember("old terms", [pages[-1][0], last])
            else:
                self._meta.forget("old terms", "related.*")
                self._census.forget()
