"""What a user keeps: pins, boards, saved searches, conversations and the open desk."""

from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

from retrieval.records.answers import Answer
from retrieval.records.hits import Place
from retrieval.records.plain import Box


class PinState(StrEnum):
    FOUND = "found"
    OFFLINE = "offline"
    """The library knows its file, which cannot be reached now."""
    UNREAD = "unread"
    """Its file is there, and the library has not read it."""
    GONE = "gone"
    """No file in the library holds the page. The pin takes it up again if it comes back."""
    FORGOTTEN = "forgotten"
    """Its folder was forgotten, and with it the path, the title and the quotation."""


@dataclass(frozen=True)
class Pin:
    id: int
    path: Path | None
    """Where the page is, or last was. None once its folder is forgotten."""
    page: int
    state: PinState
    comment: str = ""
    quote: str = ""
    """The text that was pinned, as it read then."""
    region: Box | None = None
    title: str = ""

    @property
    def place(self) -> Place | None:
        """None unless the library holds the page."""
        held = self.state in (PinState.FOUND, PinState.OFFLINE)
        return Place(self.path, self.page) if self.path and held else None


@dataclass(frozen=True)
class Board:
    name: str
    pins: tuple[Pin, ...]
    changed: float
    """When something was last pinned to it, in seconds since 1970."""

    @property
    def places(self) -> tuple[Place, ...]:
        """Each page that the library holds, once."""
        return tuple(dict.fromkeys(pin.place for pin in self.pins if pin.place))


@dataclass(frozen=True)
class SavedSearch:
    name: str
    query: str
    """In the usual syntax, with its filters."""
    using: tuple[str, ...] | None = None
    exhaustive: bool = False


@dataclass(frozen=True)
class KeptConversation:
    key: str
    turns: tuple[Answer, ...]
    """A page that is no longer in the library has the number 0."""
    changed: float


@dataclass(frozen=True)
class Desk:
    """What the window had open."""

    query: str = ""
    filters: dict[str, tuple[str, str]] = field(default_factory=dict)
    """The value and the caption of each that is set."""
    board: str = ""
    place: Place | None = None
    tray: tuple[Place, ...] = ()
    conversation: str = ""
    scope: str = ""
    """Where Ask looks for pages, unless that is a document."""
    document: Place | None = None
    """A page of the document that Ask keeps to."""


@dataclass(frozen=True)
class Holdings:
    """How many of each were exported or imported, or draw on a folder."""

    pins: int = 0
    searches: int = 0
    conversations: int = 0


@dataclass(frozen=True)
class Reference:
    """What a citation of a page says."""

    place: Place
    title: str = ""
    author: str = ""
    year: str = ""
    label: str = ""
    """The printed page number, where it differs, or the name of a sheet."""
    line: int | None = None
    """Of a note's source, or the row of a sheet."""
    in_sheet: bool = False


@dataclass(frozen=True)
class Caption:
    """What an exported page says under itself."""

    source: str
    comment: str = ""
    region: Box | None = None
    """Is outlined on the page."""
    board: str = ""
    """Its bookmark goes under this one."""
