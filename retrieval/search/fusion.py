"""Combines the rankers' scores for the same candidate pages, with weights that are chosen for each query.

No fixed weights serve a quotation, a paraphrase and the description of a picture. So a ranker's weight is the
exponential of a linear function of some signals. `python -m benchmarks.fit` fits it, and writes `WEIGHTS`.
"""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from retrieval.arrays import Scores

WEIGHTS = Path(__file__).parents[1] / "stages" / "weights.json"
_FARTHEST = 3
"""In standard deviations: a signal counts no further from its mean, as in a tiny library or with another model."""
_TRUST = 10
"""A ranker is taken to agree with the others as if so many more pages had shown it."""


@dataclass(frozen=True)
class Verdicts:
    """What the rankers say of the same pages."""

    scores: dict[str, Scores]
    """By stage, of those that have something to say."""
    signals: dict[str, float]
    held: Scores
    """For each page, from 0 to 1: how nearly it holds every word of the query."""
    unfinished: tuple[int, ...] = ()
    """The places in `scores` of the stages that have not reached every page."""


@dataclass(frozen=True)
class Weighing:
    signals: dict[str, tuple[float, float]]
    """The mean and the standard deviation of each."""
    stages: dict[str, list[float]]
    """For each, a constant and then a coefficient for each signal."""
    held: float

    def inputs(self, signals: Mapping[str, float]) -> Scores:
        """1, and then the z-score of each signal. One that is missing is at its mean."""
        found = [(signals.get(name, mean) - mean) / scale for name, (mean, scale) in self.signals.items()]
        return np.clip([1, *found], -_FARTHEST, _FARTHEST)

    def total(self, verdicts: Verdicts, unfitted: Mapping[str, float]) -> Scores:
        """`unfitted` has the weights for the stages that it does not know."""
        inputs = self.inputs(verdicts.signals)
        weights = [
            float(np.exp(inputs @ self.stages[name])) if name in self.stages else unfitted[name]
            for name in verdicts.scores
        ]
        fused = fuse([*verdicts.scores.values()], weights, verdicts.unfinished)
        return fused + self.held * verdicts.held / sum(weights)


@cache
def fitted() -> Weighing:
    return Weighing(**json.loads(WEIGHTS.read_bytes()))


def standardised(scores: Scores) -> Scores:
    known = scores[~np.isnan(scores)]
    return (scores - known.mean()) / (known.std() or 1) if len(known) else scores


def fuse(scores: Sequence[Scores], weights: Sequence[float], unfinished: Iterable[int] = ()) -> Scores:
    """Rankers x pages -> the weighted mean of each page's z-scores, over the rankers that have one for it.

    In the `unfinished` rows, a page without one may only be waiting for its stage, and gets a guess.
    """
    table = np.array([standardised(row) for row in scores])
    filled = table.copy()
    for row in unfinished:
        others = _mean(np.delete(table, row, axis=0), np.delete(weights, row))
        filled[row] = _guessed(table[row], weights[row], others)
    return _mean(filled, np.array(weights))


def _mean(table: Scores, weights: Scores) -> Scores:
    counted = weights[:, None] * ~np.isnan(table)
    return (np.nan_to_num(table) * counted).sum(axis=0) / np.maximum(counted.sum(axis=0), 1e-9)


def _guessed(own: Scores, weight: float, others: Scores) -> Scores:
    """Fills the gaps in `own` by a line through the rest, so as far as it agrees with the others on this query.

    Left to the others alone, a waiting page would win on stray words where the query describes a picture.
    """
    known = ~np.isnan(own)
    lead = others - others[known].mean()
    slope = (lead[known] @ own[known] + _TRUST) / (lead[known] @ lead[known] + _TRUST)
    line = np.clip(slope, 0, 1) * lead
    # A weighted score is a logarithm of odds. A waiting page gets the mean odds of the others, or it would be buried.
    odds = np.logaddexp.reduce(weight * (own - line)[known]) - np.log(known.sum())
    return np.where(known, own, line + odds / weight)
