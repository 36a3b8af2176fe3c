"""What the vector rankers share. The mirror proposes pages, and the durable copy scores them exactly."""

from abc import abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from typing import ClassVar

import numpy as np

from retrieval.arrays import Scores
from retrieval.errors import Unreachable
from retrieval.records import Floats
from retrieval.stages.ranker import Ranker
from retrieval.store.catalog import Catalog
from retrieval.store.results import Stored
from retrieval.store.scope import Scope

_EXACT_UP_TO = 1000
"""Filtered pages. Beyond this many, Chroma is asked for more neighbours instead."""
_MOST_NEIGHBOURS = 80_000


def require_finite(values: Floats) -> None:
    if not np.isfinite(values).all():
        raise ValueError("a vector is not finite")


class VectorRanker(Ranker):
    neighbours_a_page: float = 1
    """Records to fetch, and pages to score, for each page that is wanted."""
    most_unmirrored: ClassVar[int] = 10_000
    """Pages to score without Chroma's help: about a second's worth."""

    def __init__(self, stage: str, catalog: Catalog, scope: Scope, probes: Floats) -> None:
        """`probes` are what those are asked: vectors x dimensions, like the stage's `vectors`."""
        self._stage, self._catalog, self._scope, self._probes = stage, catalog, scope, probes
        self._proposed: set[int] = set()
        self.scored: dict[int, float] = {}
        self.unfinished = catalog.counts.coverage()[stage] < catalog.counts.pages()

    @abstractmethod
    def score(self, results: Sequence[Stored]) -> None:
        """Notes in `scored` what these are worth to their pages."""

    def score_all(self, pages: Sequence[int]) -> None:
        for results in self._catalog.results.in_batches(self._stage, pages):
            self.score(results)

    def propose(self, count: int) -> list[int]:
        self.scores(self._candidates(count))
        best = sorted(self.scored, key=lambda page: -self.scored[page])[:count]
        self._proposed = set(best)
        return best

    def scores(self, pages: Sequence[int]) -> Scores:
        """NaN for a page that the stage has not reached."""
        self.score_all([page for page in pages if page not in self.scored])
        return np.array([self.scored.get(page, np.nan) for page in pages])

    def found(self, page: int) -> bool:
        return page in self._proposed

    def _candidates(self, count: int) -> list[int]:
        coverage, allowed = self._catalog.counts.searchable(), None
        encoded, few = coverage[self._stage], count if self._scope.whole else max(count, _EXACT_UP_TO)
        within = encoded * self._scope.share(self._catalog.counts.pages())
        if within <= 4 * few:  # Listing them is quick, and the share was only an estimate.
            within = len(allowed := self._allowed())
        if within > few:
            with suppress(Unreachable):
                return self._nearest(count, encoded / within)
        return self._allowed() if allowed is None else allowed

    def _allowed(self) -> list[int]:
        documents = self._scope.candidate_documents()
        pages = np.array(self._catalog.results.encoded_pages(self._stage, documents), np.int64)
        return self._scope.narrowed(pages).tolist()

    def _nearest(self, count: int, dilution: float) -> list[int]:
        """Raises Unreachable also where Chroma yields too few pages in scope, so that all are scored instead."""
        mirror, results = self._catalog.mirror, self._catalog.results
        if mirror.remote and (self._scope.confidential or self._catalog.marks.unconfirmed):
            raise Unreachable("the query must stay on this machine")
        neighbours = max(64, int(count * self.neighbours_a_page * dilution * (1 if self._scope.whole else 2)))
        if neighbours * len(self._probes) > _MOST_NEIGHBOURS:
            raise Unreachable("too many neighbours")
        behind = mirror.unmirrored(self._stage)
        rankings = mirror.nearest(self._stage, self._probes, neighbours)
        behind += mirror.unmirrored(self._stage)  # Opening Chroma may have found it damaged.
        most = int(count * self.neighbours_a_page)
        proposed = [*dict.fromkeys(page for one in rankings for page in self._pages_of(one)[:most])]
        waiting = self._in_scope([page for _, page in results.pages_of(behind)])
        kept = self._in_scope(self._kept_here()) if mirror.remote else []
        if len(proposed) + len(waiting) + len(kept) < count and not self._scope.whole:
            raise Unreachable("too few pages in scope")
        self.partial = len(waiting) > self.most_unmirrored
        return list(dict.fromkeys(proposed + waiting[-self.most_unmirrored :] + kept))

    def _pages_of(self, ranking: list[int]) -> list[int]:
        places = {result: place for place, result in enumerate(ranking)}
        linked = sorted(self._catalog.results.pages_of(ranking), key=lambda pair: places[pair[0]])
        return self._in_scope([page for _, page in linked])

    def _kept_here(self) -> list[int]:
        """The pages that a server on another machine is not given."""
        division = self._catalog.withheld.division()
        withheld = self._catalog.results.encoded_pages(self._stage, division.withheld.tolist())
        return [*withheld, *division.twins.tolist()]

    def _in_scope(self, pages: list[int]) -> list[int]:
        distinct = np.array(list(dict.fromkeys(pages)), np.int64)
        return self._scope.narrowed(distinct).tolist()
