"""What is sent to a model, and its checked answer."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from retrieval.records.hits import Place
from retrieval.records.plain import Box, Span

Within = str | Path | Sequence[Place]
"""Where a question looks for pages: filters as a query spells them, one document, or some pages."""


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
