"""What every flowing format is parsed into."""

import io
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal

from retrieval.read.formats import MAX_BLOCKS, MAX_CHARACTERS, MAX_STYLES, check

Kind = Literal["heading", "text", "plain", "quote", "code", "output", "formula", "row", "picture", "property"]
Style = tuple[int, int, str]
"""Start and end in a block's text, and one of: b, i, s, u, mark, sub, sup, code, br, a.

These carry something after a space: `a` a link's address, `img` the address of a picture to show with the block,
and `typed` words that are searched though the page shows them in another form.
"""
_LONGEST_ADDRESS = 2000


def link_to(address: str) -> str:
    """The style of a link that can be followed."""
    return f"a {address}" if 0 < len(address) <= _LONGEST_ADDRESS else "a"


@dataclass(slots=True)
class Block:
    """Never changed once it is made. A frozen one would take four times as long to make."""

    kind: Kind
    text: str
    """Line breaks are shown only in `plain`, `code` and `output`, or with the style br. Tabs part a row's cells."""
    line: int = 0
    """The line of the file on which `text` starts, or 0. Each line break in `text` is one in the file."""
    level: int = 0
    """A heading's rank from 1, or how deep in lists any other block lies."""
    marker: str = ""
    """The bullet or number of a list item."""
    styles: tuple[Style, ...] = ()
    picture: Callable[[], bytes] | None = None
    """Loads the picture when its page is drawn."""
    callout: str = ""
    """The kind of tinted box that it stands in, such as "warning". A number after it tells it from the next box."""

    def carried(self, name: str) -> list[tuple[int, str]]:
        """Where each style of this name starts, and what it carries."""
        if not self.styles:
            return []
        prefix = f"{name} "
        return [(start, style[len(prefix) :]) for start, _, style in self.styles if style.startswith(prefix)]


@dataclass(frozen=True)
class Content:
    blocks: list[Block]
    title: str = ""
    tags: tuple[str, ...] = ()
    aliases: tuple[str, ...] = ()
    damage: str = ""
    author: str = ""
    date: str = ""


class Blocks:
    """Gathers one document's blocks, and refuses the document as soon as it passes a limit."""

    def __init__(self, blocks: Iterable[Block] = ()) -> None:
        self.all: list[Block] = []
        self._characters = self._styles = 0
        for block in blocks:
            self.add(block)

    def add(self, block: Block) -> None:
        self.all.append(block)
        self._characters += len(block.text)
        self._styles += len(block.styles)
        if len(self.all) > MAX_BLOCKS or self._characters > MAX_CHARACTERS or self._styles > MAX_STYLES:
            check(len(self.all), MAX_BLOCKS, "paragraphs, list items and table rows")
            _check_size(self._characters, self._styles)


class Runs:
    """Gathers one block's text and styles."""

    def __init__(self) -> None:
        self._text = io.StringIO()
        self._styles: list[Style] = []
        self.length = 0
        self.last = ""
        """The last character."""

    def add(self, text: str, style: str = "") -> None:
        start = self.length
        self.length += self._text.write(text)
        self.last = text[-1:] or self.last
        if self.length > MAX_CHARACTERS or len(self._styles) > MAX_STYLES:
            _check_size(self.length, len(self._styles))
        if style:
            self._styles.append((start, self.length, style))

    def mark(self, start: int, style: str) -> None:
        """Styles all that was added since `start`."""
        self._styles.append((start, self.length, style))

    def style(self, start: int, end: int, style: str) -> None:
        self._styles.append((start, end, style))

    def block(self, kind: Kind, line: int = 0, level: int = 0, marker: str = "") -> Block:
        return Block(kind, self._text.getvalue().rstrip(), line, level, marker, tuple(self._styles))


def _check_size(characters: int, styles: int) -> None:
    check(characters, MAX_CHARACTERS, "characters of text")
    check(styles, MAX_STYLES, "links and styled phrases")
