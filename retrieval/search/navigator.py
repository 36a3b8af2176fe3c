"""Questions about one document as a whole, and about the tables on its pages."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from retrieval.records import Box, Place, Profile
from retrieval.search import finding, tables
from retrieval.search.links import Links
from retrieval.search.profile import profile
from retrieval.search.viewer import Viewer
from retrieval.stages.queries import QueryModels
from retrieval.store.catalog import Catalog
from retrieval.store.ids import document_of, page_id

_BATCH = 200


class Navigator:
    def __init__(self, catalog: Catalog, viewer: Viewer, queries: QueryModels) -> None:
        self._catalog, self._viewer, self._queries = catalog, viewer, queries
        self.links = Links(catalog, viewer)

    def labels(self, path: Path) -> tuple[str, ...]:
        return tuple(self._catalog.documents.labels(self._document(path)))

    def profile(self, path: Path, text: str, using: Sequence[str] | None) -> Profile:
        return profile(self._catalog, self._queries, self._pages(path), text, using)

    def count(self, path: Path, sought: str) -> tuple[int, ...]:
        return finding.counts(self._texts(self._pages(path)), sought)

    def find(self, place: Place, sought: str) -> tuple[tuple[Box, ...], ...]:
        return finding.boxes(self._viewer.words(place), sought)

    def table(self, place: Place, region: Box) -> list[list[str]]:
        return tables.table(self._viewer.words(place), region, self._viewer.image(place, tables.PIXELS, None))

    def _document(self, path: Path) -> int:
        return document_of(self._viewer.page(Place(path, 1)).id)

    def _pages(self, path: Path) -> list[int]:
        count = len(self._catalog.documents.labels(document := self._document(path)))
        return [page_id(document, number) for number in range(1, count + 1)]

    def _texts(self, pages: Sequence[int]) -> Iterator[str]:
        for at in range(0, len(pages), _BATCH):
            stored = self._catalog.documents.pages(batch := pages[at : at + _BATCH])
            yield from (stored[page].text if page in stored else "" for page in batch)
