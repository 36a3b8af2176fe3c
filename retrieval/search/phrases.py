"""Finds a query's phrases, even where a page break, a line number or a footnote's mark interrupts one."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import reduce
from itertools import islice, product

import numpy as np

from retrieval.stages.bm25 import Bm25
from retrieval.store.catalog import Catalog
from retrieval.store.fulltext import expression, nearly
from retrieval.store.ids import NO_IDS
from retrieval.store.scope import Scope
from retrieval.text.keys import EDGE_LINES, FIRST, LAST, printed_lines
from retrieval.text.matching import Matcher
from retrieval.text.query import Query, Reading, Term
from retrieval.text.terms import SOFT_HYPHEN, stem

_BATCH, _MOST_INTERRUPTED = 50, 200
_SHORTEST_SYLLABLE = 2
_HYPHENS = ("-", "\u2010", SOFT_HYPHEN)


class Phrases:
    """For one query."""

    def __init__(self, query: Query, catalog: Catalog) -> None:
        self._query, self._catalog = query, catalog
        self._matcher = Matcher(query.phrases, exact=True)
        self._breaks: dict[Term, set[str]] = {}
        """For each phrase that goes on over a page break, the stems after which it does."""

    def within(self, scope: Scope, enough: int | None) -> Scope:
        """FTS5 matched stems. This keeps the pages that hold the very words, best first until there are `enough`."""
        phrases, catalog = self._query.phrases, self._catalog
        most = None if enough is None else _MOST_INTERRUPTED
        quoted = {word for phrase in phrases for word in phrase.words}
        if any(word not in quoted for term in self._query.terms for word in term.words):
            enough = None  # The other words may favour any of them.
        whole = Bm25(catalog, phrases, scope).propose(catalog.counts.pages())
        kept = list(islice(self._holding(whole, {}), enough))
        if len(kept) != enough:
            broken = {phrase: self._broken(phrase) for phrase in phrases}
            near = [
                np.union1d(catalog.fulltext.pages(nearly(one)), [*broken[one]] or NO_IDS) for one in phrases
            ]
            others = replace(scope, required=None).narrowed(np.setdiff1d(reduce(np.intersect1d, near), kept))
            likeliest = sorted(
                others.tolist(), key=lambda page: all(page not in one for one in broken.values())
            )
            kept += self._holding(likeliest[:most], broken)
        return replace(scope, required=np.array(kept, np.int64))

    def carried_over(self, terms: Sequence[Term]) -> list[Term]:
        """The page on which a phrase starts counts as holding its words from the next page too."""
        carried = []
        for term in terms:
            last = [
                one
                for phrase, stems in self._breaks.items()
                if term.stems[0] in phrase.stems
                for one in stems
            ]
            carried.append(replace(term, others=(*term.others, *(Reading((LAST + one,)) for one in last))))
        return carried

    def _broken(self, phrase: Term) -> dict[int, str]:
        """The pages that end with its start, before a page that starts with the rest, each with that last stem."""
        pages = self._catalog.fulltext.pages
        found: dict[int, str] = {}
        for head, rest in _halves(phrase):
            ending = pages(f"{expression([LAST + head[-1]])} AND {expression(head)}")
            if len(ending):
                starting = pages(f"{expression([FIRST + rest[0]])} AND {expression(rest)}")
                found |= dict.fromkeys(np.intersect1d(ending, starting - 1).tolist(), head[-1])
        return found

    def _holding(self, candidates: Sequence[int], broken: dict[Term, dict[int, str]]) -> Iterator[int]:
        for at in range(0, len(candidates), _BATCH):
            batch = candidates[at : at + _BATCH]
            pages = self._catalog.documents.pages(batch)
            for page in (pages[page] for page in batch if page in pages):
                lacking = {*self._query.phrases} - self._found(page.text)
                if all(
                    page.id in broken.get(one, ()) and self._goes_on(one, page.id, page.text)
                    for one in lacking
                ):
                    for phrase in lacking:
                        self._breaks.setdefault(phrase, set()).add(broken[phrase][page.id])
                    yield page.id

    def _goes_on(self, phrase: Term, page: int, text: str) -> bool:
        if not (following := self._catalog.documents.pages([page + 1]).get(page + 1)):
            return False
        before, after = printed_lines(text), printed_lines(following.text)
        # Each word may have a line to itself.
        reach = len(phrase.words)
        for footer, header in product(range(EDGE_LINES), repeat=2):
            head = " ".join(before[: max(len(before) - footer, 0)][-reach:])
            head = head[:-1] + SOFT_HYPHEN if head.endswith(_HYPHENS) else head + " "
            joined, seam = head + " ".join(after[header : header + reach]), len(head) - 1
            if any(
                start < seam < end and one == phrase
                for (start, end), one in self._matcher.occurrences(joined)
            ):
                return True
        return False

    def _found(self, text: str) -> set[Term]:
        return {term for _, term in self._matcher.occurrences(text)}


def _halves(phrase: Term) -> Iterator[tuple[tuple[str, ...], tuple[str, ...]]]:
    """The stems on either side of each place where a page could end: between words, or at a hyphen in one."""
    for at, word in enumerate(phrase.words):
        before, after = phrase.stems[:at], phrase.stems[at + 1 :]
        if before:
            yield before, phrase.stems[at:]
        for cut in range(_SHORTEST_SYLLABLE, len(word) - _SHORTEST_SYLLABLE + 1) if word.isalpha() else ():
            yield (*before, stem(word[:cut])), (stem(word[cut:]), *after)
