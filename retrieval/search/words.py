"""A query's words as the library has them: written another way, completed while they are typed, or corrected."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from retrieval.search.scope import resolve
from retrieval.store.catalog import Catalog
from retrieval.store.fulltext import expression, match_as_typed, match_of, match_of_reading
from retrieval.store.ids import Ids, page_id
from retrieval.text.query import MAX_LENGTH, Query, Reading, Term, parse
from retrieval.text.readings import opened, readings
from retrieval.text.spelling import corrected

_CONTEXT_WORDS, _MAIN_SHARE = 6, 0.1


class Words:
    """The words of all pages, or of those that may be sent. A query's filters do not narrow them."""

    def __init__(self, catalog: Catalog, sendable_only: bool = False) -> None:
        self._catalog, self._fulltext = catalog, catalog.fulltext
        self._scope = resolve(parse(""), catalog, sendable_only)
        self.terms, self._any_page = cache(self._terms), cache(self._fulltext.any_page)

    def meant(self, query: Query) -> str:
        """The query with its misspelt words corrected, or "" if it has none."""
        text = corrected(query, self.terms(query), self)
        return text if len(text) <= MAX_LENGTH else ""

    def languages(self) -> list[str]:
        """Those of a good share of its pages."""
        counts = self._fulltext.languages()
        return [language for language, pages in counts.items() if pages >= _MAIN_SHARE * sum(counts.values())]

    def has(self, term: Term) -> bool:
        if self._is_on_a_page(term):
            return True
        return bool(len(self._scope.narrowed(page_id(self._fulltext.named(term.stems, term.prefix), 1))))

    def starting(self, prefix: str) -> dict[str, int]:
        return dict(self._fulltext.vocabulary(prefix))

    def counts(self, stems: Iterable[str]) -> dict[str, int]:
        return self._fulltext.counts(stems)

    def text_with(self, stem: str) -> str:
        first = self._pages(expression([stem]))[:3].tolist()
        return "\n".join(page.text for page in self._catalog.documents.pages(first).values())

    def support(self, stem: str, others: Sequence[Term]) -> tuple[int, int]:
        own = expression([stem])
        shared = [self._pages(f"{own} AND ({match_of(other)})") for other in others[:_CONTEXT_WORDS]]
        pages = self._pages(own)
        _, times = np.unique(np.concatenate([pages, *shared]), return_counts=True)
        return int(times.max(initial=1)) - 1, len(pages)

    def _terms(self, query: Query) -> tuple[Term, ...]:
        """Each with the other readings that the library has of it."""
        terms = [
            self._with_readings(term, others)
            for term, others in readings(query, self._fulltext.languages()).items()
        ]
        return (*terms[:-1], self._completed(terms[-1], query)) if terms else ()

    def _with_readings(self, term: Term, others: Sequence[Reading]) -> Term:
        """Most words can be cut in two, so only one that is on no page is tried that way."""
        if (halves := opened(term)) and not self._is_on_a_page(term):
            others = [*others, *halves]
        return replace(term, others=tuple(one for one in others if self._is_worth_seeking(term, one)))

    def _is_worth_seeking(self, term: Term, reading: Reading) -> bool:
        """In a large library, a common word is part of too many compounds to list."""
        if reading.prefix and self._is_common(term):
            return term.prefix
        return self._any_page(match_of_reading(reading))

    def _completed(self, last: Term, query: Query) -> Term:
        """A last word that is nowhere in the library may be one that is still being typed."""
        word = last.words[0]
        if len(last.words) > 1 or len(word) < 2 or not (word.isalpha() and query.text.endswith(last.label)):
            return last
        begun = replace(last, stems=last.words, prefix=True)
        return begun if not self._is_on_a_page(last) and self._is_on_a_page(begun) else last

    def _is_on_a_page(self, term: Term) -> bool:
        if self._scope.whole:
            # The first two have mostly been looked up before.
            return (
                self._is_common(term)
                or self._any_page(match_as_typed(term))
                or self._any_page(match_of(term))
            )
        return bool(len(self._pages(match_of(term))))

    def _is_common(self, term: Term) -> bool:
        pages = self._catalog.counts.pages()
        return len(term.stems) == 1 and bool(self._fulltext.census.pages_with(term.stems[0], pages))

    def _pages(self, match: str) -> Ids:
        return self._scope.narrowed(self._fulltext.pages(match))
