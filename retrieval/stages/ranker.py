"""A stage's view of one query."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Sequence

from retrieval.arrays import Scores
from retrieval.records import Span


class Ranker(ABC):
    """Is asked to `propose`, then for `scores` of every ranker's proposals, and only then for the rest."""

    partial = False
    """Its proposals may have missed pages, because Chroma is being filled."""
    unfinished = False
    """Some pages wait for its stage."""
    most_wanted = sys.maxsize
    """Pages to ask of it."""

    def spare_effort(self) -> None:  # noqa: B027 (most have none to spare)
        """Another model fills the list too, so one that is costly may do less."""

    @abstractmethod
    def propose(self, count: int) -> list[int]:
        """Pages in scope, best first."""

    @abstractmethod
    def scores(self, pages: Sequence[int]) -> Scores: ...

    @abstractmethod
    def found(self, page: int) -> bool:
        """It would have listed this page by itself."""

    def signals(self, pages: Sequence[int], scores: Scores) -> dict[str, float]:
        """Whatever may tell how far it can be trusted with this query. Fitting finds out what each is worth."""
        return {}

    def convinced(self, pages: Sequence[int], scores: Scores) -> set[int]:
        """The pages that it has a reason of its own to believe in. Any other is a weak hit."""
        return set()

    def passage(self, page: int) -> Span | None:
        """The part of the page's text that matched best."""
        return None
