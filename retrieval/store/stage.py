"""What the store must know of a stage. `retrieval.stages` says the rest."""

from bisect import bisect_left
from enum import IntEnum, StrEnum
from typing import NamedTuple

from retrieval.records import Floats


class Takes(StrEnum):
    """What a page gives to a stage, which also decides how its results are keyed."""

    NOTHING = "nothing"
    """The stage is done when the file has been read."""
    TEXT = "text"
    """Each stretch of its text, keyed by that text and its lead-in."""
    PICTURE = "picture"
    """The rendered page, keyed by its look."""
    SCAN = "scan"
    """As PICTURE, but only where the page's own text will not do. The result is `Recognised`, and adds to it."""


LOOK_PIXELS = 1024
"""A page's look is the hash of its rendering at this size. A stage that takes the same size has it drawn once."""

# The order of work, highest first. From BACKLOG to below SURFACED lie the rounds, which all stages share.
AWAITS_OCR, BACKLOG, SURFACED, FRESH, LOOK_CLOSER = -1, 0, 9, 10, 20
_DEPTHS = (20, 50)
"""Past each of these page numbers a page waits one round more, so that no long document holds up the others."""
SKIM_CHARACTERS = 250


class Round(IntEnum):
    """Parts of the backlog, by what they add to a search for their cost. `Signs.priority` fills the gaps."""

    FIRST, SOON, EARLY, LATE, LAST = 8, 7, 6, 3, 2


class Signs(NamedTuple):
    """What is known of a page before any model has seen it."""

    number: int
    text: str
    pictorial: bool
    is_scan: bool
    """It has a picture that OCR is to read, perhaps only a small one."""

    def priority(self, among: Round) -> int:
        return among - bisect_left(_DEPTHS, self.number)


class Collection(NamedTuple):
    """A stage's collection in Chroma, with the settings that its HNSW graph is made with."""

    name: str
    max_neighbors: int = 16
    ef_construction: int = 64
    ef_search: int = 100
    dimensions: int | None = None
    """Chroma holds every record in memory, so longer vectors lose their tail there."""


class StoredStage:
    name: str
    takes = Takes.NOTHING
    keeps_up = True
    """It is cheap enough to share the rounds, and that a file just saved goes ahead of them. Else it comes last."""
    collection: Collection | None = None

    def priority(self, page: Signs) -> int:
        """A page's place in the backlog, from BACKLOG to below SURFACED."""
        return page.priority(Round.LAST)

    def skim_priority(self, page: Signs) -> int | None:
        """For a stage that takes text: when it gets the page's opening, to go by until the page's turn comes."""
        return None

    def records(self, data: bytes) -> Floats:
        """What its collection gets from one result: records x dimensions. Runs in Chroma's process."""
        raise NotImplementedError

    def vectors(self, data: bytes) -> Floats:
        """What the compact copy gets. A ranker's MaxSim over these should be the result's score, or near it."""
        return self.records(data)
