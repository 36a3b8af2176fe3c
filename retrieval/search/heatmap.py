"""Where on a page the match is, by the stage that explains it best."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache, lru_cache, partial
from itertools import accumulate

import numpy as np

from retrieval import stages
from retrieval.errors import ModelUnavailable
from retrieval.read.formats import has_own_layout
from retrieval.records import Floats, Heatmap, Place, Word
from retrieval.search.viewer import Viewer
from retrieval.search.words import Words
from retrieval.stages.queries import QueryModels
from retrieval.stages.stage import Ranking, Shown
from retrieval.store.catalog import Catalog
from retrieval.text.matching import Matcher
from retrieval.text.query import Query, Term, parse
from retrieval.text.terms import STOP_WORDS, fold

_PIXELS = 640
_PARTS = re.compile(r"[^\W_]+")


class Heatmaps:
    def __init__(self, catalog: Catalog, viewer: Viewer, queries: QueryModels) -> None:
        self._catalog, self._viewer, self._queries = catalog, viewer, queries
        self._understood = lru_cache(maxsize=2)(self._understand)

    def of(self, place: Place, text: str, using: Sequence[str] | None, rough: bool = False) -> Heatmap:
        """The first stage heats any page, so there is always an answer."""
        words = self._viewer.words(place)
        shown = self._shown(place, text, words, rough)
        marked = sorted({at for found in shown.matches.values() for at in found})
        boxes = tuple(box for at in marked for box in words[at].boxes)
        for stage in _in_turn(shown, using):
            with suppress(ModelUnavailable):
                if heat := stage.heat(shown):
                    whole = _scaled(heat.whole)
                    by_word = {word: _scaled(grid) for word, grid in heat.by_word.items()}
                    return Heatmap(stage.name, whole, by_word, boxes, _peak(whole), heat.on_words)
        raise AssertionError("the first stage gave no heat")

    def _understand(self, text: str, version: int) -> tuple[Query, Sequence[Term]]:
        """A grid asks for the same again and again. The catalog's `version` is part of the cache's key."""
        vocabulary = Words(self._catalog)
        query = parse(vocabulary.meant(parse(text)) or text)
        return query, vocabulary.terms(query)

    def _shown(self, place: Place, text: str, words: Sequence[Word], rough: bool) -> Shown:
        query, all_terms = self._understood(text, self._catalog.version)
        page = self._viewer.page(place)
        matched = _matched(words, query.phrases, exact=True) if query.phrases else {}
        quoted = {word for phrase in query.phrases for word in phrase.words} if matched else set()
        terms = [term for term in all_terms if not quoted.issuperset(term.words)]
        matched |= _matched(words, terms)
        return Shown(
            self._queries,
            query.plain,
            [word if _is_telling(word.text) else Word(word.text, ()) for word in words],
            matched,
            len(matched) / max(len(matched), len(terms), 1),
            page.text,
            not (page.pictorial or has_own_layout(place.path)),
            cache(lambda stage: [row[1:] for row in self._catalog.results.of_pages(stage, [page.id])]),
            partial(self._viewer.image, place, _PIXELS, None),
            rough,
        )


def _is_telling(word: str) -> bool:
    """A model must read "the" with the rest, but it is given no place on the page, and so no heat."""
    return not STOP_WORDS.issuperset(_PARTS.findall(fold(word)))


def _scaled(heat: Floats) -> Floats:
    """The hottest word may have been one that takes no heat."""
    return heat / heat.max() if heat.any() else heat


def _in_turn(shown: Shown, using: Sequence[str] | None) -> Iterator[Ranking]:
    """The last of `using` has the first try. After it, or without it, the stages before go by their claims."""
    left = stages.ranking()
    if using:
        yield (named := stages.ranking(using)[-1])
        left = left[: left.index(named)]
    claims = {}
    for stage in reversed(left):
        with suppress(ModelUnavailable):
            if (claim := stage.claim(shown)) is not None:
                claims[stage] = claim
    yield from sorted(claims, key=lambda stage: -claims[stage])


def _peak(heat: Floats) -> tuple[float, float]:
    """A word is a plateau. Its peak is its middle."""
    hottest = heat >= heat.max()
    row, column = np.unravel_index(heat.argmax(), heat.shape)
    height = int(np.argmin([*hottest[row:, column], False]))
    width = int(np.argmin([*hottest[row, column:], False]))
    return float(column + width / 2) / heat.shape[1], float(row + height / 2) / heat.shape[0]


def _matched(words: Sequence[Word], terms: Sequence[Term], exact: bool = False) -> dict[str, list[int]]:
    """For each term, the indices of the words that it matches."""
    starts = [0, *accumulate(len(word.text) + 1 for word in words)]
    found: dict[str, list[int]] = {}
    for (start, end), term in Matcher(terms, exact).occurrences(" ".join(word.text for word in words)):
        found.setdefault(term.label, []).extend(
            range(bisect_right(starts, start) - 1, bisect_left(starts, end))
        )
    return found
