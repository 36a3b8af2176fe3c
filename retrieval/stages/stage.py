"""What a stage says of itself. `StoredStage` has the part that the store needs."""

import inspect
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

from retrieval.encode.models import AnyRole, Models
from retrieval.records import Box, Floats, Pixels, Recognised, Word
from retrieval.stages.bm25 import Bm25
from retrieval.stages.queries import QueryModels
from retrieval.stages.ranker import Ranker
from retrieval.store.catalog import Catalog
from retrieval.store.scope import Scope
from retrieval.store.stage import StoredStage

Given = TypeVar("Given")


class Stage(StoredStage):
    label: str
    """Its name in the window, where the stages that share a label are one thing."""
    part = ""
    """Tells it from the others with its label."""
    purpose: str
    activity: str
    """What the window says while it runs."""
    seconds: float
    """A guess at a page's cost, on one core that multiplies matrices at 100 GFLOP/s."""

    def __init__(self) -> None:
        """A field that was left out would otherwise fail only when a search or the window first reads it."""
        declared = [name for kind in type(self).__mro__ for name in inspect.get_annotations(kind)]
        if missing := [name for name in declared if not hasattr(self, name)]:
            raise TypeError(f"The stage {type(self).__name__} must set {', '.join(missing)}")


class Encoding(Stage, ABC, Generic[Given]):
    """Runs a model over what it `takes`. It is given a `Stretch`, `Pixels`, or a scan's `Clipping`s."""

    role: AnyRole
    """Has the stage's name."""
    worth = 0.5
    """A guess at how much more findable it makes a page, from 0 to 1. Each round goes by worth for the cost."""
    longest = 0
    """Pixels on the longest side of the pictures that it is given."""
    batch = 1
    """Inputs that it needs at once to keep every core busy. Where it is quick, it gets more."""

    @abstractmethod
    def encode(self, models: Models, given: Sequence[Given]) -> list[bytes]:
        """One packed result for each."""

    @abstractmethod
    def check(self, data: bytes) -> None:
        """Raises if an imported result is unsound."""

    def preset_for(self, languages: Mapping[str, int]) -> str:
        """One that suits a library with so many pages in each language better than its default does, or ""."""
        return ""

    def text_in(self, models: QueryModels, picture: Pixels) -> Recognised | None:
        """What it reads in a picture that is searched with, whether or not it has run on any page."""
        return None


@dataclass(frozen=True)
class Asked:
    """One search, as a stage sees it."""

    catalog: Catalog
    models: QueryModels
    scope: Scope
    text: str
    """Without operators and filters."""
    words: Bm25
    """Its words. They are looked up for every search, since hits are shown with them."""


@dataclass(frozen=True)
class Example:
    """What a search for pages like it starts from. Its text is that of `Asked`."""

    results: Callable[[str], list[bytes]]
    """Gives what a stage has made of its page."""
    region: Box | None
    picture: Callable[[], Pixels]
    """Of the region alone."""


@dataclass(frozen=True)
class Shown:
    """A page that is to be heated for a query."""

    models: QueryModels
    text: str
    """The query, without operators and filters."""
    words: Sequence[Word]
    matches: Mapping[str, Sequence[int]]
    """For each term of the query, the indices of the `words` that it matches."""
    share_matched: float
    """Of the query's terms."""
    page_text: str
    plain: bool
    """It is only text that Pinleaf has laid out itself, so nobody remembers its look."""
    placed: Callable[[str], list[tuple[int, bytes]]]
    """Gives what a stage has made of the page, each with its offset in `page_text`."""
    picture: Callable[[], Pixels]
    rough: bool
    """It is for a thumbnail, so speed counts for more than detail."""

    def results(self, stage: str) -> list[bytes]:
        return [data for _, data in self.placed(stage)]


class Heat(NamedTuple):
    """Grids over the whole page, from 0 to 1."""

    whole: Floats
    by_word: dict[str, Floats]
    on_words: bool


class Ranking(Stage, ABC):
    """Finds pages, and shows where on them."""

    reason: str
    """Completes "Found by"."""
    heat_label: str
    invitation = ""
    """Completes "Type"."""
    weight: float
    """In a search by example, and in any search until it is fitted: see `search/fusion.py`."""
    starts_slowly = False
    """The other rankers' hits are shown while its model loads."""

    @abstractmethod
    def ranker(self, asked: Asked) -> Ranker:
        """May raise ModelUnavailable, as may the other methods."""

    def ranker_like(self, asked: Asked, example: Example) -> Ranker | None:
        """None if the example gives it nothing to go by."""
        return None

    def claim(self, shown: Shown) -> float | None:
        """How well it explains the match. The highest heats the page, and of equals the last. None declines."""
        return math.inf

    def heat(self, shown: Shown) -> Heat | None:
        """None leaves the page to another stage."""
        return None
