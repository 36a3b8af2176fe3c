"""HTML into blocks, for web pages, books and Word documents. Nothing is run or fetched."""

import base64
import re
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from retrieval.read.blocks import Block, Blocks, Kind, Runs, link_to
from retrieval.read.html_events import EndTag, Events, StartTag
from retrieval.read.payloads import without_payloads
from retrieval.read.titles import trusted

Finder = Callable[[str], Callable[[], bytes] | None]
"""From a picture's address to a loader of its bytes, if the document itself holds them."""

# Not <head>: the parser leaves in it the first elements of a page that has no <body> tag.
_SKIPPED = {"script", "style", "template", "noscript", "iframe", "object", "select", "rt", "annotation"}
_SKIPPED_IN_SVG = {"title", "desc", "metadata"}
_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_BLOCKS = {
    *_HEADINGS,
    *(
        "p",
        "div",
        "li",
        "ul",
        "ol",
        "dl",
        "dt",
        "dd",
        "pre",
        "blockquote",
        "table",
        "tr",
        "td",
        "th",
        "caption",
    ),
    *("section", "article", "header", "footer", "nav", "aside", "main", "figure", "figcaption", "address"),
    *("details", "summary", "form", "fieldset", "legend", "center", "hr", "body", "text"),
}
_BOXES = {"button", "textarea", "option"}
"""Drawn apart from the words beside them, with or without a space in the file."""
_STYLES = {
    "b": "b",
    "strong": "b",
    "th": "b",
    "dt": "b",
    "i": "i",
    "em": "i",
    "s": "s",
    "del": "s",
    "code": "code",
}
_ODD_SPACES = re.compile(r"[^\S ]\s*| \s+")
_NUMBER = re.compile(r"\s*([+-]?[0-9]{1,9})")
_LONGEST_ROW = 1500
_MOST_TAGS_IN_ROW = 10_000
_MOST_TAGS_IN_MARK = 20
_MOST_REPEATS = 200
"""Bold inside bold adds nothing, and thousands of unclosed <b> would each span every later page."""
_SHORTEST_WITH_PAYLOAD = 300


def inline_picture(address: str) -> Callable[[], bytes] | None:
    if not address.startswith("data:image/") or len(address) < 1000:  # The small ones are icons and spacers.
        return None

    def load() -> bytes:
        try:
            return base64.b64decode(address.partition(",")[2])
        except ValueError:
            return b""

    return load


def parse(html: bytes, blocks: Blocks, find: Finder = inline_picture) -> str:
    """Adds the blocks of `html`, which is UTF-8, and returns its title."""
    builder = _Builder(Events(html), blocks, find)
    builder.run()
    return trusted(builder.title)


@dataclass
class _List:
    next_number: int | None = None
    """None in a list of bullets."""


@dataclass(frozen=True, slots=True)
class _Context:
    """What the enclosing elements make of the text inside them."""

    kind: Kind
    level: int
    list: _List


@dataclass(frozen=True, slots=True)
class _Open:
    """An element that has not ended yet."""

    tag: str
    outer: _Context
    is_block: bool
    is_cell: bool
    style: str
    block_number: int
    start: int
    """Where its text starts in the block of that number."""


