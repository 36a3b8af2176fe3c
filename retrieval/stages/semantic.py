"""The semantic stage: late-chunked vectors of each passage, which find the same idea in other words."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from retrieval.arrays import Scores, unit
from retrieval.encode.builders import build_text_encoder
from retrieval.encode.models import Models, Role
from retrieval.read.text_layer import LITTLE_TEXT
from retrieval.records import Floats, Span, Stretch
from retrieval.settings import ModelChoice
from retrieval.stages import grids
from retrieval.stages.queries import QueryModels
from retrieval.stages.ranker import Ranker
from retrieval.stages.stage import Asked, Encoding, Example, Heat, Ranking, Shown
from retrieval.stages.vectors import VectorRanker, require_finite
from retrieval.store.packing import coded_passages, pack_passages, passage_spans, products, unpack_passages
from retrieval.store.results import Stored
from retrieval.store.stage import Collection, Round, Signs, Takes
from retrieval.text.languages import ENGLISH
from retrieval.text.terms import SOFT_HYPHEN

if TYPE_CHECKING:
    from retrieval.encode.text import TextEncoder

PRESETS = {
    "english": "nomic-ai/modernbert-embed-base",
    "multilingual": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
}
# Late-chunked neighbours are alike, so for the same memory more dimensions find more than more records do.
_PASSAGES_A_RECORD, _DIMENSIONS_IN_CHROMA = 4, 384
_TOPIC = 0.33
"""The weight of a stretch's first passage, which tends to say what the rest is about."""
_SHORT, _LONG = 1000, 3000
"""Characters. A skim would save too little on a short page."""
_MOST_WORDS_HEATED = 3000
_GIBBERISH = (
    "xqzv plorth wug",
    "asdkjh qwpoei",
    "fnorble zxcvq mmglk",
    "jjjkkk",
    "brzxt 7yq9 vlimpt krouz",
    "oaeuth",
)
"""Queries that mean nothing. What they score is each model's own measure of no match."""
_DISCOUNT = 0.5
"""Some passages are near every query. Each loses this share of what it scores for gibberish."""
_ABOVE_CHANCE = 0.07


def _query(encoder: "TextEncoder", text: str) -> Floats:
    return encoder.query(text)


def _gibberish(encoder: "TextEncoder", _: str) -> Floats:
    return encoder.fixed_queries(_GIBBERISH)


def _with_gibberish(models: QueryModels, text: str) -> tuple[Floats, Floats]:
    return models.encoded(TEXT_MODEL, _query, text), models.encoded(TEXT_MODEL, _gibberish, "")


_CHOICE = ModelChoice(
    "semantic",
    "Meaning",
    "Text model: a preset, a hub name or a folder",
    PRESETS["english"],
    PRESETS,
)
TEXT_MODEL = Role(_CHOICE.role, _CHOICE, build_text_encoder, build_text_encoder)


