"""Combines the rankers' scores for the same candidate pages."""

from collections.abc import Mapping

import numpy as np

from retrieval.records import Ranker
from retrieval.search.keyword import Scores

WEIGHTS: dict[Ranker, float] = {"keyword": 0.6, "semantic": 0.4, "visual": 0.6}


def standardised(scores: Scores) -> Scores:
    known = scores[~np.isnan(scores)]
    return (scores - known.mean()) / (known.std() or 1) if len(known) else scores


def fuse(scores: Mapping[Ranker, Scores], by_words: float = 1) -> Scores:
    """The weighted mean of z-scores, over the rankers that have reached each page (NaN where one has not).

    Averaging only what exists is what keeps a page from ranking lower while it waits for a stage.
    `by_words`, from 0 to 1, is how far the keyword ranker can be trusted with this query.
    """
    table = np.array([standardised(row) for row in scores.values()])
    trust = WEIGHTS | {"keyword": WEIGHTS["keyword"] * max(by_words, 0.02)}
    weights = np.array([trust[ranker] for ranker in scores])[:, None] * ~np.isnan(table)
    return (np.nan_to_num(table) * weights).sum(axis=0) / np.maximum(weights.sum(axis=0), 1e-9)
