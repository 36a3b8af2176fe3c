"""Moving about in a document: its outline, its links, and how well its pages match."""

from dataclasses import dataclass

from retrieval.records.hits import Place
from retrieval.records.plain import Box, Floats


@dataclass(frozen=True)
class Target:
    """Where a link or an entry of an outline leads."""

    place: Place
    top: float = 0.0
    """How far down the page, as a fraction of it."""
    heading: str = ""
    """One on that page or a later one. `Library.follow` looks it up."""


@dataclass(frozen=True)
class Heading:
    level: int
    """From 1."""
    title: str
    page: int
    top: float | None = None
    """None where only laying out the page would tell."""


@dataclass(frozen=True)
class Link:
    boxes: tuple[Box, ...]
    """One for each line that it runs over."""
    address: str
    """As the document gives it. A wikilink keeps its double brackets."""
    label: str = ""
    page: int | None = None
    """With `top`, where the document itself says that a link within it leads."""
    top: float = 0.0
    target: Target | None = None
    """None unless it leads to something in the library."""


@dataclass(frozen=True)
class Backlink:
    place: Place
    passage: str
    """The text around the link."""


@dataclass(frozen=True)
class Profile:
    """How well each page of one document matches a query. The first entry is for page 1."""

    strengths: Floats
    """From 0, for no sign of a match, to 1 for the document's best page."""
    strong: frozenset[int]
    """The numbers of the pages that would not be weak hits."""
