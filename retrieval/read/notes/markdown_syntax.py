"""Where Pinleaf's Markdown differs from markdown-it's: no cell of a table is lost, and SVG is skipped."""

import re
from collections.abc import Callable
from typing import Literal

from markdown_it import MarkdownIt, rules_block
from markdown_it.rules_block import StateBlock
from markdown_it.rules_block.table import getLine
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from retrieval.read import payloads
from retrieval.read.formats import MAX_NESTING, check

WIKILINK = re.compile(r"!?\[\[([^\[\]\n|]{1,300})(?:\|([^\[\]\n]{1,300}))?\]\]")
_SVG = re.compile(payloads.SVG)
# Each finds the pipes that part cells, and the stretches in which a pipe does not.
_PIPE_OR_LINK = re.compile(rf"\\\||\||{WIKILINK.pattern}")
_PIPE_LINK_OR_CODE = re.compile(
    rf"{_PIPE_OR_LINK.pattern}|(?<!`)(?P<ticks>`++).{{1,500}}?(?<!`)(?P=ticks)(?!`)"
)
_DISPLAY_MATHS = re.compile(r"\$\$(\s*+[^$]++)\$\$")
_MOST_CELLS = 20_000


def parse_blocks(text: str, take: Callable[[Token], None]) -> None:
    """Hands each token to `take` and keeps none, since a list of them takes hundreds of times the text's size."""
    state = _Stream(text, take)
    _BLOCKS.block.tokenize(state, 0, state.lineMax)
    state.flush()


class _Stream(StateBlock):
    def __init__(self, text: str, take: Callable[[Token], None]) -> None:
        super().__init__(text, _BLOCKS, {}, [])
        self._take = take

    def push(self, ttype: str, tag: str, nesting: Literal[-1, 0, 1]) -> Token:
        # A rule fills in a token after pushing it, so a token is complete only when the next one comes.
        self.flush()
        return super().push(ttype, tag, nesting)

    def flush(self) -> None:
        if self.tokens:
            self._take(self.tokens.pop())


def _table(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Gives one token for each row. markdown-it's own rule drops the cells beyond the header's number."""
    is_table = rules_block.table(state, start, end, silent=True)
    if silent or not is_table:
        return is_table
    outer, state.parentType = state.parentType, "table"
    header = _cells(getLine(state, start), _PIPE_OR_LINK)
    _push_row(state, start, "th", header)
    line = start + 2
    while line < end and _continues_table(state, line, end):
        cells = _cells(getLine(state, line), _PIPE_OR_LINK)
        # Only in a row with too many cells, since lone backticks in two cells also look like a code span.
        if len(cells) > len(header):
            cells = _cells(getLine(state, line), _PIPE_LINK_OR_CODE)
        _push_row(state, line, "td", cells)
        line += 1
    state.parentType, state.line = outer, line
    return True


def _continues_table(state: StateBlock, line: int, end: int) -> bool:
    if state.sCount[line] < state.blkIndent or state.is_code_block(line) or not getLine(state, line).strip():
        return False
    return not any(starts(state, line, end, True) for starts in state.md.block.ruler.getRules("blockquote"))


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


def _push_row(state: StateBlock, line: int, tag: str, cells: list[str]) -> None:
    token = state.push("row", tag, 0)
    token.map, token.meta = [line, line + 1], {"cells": cells}


def _svg_block(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """A drawing on lines of its own, some of which may be blank."""
    drawing = _SVG.match(state.src, state.bMarks[start] + state.tShift[start])
    if not drawing or state.is_code_block(start):
        return False
    last = start + drawing[0].count("\n")
    if last >= end or state.src[drawing.end() : state.eMarks[last]].strip():
        return False
    if not silent:
        state.line = last + 1
    return True


def inline_svg(state: StateInline, silent: bool) -> bool:
    """A drawing inside a paragraph or a cell. Its line breaks stay, to keep later lines' numbers."""
    drawing = _SVG.match(state.src, state.pos, state.posMax)
    if not drawing:
        return False
    if not silent:
        state.pending += "\n" * drawing[0].count("\n") or " "
    state.pos = drawing.end()
    return True


def display_maths(state: StateInline, silent: bool) -> bool:
    """Between double dollars there may be spaces, which the plugin either allows everywhere or nowhere."""
    formula = _DISPLAY_MATHS.match(state.src, state.pos, state.posMax)
    if not formula:
        return False
    if not silent:
        state.push("math_inline", "math", 0).content = formula[1]
    state.pos = formula.end()
    return True


# Reference definitions stay text, as the rule for them would swallow short footnotes.
_BLOCKS = MarkdownIt("js-default", {"maxNesting": MAX_NESTING}).disable("reference")
_BLOCKS.block.ruler.at("table", _table, {"alt": ["paragraph"]})
_BLOCKS.block.ruler.before("lheading", "svg", _svg_block, {"alt": ["paragraph"]})
