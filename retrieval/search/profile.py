"""How well each page of one document matches a query, by every ranker."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from retrieval import stages
from retrieval.arrays import Scores
from retrieval.errors import ModelUnavailable
from retrieval.reading import Profile
from retrieval.search.ranking import CANDIDATES, gather, propose, rank
from retrieval.search.scope import parsed
from retrieval.search.search import Search
from retrieval.stages.queries import QueryModels
from retrieval.stages.stage import Encoding
from retrieval.store.catalog import Catalog

_FAINTEST = 0.05
"""Of a page that shows any sign of a match."""
_WEAK = 0.35
"""What is left to a page that holds some word of the query, and would be a weak hit."""


def profile(
    catalog: Catalog, queries: QueryModels, pages: Sequence[int], text: str, using: Sequence[str] | None
) -> Profile:
    """The library's best pages are ranked with them, so that weights and weakness are as in the search itself."""
    search = Search(
        catalog,
        queries,
        parsed(text, catalog, sendable_only=False),
        CANDIDATES,
        exhaustive=False,
        sendable_only=False,
    )
    proposals = []
    for stage in stages.ranking(using) if search.query.plain else ():
        if not isinstance(stage, Encoding) or catalog.results.model(stage.name):
            with suppress(ModelUnavailable):
                proposals.append(propose(catalog, stage, stage.ranker(search.asked), CANDIDATES, 0))
    if not proposals:
        return Profile(np.zeros(len(pages), np.float32), frozenset())
    ranking = rank(proposals, search.asked.words, gather(proposals, pages), (), search.query.plain)
    ranked = {one.page: one for one in ranking}
    own = [ranked[page] for page in pages]
    evidence = np.array([(_WEAK if one.weights else 0) if one.weak else 1 for one in own])
    scores = np.array([one.score for one in own])
    # In a short document every page may be among the library's best.
    typical = min(float(np.median(scores)), float(np.median([one.score for one in ranking])))
    strengths = evidence * np.maximum(_above(typical, scores), _FAINTEST)
    strong = frozenset(number for number, one in enumerate(own, 1) if not one.weak)
    return Profile(strengths.astype(np.float32), strong)


def _above(typical: float, scores: Scores) -> Scores:
    """0 up to the typical page, and 1 at the best. Where most pages are the best, the worst sets the scale."""
    best = scores.max()
    floor = next((low for low in (typical, scores.min()) if low < best), best - 1)
    return np.clip((scores - floor) / (best - floor), 0, 1)
