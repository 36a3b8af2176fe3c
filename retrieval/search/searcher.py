"""Runs a search in steps: the words at once, and then the models side by side."""

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

from retrieval import stages
from retrieval.encode.models import Models
from retrieval.errors import ModelUnavailable
from retrieval.records import Results
from retrieval.search.named import ByName
from retrieval.search.ranking import CANDIDATES, Proposal, propose
from retrieval.search.scope import parsed
from retrieval.search.search import Search, no_hits
from retrieval.stages.queries import QueryModels
from retrieval.stages.stage import Encoding, Ranking
from retrieval.store.catalog import Catalog

_FILLING = "Until indexing has refilled the vector index, some pages are found only by their words."
_Started = dict[Ranking, Future[Proposal]]


class Searcher:
    """Any thread may call."""

    def __init__(self, catalog: Catalog, models: Models, queries: QueryModels) -> None:
        self._catalog, self._models, self._queries = catalog, models, queries

    def search(
        self,
        text: str,
        using: Sequence[str] | None,
        limit: int,
        exhaustive: bool = False,
        sendable_only: bool = False,
        in_steps: bool = False,
        as_typed: bool = False,
    ) -> Iterator[Results]:
        """With `in_steps`, each quicker ranking comes before the final one."""
        query, chosen = parsed(text, self._catalog, sendable_only), stages.ranking(using)
        by_words = exhaustive or not query.plain or any(stage in chosen for stage in stages.immediate())
        named = ByName(self._catalog, query, None if exhaustive else limit)
        if by_words and not sendable_only:  # A file without pages cannot be known for a copy of a marked one.
            named.seek()
        as_typed = as_typed or bool(named.found)
        search = Search(self._catalog, self._queries, query, limit, exhaustive, sendable_only, as_typed)
        yield from map(named.among, self._steps(search, chosen, exhaustive, in_steps))

    def _steps(
        self, search: Search, chosen: Sequence[Ranking], exhaustive: bool, in_steps: bool
    ) -> Iterator[Results]:
        query = search.query
        if query.lists:
            yield search.listing()
            return
        if exhaustive or not query.plain:  # There is nothing for a model to do.
            chosen = stages.immediate()
        immediate = [stage for stage in chosen if not isinstance(stage, Encoding)]
        modelled = [stage for stage in chosen if isinstance(stage, Encoding) and self._has_run(stage)]
        if not (immediate or modelled):
            yield no_hits(self._catalog, query.text, f"No page can be searched by {stages.ways(chosen)} yet.")
            return
        # In steps no model is asked yet, so a caller that moves on has cost little.
        started = {} if in_steps else self._start(search, modelled)
        quick = [self._propose(search, stage) for stage in immediate]
        if in_steps:
            if quick and modelled:
                yield search.results(search.rank(quick), final=False)
            warm = [one for one in modelled if not one.starts_slowly or self._models.is_running(one.role)]
            started = self._start(search, modelled)
            self._warm_chroma(search, modelled)
            if quick and 0 < len(warm) < len(modelled):
                yield search.results(search.rank([*quick, *_arrived(search, started, warm)]), final=False)
        yield search.results(search.rank([*quick, *_arrived(search, started, modelled)]))

    def _has_run(self, stage: Ranking) -> bool:
        # Coverage alone would not do, since a blank page counts as done before any model has run.
        return bool(self._catalog.counts.searchable()[stage.name] and self._catalog.results.model(stage.name))

    def _propose(self, search: Search, stage: Ranking, alone: bool = True) -> Proposal:
        ranker = stage.ranker(search.asked)
        if not alone:
            ranker.spare_effort()
        return propose(self._catalog, stage, ranker, min(search.depth, ranker.most_wanted), search.limit)

    def _start(self, search: Search, modelled: Sequence[Ranking]) -> _Started:
        """The models' rankers run side by side, and so do the starts of cold models."""
        pool = ThreadPoolExecutor(len(modelled) + 1, thread_name_prefix="query")
        started = {stage: pool.submit(self._propose, search, stage, len(modelled) == 1) for stage in modelled}
        pool.shutdown(wait=False)
        return started

    def _warm_chroma(self, search: Search, modelled: Sequence[Ranking]) -> None:
        """For the searches to come. This one does not wait for it."""
        coverage = self._catalog.counts.searchable()
        large = [stage.name for stage in modelled if stage.collection and coverage[stage.name] > CANDIDATES]
        if large and search.asked.scope.whole:
            pool = ThreadPoolExecutor(1, thread_name_prefix="query")
            pool.submit(self._catalog.mirror.warm, large)
            pool.shutdown(wait=False)


def _arrived(search: Search, started: _Started, awaited: Iterable[Ranking]) -> list[Proposal]:
    proposals = []
    for stage in awaited:
        try:
            proposals.append(started[stage].result())
        except ModelUnavailable as error:
            search.notices.append(f"Not searched by {stages.ways([stage])}: {error}")
    if any(proposal.ranker.partial for proposal in proposals):
        search.notices.append(_FILLING)
    return proposals
