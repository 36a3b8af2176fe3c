"""From the rankers' proposals to one ordered list: gather, score, fuse, explain."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from retrieval.arrays import Scores
from retrieval.records import Span
from retrieval.search.fusion import Verdicts, fitted, fuse
from retrieval.search.twins import has_distinct
from retrieval.stages.bm25 import Bm25
from retrieval.stages.ranker import Ranker
from retrieval.stages.stage import Ranking
from retrieval.store.catalog import Catalog
from retrieval.text.query import is_question

CANDIDATES = 100
"""From each ranker, at the least."""


@dataclass(frozen=True)
class Proposal:
    stage: Ranking
    ranker: Ranker
    pages: list[int]


@dataclass(frozen=True)
class Ranked:
    page: int
    score: float
    matched: tuple[str, ...]
    weights: Mapping[str, float] = field(default_factory=dict)
    meant: Span | None = None
    """The passage that a model found."""
    weak: bool = False
    held: frozenset[str] = frozenset()
    """The query's terms that are on the page, or in its document's name."""
    respelt: bool = False
    """It has one of them only in another spelling."""


def propose(catalog: Catalog, stage: Ranking, ranker: Ranker, count: int, hits: int) -> Proposal:
    """`count` pages, and more while twins leave them short of so many `hits`."""
    hits = min(hits, count)
    while len(pages := ranker.propose(count)) == count and not has_distinct(catalog, pages, hits):
        count *= 4
    return Proposal(stage, ranker, pages)


def gather(proposals: Sequence[Proposal], first: Sequence[int] = ()) -> list[int]:
    return list(dict.fromkeys([*first, *(page for proposal in proposals for page in proposal.pages)]))


def verdicts_of(proposals: Sequence[Proposal], words: Bm25, pages: Sequence[int], query: str) -> Verdicts:
    by_words = words.scores(pages)
    scores: dict[str, Scores] = {}
    signals = {
        "length": float(np.log1p(len(query.split()))),
        "question": float(is_question(query)),
        "digits": float(any(map(str.isdigit, query))),
    }
    held, unfinished = np.zeros(len(pages)), []
    for one in proposals:
        own = by_words if one.ranker is words else one.ranker.scores(pages)
        if not np.isnan(own).all():
            if one.ranker.unfinished:
                unfinished.append(len(scores))
            scores[one.stage.name] = own
            signals |= {
                f"{one.stage.name} {name}": value for name, value in one.ranker.signals(pages, own).items()
            }
        if one.ranker is words:
            held = np.array([words.share_of_query(page) for page in pages]) ** 3
    return Verdicts(scores, signals, held, tuple(unfinished))


def rank(
    proposals: Sequence[Proposal],
    words: Bm25,
    pages: Sequence[int],
    lifted: Collection[int] = (),
    query: str = "",
) -> list[Ranked]:
    """`lifted` pages go before all others. A search by example has no `query`, and nothing in it is called weak."""
    if not pages:
        return []
    verdicts = verdicts_of(proposals, words, pages, query)
    total = _total(verdicts, {one.stage.name: one.stage.weight for one in proposals}, bool(query))
    if lifted:
        total = total + np.isin(pages, list(lifted)) * (np.ptp(total) + 1e-3)
    strong = _strong(proposals, words, pages, verdicts) if query else set(pages)
    return [
        _explained(pages[at], float(total[at]), proposals, words, weak=pages[at] not in strong)
        for at in np.argsort(-total, kind="stable").tolist()
    ]


def _total(verdicts: Verdicts, weights: Mapping[str, float], for_query: bool) -> Scores:
    """A ranker that speaks alone keeps its own scale."""
    rows = [*verdicts.scores.values()]
    if len(rows) < 2:
        return np.nan_to_num(rows[0]) if rows else np.zeros(len(verdicts.held))
    if for_query:
        return fitted().total(verdicts, weights)
    return fuse(rows, [weights[name] for name in verdicts.scores], verdicts.unfinished)


def _strong(proposals: Sequence[Proposal], words: Bm25, pages: Sequence[int], verdicts: Verdicts) -> set[int]:
    """A hit is weak if no ranker has a reason of its own to believe in it."""
    strong = words.convinced(pages, verdicts.held)
    for one in proposals:
        if one.ranker is not words and one.stage.name in verdicts.scores:
            strong |= one.ranker.convinced(pages, verdicts.scores[one.stage.name])
    return strong


def _explained(page: int, score: float, proposals: Sequence[Proposal], words: Bm25, weak: bool) -> Ranked:
    matched = tuple(one.stage.name for one in proposals if one.ranker.found(page))
    meant = next(filter(None, (one.ranker.passage(page) for one in proposals)), None)
    return Ranked(
        page, score, matched, words.weights(page), meant, weak, words.held(page), words.is_respelt(page)
    )
