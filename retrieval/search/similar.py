"""More like this page, or like a region of it."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from retrieval import stages
from retrieval.errors import ModelUnavailable, Refused
from retrieval.records import Box, Place, Results, Word
from retrieval.search.hits import hits_of
from retrieval.search.ranking import CANDIDATES, Proposal, gather, propose, rank
from retrieval.search.search import no_hits
from retrieval.search.viewer import Viewer
from retrieval.stages.bm25 import Bm25, rarity
from retrieval.stages.queries import QueryModels
from retrieval.stages.stage import Asked, Example, Ranking
from retrieval.store.catalog import Catalog
from retrieval.store.scope import Scope
from retrieval.text.query import Term
from retrieval.text.terms import SOFT_HYPHEN, STOP_WORDS, tokens

_TERMS, _PIXELS = 16, 1024


class Similar:
    def __init__(self, catalog: Catalog, viewer: Viewer, queries: QueryModels) -> None:
        self._catalog, self._viewer, self._queries = catalog, viewer, queries

    def to(self, place: Place, region: Box | None, limit: int) -> Results:
        if region and not (0 <= region[0] < region[2] <= 1 and 0 <= region[1] < region[3] <= 1):
            raise Refused("A region is left, top, right and bottom, as fractions of the page from 0 to 1.")
        catalog, page = self._catalog, self._viewer.page(place)
        text = page.text
        if region:
            text = " ".join(word.text for word in self._viewer.words(place) if _inside(word, region))
        text = text.replace(SOFT_HYPHEN, "")
        words = Bm25(catalog, telling_terms(text, catalog, _TERMS), Scope())
        example = Example(
            partial(catalog.results.of_page, page.id),
            region,
            partial(self._viewer.image, place, _PIXELS, region),
        )
        scope = Scope(confidential=not self._viewer.may_send(place))
        asked = Asked(catalog, self._queries, scope, text, words)
        proposals = proposals_like(asked, example, limit, stages.ranking())
        if not (pages := sorted({*gather(proposals)} - {page.id})):
            if text.strip() or proposals:
                return no_hits(catalog, "", "Nothing like it was found.")
            return no_hits(
                catalog, "", "There is no text there, and pages cannot be found by their look yet."
            )
        hits = hits_of(catalog, rank(proposals, words, pages), words.terms, Scope(), limit)
        return replace(no_hits(catalog, " ".join(term.label for term in words.terms)), hits=hits)


def proposals_like(asked: Asked, example: Example, limit: int, among: Sequence[Ranking]) -> list[Proposal]:
    """From each stage that has something to go by."""
    proposals, coverage = [], asked.catalog.counts.searchable()
    for stage in among:
        with suppress(ModelUnavailable):
            if coverage[stage.name] and (ranker := stage.ranker_like(asked, example)):
                proposals.append(propose(asked.catalog, stage, ranker, max(CANDIDATES, limit + 10), limit))
    return proposals


def _inside(word: Word, region: Box) -> bool:
    left, top, right, bottom = word.boxes[0]
    return region[0] <= (left + right) / 2 <= region[2] and region[1] <= (top + bottom) / 2 <= region[3]


def telling_terms(text: str, catalog: Catalog, count: int, quoted: bool = False) -> Sequence[Term]:
    """The words that are frequent here and rare elsewhere, but on some other page too.

    `quoted` text leads to its own page, so numbers count, and so do words that are nowhere else.
    """
    pages, found = catalog.counts.pages(), list(tokens(text))
    if not quoted:
        found = [token for token in found if token.word not in STOP_WORDS and not token.word[0].isdigit()]
    spelling = {token.stem: token.word for token in found}
    uses = dict(Counter(token.stem for token in found).most_common(8 * count))
    spreads = {stem: catalog.fulltext.census.pages_with(stem, pages) for stem in uses}
    spreads |= catalog.fulltext.counts(stem for stem in uses if not spreads[stem])
    fewest = 1 if quoted else 2
    weights = {
        stem: uses[stem] ** 0.5 * float(rarity(n, pages)) for stem, n in spreads.items() if n >= fewest
    }
    best = sorted(weights, key=lambda stem: -weights[stem])[:count]
    return [Term(spelling[stem], (spelling[stem],), (stem,)) for stem in best]
