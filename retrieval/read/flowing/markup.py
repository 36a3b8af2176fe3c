"""HTML into blocks, for web pages, books and Word documents. Nothing is run or fetched."""

import re
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from retrieval.read.flowing import embeds, html_controls, mathml
from retrieval.read.flowing.blocks import Block, Blocks, Kind, Runs, link_to
from retrieval.read.flowing.data_addresses import inline_picture as inline_picture
from retrieval.read.flowing.data_addresses import lettering
from retrieval.read.flowing.html_events import EndTag, Events, StartTag
from retrieval.read.payloads import without_payloads
from retrieval.read.titles import trusted

Finder = Callable[[str], Callable[[], bytes] | None]
"""From a picture's address to a loader of its bytes, if the document itself holds them."""

# Not <head>: the parser leaves in it the first elements of a page that has no <body> tag.
_SKIPPED = {"script", "style", "template", "noscript", "iframe", "object", "rp", "annotation"}
_SHADOW = {"shadowmode", "shadowrootmode"}
"""A <template> with one of these is shown. Chrome saves the inside of a page's components so."""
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
_ICON = 64


def parse(html: bytes, blocks: Blocks, find: Finder = inline_picture, beside: bool = False) -> str:
    """Adds the blocks of `html`, which is UTF-8, and returns its title. With `beside`, it may show other files."""
    builder = _Builder(Events(html), blocks, find, beside)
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
    def __init__(self, events: Events, blocks: Blocks, find: Finder, beside: bool) -> None:
        self.title = ""
        self._events, self._blocks, self._find, self._beside = events, blocks, find, beside
        self._context = _Context("text", 0, _List())
        self._open: list[_Open] = []
        self._open_tags: Counter[str] = Counter()
        self._runs = Runs()
        self._block_number = 0
        self._spaced = True
        self._owes_space = self._shows_picture = False
        self._marker = ""
        self._readings: list[str] = []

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
        if self._took_whole(tag, attributes):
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
        elif tag == "input" and (value := html_controls.typed(attributes)):
            self._text(f" {value} ".encode())
        elif tag == "br" and not in_row:
            self._runs.add("\n", "br")
            self._spaced = True
        elif tag in _BOXES or (tag == "tspan" and attributes.keys() & {"x", "y", "dy"}):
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
        if element.tag == "ruby":
            self._end_ruby()
        if element.is_block:
            self._end_block()
            self._context = element.outer
        elif element.is_cell:
            self._runs.add("\t")
            self._spaced = True
        elif element.tag in _BOXES or element.tag in _BLOCKS:
            self._owes_space = True

    def _took_whole(self, tag: str, attributes: Mapping[str, str]) -> bool:
        """Uses up an element whose inside is not text to set as it comes."""
        if tag == "script" and attributes.get("type", "").startswith("math/tex"):
            from retrieval.read.flowing import maths

            self._words(" ")
            maths.add(self._inner_text(), self._runs)
            self._spaced = self._runs.last in ("", " ")
        elif tag in ("math", "m:math", "mml:math"):
            self._words(" " if self._runs.last.isalnum() else "")
            mathml.add(self._events.rest_of_element(), self._runs)
            self._spaced = self._runs.last in ("", " ")
        elif tag == "rt":  # A reading, set above its word. In the line it would break every phrase.
            self._readings.append(self._inner_text())
        elif tag == "select":
            self._text(f" {html_controls.chosen(self._events.rest_of_element())} ".encode())
        elif tag == "iframe" and attributes.get("srcdoc"):  # As a page is saved in one file.
            self._skip()
            self._end_block()
            parse(attributes["srcdoc"].encode(), self._blocks, self._find)
        elif tag == "template" and attributes.keys() & {"shadowrootmode", "shadowroot"}:
            return False
        elif tag == "title" and not self._open_tags["svg"]:
            self._take_title()
        elif (
            (tag in _SKIPPED and not attributes.keys() & _SHADOW)
            or (tag in _SKIPPED_IN_SVG and self._open_tags["svg"])
            or (tag == "span" and attributes.get("class") == "katex-html")  # It repeats the MathML before it.
        ):
            self._skip()
        else:
            return False
        return True

    def _skip(self) -> None:
        for _ in self._events.rest_of_element():
            pass

    def _inner_text(self) -> str:
        parts = (event for event in self._events.rest_of_element() if isinstance(event, bytes))
        return " ".join(without_payloads(b"".join(parts)).split())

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

    def _end_ruby(self) -> None:
        if self._readings:
            self._runs.mark(self._runs.length, f"typed {''.join(self._readings)}")
            self._readings.clear()

    def _end_block(self) -> None:
        self._end_ruby()
        if self._runs.length or self._shows_picture:
            block = self._runs.block(self._context.kind, 0, self._context.level, self._marker)
            if block.text or self._shows_picture:
                self._blocks.add(block)
                self._marker = ""
        self._shows_picture = False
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
        address = attributes.get("src") or attributes.get("xlink:href") or attributes.get("href", "")
        description = attributes.get("alt", "")
        if address.startswith("data:image/svg"):
            self._text(f" {description} {lettering(address)} ".encode())
        elif picture := self._find(address):
            if self._context.kind != "row":
                self._end_block()
            unseen = (
                ((0, 0, f"typed {without_payloads(description.encode())}"),) if description.strip() else ()
            )
            self._blocks.add(Block("picture", "", styles=unseen, picture=picture))
        else:
            self._text(f" {description} ".encode())
            is_icon = any(0 < _number(attributes.get(side, ""), 0) < _ICON for side in ("width", "height"))
            if self._beside and not is_icon:
                self._shows_picture |= embeds.mark(self._runs, self._runs.length, address)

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
