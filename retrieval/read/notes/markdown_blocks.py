"""Divides Markdown into paragraphs, rows and code, each as it was typed.

pulldown-cmark finds them in a copy whose inline syntax is masked, byte for byte. So HTML and the definitions of links
stay text, and a row keeps the cells beyond its header's number, all of which it would take out.
"""

import re
from collections.abc import Iterator
from typing import Any, Literal

import pyromark

from retrieval.errors import Unreadable
from retrieval.read import payloads
from retrieval.read.formats import MAX_NESTING, MEGABYTE, check

WIKILINK = re.compile(r"!?\[\[([^\[\]\n|]{1,300})(?:\|([^\[\]\n]{1,300}))?\]\]")
Part = tuple[
    Literal[
        "text", "heading", "maths", "code", "header", "row", "item", "end of item", "quote", "end of quote"
    ],
    str,
    int,
    int,
]
"""Its kind, its text or an item's number, its line, and a heading's rank."""

_PARSER = pyromark.Markdown(options=pyromark.Options.ENABLE_TABLES)
_INLINE = bytes.maketrans(b"<[]&\\", b"xxxxx")
_EMPHASIS = re.compile(rb"[*_](?:(?=[*_]{0,2}[^\s*_])|(?<=[^\s>*_].)|(?<=[^\s>*_][*_].))")
_TABLE = re.compile(
    rb"^(?=[|A-Za-z\x80-\xff])(.*+)\n((?!- )[-:|][-:| ]++)$((?:\n[|\w\x80-\xff].*+)*+)", re.MULTILINE
)
_SVG = re.compile(payloads.SVG.encode())
_NUMBER = re.compile(rb"[\s>]*(\d*)")
# Each finds the pipes that part cells, and the stretches in which a pipe does not.
_PIPE_OR_LINK = re.compile(rf"\\\||\||{WIKILINK.pattern}")
_PIPE_LINK_OR_CODE = re.compile(
    rf"{_PIPE_OR_LINK.pattern}|(?<!`)(?P<ticks>`++).{{1,500}}?(?<!`)(?P=ticks)(?!`)"
)
_MOST_CELLS = 20_000


class Parts:
    """They come one by one, since a list of the parser's events takes hundreds of times the text's size."""

    def __init__(self, markdown: str) -> None:
        self._source = markdown.encode()
        self._events: Iterator[Any] = _PARSER.events_with_range(_masked(self._source))
        self._lists = self._quotes = self._counted = 0
        self._line = 1

    def __iter__(self) -> Iterator[Part]:
        start = end = 0
        for event, span in self._events:
            if event == "SoftBreak" or event == "HardBreak":
                continue
            tag = event if event == "Rule" else event.get("Start") or event.get("End")
            if not tag or tag == "Strong" or tag == "Emphasis":
                start, end = start if end else span["start"], span["end"]
                continue
            if end:  # In a tight list, only the next block ends a paragraph.
                rank = int(tag["Heading"][1]) if "End" in event and "Heading" in tag else 0
                yield "heading" if rank else "text", self._typed(start, end), self._line_at(start), rank
                end = 0
            if tag != "Paragraph" and (part := self._part(tag, "Start" in event, span["start"], span["end"])):
                yield part

    def _part(self, tag: Any, opens: bool, start: int, end: int) -> Part | None:
        if tag == "Item":
            self._nest(lists=1 if opens else -1)
            number = _NUMBER.match(self._source, start)
            return "item" if opens else "end of item", number[1].decode() if number else "", 0, 0
        if "BlockQuote" in tag:
            self._nest(quotes=1 if opens else -1)
            return "quote" if opens else "end of quote", "", 0, 0
        if tag in ("TableHead", "TableRow"):
            next(event for event, _ in self._events if event.get("End") == tag)
            row = self._source[start:end].decode()
            return "header" if tag == "TableHead" else "row", row, self._line_at(start), 0
        if "CodeBlock" in tag:
            code = self._code()
            if (fence := tag["CodeBlock"]) == "Indented":
                return "code", code, self._line_at(start), 0
            return "maths" if fence["Fenced"] == "math" else "code", code, self._line_at(start) + 1, 0
        return None

    def _nest(self, lists: int = 0, quotes: int = 0) -> None:
        self._lists += lists
        self._quotes += quotes
        if 2 * self._lists + self._quotes > MAX_NESTING:
            raise Unreadable(f"nested too deeply: the limit is {MAX_NESTING} levels")

    def _code(self) -> str:
        """A text that is not in the source is what an indent has left of a tab."""
        lines = []
        for event, span in self._events:
            if "End" in event:
                break
            lines.append(self._source[span["start"] : span["end"]].decode() or event["Text"])
        return "".join(lines)

    def _typed(self, start: int, end: int) -> str:
        """Without the marks and indents of the quotations and lists around it."""
        typed = self._source[start:end].decode()
        if (self._lists or self._quotes) and "\n" in typed:
            before = self._source[self._source.rfind(b"\n", 0, start) + 1 : start]
            indent = len(before.rpartition(b">")[2]) - (b"> " in before) if self._lists else 0
            typed = re.sub(rf"\n(?:[ \t]*> ?){{0,{self._quotes}}}[ \t]{{0,{max(indent, 0)}}}", "\n", typed)
        return typed.strip()

    def _line_at(self, offset: int) -> int:
        self._line += self._source.count(b"\n", self._counted, offset)
        self._counted = offset
        return self._line


def cells(row: str, expected: int = 0) -> list[str]:
    """`expected` is the header's number of them."""
    found = _cells(row, _PIPE_OR_LINK)
    # Only in a row with too many cells, since lone backticks in two cells also look like a code span.
    return _cells(row, _PIPE_LINK_OR_CODE) if 0 < expected < len(found) else found


def _cells(row: str, pattern: re.Pattern[str]) -> list[str]:
    check(row.count("|"), _MOST_CELLS, "cells in a row")
    row = row.strip()
    cells, start = [], 0
    for match in pattern.finditer(row):
        if match[0] == "|":
            if match.start():
                cells.append(row[start : match.start()])
            start = match.end()
    if start < len(row):
        cells.append(row[start:])
    return [cell.replace("\\|", "|").strip() for cell in cells]


def _masked(source: bytes) -> str:
    """A drawing becomes one line, since some of its own may be blank.

    Most emphasis is masked too, and most tables get one column: the parser keeps 100 bytes for each mark and cell.
    """
    source = _SVG.sub(lambda drawing: drawing[0].replace(b"\n", b"x"), source)
    source = source.replace(b"\\|", b"xx").translate(_INLINE)
    # In pieces, since `sub` too keeps that much for each match.
    pieces = (_EMPHASIS.sub(b"x", source[at : at + MEGABYTE]) for at in range(0, len(source), MEGABYTE))
    source = b"".join(pieces)
    return (_TABLE.sub(_one_column, source) if b"|" in source else source).decode()


def _one_column(table: re.Match[bytes]) -> bytes:
    header, rule, rows = table.groups()
    names, dashes = (row.rstrip().removeprefix(b"|").removesuffix(b"|").split(b"|") for row in (header, rule))
    is_table = (
        b"|" in header and b"|" in rule and len(names) == len(dashes) and all(b"-" in one for one in dashes)
    )
    if not is_table or len(header) < 2:
        return table[0]
    return b"|".ljust(len(header), b"x") + b"\n" + b"|".ljust(len(rule), b"-") + rows.replace(b"|", b"x")
