"""The frozen values that cross module and process boundaries. Pages and lines count from 1."""

from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Any

Box = tuple[float, float, float, float]
"""Left, top, right and bottom, as fractions of the page as it is shown."""
Span = tuple[int, int]
"""Start and end offsets into a string."""
if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    Pixels = NDArray[np.uint8]
    """Height x width x RGB."""
    Floats = NDArray[np.float32]
else:  # Importing NumPy is a third of the start of a reader or of a command, and many need none.
    Pixels = Floats = Any


# What is read from a file


@dataclass(frozen=True)
class Document:
    page_count: int
    title: str = ""
    """From the content, never from the file's name."""
    tags: tuple[str, ...] = ()
    aliases: tuple[str, ...] = ()
    damage: str = ""
    """Why part of the file may be missing, though the rest could be read."""
    author: str = ""
    date: str = ""
    """When the file says that it was written, as YYYY, YYYY-MM or YYYY-MM-DD."""
    embedded: tuple[str, ...] = ()
    """The addresses of the pictures that it shows from other files."""
    deck: bool = False
    """Its pages are slides, though its format does not say so."""
    lock: str = ""
    """Of a PDF that took a password: see `passwords.py`."""


@dataclass(frozen=True)
class Page:
    number: int
    text: str
    label: str = ""
    """The printed page number, where it differs from `number`."""
    needs_ocr: bool = False
    """It is a scan, or has a picture that may hold words."""
    pictorial: bool = False
    """A scan, slide or figure page, which gains most from the visual stage."""
    sections: tuple[tuple[int, str], ...] = ()
    """Where each section of a note starts in `text`, with the headings above it."""
    lines: tuple[tuple[int, int], ...] = ()
    """Offsets into `text`, ascending, each with its line in the source file, or its row in the sheet."""
    words_only: bool = False
    """One of the many further pages of a long sheet, which no model is given."""
    unseen_from: int | None = None
    """From here `text` has what is searched but not shown, such as links' addresses. No model is given that."""


@dataclass(frozen=True)
class ReadPage:
    """A page with what the keyword stage stores of it."""

    page: Page
    stems: str
    words: str
    stretches: tuple[tuple[int, int, str], ...]
    """Start, end and lead-in of each stretch for the text model."""


@dataclass(frozen=True)
class Embedded:
    """An indexed picture that a note shows, as its file was when it was read."""

    path: Path
    size: int
    modified: float


@dataclass(frozen=True)
class Word:
    text: str
    boxes: tuple[Box, ...]
    """One box, or two where the word is hyphenated across lines."""


@dataclass(frozen=True)
class Clipping:
    """A part of a page that OCR is to read: one picture, or all of a scan."""

    pixels: Pixels
    box: Box = (0.0, 0.0, 1.0, 1.0)


@dataclass(frozen=True)
class Recognised:
    """What OCR read on a page."""

    text: str
    words: tuple[Word, ...]
    unread: int = 0
    """About how many letters it saw and could not read."""
    languages: tuple[str, ...] | None = None
    """Those for which Tesseract had data. None in what format 1 stored, which did not count `unread` either."""


# What models take and give


@dataclass(frozen=True)
class Model:
    """A model whose files are all on this machine."""

    name: str
    folder: Path
    fingerprint: str
    """Covers weights and prompts. Leaves out path, device, precision and runtime."""
    base: Path | None = None
    """The folder of the model that an adapter applies to."""


@dataclass(frozen=True)
class Download:
    model: str
    done: int
    total: int
    """In bytes; 0 where the hub does not say."""


@dataclass(frozen=True)
class Stretch:
    """Text to encode in one piece. The lead-in is attended to but not pooled."""

    text: str
    lead_in: str = ""


@dataclass(frozen=True)
class Passages:
    spans: tuple[Span, ...]
    vectors: Floats
    """Passages x dimensions, each of unit length."""


@dataclass(frozen=True)
class PageVectors:
    vectors: Floats
    """Tokens x dimensions, each of unit length. The first rows x columns are the patches, row by row."""
    rows: int
    columns: int
    area: Box = (0.0, 0.0, 1.0, 1.0)
    """The part of the page that the patches cover."""


@dataclass(frozen=True)
class QueryVectors:
    vectors: Floats
    """Tokens x dimensions, each of unit length."""
    words: tuple[str, ...]
    """For each token the query word it belongs to, or "" for prompt and filler tokens."""


# Searching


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


# The state of the library


@dataclass(frozen=True)
class Problem:
    path: Path
    reason: str
    locked: bool = False
    """It is a PDF that `Library.unlock` opens."""


@dataclass(frozen=True)
class Progress:
    done: int
    total: int
    seconds_left: float | None = None
    """From this machine's measured pace; None until there is one."""


@dataclass(frozen=True)
class Folder:
    path: Path
    files: int
    pages: int
    stages: dict[str, Progress]
    offline: bool = False
    never_send: bool = False


class Standing(StrEnum):
    FOUND = "found"
    OFFLINE = "offline"
    """Its drive is away."""
    LOST = "lost"
    """It was deleted, or went where it cannot be followed. The user has to decide."""


@dataclass(frozen=True)
class Mark:
    """A "never send" mark."""

    path: Path
    standing: Standing
    files: int
    """Indexed files in it."""
    elsewhere: int
    """Other files that it withholds: copies, those that were moved out, and any that may have been."""


@dataclass(frozen=True)
class Damage:
    """The catalog was damaged, and was started anew."""

    recovered: int
    """Results of models that were saved from it."""


