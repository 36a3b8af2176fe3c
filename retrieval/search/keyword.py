"""The keyword ranker. It asks which document a query means, and then which page of it.

A word in a document's name settles the first question and says little about the second: "Acme" is all over
Acme's report. So a page scores what its document does, less what it lacks of that document's best page.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from retrieval.search.query import Term
from retrieval.search.scope import Scope, match_of
from retrieval.store.catalog import Catalog
from retrieval.store.fulltext import Ids, expression
from retrieval.store.ids import PAGE_BITS, number_of, page_id
from retrieval.terms import STOP_WORDS, stem

Scores = NDArray[np.float64]
_K1, _B = 1.5, 0.8
# In units of a word's rarity: beside the next word of the query; among a page's first words; in the
# document's name or title; among the document's first words.
_PAIR, _HEADING, _NAME, _OPENING = 0.3, 0.7, 2.0, 1.0
_HEADING_WORDS = 30
_ONCE_NAMED = 0.2
"""What a word in the document's name still counts between that document's pages."""
_NEIGHBOUR = 0.1
_FIGURES = 1.5
"""A page of nothing but numbers would gain this share, for a query that asks for a quantity."""
_CONVINCING = 20
"""Summed rarity of words that do not meet on a page by chance."""
_POSTINGS_SCORED = 10_000
"""FTS5 scores the rarest terms up to this many pages. Commoner terms count by presence until pages are rescored."""
_STOP_STEMS = frozenset(map(stem, STOP_WORDS))
_NUMBER = re.compile(r" \d")


def rarity(found: int | Ids, total: int | Ids) -> Scores:
    return np.log1p((np.maximum(total, found) - found + 0.5) / (found + 0.5))


@dataclass(frozen=True)
class _Page:
    shares: dict[str, float]
    """BM25, word by word."""
    within: float
    """Against the other pages of its document."""


class Keyword:
    """For one query."""

    def __init__(
        self, catalog: Catalog, terms: Sequence[Term], scope: Scope, pages: int, wants_figures: bool = False
    ) -> None:
        self._catalog, self._scope, self.terms = catalog, scope, tuple(terms)
        self._figures = _FIGURES * wants_figures
        self.postings = {term: catalog.fulltext.pages(match_of(term)) for term in terms}
        self._allowed = {term: found[scope.admits(found)] for term, found in self.postings.items()}
        self._rarity = {
            term: term.weight * float(rarity(len(found), pages)) for term, found in self.postings.items()
        }
        self._named: dict[int, set[str]] = {}
        self._documents = self._score_documents()
        self._pages: dict[int, _Page] = {}
        self._length = catalog.fulltext.mean_length()

    def best(self, count: int) -> list[int]:
        """Candidates for `scores`, best first."""
        pages, scores = [np.zeros(0, np.int64)], [np.zeros(0)]
        budget = _POSTINGS_SCORED
        scored: list[str] = []
        for term in sorted(self.terms, key=lambda term: len(self._allowed[term])):
            found = self._allowed[term]
            exactly = len(found) and term.weight == 1 and (len(found) <= budget or not scored)
            if exactly:
                scored.append(f"({match_of(term)})")
                budget -= len(found)
            pages.append(found)
            # FTS5 gives nothing for a term on half of all pages.
            scores.append(np.full(len(found), 1e-3 if exactly else self._rarity[term]))
        if scored:
            among = None if self._scope.whole else np.unique(np.concatenate(pages)).tolist()
            rows = self._catalog.fulltext.bm25(" OR ".join(scored), among)
            pages.append(np.array([page for page, _ in rows], np.int64))
            scores.append(np.array([score for _, score in rows]))
        titled = np.array([page_id(document, 1) for document in self._named], np.int64)
        pages.append(titled[self._scope.admits(titled)])
        scores.append(np.zeros(len(pages[-1])))
        distinct, slots = np.unique(np.concatenate(pages), return_inverse=True)
        total = np.bincount(slots, np.concatenate(scores), len(distinct)) + self._document_scores(distinct)
        return distinct[np.argsort(-total, kind="stable")[:count]].tolist()

    def scores(self, pages: Sequence[int]) -> Scores:
        unscored = (page for page in pages if page not in self._pages)
        for page, stems in self._catalog.fulltext.stems(unscored).items():
            self._pages[page] = self._score_page(page, stems)
        scored = {page: self._pages.get(page, _Page({}, 0)) for page in pages}
        own = np.array([sum(scored[page].shares.values()) for page in pages], float)
        within = np.array([scored[page].within for page in pages], float)
        around = [sum(scored[at].within for at in (page - 1, page + 1) if at in scored) for page in pages]
        within += _NEIGHBOUR * np.minimum(around, 2 * within)
        ids = np.array(pages, np.int64)
        return (
            _best_in_document(ids, own) + self._document_scores(ids) + within - _best_in_document(ids, within)
        )

    def weights(self, page: int) -> dict[str, float]:
        """Each query word's share of the page's own score."""
        shares = self._shares(page)
        return {label: share / sum(shares.values()) for label, share in shares.items()}

    def found(self, page: int) -> bool:
        return bool(self._shares(page)) or (page >> PAGE_BITS in self._named and number_of(page) == 1)

    def share_of_query(self, page: int) -> float:
        """How much of the query, weighted by rarity, is on the page or in its document's name."""
        present = {*self._shares(page), *self._named.get(page >> PAGE_BITS, ())}
        held = sum(weight for term, weight in self._rarity.items() if term.label in present)
        return held and held / sum(self._rarity.values())

    def confidence(self, pages: Sequence[int]) -> float:
        """High if some page holds all of the query, or many rare words of it. Else it may be a paraphrase."""
        held = max(map(self.share_of_query, pages))
        return min(1, max(held**3, (held * sum(self._rarity.values()) / _CONVINCING) ** 2))

    def with_every_term(self) -> Ids:
        found = np.zeros(0, np.int64)
        for at, pages in enumerate(sorted(self._allowed.values(), key=len)):
            found = np.intersect1d(found, pages, assume_unique=True) if at else pages
        return found

    def _shares(self, page: int) -> dict[str, float]:
        return self._pages[page].shares if page in self._pages else {}

    def _score_page(self, page: int, text: str) -> _Page:
        stems, text = text.split(), f" {text} "
        heading = f" {' '.join(stems[:_HEADING_WORDS])} "
        damping = _K1 * (1 - _B + _B * len(stems) / self._length)

        def saturated(count: int) -> float:
            return count * (_K1 + 1) / (count + damping)

        shares: dict[Term, float] = {}
        for term in self.terms:
            sought = f" {' '.join(term.stems)}{'' if term.prefix else ' '}"
            if count := text.count(sought) or (term.prefix and page in self._allowed[term]):
                shares[term] = saturated(count) + _HEADING * (sought in heading)
        if pairs := [pair for pair in pairwise(self.terms) if pair[0] in shares and pair[1] in shares]:
            telling = f" {' '.join([word for word in stems if word not in _STOP_STEMS])} "
            for left, right in pairs:
                together = _PAIR * saturated(telling.count(f" {left.stems[-1]} {right.stems[0]} "))
                shares[left] += together
                shares[right] += together
        by_label = {term.label: share * self._rarity[term] for term, share in shares.items()}
        named = self._named.get(page >> PAGE_BITS, ())
        within = sum(share * (_ONCE_NAMED if label in named else 1) for label, share in by_label.items())
        if self._figures and within:
            within *= 1 + self._figures * len(_NUMBER.findall(text)) / (len(stems) + 20)
        return _Page(by_label, within)

    def _score_documents(self) -> dict[int, float]:
        scores: dict[int, float] = {}
        total = self._catalog.counts.documents()
        for term in self.terms:
            weights: dict[int, float] = {}
            for document, in_name in set(self._catalog.fulltext.named(expression(term.stems, term.prefix))):
                weights[document] = weights.get(document, 0) + (_NAME if in_name else _OPENING)
                if in_name:
                    self._named.setdefault(document, set()).add(term.label)
            rare = term.weight * float(rarity(len(weights), total))
            for document, weight in weights.items():
                scores[document] = scores.get(document, 0) + weight * rare
        return scores

    def _document_scores(self, pages: Ids) -> Scores:
        documents, slots = np.unique(pages >> PAGE_BITS, return_inverse=True)
        return np.array([self._documents.get(document, 0.0) for document in documents.tolist()])[slots]


def _best_in_document(pages: Ids, scores: Scores) -> Scores:
    documents, slots = np.unique(pages >> PAGE_BITS, return_inverse=True)
    best = np.zeros(len(documents))
    np.maximum.at(best, slots, scores)
    return best[slots]
