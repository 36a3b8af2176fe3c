"""How well each page of one document matches a query, by every ranker."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from retrieval import stages
from retrieval.arrays import Scores
from retrieval.errors import ModelUnavailable
from retrieval.records import Profile
from retrieval.search.ranking import CANDIDATES, gather, propose, rank
from retrieval.search.scope import parsed
from retrieval.search.search import Search
from retrieval.stages.queries import QueryModels
from retrieval.stages.stage import Encoding
from retrieval.store.catalog import Catalog

_NONE, _WEAK, _STRONG = (0.0, 0.0), (0.02, 0.35), (0.25, 1.0)
"""The range of strengths for a page with no sign of a match, a weak hit with a word of the query, and a good one."""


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
    scores = np.array([one.score for one in own])
    # In a short document every page may be among the library's best.
    typical = min(float(np.median(scores)), float(np.median([one.score for one in ranking])))
    least, most = np.array([(_WEAK if one.weights else _NONE) if one.weak else _STRONG for one in own]).T
    strengths = least + (most - least) * _above(typical, scores)
    strong = frozenset(number for number, one in enumerate(own, 1) if not one.weak)
    return Profile(strengths.astype(np.float32), strong)


def _above(typical: float, scores: Scores) -> Scores:
    """0 up to the typical page, and 1 at the best. Where most pages are the best, the worst sets the scale."""
    best = scores.max()
    floor = next((low for low in (typical, scores.min()) if low < best), best - 1)
    return np.clip((scores - floor) / (best - floor), 0, 1)