@dataclass(frozen=True)
class Purge:
    """What a purge has left standing, or has changed besides."""

    folder: Path | None = None
    """None where what was kept for deleted files has been purged."""
    skipped: bool = False
    """A watched folder still leads to it, so the setting `folders.forgotten` names it."""
    still_watched: tuple[Path, ...] = ()
    """Folders in it that were added by themselves."""
    out_of_reach: tuple[Path, ...] = ()
    """Kept, since a deleted folder cannot be told from an unplugged one."""
    quoted: tuple[Path, ...] = ()
    """Deleted files that pins or conversations still draw on."""
    copies: int = 0
    """Its documents that other watched files hold too."""
    marks_lifted: tuple[Path, ...] = ()
    marks_kept: tuple[Path, ...] = ()
    server_pending: bool = False
    """The Chroma server did not answer."""


@dataclass(frozen=True)
class Offer:
    """What it would cost to run a stage that came with an upgrade, or to give one another model."""

    download: int
    """In bytes; 0 if its model is on this machine."""
    pages: int
    seconds: float
    preset: str = ""
    """The model that suits the library's languages. The stage runs with its present one meanwhile."""


@dataclass(frozen=True)
class Status:
    files: int
    pages: int
    stages: dict[str, Progress]
    """In pages. The total of the stage for scans is the pages that need it."""
    folders: tuple[Folder, ...] = ()
    problems: tuple[Problem, ...] = ()
    unread: int = 0
    """Files found and waiting to be read."""
    online_only: int = 0
    skipped: dict[str, int] = field(default_factory=dict)
    """Files of the types that are not read, by suffix, the commonest first."""
    working: str | None = None
    paused: str = ""
    """Why indexing is held, if it is."""
    download: Download | None = None
    unavailable: dict[str, str] = field(default_factory=dict)
    """The stages that cannot run, each with the reason."""
    notices: tuple[str, ...] = ()
    computed: dict[str, int] = field(default_factory=dict)
    """Pages that went through a model since this run of indexing began."""
    summons: int = 0
    """Rises each time another launch asks the open window to come forward."""
    kept: int = 0
    """Changes when a board, a saved search or a conversation may have."""
    offered: dict[str, Offer] = field(default_factory=dict)
    """The stages that wait to be accepted."""
    marks: tuple[Mark, ...] = ()
    damage: Damage | None = None
    """Until every folder has been read again."""

    @property
    def coverage(self) -> dict[str, int]:
        return {stage: progress.done for stage, progress in self.stages.items()}


@dataclass(frozen=True)
class FileStatus:
    path: Path
    searchable: bool
    reason: str
    stages: dict[str, Progress] = field(default_factory=dict)


@dataclass(frozen=True)
class ModelInfo:
    role: str
    name: str
    present: bool
    size: int
    """In bytes: on disk if present, else the known download size, or 0."""


@dataclass(frozen=True)
class Cost:
    """What changing a setting would have to encode."""

    pages: int
    seconds: float


@dataclass(frozen=True)
class Finding:
    """One of the doctor's checks."""

    subject: str
    healthy: bool
    detail: str
    role: str = ""
    """That of the model which was checked."""


# Asking


@dataclass(frozen=True)
class Outgoing:
    """What a question would send, and to where."""

    pages: tuple[Place, ...]
    destination: str
    leaves_machine: bool
    withheld: tuple[Place, ...] = ()
    """Left out because of a "never send" mark."""


@dataclass(frozen=True)
class Speed:
    """An estimate for the default answering model on this machine's processor."""

    first_word: float
    """In seconds."""
    words_a_second: float
    enough_memory: bool


class Check(StrEnum):
    FOUND = "found"
    NOT_FOUND = "not found"
    UNCHECKED = "unchecked"
    """There is nothing to check by, or the page's text cannot tell."""


@dataclass(frozen=True)
class Printed:
    """A figure, date or quotation as a page has it."""

    place: Place
    text: str
    passage: str
    """Its row or sentence."""
    boxes: tuple[Box, ...] = ()
    headings: tuple[Box, ...] = ()
    """Those of its row and its column."""


@dataclass(frozen=True)
class Fact:
    """A figure, date or quotation in an answer."""

    span: Span
    check: Check
    cited: bool
    printed: tuple[Printed, ...] = ()
    """Where it stands, or what it is computed from, or what the page has in its place."""
    computed: str = ""
    """The calculation, such as "8,290 − 7,100"."""
    reason: str = ""
    """Why it is not found, or unchecked."""


@dataclass(frozen=True)
class Citation:
    span: Span
    """Where the citation stands in the answer's text."""
    place: Place | None
    """None if it names a page that was not sent."""
    passage: str = ""
    """The row or sentence there that holds the claim's figure, or else is closest to its words."""
    check: Check = Check.UNCHECKED
    facts: tuple[Fact, ...] = ()
    named: Place | None = None
    """The page that the model cited, if the claim stands on `place` instead."""


@dataclass(frozen=True)
class Answer:
    question: str
    text: str
    pages: tuple[Place, ...]
    """The pages that were sent."""
    citations: tuple[Citation, ...] = ()
    notices: tuple[str, ...] = ()
    uncited: tuple[Fact, ...] = ()
    text_only: tuple[Place, ...] = ()
    """The pages that went without their picture."""


@dataclass(frozen=True)
class Conversation:
    """All that the window's Ask holds."""

    turns: tuple[Answer, ...] = ()
    chosen: tuple[Place, ...] = ()
    """The pages in the tray."""
    scope: str = ""
    """Where further pages are looked for, as the window spells it. Empty follows the search's filters."""
