"""The glance stage: SigLIP vectors of the whole page and of its quarters, which find it by its look."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from retrieval.arrays import Scores, spread, unit
from retrieval.encode.builders import build_search_encoder
from retrieval.encode.models import Models, Role
from retrieval.records import Floats, Model, Pixels
from retrieval.settings import ModelChoice
from retrieval.stages import grids
from retrieval.stages.ranker import Ranker
from retrieval.stages.stage import Asked, Encoding, Example, Heat, Ranking, Shown
from retrieval.stages.vectors import VectorRanker, require_finite
from retrieval.store.packing import coded_views, pack_views, products, unpack_views
from retrieval.store.results import Stored
from retrieval.store.stage import LOOK_PIXELS, Collection, Round, Signs, Takes

if TYPE_CHECKING:
    from retrieval.encode.glance.pictures import PictureEncoder
    from retrieval.encode.glance.searching import SearchEncoder

PRESETS = {"base": "google/siglip2-base-patch16-224"}
_WHOLE, _SHARPNESS = 0.3, 60
"""The whole page's share of its score, and how nearly the rest goes to its best quarter alone."""
_CHANCE, _LIKENESS, _LIKENESS_WITH_LEAD = 0.02, 0.12, 0.14
"""What any page scores, and from what a page looks as it is described: alone, or with its lead over its rivals."""
_RIVALS = 40
_FLAT = 8
"""Of 255: a page whose colours vary by less is blank. SigLIP finds such a page a little like everything."""
_FULL = 3000
"""Characters that leave no room for a figure. Such pages look much alike."""
_CLAIM = 2
"""SigLIP's cosines span about half the range of a text model's."""


def _picture_encoder(model: Model, device: str, cores: int) -> "PictureEncoder":
    from retrieval.encode.glance.pictures import PictureEncoder

    return PictureEncoder(model, device, cores)


def _query(encoder: "SearchEncoder", text: str) -> Floats:
    return encoder.query(text)


def _is_blank(pixels: Pixels) -> bool:
    ranges = pixels.max(axis=0).max(axis=0) - pixels.min(axis=0).min(axis=0)
    return bool(ranges.max() < _FLAT)


def likeness(query: Floats, results: Sequence[bytes]) -> Scores:
    """Of each page as a whole, and more so of its best quarter. What people remember often fills only a part."""
    table = products(query[None], [*map(coded_views, results)])[0].astype(np.float64)
    wholes, parts = table[:, 0], table[:, 1:]
    best_parts = np.log(np.mean(np.exp(_SHARPNESS * parts), axis=1, where=parts > -np.inf)) / _SHARPNESS
    return _WHOLE * wholes + (1 - _WHOLE) * best_parts


_CHOICE = ModelChoice(
    "glance",
    "Appearance, first look",
    "SigLIP model for a first look at each page: a preset, a hub name or a folder",
    PRESETS["base"],
    PRESETS,
)
GLANCE_MODEL = Role(_CHOICE.role, _CHOICE, _picture_encoder, build_search_encoder)


class Glance(Encoding[Pixels], Ranking):
    name = "glance"
    label, purpose, activity = "Appearance", "Pictures, colours and layout", "Taking a first look"
    reason, heat_label = "its appearance", "Appearance of the page"
    part, invitation = "first look", "what the page looks like"
    seconds, worth = 0.2, 0.5
    weight = 0.5
    role = GLANCE_MODEL
    takes, longest, batch = Takes.PICTURE, LOOK_PIXELS, min(os.cpu_count() or 1, 8)
    # A description lies far from every page. A sparser graph loses unusual pages, which are the ones remembered.
    collection = Collection("glances", max_neighbors=64, ef_construction=200, ef_search=400)

    def priority(self, page: Signs) -> int:
        if page.pictorial or page.is_scan:
            return page.priority(Round.FIRST)
        return page.priority(Round.SOON if len(page.text) < _FULL else Round.LATE)

    def encode(self, models: Models, given: Sequence[Pixels]) -> list[bytes]:
        seen = models.for_indexing(GLANCE_MODEL).views(given)
        return [
            b"" if _is_blank(pixels) else pack_views(views) for pixels, views in zip(given, seen, strict=True)
        ]

    def check(self, data: bytes) -> None:
        if data:
            require_finite(views := unpack_views(data))
            if len(views) < 2:
                raise ValueError("a page lacks vectors")

    def records(self, data: bytes) -> Floats:
        if not data:
            return np.zeros((0, 0), np.float32)
        views = unpack_views(data)
        return unit(_WHOLE * views[:1] + (1 - _WHOLE) * views[1:].mean(axis=0))

    def ranker(self, asked: Asked) -> Ranker:
        return ByLook(self.name, asked, asked.models.encoded(GLANCE_MODEL, _query, asked.text))

    def ranker_like(self, asked: Asked, example: Example) -> Ranker | None:
        if not example.region and (results := example.results(self.name)):
            return ByLook(self.name, asked, unpack_views(results[0])[0]) if results[0] else None
        asked.models.fingerprint(GLANCE_MODEL)
        picture = example.picture()
        return ByLook(self.name, asked, asked.models.call(GLANCE_MODEL, lambda one: one.picture(picture)))

    def claim(self, shown: Shown) -> float | None:
        """SigLIP reads large print too, so it leaves alone a page that has the query's words."""
        if shown.plain or shown.share_matched >= 0.5:
            return None
        if not (shown.text and any(results := shown.results(self.name))):
            return None
        query = shown.models.encoded(GLANCE_MODEL, _query, shown.text)
        return _CLAIM * (float(likeness(query, results[:1])[0]) - _CHANCE)

    def heat(self, shown: Shown) -> Heat | None:
        if not (shown.text and shown.results(self.name)):
            return None
        query = shown.models.encoded(GLANCE_MODEL, _query, shown.text)
        picture = shown.picture()
        windows = shown.models.call(GLANCE_MODEL, lambda encoder: encoder.windows(picture))
        return Heat(grids.off_margins(windows @ query, picture), {}, on_words=False)


class ByLook(VectorRanker):
    neighbours_a_page = 2
    most_unmirrored = 50_000

    def __init__(self, stage: str, asked: Asked, query: Floats) -> None:
        super().__init__(stage, asked.catalog, asked.scope, query[None])
        self._query = query

    def score(self, results: Sequence[Stored]) -> None:
        if seen := {page: data for page, _, data in results if data}:
            self.scored.update(zip(seen, likeness(self._query, [*seen.values()]).tolist(), strict=True))

    def signals(self, pages: Sequence[int], scores: Scores) -> dict[str, float]:
        return {"best": np.nanmax(scores), "typical": np.nanmedian(scores), "spread": spread(scores)}

    def convinced(self, pages: Sequence[int], scores: Scores) -> set[int]:
        leads = scores - np.median(np.sort(scores[~np.isnan(scores)])[-_RIVALS:])
        return set(np.array(pages)[(scores >= _LIKENESS) | (scores + leads >= _LIKENESS_WITH_LEAD)].tolist())