class _Builder:
    def __init__(self, events: Events, blocks: Blocks, find: Finder) -> None:
        self.title = ""
        self._events, self._blocks, self._find = events, blocks, find
        self._context = _Context("text", 0, _List())
        self._open: list[_Open] = []
        self._open_tags: Counter[str] = Counter()
        self._runs = Runs()
        self._block_number = 0
        self._spaced = True
        self._owes_space = False
        self._marker = ""

    def run(self) -> None:
        for event in self._events:
            if isinstance(event, StartTag):
                self._start(event.tag, event.attributes)
            elif isinstance(event, EndTag):
                self._end()
            else:
                self._text(event)
        self._end_block()

    def _start(self, tag: str, attributes: Mapping[str, str]) -> None:
        if tag in _SKIPPED or (tag in _SKIPPED_IN_SVG and self._open_tags["svg"]):
            self._skip()
            return
        if tag == "title":
            self._take_title()
            return
        outer = self._context
        in_row = outer.kind == "row"
        is_block = tag in _BLOCKS and not in_row
        is_cell = in_row and self._open[-1].tag == "tr" and self._open[-1].is_block
        if is_block:
            self._end_block()
            self._context = self._inside(tag, attributes)
        elif tag in ("img", "image"):
            self._picture(attributes)
        elif tag == "br" and not in_row:
            self._runs.add("\n", "br")
            self._spaced = True
        elif tag in _BOXES:
            self._owes_space = True
        elif not is_cell and (tag in _BLOCKS or tag == "br" or self._is_note_mark(tag)):
            self._words(" ")
        style = link_to(attributes["href"]) if tag == "a" and attributes.get("href") else _STYLES.get(tag, "")
        if self._open_tags[tag] > _MOST_REPEATS:
            style = ""
        self._open.append(_Open(tag, outer, is_block, is_cell, style, self._block_number, self._runs.length))
        self._open_tags[tag] += 1

    def _end(self) -> None:
        element = self._open.pop()
        self._open_tags[element.tag] -= 1
        if element.style and element.block_number == self._block_number:
            self._runs.mark(element.start, element.style)
        if element.is_block:
            self._end_block()
            self._context = element.outer
        elif element.is_cell:
            self._runs.add("\t")
            self._spaced = True
        elif element.tag in _BOXES or element.tag in _BLOCKS:
            self._owes_space = True

    def _skip(self) -> None:
        for _ in self._events.rest_of_element():
            pass

    def _take_title(self) -> None:
        for event in self._events.rest_of_element():
            if isinstance(event, bytes) and not self.title:
                self.title = without_payloads(event)

    def _inside(self, tag: str, attributes: Mapping[str, str]) -> _Context:
        kind, level, items = self._context.kind, self._context.level, self._context.list
        if tag in _HEADINGS:
            kind, level = "heading", _HEADINGS[tag]
        elif tag == "pre":
            kind = "code"
        elif tag == "blockquote":
            kind = "quote"
        elif tag == "ul":
            level, items = level + 1, _List()
        elif tag == "ol":
            level, items = level + 1, _List(_number(attributes.get("start", ""), 1))
        elif tag == "li":
            self._marker = _next_marker(items, attributes.get("value", ""))
        elif tag == "tr" and self._is_row():
            kind = "row"
        return _Context(kind, level, items)

    def _end_block(self) -> None:
        if self._runs.length:
            block = self._runs.block(self._context.kind, 0, self._context.level, self._marker)
            if block.text:
                self._blocks.add(block)
                self._marker = ""
        self._runs, self._spaced = Runs(), True
        self._block_number += 1

    def _text(self, utf8: bytes) -> None:
        between_cells = self._context.kind == "row" and self._open[-1].tag == "tr"
        if between_cells and utf8.isspace():
            return
        self._words(without_payloads(utf8) if len(utf8) > _SHORTEST_WITH_PAYLOAD else utf8.decode())
        if between_cells:
            self._words(" ")

    def _words(self, text: str) -> None:
        if self._owes_space and not self._spaced and not text[:1].isspace():
            text = f" {text}"
        self._owes_space = False
        if self._context.kind != "code":
            text = _ODD_SPACES.sub(" ", text)
            if self._spaced:
                text = text.lstrip()
        if text:
            self._runs.add(text)
            self._spaced = text.endswith(" ")

    def _picture(self, attributes: Mapping[str, str]) -> None:
        picture = self._find(
            attributes.get("src") or attributes.get("xlink:href") or attributes.get("href", "")
        )
        if not picture:
            self._text(f" {attributes.get('alt', '')} ".encode())
            return
        if self._context.kind != "row":
            self._end_block()
        self._blocks.add(Block("picture", "", picture=picture))

    def _is_note_mark(self, tag: str) -> bool:
        """A raised link, whose number would otherwise join the word before it."""
        if tag != "sup":
            return False
        inside = self._events.preview(_MOST_TAGS_IN_MARK)
        return self._open[-1].tag == "a" or any(
            isinstance(event, StartTag) and event.tag == "a" and depth == 0 for depth, event in inside
        )

    def _is_row(self) -> bool:
        """Tables also serve to lay out whole pages, and those are read as plain blocks."""
        cells = characters = 0
        for depth, event in self._events.preview(_MOST_TAGS_IN_ROW):
            if isinstance(event, bytes):
                characters += len(event[: 4 * _LONGEST_ROW + 4].decode(errors="ignore"))
            elif isinstance(event, StartTag):
                if event.tag == "table" or event.tag in _HEADINGS:
                    return False
                if depth == 0:
                    cells += 1
            if characters > _LONGEST_ROW:
                return False
        return cells > 1


def _next_marker(items: _List, value: str) -> str:
    if items.next_number is None:
        return "•"
    number = _number(value, items.next_number)
    items.next_number = number + 1
    return f"{number}."


def _number(attribute: str, default: int) -> int:
    match = _NUMBER.match(attribute)
    return int(match[1]) if match else default
