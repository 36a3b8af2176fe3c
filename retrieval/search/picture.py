"""Finds the page that a screenshot or a photo shows.

The picture's words and look propose pages. The likeliest are drawn, and the picture is laid over each.
"""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, zip_longest
from typing import TYPE_CHECKING

from retrieval import stages
from retrieval.errors import ChildFailed, ModelUnavailable, Refused, Unreadable
from retrieval.process.child import Child, Recipe
from retrieval.read.formats import has_own_layout
from retrieval.records import Box, Pixels, Place, Recognised, Results
from retrieval.search import wording
from retrieval.search.hits import hits_of
from retrieval.search.ranking import Proposal, Ranked, gather, rank
from retrieval.search.scope import resolve
from retrieval.search.search import no_hits
from retrieval.search.similar import proposals_like, telling_terms
from retrieval.search.viewer import Viewer
from retrieval.stages.bm25 import Bm25
from retrieval.stages.queries import QueryModels
from retrieval.stages.stage import Asked, Example, Ranking
from retrieval.store.catalog import Catalog
from retrieval.store.ids import document_of, number_of
from retrieval.store.scope import Scope
from retrieval.text.query import parse

if TYPE_CHECKING:
    from retrieval.read.alignment import Aligner, Sketch

_PICTURE_PIXELS, _PAGE_PIXELS, _SECONDS = 1600, 640, 60
_TERMS = 32
_MOST_COMPARED, _MOST_RIVALS = 16, 8
"""Pages to draw while none matches, and once one does."""
_FEWEST_LETTERS, _QUOTED_LETTERS = 12, 60
_MATCH, _SAME_INK = 0.62, 0.65
"""The least score and agreement of a match. Any two pages of prose agree by up to 0.6, line on line."""
_GOOD_INK = 0.8
"""Once some page agrees so well, the others get no second try."""
_RIVAL = 0.85
"""Of a match's share of the text: a page that holds less is not the source."""
_AS_GOOD = 0.95
"""Of the best score: a match below this is a lookalike, such as the next step of an animated slide."""
_NO_SOURCE = "No indexed page was recognised in this picture."


def _aligner() -> "Aligner":
    from retrieval.read.alignment import Aligner

    return Aligner()


@dataclass(frozen=True)
class _Picture:
    sketch: "Sketch"
    read: Recognised


@dataclass(frozen=True)
class _Candidate:
    ranked: Ranked
    share: float
    """Of the picture's text, that the page holds."""
    worded: bool
    """Both have text."""
    agreement: float = 0
    """Of their ink, with the picture laid over the page."""
    region: Box | None = None
    by_text_alone: bool = False
    """The page cannot be drawn as the picture shows it: it is offline, or other programs lay it out otherwise."""

    @property
    def score(self) -> float:
        """From 0 to 1. Text or ink alone counts a little less than both."""
        if self.by_text_alone:
            return 0.9 * self.share**0.5
        if not self.worded:
            return 0.85 * self.agreement
        # The picture's text may stand in a figure, which the page's own text lacks.
        return max((self.share + 2 * self.agreement) / 3, 0.75 * self.agreement)

    @property
    def matches(self) -> bool:
        return self.score >= _MATCH and (self.by_text_alone or self.agreement >= _SAME_INK)


