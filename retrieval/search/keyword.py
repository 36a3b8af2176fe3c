"""The keyword ranker: BM25 for the page, plus how well its whole document fits the query."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from retrieval.search.query import Term
from retrieval.search.scope import Scope, match_of
from retrieval.store.catalog import Catalog
from retrieval.store.fulltext import Ids, expression
from retrieval.store.ids import PAGE_BITS, page_id

Scores = NDArray[np.float64]
_K1, _B = 1.2, 0.6
_PAIR, _NAME, _OPENING = 0.3, 0.6, 0.4
_POSTINGS_SCORED = 10_000
"""FTS5 scores the rarest terms up to this many pages. Commoner terms count by presence until pages are rescored."""


def rarity(found: int | Ids, total: int | Ids) -> Scores:
    return np.log1p((np.maximum(total, found) - found + 0.5) / (found + 0.5))


class Keyword:
    """For one query."""

    def __init__(self, catalog: Catalog, terms: Sequence[Term], scope: Scope, pages: int) -> None:
        self._catalog, self._scope, self.terms = catalog, scope, tuple(terms)
        self.postings = {term: catalog.fulltext.pages(match_of(term)) for term in terms}
        self._allowed = {term: found[scope.admits(found)] for term, found in self.postings.items()}
        self._rarity = {term: float(rarity(len(found), pages)) for term, found in self.postings.items()}
        self._documents = self._score_documents()
        self._shares: dict[int, dict[str, float]] = {}
        self._length = 0.0

    def best(self, count: int) -> list[int]:
        """Candidates for `scores`, best first."""
        pages, scores = [np.zeros(0, np.int64)], [np.zeros(0)]
        budget = _POSTINGS_SCORED
        scored: list[str] = []
        for term in sorted(self.terms, key=lambda term: len(self._allowed[term])):
            found = self._allowed[term]
            if len(found) and (len(found) <= budget or not scored):
                scored.append(f"({match_of(term)})")
                budget -= len(found)
                scores.append(
                    np.full(len(found), 1e-3)
                )  # FTS5 gives nothing for a term on half of all pages.
            else:
                scores.append(np.full(len(found), self._rarity[term]))
            pages.append(found)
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
        stems = self._catalog.fulltext.stems(page for page in pages if page not in self._shares)
        if stems and not self._length:
            self._length = max(1, sum(text.count(" ") + 1 for text in stems.values()) / len(stems))
        for page, text in stems.items():
            self._shares[page] = self._score_page(page, f" {text} ")
        own = np.array([sum(self._shares.get(page, {}).values()) for page in pages])
        return own + self._document_scores(np.array(pages, np.int64))

    def weights(self, page: int) -> dict[str, float]:
        """Each query word's share of the page's own score."""
        shares = self._shares.get(page, {})
        return {label: share / sum(shares.values()) for label, share in shares.items()}

    def found(self, page: int) -> bool:
        return bool(self._shares.get(page)) or (page >> PAGE_BITS in self._named and page & 0xFFFFF == 1)

    def share_of_query(self, page: int) -> float:
        """How much of the query, weighted by rarity, is on the page or in its document's name."""
        present = {*self._shares.get(page, {}), *self._named.get(page >> PAGE_BITS, ())}
        whole = sum(self._rarity.values())
        return (
            sum(weight for term, weight in self._rarity.items() if term.label in present) / whole
            if whole
            else 0
        )

    def with_every_term(self) -> Ids:
        found = np.zeros(0, np.int64)
        for at, pages in enumerate(sorted(self._allowed.values(), key=len)):
            found = np.intersect1d(found, pages, assume_unique=True) if at else pages
        return found

    def _score_page(self, page: int, stems: str) -> dict[str, float]:
        damping = _K1 * (1 - _B + _B * stems.count(" ") / self._length)
        shares: dict[str, float] = {}

        def add(term: Term, count: int, weight: float) -> None:
            shares[term.label] = shares.get(term.label, 0) + weight * count * (_K1 + 1) / (count + damping)

        present = []
        for term in self.terms:
            count = stems.count(f" {' '.join(term.stems)}{'' if term.prefix else ' '}")
            if count or (term.prefix and page in self._allowed[term]):
                add(term, max(count, 1), self._rarity[term])
                present.append(term)
        for left, right in pairwise(self.terms):
            if (
                left in present
                and right in present
                and (count := stems.count(f" {left.stems[-1]} {right.stems[0]} "))
            ):
                for term in (left, right):
                    add(term, count, _PAIR * self._rarity[term])
        return shares

    def _score_documents(self) -> dict[int, float]:
        scores: dict[int, float] = {}
        self._named: dict[int, set[str]] = {}
        total = self._catalog.counts.documents()
        for term in self.terms:
            weights: dict[int, float] = {}
            for document, in_name in set(self._catalog.fulltext.named(expression(term.stems, term.prefix))):
                weights[document] = weights.get(document, 0) + (_NAME if in_name else _OPENING)
                if in_name:
                    self._named.setdefault(document, set()).add(term.label)
            rare = float(rarity(len(weights), total))
            for document, weight in weights.items():
                scores[document] = scores.get(document, 0) + weight * rare
        return scores

    def _document_scores(self, pages: Ids) -> Scores:
        documents, slots = np.unique(pages >> PAGE_BITS, return_inverse=True)
        return np.array([self._documents.get(document, 0.0) for document in documents.tolist()])[slots]
