"""One search: its scope, its words, and how proposals become its results."""

from collections.abc import Sequence
from dataclasses import replace

from retrieval import stages
from retrieval.records import Results
from retrieval.search.hits import documents_of, hits_of
from retrieval.search.order import ordered, reordered
from retrieval.search.phrases import Phrases
from retrieval.search.ranking import CANDIDATES, Proposal, Ranked, gather, rank
from retrieval.search.scope import parsed, resolve
from retrieval.search.words import Words
from retrieval.stages.bm25 import Bm25
from retrieval.stages.queries import QueryModels
from retrieval.stages.stage import Asked
from retrieval.store.catalog import Catalog
from retrieval.store.ids import NO_IDS, document_of, page_id
from retrieval.store.scope import Scope
from retrieval.text.query import Query, Term
from retrieval.text.reports import FILES_UNREAD, NOTHING_MATCHES

_RARE_PAGES = 3


class Search:
    def __init__(
        self,
        catalog: Catalog,
        models: QueryModels,
        query: Query,
        limit: int,
        exhaustive: bool,
        sendable_only: bool,
        as_typed: bool = False,
    ) -> None:
        words = Words(catalog, sendable_only)
        self._typed, self._meant = query.text, words.meant(query)
        self._corrected = bool(self._meant) and not (as_typed or exhaustive)
        if self._corrected:
            query = parsed(self._meant, catalog, sendable_only)
        self._catalog, self.query = catalog, query
        self.limit, self._exhaustive = limit, exhaustive
        self.depth = max(CANDIDATES, limit + limit // 4)
        """Pages to ask of each ranker."""
        self._closest = False
        scope = resolve(query, catalog, sendable_only)
        self.notices = list(scope.notices)
        terms: Sequence[Term] = words.terms(query)
        if query.phrases:
            phrases = Phrases(query, catalog)
            scope = self._with_phrases(phrases, scope)
            terms = phrases.carried_over(terms)
        self._words = Bm25(catalog, terms, scope, query.wants_figures)
        self.asked = Asked(catalog, models, scope, query.plain, self._words)

    def rank(self, proposals: Sequence[Proposal]) -> list[Ranked]:
        if not (self.query.terms or self.query.plain):
            return []
        by_words = any(proposal.ranker is self._words for proposal in proposals)
        complete = self._words.complete
        exact = complete.tolist() if by_words and (self._exhaustive or len(complete) <= CANDIDATES) else []
        lifted = self._rare_and_exact(exact)
        if (order := self.query.sort) and by_words and not exact:  # The newest may be far from the best.
            exact = ordered(self._catalog, complete, order)[: self.depth].tolist()
        pages = exact if self._exhaustive else gather(proposals, exact)
        contested = len(proposals) > 1 or len(exact) > 1
        ranking = rank(proposals, self._words, pages, lifted if contested else (), self.query.plain)
        return reordered(self._catalog, ranking, order) if order else ranking

    def listing(self) -> Results:
        """For filters alone: the first page of each document that passes them, or the one last opened."""
        catalog, scope = self._catalog, self.asked.scope
        firsts = scope.narrowed(page_id(NO_IDS if scope.documents is None else scope.documents, 1))
        shown = firsts[: None if self._exhaustive else self.limit]
        opened = self.query.order == "opened"
        pages = catalog.shelves.last_pages(document_of(shown).tolist()) if opened else shown.tolist()
        hits = documents_of(catalog, pages, scope, tuple(stage.name for stage in stages.immediate()))
        return replace(no_hits(catalog, self._typed, *self.notices), hits=hits, documents=len(firsts))

    def results(self, ranking: Sequence[Ranked], final: bool = True) -> Results:
        catalog, scope = self._catalog, self.asked.scope
        limit = len(ranking) if self._exhaustive else self.limit
        hits = hits_of(catalog, ranking, self._words.terms, scope, limit, self._closest, not self._exhaustive)
        notices = [*dict.fromkeys(self.notices)]
        if self._closest:
            notices.append(self._no_phrase() + (" These pages come closest." if hits else ""))
        if final:
            if (
                self.query.plain
                and all(hit.weak for hit in hits)
                and not (self._closest or scope.notices or catalog.damage)
            ):
                notices.append(
                    f"{NOTHING_MATCHES} {FILES_UNREAD}" if catalog.lacks_files else NOTHING_MATCHES
                )
            catalog.backlog.surface(ranked.page for ranked in ranking[:10] if not ranked.weak)
        empty = no_hits(catalog, self._typed, *notices)
        return replace(empty, hits=hits, suggestion=self._meant, corrected=self._corrected, final=final)

    def _with_phrases(self, phrases: Phrases, scope: Scope) -> Scope:
        held = phrases.within(scope, None if self._exhaustive else self.depth)
        if held.required is not None and len(held.required):
            return held
        if self._exhaustive:
            self.notices.append(self._no_phrase())
            return held
        self._closest = True
        return replace(scope, required=None)

    def _no_phrase(self) -> str:
        progress = self._catalog.counts.whole().stages
        scans = [progress[stage.name] for stage in stages.encoding() if stage.takes is stages.Takes.SCAN]
        among = " that passes the filters" if self.query.filters or self.query.excluded else ""
        if self._catalog.lacks_files:
            return f"No page{among} holds that phrase so far. {FILES_UNREAD}"
        if any(one.done < one.total for one in scans):
            return f"No page{among} holds that phrase so far. Some scans and pictures are still unread."
        return f"No page{among} holds that phrase."

    def _rare_and_exact(self, complete: list[int]) -> set[int]:
        """The few pages that hold the whole query, identifiers to the letter, go before the merely related."""
        identifiers = [term for term in self._words.terms if term.is_identifier]
        if identifiers and len(complete) <= CANDIDATES:
            pages = self._catalog.documents.pages(complete).values()
            complete = [
                page.id
                for page in pages
                if all(term.label.lower() in page.text.lower() for term in identifiers)
            ]
        if 1 < len(complete) <= CANDIDATES:
            complete = self._words.as_typed(complete) or complete
        return set(complete) if len(complete) <= _RARE_PAGES and len(self._words.terms) <= 8 else set()


def no_hits(catalog: Catalog, query: str, *notices: str) -> Results:
    """Results that only say how far indexing has come."""
    pages, coverage = catalog.counts.pages(), catalog.counts.coverage()
    unreached = {
        one.name: pages - coverage[one.name] for one in stages.ranking() if coverage[one.name] < pages
    }
    return Results(query, (), pages, coverage, (*catalog.notices, *notices), unreached=unreached)
