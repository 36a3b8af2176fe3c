"""The keyword ranker. It asks which document a query means, and then which page of it.

A word in a document's name settles the first question and says little about the second: "Acme" is all over
Acme's report. So a page scores what its document does, less what it lacks of that document's best page.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial, reduce
from itertools import accumulate, compress

import numpy as np

from retrieval.arrays import Scores, spread
from retrieval.stages.ranker import Ranker
from retrieval.store.catalog import Catalog
from retrieval.store.fulltext import match_as_typed, match_of
from retrieval.store.ids import NO_IDS, Ids, document_of, neighbours, number_of, page_id
from retrieval.store.scope import Scope
from retrieval.text.keys import Terms
from retrieval.text.query import Reading, Term
from retrieval.text.terms import count_digits

_K1, _B = 1.5, 0.8
# In units of a word's rarity: beside the next word of the query; among a page's first words; in the
# document's name or title; among the document's first words.
_PAIR, _HEADING, _NAME, _OPENING = 0.3, 0.7, 2.0, 1.0
_HEADING_CHARACTERS = 180
_ONCE_NAMED = 0.2
"""What a word in the document's name still counts between that document's pages."""
_NEIGHBOUR = 0.1
_OTHERWISE = 0.4
"""What a word counts where it is written another way. At 1 / (_K1 + 1), no number of those outweighs one as typed."""
_FIGURES = 2.5
"""Times a page's share of digits, for a query that asks for a quantity."""
_MOST_OF_IT, _CONVINCING = 0.6, 20
"""A share of the query, and a summed rarity of words, that a page does not hold by chance."""
_SCORED, _COUNTED = 3000, 25_000
"""To propose pages, FTS5 scores the rarest terms up to so many matches, and the next count by presence."""


def rarity(found: int | Ids, total: int | Ids) -> Scores:
    return np.log1p((np.maximum(total, found) - found + 0.5) / (found + 0.5))


@dataclass(frozen=True)
class _Page:
    shares: dict[str, float]
    """BM25, word by word."""
    within: float
    """Against the other pages of its document."""
    respelt: bool = False
    """It has some word of the query only in another spelling."""
    held: frozenset[str] = frozenset()


_NOTHING = _Page({}, 0)