class Semantic(Encoding[Stretch], Ranking):
    name = "semantic"
    label, purpose, activity = "Meaning", "The same idea in other words", "Indexing meaning"
    reason, heat_label = "its meaning", "Meaning of the text"
    invitation = "the gist"
    seconds, worth = 0.8, 0.4
    weight = 0.4
    role = TEXT_MODEL
    takes, batch = Takes.TEXT, 8
    # A query lies far from every passage. A narrower search misses a twelfth of the best pages.
    collection = Collection("passages", ef_search=800, dimensions=_DIMENSIONS_IN_CHROMA)

    def priority(self, page: Signs) -> int:
        """The cost grows with a page's length, and the chance that it is wanted does not."""
        if len(page.text) <= _SHORT:
            return page.priority(Round.FIRST)
        return page.priority(Round.LATE if len(page.text) <= _LONG else Round.LAST)

    def skim_priority(self, page: Signs) -> int | None:
        """For each page whose turn comes late, for its length or since it waits for OCR of its pictures."""
        is_late = len(page.text) > _SHORT or (page.is_scan and len(page.text) >= LITTLE_TEXT)
        return page.priority(Round.FIRST) if is_late else None

    def encode(self, models: Models, given: Sequence[Stretch]) -> list[bytes]:
        return [pack_passages(passages) for passages in models.for_indexing(TEXT_MODEL).passages(given)]

    def check(self, data: bytes) -> None:
        require_finite(unpack_passages(data).vectors)

    def preset_for(self, languages: Mapping[str, int]) -> str:
        return "multilingual" if 2 * languages.get(ENGLISH, 0) < sum(languages.values()) else ""

    def records(self, data: bytes) -> Floats:
        vectors = unpack_passages(data).vectors
        if not len(vectors):
            return vectors
        runs = np.array_split(vectors, -(-len(vectors) // _PASSAGES_A_RECORD))
        return np.array([run.mean(axis=0) for run in runs])

    def vectors(self, data: bytes) -> Floats:
        vectors = unpack_passages(data).vectors
        return (1 - _TOPIC) * vectors + _TOPIC * vectors[:1]

    def ranker(self, asked: Asked) -> Ranker:
        return ByPassage(self.name, asked, *_with_gibberish(asked.models, asked.text))

    def ranker_like(self, asked: Asked, example: Example) -> Ranker | None:
        if not asked.text.strip():
            return None
        if example.region:
            return ByPassage(self.name, asked, asked.models.encoded(TEXT_MODEL, _query, asked.text))
        vectors = [vector for data in example.results(self.name) for vector in unpack_passages(data).vectors]
        return ByPassage(self.name, asked, unit(np.mean(vectors, axis=0))) if vectors else None

    def claim(self, shown: Shown) -> float:
        """How far its best passage is above chance."""
        vectors = [vector for data in shown.results(self.name) for vector in unpack_passages(data).vectors]
        if not (shown.text and vectors):
            if shown.matches:  # These can be shown at once, where the model would first have to be converted.
                shown.models.fingerprint(TEXT_MODEL)
            return 0
        query, gibberish = _with_gibberish(shown.models, shown.text)
        return float((vectors @ query).max() - (vectors @ gibberish.T).max())

    def heat(self, shown: Shown) -> Heat | None:
        if not (shown.text and shown.words):
            return None
        texts = [word.text.replace(SOFT_HYPHEN, "") for word in shown.words[:_MOST_WORDS_HEATED]]
        topical = _topical(shown, self.name)[: len(texts)]
        whole, by_word = shown.models.call(
            TEXT_MODEL, lambda encoder: encoder.heat(shown.text, texts, topical, shown.rough)
        )
        cells = grids.WordCells(shown.words[: len(texts)])

        def grid(values: Floats) -> Floats:
            return cells.grid(grids.stretched(values))

        return Heat(grid(whole), {word: grid(values) for word, values in by_word.items()}, on_words=True)


def _topical(shown: Shown, stage: str) -> Floats:
    """For each word, how well its passage matches. Words come in the text's order, so letters tell their place."""
    stored = [(start, unpack_passages(data)) for start, data in sorted(shown.placed(stage))]
    starts = [start + first for start, passages in stored for first, _ in passages.spans]
    if not starts:
        return np.zeros(len(shown.words), np.float32)
    query = shown.models.encoded(TEXT_MODEL, _query, shown.text)
    similarities = np.concatenate([passages.vectors @ query for _, passages in stored if passages.spans])
    parts = (shown.page_text[start:end] for start, end in pairwise([0, *starts[1:], None]))
    letters = np.cumsum([sum(map(len, part.split())) for part in parts])
    ends = np.cumsum([len(word.text) for word in shown.words])
    places = ends * letters[-1] / max(ends[-1], 1)
    return similarities[np.searchsorted(letters[:-1], places)]


class _Passage(NamedTuple):
    span: Span
    similarity: float
    chance: float
    """The most that gibberish scores on its page."""


class ByPassage(VectorRanker):
    neighbours_a_page = 2
    most_unmirrored = 10_000

    def __init__(self, stage: str, asked: Asked, query: Floats, gibberish: Floats | None = None) -> None:
        """An example has no `gibberish`, since it is not encoded as a query."""
        gibberish = np.zeros_like(query[None]) if gibberish is None else gibberish
        discounted = query - _DISCOUNT * gibberish.mean(axis=0)
        super().__init__(stage, asked.catalog, asked.scope, discounted[None])
        self._queries = np.array([discounted, query, *gibberish])
        self._best: dict[int, _Passage] = {}

    def score(self, results: Sequence[Stored]) -> None:
        if not (results := [one for one in results if len(passage_spans(one[2]))]):
            return
        table = products(self._queries, [coded_passages(data) for _, _, data in results])
        scores, bests = stretch_scores(table[0]).tolist(), table[0].argmax(axis=1).tolist()
        similarities, chances = table[1].max(axis=1).tolist(), table[2:].max(axis=(0, 2)).tolist()
        for at, (page, start, data) in enumerate(results):
            if scores[at] > self.scored.get(page, -np.inf):
                self.scored[page] = scores[at]
                first, last = passage_spans(data)[bests[at]].tolist()
                self._best[page] = _Passage((start + first, start + last), similarities[at], chances[at])

    def signals(self, pages: Sequence[int], scores: Scores) -> dict[str, float]:
        return {"above chance": max(self._above_chance(pages).values())}

    def convinced(self, pages: Sequence[int], scores: Scores) -> set[int]:
        return {page for page, margin in self._above_chance(pages).items() if margin > _ABOVE_CHANCE}

    def _above_chance(self, pages: Sequence[int]) -> dict[int, float]:
        best = {page: self._best[page] for page in pages if page in self._best}
        chance = max((passage.chance for passage in best.values()), default=0)
        return {page: passage.similarity - chance for page, passage in best.items()}

    def passage(self, page: int) -> Span | None:
        return self._best[page].span if page in self._best else None


def stretch_scores(similarities: Floats) -> Floats:
    """... x passages -> ..."""
    return (1 - _TOPIC) * similarities.max(axis=-1) + _TOPIC * similarities[..., 0]