class PictureSearch:
    """Any thread may call."""

    def __init__(self, catalog: Catalog, viewer: Viewer, queries: QueryModels) -> None:
        self._catalog, self._viewer, self._queries = catalog, viewer, queries
        self._aligner = Child(Recipe(_aligner), idle=120)

    def close(self) -> None:
        self._aligner.close()

    def search(self, data: bytes, limit: int, sendable_only: bool = False) -> Results:
        catalog = self._catalog
        try:
            pixels = self._aligner.remote(_SECONDS).decode(data, _PICTURE_PIXELS)
        except ChildFailed as error:
            raise Refused(f"Decoding the picture {error}.") from error
        # The picture may well show a withheld page.
        scope = replace(resolve(parse(""), catalog, sendable_only), confidential=catalog.withheld.in_force)
        notices = list(scope.notices)
        wordless = Asked(catalog, self._queries, scope, "", Bm25(catalog, (), scope))
        modelled = [stage for stage in stages.ranking() if stage not in stages.immediate()]
        with ThreadPoolExecutor(1, thread_name_prefix="picture") as pool:
            by_look = pool.submit(_proposals, wordless, pixels, limit, modelled)
            read = self._read(pixels, notices)
        picture = _Picture(self._aligner.remote(_SECONDS).sketch(pixels), read)
        words = Bm25(catalog, telling_terms(read.text, catalog, _TERMS, quoted=True), scope)
        asked = replace(wordless, text=read.text, words=words)
        proposals = [*_proposals(asked, pixels, limit, stages.immediate()), *by_look.result()]
        candidates = self._compared(picture, self._candidates(proposals, asked), scope)
        sure = [one for one in candidates if one.matches and one.score >= _AS_GOOD * candidates[0].score]
        regions = {one.ranked.page: one.region for one in sure}
        ranking = [
            replace(one.ranked, score=one.score, weak=one.ranked.page not in regions) for one in candidates
        ]
        hits = tuple(
            hit if hit.weak else replace(hit, region=regions.get(self._viewer.page(hit.place).id))
            for hit in hits_of(catalog, ranking, words.terms, scope, limit)
        )
        if not regions:
            notices.append(_NO_SOURCE)
        return replace(no_hits(catalog, "", *notices), hits=hits)

    def _read(self, pixels: Pixels, notices: list[str]) -> Recognised:
        try:
            readings = (stage.text_in(self._queries, pixels) for stage in stages.encoding())
            return next(filter(None, readings), Recognised("", ()))
        except ModelUnavailable as error:
            notices.append(f"Searched without the picture's text: {error}")
            return Recognised("", ())

    def _candidates(self, proposals: Sequence[Proposal], asked: Asked) -> list[_Candidate]:
        """The likeliest by text and by look take turns, since either may have nothing to go by."""
        stored = self._catalog.documents.pages(gather(proposals))
        ranking = rank(proposals, asked.words, list(stored))
        texts = [stored[ranked.page].text for ranked in ranking]
        worded = len(wording.letters(asked.text)) >= _FEWEST_LETTERS
        found = {
            ranked.page: _Candidate(ranked, share, worded and bool(text.strip()))
            for ranked, share, text in zip(
                ranking, wording.shares(asked.text, texts).tolist(), texts, strict=True
            )
        }
        by_text = sorted((page for page in found if found[page].share), key=lambda page: -found[page].share)
        by_look = [one.pages for one in proposals if one.ranker is not asked.words]
        in_turns = chain.from_iterable(zip_longest(by_text, *by_look))
        return [found[page] for page in dict.fromkeys([*in_turns, *found]) if page in found]

    def _compared(
        self, picture: _Picture, candidates: Sequence[_Candidate], scope: Scope
    ) -> list[_Candidate]:
        """Best first. Once a page matches, only those that could match as well are drawn."""
        done, rest = list[_Candidate](), list[_Candidate]()
        for candidate in candidates:
            matches = [one for one in done if one.matches]
            outworded = any(one.worded and candidate.share < _RIVAL * one.share for one in matches)
            if outworded or len(done) >= (_MOST_RIVALS if matches else _MOST_COMPARED):
                rest.append(candidate)
            else:
                settled = any(one.agreement >= _GOOD_INK for one in matches)
                done.append(self._compare(picture, candidate, scope, 0 if settled else _GOOD_INK))
        return sorted([*done, *rest], key=lambda one: -one.score)

    def _compare(self, picture: _Picture, candidate: _Candidate, scope: Scope, enough: float) -> _Candidate:
        quoted = candidate.share * len(wording.letters(picture.read.text)) >= _QUOTED_LETTERS
        for place in self._places(candidate.ranked.page, scope):
            with suppress(Unreadable, ChildFailed, Refused):
                common = wording.common(picture.read.words, self._viewer.words(place))
                page = self._viewer.image(place, _PAGE_PIXELS, None)
                fit = self._aligner.remote(_SECONDS).fit(
                    picture.sketch, page, wording.centres(common), enough
                )
                laid = replace(candidate, agreement=fit.agreement, region=fit.region) if fit else candidate
                if laid.matches or not quoted or has_own_layout(place.path):
                    return laid
                return replace(
                    candidate, by_text_alone=True, region=wording.around([word for _, word in common])
                )
        return replace(candidate, by_text_alone=quoted)

    def _places(self, page: int, scope: Scope) -> list[Place]:
        files = self._catalog.files.holding({document_of(page)}).get(document_of(page), ())
        return [
            Place(file.path, number_of(page))
            for file in files
            if scope.files is None or file.id in scope.files
        ]


def _proposals(asked: Asked, pixels: Pixels, limit: int, among: Sequence[Ranking]) -> list[Proposal]:
    return proposals_like(asked, Example(lambda stage: [], None, lambda: pixels), limit, among)
