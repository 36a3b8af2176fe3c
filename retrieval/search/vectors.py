"""The semantic and visual rankers. Chroma proposes pages, and the durable copy scores them exactly."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from typing import ClassVar, NamedTuple

import numpy as np

from retrieval.errors import Unreachable
from retrieval.records import Floats, Ranker, Span
from retrieval.search.keyword import Scores
from retrieval.search.parallel import in_parallel
from retrieval.search.scope import Scope
from retrieval.store.catalog import Catalog
from retrieval.store.packing import PackedPage, pooled, shortened, unpack_passages

_EXACT_UP_TO = 1000
"""Filtered pages. Beyond this many, Chroma is asked for more neighbours instead."""
_MOST_NEIGHBOURS, _MOST_PROBES = 80_000, 32
_TOPIC = 0.33
"""The weight of a stretch's first passage, which tends to say what the rest is about."""


def max_sim(similarities: Floats) -> float:
    """Query tokens x page tokens -> the mean over query tokens of each one's best match."""
    return float(similarities.max(axis=1).mean())


def stretch_scores(similarities: Floats) -> Floats:
    """... x passages -> ..."""
    return (1 - _TOPIC) * similarities.max(axis=-1) + _TOPIC * similarities[..., 0]


class VectorRanker(ABC):
    """For one query, given as tokens x dimensions. Making one finds the `best` pages, up to `count`."""

    name: ClassVar[Ranker]
    neighbours_a_page: ClassVar[float]
    most_unmirrored: ClassVar[int]
    """About a second's scoring."""

    def __init__(self, catalog: Catalog, query: Floats, scope: Scope, count: int) -> None:
        self._catalog, self._query, self._scope = catalog, query, scope
        self._scores: dict[int, float] = {}
        self.partial = False
        """Chroma lacks more pages than can be scored without it."""
        self.scores(self._candidates(count))
        self.best = sorted(self._scores, key=lambda page: -self._scores[page])[:count]

    def scores(self, pages: Sequence[int]) -> Scores:
        """NaN for a page that the stage has not reached."""
        self._score_all([page for page in pages if page not in self._scores])
        return np.array([self._scores.get(page, np.nan) for page in pages])

    def _score_all(self, pages: list[int]) -> None:
        for page, start, data in self._catalog.results.of_pages(self.name, pages):
            self._score(page, start, data)

    @abstractmethod
    def _score(self, page: int, start: int, data: bytes) -> None: ...

    @abstractmethod
    def _probes(self) -> Floats:
        """What Chroma is asked."""

    def _candidates(self, count: int) -> list[int]:
        coverage, allowed = self._catalog.counts.coverage(), None
        encoded, few = coverage[self.name], count if self._scope.whole else max(count, _EXACT_UP_TO)
        within = encoded * self._scope.share(coverage["keyword"])
        if within <= 4 * few:  # Listing them is quick, and the share was only an estimate.
            within = len(allowed := self._allowed())
        if within > few:
            with suppress(Unreachable):
                return self._proposed(count, encoded / within)
        return self._allowed() if allowed is None else allowed

    def _allowed(self) -> list[int]:
        documents = None if self._scope.documents is None else self._scope.documents.tolist()
        pages = np.array(self._catalog.results.encoded_pages(self.name, documents), np.int64)
        return self._scope.narrowed(pages).tolist()

    def _proposed(self, count: int, dilution: float) -> list[int]:
        """Raises Unreachable also where Chroma yields too few pages in scope, so that all are scored instead."""
        mirror, results = self._catalog.mirror, self._catalog.results
        neighbours = max(64, int(count * self.neighbours_a_page * dilution * (1 if self._scope.whole else 2)))
        probes = self._probes()
        if neighbours * len(probes) > _MOST_NEIGHBOURS:
            raise Unreachable("too many neighbours")
        behind = mirror.unmirrored(self.name)
        estimates: dict[int, float] = {}
        for found, similarities in mirror.nearest(self.name, probes, neighbours):
            # A page that this token did not fetch is at most as close as its farthest neighbour.
            for result, similarity in dict(zip(found[::-1], similarities[::-1], strict=True)).items():
                estimates[result] = estimates.get(result, 0) + similarity - similarities[-1]
        behind += mirror.unmirrored(self.name)  # Opening Chroma may have found it damaged.
        linked = sorted(results.pages_of(estimates), key=lambda pair: -estimates[pair[0]])
        proposed = self._in_scope([page for _, page in linked])[:count]
        waiting = self._in_scope([page for _, page in results.pages_of(behind)])
        if len(proposed) + len(waiting) < count and not self._scope.whole:
            raise Unreachable("too few pages in scope")
        self.partial = len(waiting) > self.most_unmirrored
        return list(dict.fromkeys(proposed + waiting[-self.most_unmirrored :]))

    def _in_scope(self, pages: list[int]) -> list[int]:
        distinct = np.array(list(dict.fromkeys(pages)), np.int64)
        return self._scope.narrowed(distinct).tolist()


class Passage(NamedTuple):
    span: Span
    vector: Floats
    similarity: float


class Semantic(VectorRanker):
    name = "semantic"
    neighbours_a_page = 2
    most_unmirrored = 10_000

    def __init__(self, catalog: Catalog, query: Floats, scope: Scope, count: int) -> None:
        self.passages: dict[int, Passage] = {}
        """Each scored page's best passage."""
        super().__init__(catalog, query, scope, count)

    def _score(self, page: int, start: int, data: bytes) -> None:
        passages = unpack_passages(data)
        if passages.spans:
            similarities = passages.vectors @ self._query[0]
            best = int(similarities.argmax())
            score = float(stretch_scores(similarities))
            if score > self._scores.get(page, -np.inf):
                self._scores[page] = score
                first, last = passages.spans[best]
                span = start + first, start + last
                self.passages[page] = Passage(span, passages.vectors[best].copy(), float(similarities[best]))

    def _probes(self) -> Floats:
        return shortened(self._query)


class Visual(VectorRanker):
    name = "visual"
    neighbours_a_page = 1
    most_unmirrored = 2500

    def _score_all(self, pages: list[int]) -> None:
        in_parallel(super()._score_all, pages)

    def _score(self, page: int, start: int, data: bytes) -> None:
        self._scores[page] = max_sim(PackedPage.of(data).similarities(self._query))

    def _probes(self) -> Floats:
        return self._query if len(self._query) <= _MOST_PROBES else pooled(self._query, _MOST_PROBES)
