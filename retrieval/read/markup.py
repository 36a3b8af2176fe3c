"""HTML into blocks, for web pages, books and Word documents. Nothing is run or fetched."""

import base64
import re
from collections.abc import Callable, Iterator
from itertools import count, repeat

from lxml import etree

from retrieval.errors import Unreadable
from retrieval.read.blocks import Block, Content, Kind, Runs
from retrieval.read.decoding import without_payloads
from retrieval.read.formats import MAX_NESTING
from retrieval.read.titles import trusted

Finder = Callable[[str], Callable[[], bytes] | None]
"""From a picture's address to a loader of its bytes, if the document itself holds them."""

_SKIPPED = {
    "head",
    "script",
    "style",
    "template",
    "noscript",
    "iframe",
    "object",
    "select",
    "rt",
    "annotation",
}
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
    *("details", "summary", "form", "fieldset", "center", "hr", "body", "text"),
}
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
_SPACES = re.compile(r"\s+")
_LONGEST_ROW = 1500


def inline_picture(address: str) -> Callable[[], bytes] | None:
    if not address.startswith("data:image/") or len(address) < 1000:  # The small ones are icons and spacers.
        return None

    def load() -> bytes:
        try:
            return base64.b64decode(address.partition(",")[2])
        except ValueError:
            return b""

    return load


def parse(html: str, find: Finder = inline_picture) -> Content:
    parser = etree.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    # XHTML may close these in the opening tag, and read as HTML they would swallow the rest.
    html = re.sub(r"<(?:title|script|style|iframe|textarea)\b[^<>]*/>", "", html)
    root = etree.fromstring(html.encode(), parser) if html.strip() else None
    if root is None:
        return Content([])
    walk = _Walk(find)
    walk.element(root, 0)
    walk.end_block()
    return Content(walk.blocks, trusted(root.findtext("head/title")))


class _Walk:
    def __init__(self, find: Finder) -> None:
        self.blocks: list[Block] = []
        self._find = find
        self._runs = Runs()
        self._spaced = True
        self._kind: Kind = "text"
        self._level = 0
        self._marker = ""
        self._markers: Iterator[str] = repeat("•")

    def element(self, element: etree._Element, depth: int) -> None:
        tag = element.tag
        if depth > MAX_NESTING:
            raise Unreadable(f"nested too deeply: the limit is {MAX_NESTING} levels")
        if tag in _SKIPPED:
            return
        if tag in ("img", "image"):
            self._picture(element)
        elif tag == "br" and self._kind != "row":
            self._runs.add("\n", "br")
            self._spaced = True
        elif self._kind == "row" or tag not in _BLOCKS:
            self._text(" " if tag in _BLOCKS or tag == "br" or _is_note_mark(element) else "")
            self._children(element, depth)
        else:
            self._block(element, depth)

    def end_block(self) -> None:
        block = self._runs.block(self._kind, 0, self._level, self._marker)
        if block.text:
            self.blocks.append(block)
            self._marker = ""
        self._runs, self._spaced = Runs(), True

    def _block(self, element: etree._Element, depth: int) -> None:
        tag = element.tag
        self.end_block()
        outer = self._kind, self._level, self._markers
        if tag in _HEADINGS:
            self._kind, self._level = "heading", _HEADINGS[tag]
        elif tag in ("pre", "blockquote"):
            self._kind = "code" if tag == "pre" else "quote"
        elif tag in ("ul", "ol"):
            self._level += 1
            self._markers = map("{}.".format, count(1)) if tag == "ol" else repeat("•")
        elif tag == "li":
            self._marker = next(self._markers)
        if tag == "tr" and _is_row(element):
            self._kind = "row"
            for cell in element:
                self._children(cell, depth + 1)
                self._runs.add("\t")
                self._spaced = True
        else:
            self._children(element, depth)
        self.end_block()
        self._kind, self._level, self._markers = outer

    def _children(self, element: etree._Element, depth: int) -> None:
        runs, start = self._runs, self._runs.length
        self._text(element.text)
        for child in element:
            self.element(child, depth + 1)
            self._text(child.tail)
        style = "a" if element.tag == "a" and element.get("href") else _STYLES.get(element.tag)
        if style and runs is self._runs:
            runs.mark(start, style)

    def _text(self, text: str | None) -> None:
        if not text:
            return
        if len(text) > 300:
            text = without_payloads(text)
        if self._kind != "code":
            text = _SPACES.sub(" ", text)
            text = text.lstrip() if self._spaced else text
        if text:
            self._runs.add(text)
            self._spaced = text.endswith(" ")

    def _picture(self, element: etree._Element) -> None:
        picture = self._find(element.get("src") or element.get("xlink:href") or element.get("href") or "")
        if not picture:
            self._text(f" {element.get('alt', '')} ")
            return
        if self._kind != "row":
            self.end_block()
        self.blocks.append(Block("picture", "", picture=picture))


def _is_note_mark(element: etree._Element) -> bool:
    """A raised link, whose number would otherwise join the word before it."""
    return element.tag == "sup" and (element.find("a") is not None or element.getparent().tag == "a")


def _is_row(row: etree._Element) -> bool:
    """Tables also serve to lay out whole pages, and those are read as plain blocks."""
    if next(row.iter("table", *_HEADINGS), None) is not None:
        return False
    return len(row) > 1 and sum(map(len, row.itertext())) <= _LONGEST_ROW
