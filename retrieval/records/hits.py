"""What a search gives."""

from dataclasses import dataclass, field
from pathlib import Path

from retrieval.records.plain import Box, Floats, Span


@dataclass(frozen=True)
class Place:
    path: Path
    page: int


@dataclass(frozen=True)
class Hit:
    path: Path
    page: int
    score: float
    snippet: str
    matched: tuple[str, ...]
    """The rankers that found this page."""
    marks: tuple[Span, ...] = ()
    """The query's words in `snippet`."""
    passage: str = ""
    """The stretch of the page's text that matched best."""
    weights: dict[str, float] = field(default_factory=dict)
    """Each query word's share of the keyword score."""
    title: str = ""
    label: str = ""
    line: int | None = None
    sheet: str = ""
    row: int | None = None
    """In a spreadsheet. A CSV file has rows, but no name for its sheet."""
    page_count: int = 1
    other_places: tuple[Place, ...] = ()
    offline: bool = False
    weak: bool = False
    closest: bool = False
    """The phrase asked for is nowhere, and this page only comes close."""
    region: Box | None = None
    """The part of the page that the picture shows, in a search with a picture."""
    author: str = ""
    date: str = ""
    """The document's own, as in `Document`."""
    changed: str = ""
    """The day on which the file was last written, as YYYY-MM-DD."""
    pageless: str = ""
    """Why the file has no page to show, if it was found by its name alone."""

    @property
    def place(self) -> Place:
        return Place(self.path, self.page)


@dataclass(frozen=True)
class Results:
    query: str
    hits: tuple[Hit, ...]
    pages: int
    coverage: dict[str, int]
    """How many of the library's `pages` each stage had reached."""
    notices: tuple[str, ...] = ()
    suggestion: str = ""
    """The query with its misspelt words corrected."""
    corrected: bool = False
    """The hits are for `suggestion`, and not for `query` as it was typed."""
    final: bool = True
    unreached: dict[str, int] = field(default_factory=dict)
    """The rankers that have yet to reach some pages, each with their number."""
    documents: int | None = None
    """How many pass the filters, where the query has nothing else. Each hit then stands for one of them."""


@dataclass(frozen=True)
class Shelf:
    """A folder, a tag or another value of a filter, with the query that lists it."""

    name: str
    query: str
    documents: int | None = None


@dataclass(frozen=True)
class Overview:
    opened: tuple[Hit, ...] = ()
    """The page at which each of the last documents was left."""
    added: tuple[Hit, ...] = ()
    folders: tuple[Shelf, ...] = ()
    tags: tuple[Shelf, ...] = ()


@dataclass(frozen=True)
class Heatmap:
    source: str
    """The ranker that the heat comes from."""
    heat: Floats
    """A grid over the whole page, from 0 to 1, for the whole query."""
    by_word: dict[str, Floats]
    matches: tuple[Box, ...]
    """Exact matches of the query's words, in reading order."""
    peak: tuple[float, float]
    on_words: bool
    """The heat lies on the boxes of words, and not on regions of the page."""
