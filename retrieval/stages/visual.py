"""The visual stage: a ColPali vector for each patch of the page, scored by MaxSim."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from retrieval.arrays import Probes, Scores, pooled
from retrieval.encode.builders import build_query_encoder
from retrieval.encode.models import Models, Role
from retrieval.process.parallel import in_parallel
from retrieval.read.formats import LONGEST
from retrieval.records import Box, Floats, Model, Pixels, QueryVectors
from retrieval.settings import ModelChoice
from retrieval.stages import grids
from retrieval.stages.ranker import Ranker
from retrieval.stages.stage import Asked, Encoding, Example, Heat, Ranking, Shown
from retrieval.stages.vectors import VectorRanker, require_finite
from retrieval.store.catalog import Catalog
from retrieval.store.packing import PackedPage, pack_page
from retrieval.store.results import Stored
from retrieval.store.scope import Scope
from retrieval.store.stage import BACKLOG, Collection, Signs, Takes
from retrieval.text.terms import count_digits, telling

if TYPE_CHECKING:
    from retrieval.encode.page.encoder import PageEncoder
    from retrieval.encode.page.queries import QueryEncoder

PRESETS = {
    "default": "ModernVBERT/colmodernvbert-merged",
    "small": "vidore/colSmol-256M",
    "colpali": "vidore/colpali-v1.3-merged",
    "colqwen2": "vidore/colqwen2-v1.0",
    "multilingual": "vultr/VultronRetrieverFlash-Qwen3.5-0.8B",
}
RECORDS_A_PAGE = 32
_MOST_PROBES, _PATCHES_OF_AN_EXAMPLE = 32, 24
_MOST_BESIDE_OTHERS = 1000
_PICTORIAL, _FINE_PRINT = BACKLOG + 2, BACKLOG + 4
_DIGITS, _SHARE_OF_DIGITS, _DENSE = 12, 0.06, 600


def _page_encoder(model: Model, device: str, cores: int) -> "PageEncoder":
    from retrieval.encode.page.encoder import PageEncoder

    return PageEncoder(model, device, cores)


def _query(encoder: "QueryEncoder", text: str) -> QueryVectors:
    return encoder.query(text)


_CHOICE = ModelChoice(
    "visual",
    "Appearance, close look",
    "Page model: a preset, a hub name or a folder",
    PRESETS["default"],
    PRESETS,
)
PAGE_MODEL = Role(
    _CHOICE.role,
    _CHOICE,
    _page_encoder,
    build_query_encoder,
    lambda encoder: encoder.check(),
    queries_on_gpu=True,
)


class Visual(Encoding[Pixels], Ranking):
    name = "visual"
    label, purpose, activity = "Appearance", "Charts, tables and fine print", "Taking a close look"
    reason, heat_label = "its appearance", "Appearance of the page"
    part, invitation = "close look", "what the page looks like"
    seconds, worth = 16.0, 0.3
    weight = 0.6
    role = PAGE_MODEL
    takes, longest = Takes.PICTURE, LONGEST
    keeps_up, starts_slowly = False, True
    collection = Collection("pages")

    def priority(self, page: Signs) -> int:
        """First what a glance cannot read: charts and tables, known by their digits, and dense scans and figures."""
        written = page.text.encode(errors="replace")
        digits = count_digits(written)
        if digits > _DIGITS + _SHARE_OF_DIGITS * len(written) or (page.pictorial and len(page.text) > _DENSE):
            return _FINE_PRINT
        return _PICTORIAL if page.pictorial else BACKLOG

    def encode(self, models: Models, given: Sequence[Pixels]) -> list[bytes]:
        return [pack_page(vectors) for vectors in models.for_indexing(PAGE_MODEL).pages(given)]

    def check(self, data: bytes) -> None:
        require_finite(PackedPage.of(data).scales)

    def records(self, data: bytes) -> Floats:
        return pooled(self.vectors(data), RECORDS_A_PAGE)

    def vectors(self, data: bytes) -> Floats:
        return PackedPage.of(data).vectors()

    def ranker(self, asked: Asked) -> Ranker:
        query = asked.models.encoded(PAGE_MODEL, _query, asked.text)
        return ByPatch(self.name, asked.catalog, asked.scope, query.vectors)

    def ranker_like(self, asked: Asked, example: Example) -> Ranker | None:
        for data in example.results(self.name):
            return ByPatch(
                self.name, asked.catalog, asked.scope, _patches(PackedPage.of(data), example.region)
            )
        return None

    def heat(self, shown: Shown) -> Heat | None:
        if shown.text and (results := shown.results(self.name)):
            return patch_heat(PackedPage.of(results[0]), shown.models.encoded(PAGE_MODEL, _query, shown.text))
        return None


class ByPatch(VectorRanker):
    neighbours_a_page = 2
    most_unmirrored = 2500

    def __init__(self, stage: str, catalog: Catalog, scope: Scope, query: Floats) -> None:
        """`query` is tokens x dimensions."""
        probes = query if len(query) <= _MOST_PROBES else pooled(query, _MOST_PROBES)
        super().__init__(stage, catalog, scope, probes)
        self._query = Probes(query)

    def spare_effort(self) -> None:
        self.neighbours_a_page, self.most_wanted = 1, _MOST_BESIDE_OTHERS

    def score(self, results: Sequence[Stored]) -> None:
        for page, _, data in results:
            self.scored[page] = max_sim(PackedPage.of(data).similarities(self._query))

    def score_all(self, pages: Sequence[int]) -> None:
        in_parallel(super().score_all, pages)

    def convinced(self, pages: Sequence[int], scores: Scores) -> set[int]:
        if np.isnan(scores).all():
            return set()
        middle = np.nanmedian(scores)
        return set(np.array(pages)[scores > middle + 0.25 * (1 - middle)].tolist())


def max_sim(similarities: Floats) -> float:
    """Query tokens x page tokens -> the mean over query tokens of each one's best match."""
    return float(similarities.max(axis=1).mean())


def patch_heat(page: PackedPage, query: QueryVectors) -> Heat:
    """The maximum over the tokens of the query's words: prompt and filler tokens light up blank paper."""
    similarities = page.similarities(Probes(query.vectors))[:, : page.rows * page.columns]
    owners = np.array(query.words)
    by_word = {
        word: similarities[owners == word].max(axis=0)
        for word in telling([*dict.fromkeys(filter(None, query.words))])
    }
    whole = np.max(list(by_word.values()) or similarities, axis=0)

    def grid(values: Floats) -> Floats:
        return grids.on_area(grids.stretched(values).reshape(page.rows, page.columns), page.area)

    return Heat(grid(whole), {word: grid(values) for word, values in by_word.items()}, on_words=False)


def _patches(page: PackedPage, region: Box | None) -> Floats:
    """A few vectors that stand for the patches that the region touches."""
    patches = page.vectors()[: page.rows * page.columns].reshape(page.rows, page.columns, -1)

    def touched(low: float, high: float, start: float, end: float, cells: int) -> slice:
        first = int(np.clip((low - start) / (end - start) * cells, 0, cells - 1))
        return slice(first, max(first + 1, int(np.ceil((high - start) / (end - start) * cells))))

    if region:
        left, top, right, bottom = page.area
        patches = patches[
            touched(region[1], region[3], top, bottom, page.rows),
            touched(region[0], region[2], left, right, page.columns),
        ]
    return pooled(patches.reshape(-1, patches.shape[-1]), _PATCHES_OF_AN_EXAMPLE)
