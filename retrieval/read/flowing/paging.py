"""Divides blocks into pages by their content, with no layout, so that an edit moves no distant break.

Heights are estimates, in lines of body text. Every place where a page could start has a rank, from its kind
and a hash of its first words. A place that outranks all within `_REACH` of it starts a page whatever happens
elsewhere; only the stretches between such places are divided further.
"""

import re
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, groupby, pairwise
from typing import NamedTuple
from zlib import crc32

from retrieval.read.flowing.blocks import Block, Style
from retrieval.read.formats import MAX_PAGES, check

MOST = 54.0
LEAST = 14.0
"""With `MOST`, the bounds of a page's height."""
_REACH = 22.0
_WHOLE = 16.0
"""A block no taller than this is never split."""
_LETTERS_A_LINE = 92
_PICTURE = 15.0
_LONGEST_PIECE = 500
_BLOCK, _INSIDE_GROUP, _INSIDE_BLOCK, _AFTER_HEADING = 7, 8, 9, 10
"""The kinds of place, from the best for a page to start at to the worst. Headings are 0 to 6, by their rank."""
_HASH_BITS = 32
_SENTENCE_OR_LINE = re.compile(r"\n|[.!?।؟] +|[。！？]")
_LINE = re.compile(r"\n")
_SPACE = re.compile(r"\s+|[^\x00-\u2fff]")


class _Piece(NamedTuple):
    block: int
    start: int
    height: float
    rank: int


def paginate(blocks: Sequence[Block]) -> list[list[Block]]:
    """At least one page, which may be blank."""
    if len(blocks) < MOST and sum(map(_at_most, blocks)) < MOST:
        return [list(blocks)]
    # Arrays, since a long document has millions of pieces.
    owners, beginnings, ranks, tops = array("I"), array("I"), array("Q"), array("d", [0.0])
    for piece in _pieces(blocks):
        owners.append(piece.block)
        beginnings.append(piece.start)
        ranks.append(piece.rank)
        tops.append(tops[-1] + piece.height)
        check(int(tops[-1] / MOST), MAX_PAGES, "pages")
    if tops[-1] <= MOST:
        return [list(blocks)]
    anchors = [0, *(at for at in range(len(ranks)) if _is_anchor(at, tops, ranks)), len(ranks)]
    starts = [at for start, end in pairwise(anchors) for at in _divide(start, end, tops, ranks)]
    cuts = [(owners[at], beginnings[at]) for at in starts[1:]]
    offsets = {
        index: [offset for _, offset in group] for index, group in groupby(cuts, key=lambda cut: cut[0])
    }
    pages: list[list[Block]] = [[]]
    for index, block in enumerate(blocks):
        first, *rest = _split(block, offsets[index]) if index in offsets else [block]
        if first.text or not rest:
            pages[-1].append(first)
        pages += [[part] for part in rest]
    return pages


def _split(block: Block, offsets: list[int]) -> Iterator[Block]:
    line, styles, taken = block.line, sorted(block.styles), 0
    open_styles: list[Style] = []
    for part, (start, end) in enumerate(pairwise([0, *offsets, len(block.text)])):
        text = block.text[start:end]
        until = bisect_left(styles, (end,)) if part < len(offsets) else len(styles)
        # A picture is shown once, where its description starts.
        running = [style for style in open_styles if style[1] > start and not style[2].startswith("img ")]
        open_styles = running + styles[taken:until]
        shifted = tuple(
            (max(left - start, 0), min(right, end) - start, name) for left, right, name in open_styles
        )
        yield replace(
            block, text=text.rstrip(), line=line, marker="" if start else block.marker, styles=shifted
        )
        taken = until
        if line:
            line += text.count("\n")