class Bm25(Ranker):
    """For one query."""

    def __init__(
        self, catalog: Catalog, terms: Sequence[Term], scope: Scope, wants_figures: bool = False
    ) -> None:
        self._catalog, self._scope, self.terms = catalog, scope, tuple(terms)
        self._figures = _FIGURES if wants_figures else 0
        fulltext, pages = catalog.fulltext, catalog.counts.pages()
        self._matches = cache(lambda n: fulltext.pages(match_of(terms[n])))
        self._postings = cache(lambda n: self._scope.narrowed(self._matches(n)))
        self._counts = [
            (_is_one_word(term) and fulltext.census.pages_with(term.stems[0], pages)) or len(self._matches(n))
            for n, term in enumerate(terms)
        ]
        self._rarity = [float(rarity(count, pages)) for count in self._counts]
        self._share_of_term = dict.fromkeys([term.label for term in terms], 0.0)
        for term, weight in zip(terms, self._rarity, strict=True):
            self._share_of_term[term.label] += weight / sum(self._rarity)
        self._sought = [f" {' '.join(term.stems)}{'' if term.prefix else ' '}" for term in terms]
        self._named_as_typed = [fulltext.named(term.stems, term.prefix) for term in terms]
        self._named = [
            np.union1d(named, fulltext.named_otherwise(term)) if term.others else named
            for term, named in zip(terms, self._named_as_typed, strict=True)
        ]
        """For each term, the documents that have it in their name."""
        self._in_name = cache(self._labels_in_name)
        self._named_sets = [set(documents.tolist()) for documents in self._named]
        self._documents = self._score_documents()
        self._pages: dict[int, _Page] = {}
        self._length = fulltext.mean_length()
        self.complete = self._with_every_term()
        """The pages in scope that hold every term."""

    def propose(self, count: int) -> list[int]:
        sizes = (
            self._counts if self._scope.whole else [len(self._postings(n)) for n in range(len(self.terms))]
        )
        # The words of an identifier are terms too, and FTS5 is slow to score them as a phrase.
        words = [0 if term.is_identifier else size for term, size in zip(self.terms, sizes, strict=True)]
        scored = self._rarest(words if any(words) else sizes, _SCORED)
        titled = page_id(np.concatenate([NO_IDS, *self._named]), 1)
        counted = self._rarest(sizes, _COUNTED)
        # Terms too common to be listed still count where they all meet.
        uncounted = sum(weight for n, weight in enumerate(self._rarity) if n not in counted)
        pages = [self._scope.narrowed(titled), self.complete]
        scores = [np.zeros(len(pages[0])), np.full(len(pages[1]), uncounted)]
        for n in counted:
            pages.append(self._postings(n))
            # FTS5 gives nothing for a term on half of all pages.
            least = _OTHERWISE * self._rarity[n] if self.terms[n].others else 1e-3
            scores.append(np.full(len(pages[-1]), least if n in scored else self._rarity[n]))
        if scored:
            match = " OR ".join(f"({self._match_to_score(self.terms[n])})" for n in scored)
            rows = self._catalog.fulltext.bm25(match, self._worth_scoring(scored, max(count, _SCORED)))
            pages.append(np.array([page for page, _ in rows], np.int64))
            scores.append(np.array([score for _, score in rows]))
        distinct, slots = np.unique(np.concatenate(pages), return_inverse=True)
        total = np.bincount(slots, np.concatenate(scores), len(distinct)) + self._document_scores(distinct)
        leading = np.flatnonzero(total >= (np.partition(total, -count)[-count] if len(total) > count else 0))
        return distinct[leading[np.argsort(-total[leading], kind="stable")[:count]]].tolist()

    def scores(self, pages: Sequence[int]) -> Scores:
        unscored = self._catalog.fulltext.terms(page for page in pages if page not in self._pages)
        for (page, held), possible in zip(unscored.items(), self._possible([*unscored]), strict=True):
            self._pages[page] = self._score_page(page, held, possible)
        scored = {page: self._pages.get(page, _NOTHING) for page in pages}
        own = np.array([sum(scored[page].shares.values()) for page in pages], float)
        within = np.array([scored[page].within for page in pages], float)
        around = [sum(scored[at].within for at in neighbours(page) if at in scored) for page in pages]
        within += _NEIGHBOUR * np.minimum(around, 2 * within)
        ids = np.array(pages, np.int64)
        total = (
            _best_in_document(ids, own) + self._document_scores(ids) + within - _best_in_document(ids, within)
        )
        return total if total.any() else np.full(len(pages), np.nan)

    def weights(self, page: int) -> dict[str, float]:
        """Each query word's share of the page's own score."""
        shares = self._shares(page)
        total = sum(shares.values())
        return {label: share / total for label, share in shares.items()}

    def found(self, page: int) -> bool:
        return bool(self._shares(page)) or (number_of(page) == 1 and bool(self._in_name(document_of(page))))

    def as_typed(self, pages: Sequence[int]) -> list[int]:
        """Those on which no word of the query is written only another way."""
        self.scores(pages)
        return [page for page in pages if page in self._pages and not self._pages[page].respelt]

    def is_respelt(self, page: int) -> bool:
        return page in self._pages and self._pages[page].respelt

    def held(self, page: int) -> frozenset[str]:
        """The labels of the terms that are on the page or in its document's name."""
        if page in self._pages:
            return self._pages[page].held
        return frozenset(self._in_name(document_of(page)))

    def share_of_query(self, page: int) -> float:
        """How much of the query it holds, weighted by rarity."""
        return sum([self._share_of_term[label] for label in sorted(self.held(page))])

    def signals(self, pages: Sequence[int], scores: Scores) -> dict[str, float]:
        """Some page may hold all of the query, or many rare words of it. Else it is a paraphrase, or foreign."""
        held = max(map(self.share_of_query, pages))
        return {
            "held": held**3,
            "rarity": np.log1p(held * sum(self._rarity)),
            "unknown": len(self.absent()) / max(len(self.terms), 1),
            "spread": spread(scores),
        }

    def convinced(self, pages: Sequence[int], scores: Scores) -> set[int]:
        enough = min(_MOST_OF_IT, _CONVINCING / max(sum(self._rarity), 1))
        return {page for page in pages if self.share_of_query(page) >= enough}

    def absent(self) -> list[Term]:
        return [term for term, count in zip(self.terms, self._counts, strict=True) if not count]

    def _with_every_term(self) -> Ids:
        if not self.terms or self.absent():
            return NO_IDS
        rarest = self._rarest(self._counts, _COUNTED)
        holding = reduce(partial(np.intersect1d, assume_unique=True), map(self._postings, rarest))
        if len(rarest) == len(self.terms) or not len(holding):
            return holding
        return self._scope.narrowed(self._catalog.fulltext.pages(" AND ".join(map(match_of, self.terms))))

    def _match_to_score(self, term: Term) -> str:
        """FTS5 would rate a rare other spelling above the typed one."""
        typed = match_as_typed(term)
        return typed if not term.others or self._catalog.fulltext.any_page(typed) else match_of(term)

    def _worth_scoring(self, scored: list[int], most: int) -> list[int] | None:
        """None for all matches. Of a word that is on very many pages, those that use it most, complete ones first."""
        if len(self._postings(scored[0])) > 2 * most and _is_one_word(term := self.terms[scored[0]]):
            pages, uses = np.unique(self._catalog.fulltext.uses(term.stems[0]), return_counts=True)
            uses[~self._scope.admits(pages)] = 0
            uses[np.isin(pages, self.complete)] += uses.max(initial=0)
            return self._scope.narrowed(pages[np.argsort(-uses, kind="stable")[:most]]).tolist()
        return None if self._scope.whole else np.concatenate([*map(self._postings, scored)]).tolist()

    def _rarest(self, sizes: Sequence[int], budget: int) -> list[int]:
        """The terms whose matches fit the budget together, and at least one."""
        order = sorted((n for n, size in enumerate(sizes) if size), key=sizes.__getitem__)
        spent = accumulate(sizes[n] for n in order)
        return [n for n, total in zip(order, spent, strict=True) if total <= budget] or order[:1]

    def _labels_in_name(self, document: int) -> set[str]:
        return {
            term.label for term, named in zip(self.terms, self._named_sets, strict=True) if document in named
        }

    def _shares(self, page: int) -> dict[str, float]:
        return self._pages[page].shares if page in self._pages else {}

    def _possible(self, pages: list[int]) -> Iterator[list[int]]:
        """For each page, the terms that it may hold. The pages of the rarer terms are known, which spares a look."""
        table = np.ones((len(pages), len(self.terms)), bool)
        table[:, np.flatnonzero(np.equal(self._counts, 0))] = False
        for n in self._rarest(self._counts, _COUNTED) if pages else ():
            matches = self._matches(n)
            table[:, n] = np.searchsorted(matches, pages, "right") > np.searchsorted(matches, pages)
        return ([*compress(range(len(row)), row)] for row in table.tolist())

    def _score_page(self, page: int, held: Terms, possible: Sequence[int]) -> _Page:
        stems, words = f" {held.stems} ", f" {held.words} "
        damping = _K1 * (1 - _B + _B * stems.count(" ") / self._length)

        def saturated(count: int) -> float:
            return count * (_K1 + 1) / (count + damping)

        shares: dict[int, float] = {}
        for n in possible:
            term, sought = self.terms[n], self._sought[n]
            otherwise = max([_uses(one, stems, words) for one in term.others]) if term.others else 0
            if (first := stems.find(sought)) < 0:
                if term.prefix and sought in words:  # It goes on past the stem.
                    shares[n] = saturated(1)
                elif otherwise or sought in words:
                    shares[n] = _OTHERWISE * saturated(otherwise or 1)
                continue
            typed = stems.count(sought, first)
            shares[n] = saturated(typed)
            if otherwise > typed:
                shares[n] += _OTHERWISE * (saturated(otherwise) - shares[n])
            if first < _HEADING_CHARACTERS:
                shares[n] += _HEADING
            if n - 1 in shares and (together := _side_by_side(stems, self._sought[n - 1], sought)):
                shares[n - 1] += _PAIR * saturated(together)
                shares[n] += _PAIR * saturated(together)
        by_label = {self.terms[n].label: share * self._rarity[n] for n, share in shares.items()}
        named = self._in_name(document_of(page))
        within = sum(share * (_ONCE_NAMED if label in named else 1) for label, share in by_label.items())
        if self._figures and within:
            written = stems.encode()
            within *= 1 + self._figures * count_digits(written) / (len(written) + 100)
        respelt = any(self._sought[n] not in stems and not self.terms[n].prefix for n in shares)
        return _Page(by_label, within, respelt, frozenset((*by_label, *named)))

    def _score_documents(self) -> Scores:
        """Indexed by document, with a last entry of 0 that stands for all later ones."""
        fulltext, total = self._catalog.fulltext, self._catalog.counts.documents()
        telling = self._rarest(self._counts, _COUNTED)
        documents, scores = [NO_IDS], [np.zeros(0)]
        for n, (term, named) in enumerate(zip(self.terms, self._named, strict=True)):
            opened = fulltext.opening_with(term.stems, term.prefix) if n in telling else NO_IDS
            rare = float(rarity(max(len(named), len(opened)), total))
            documents += [named, opened]
            typed = np.where(np.isin(named, self._named_as_typed[n]), 1, _OTHERWISE) if term.others else 1
            scores += [np.full(len(named), _NAME * rare) * typed, np.full(len(opened), _OPENING * rare)]
        return np.append(np.bincount(np.concatenate(documents), np.concatenate(scores)), 0.0)

    def _document_scores(self, pages: Ids) -> Scores:
        return self._documents.take(document_of(pages), mode="clip")


def _is_one_word(term: Term) -> bool:
    return len(term.stems) == 1 and not term.prefix


def _uses(reading: Reading, stems: str, words: str) -> int:
    end = "" if reading.prefix else " "
    phrases = reading.keys if reading.apart else [" ".join(reading.keys)]
    return min([stems.count(f" {one}{end}") or words.count(f" {one}{end}") for one in phrases])


def _side_by_side(stems: str, left: str, right: str) -> int:
    """How often `right` follows `left`, with at most a short word or two between."""
    reach = len(right) + 7
    return sum([right in " " + (after + " ")[:reach] for after in stems.split(left)[1:]])


def _best_in_document(pages: Ids, scores: Scores) -> Scores:
    documents, slots = np.unique(document_of(pages), return_inverse=True)
    best = np.zeros(len(documents))
    np.maximum.at(best, slots, scores)
    return best[slots]