def _is_anchor(at: int, tops: Sequence[float], ranks: Sequence[int]) -> bool:
    top, rank = tops[at], ranks[at]
    if top < LEAST or tops[-1] - top < LEAST or rank >> _HASH_BITS == _AFTER_HEADING:
        return False
    before = range(at - 1, max(bisect_left(tops, top - _REACH), 1) - 1, -1)
    after = range(at + 1, min(bisect_right(tops, top + _REACH), len(ranks)))
    return all(rank < ranks[other] for other in before) and all(rank <= ranks[other] for other in after)


def _divide(start: int, end: int, tops: Sequence[float], ranks: Sequence[int]) -> Iterator[int]:
    yield start
    while tops[end] - tops[start] > MOST:
        first = bisect_left(tops, tops[start] + LEAST)
        last = bisect_right(tops, min(tops[start] + MOST, tops[end] - LEAST)) - 1
        if last < first:
            return
        start = min(range(last, first - 1, -1), key=ranks.__getitem__)
        yield start


def _pieces(blocks: Sequence[Block]) -> Iterator[_Piece]:
    before = "text"
    for index, block in enumerate(blocks):
        if block.kind == "heading":
            place = min(block.level, 6)
        else:
            place = _INSIDE_GROUP if block.level or block.kind == before == "row" else _BLOCK
        if before == "heading":
            place = _AFTER_HEADING
        before, text = block.kind, block.text
        gap = _gap(block)
        height = _height(block, text)
        pictures = sorted({start for start, _ in block.carried("img")}) if block.styles else []
        if height + _PICTURE * max(len(pictures) - 1, 0) <= _WHOLE or not text:
            yield _Piece(index, 0, max(height, 1) + gap + _PICTURE * len(pictures), _rank(place, text))
            continue
        for start, end in pairwise(chain([0], _breaks(block), [len(text)])):
            part = text[start:end]
            gap += _PICTURE * (bisect_left(pictures, end) - bisect_left(pictures, start))
            yield _Piece(index, start, _height(block, part) + gap, _rank(place, part))
            place, gap = _INSIDE_BLOCK, 0


def _at_most(block: Block) -> float:
    """The height of its pieces together, told without finding them."""
    height = _height(block, block.text) + block.text.count("\n")
    return max(height, 1) + _gap(block) + _PICTURE * len(block.carried("img"))


def _gap(block: Block) -> float:
    return {"heading": 1.5, "picture": _PICTURE}.get(block.kind, 0.5)


def _height(block: Block, text: str) -> float:
    # A Chinese character is two Latin letters wide, and three bytes long.
    width = len(text) if text.isascii() else (len(text) + len(text.encode())) / 2
    if block.kind in ("plain", "code", "output"):
        return max(width / _LETTERS_A_LINE, text.count("\n"))
    return width / _LETTERS_A_LINE


def _rank(place: int, text: str) -> int:
    # Only the opening counts, so that most edits leave the rank as it was.
    return place << _HASH_BITS | crc32(text[:32].encode())


def _breaks(block: Block) -> Iterator[int]:
    """Where a tall block may be split: at lines or sentences, else at some spaces, else anywhere."""
    text = block.text
    pattern = _LINE if block.kind in ("code", "output") else _SENTENCE_OR_LINE
    ends = (match.end() for match in pattern.finditer(text, 0, len(text) - 1))
    for start, end in pairwise(chain([0], ends, [len(text)])):
        if start:
            yield start
        if end - start > _LONGEST_PIECE:
            spaces = (match.end() for match in _SPACE.finditer(text, start, end - 1))
            # One space in eight, chosen by the text after it so that an edit moves no other.
            chosen = (at for at in spaces if crc32(text[at : at + 12].encode()) % 8 == 0)
            for left, right in pairwise(chain([start], chosen, [end])):
                if left > start:
                    yield left
                yield from _forced(text, left, right)


def _forced(text: str, start: int, end: int) -> Iterator[int]:
    while end - start > _LONGEST_PIECE:
        start = text.rfind(" ", start + 1, start + _LONGEST_PIECE) + 1 or start + _LONGEST_PIECE
        yield start
