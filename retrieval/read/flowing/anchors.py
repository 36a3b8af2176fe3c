"""The headings and links of a flowing document, and where they lie on its drawn pages."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import groupby, islice
from typing import TYPE_CHECKING

from retrieval.read import titles
from retrieval.read.flowing.blocks import Block
from retrieval.records import Box, Heading, Link

if TYPE_CHECKING:
    import pymupdf

_BARE_ADDRESS = re.compile(r"https?://(?:[^\s<>\"()]|\([^\s<>\"()]*\))+(?<![.,;:!?'\]])")
_AROUND = 60


def outline(pages: Sequence[Sequence[Block]]) -> tuple[Heading, ...]:
    return tuple(
        Heading(max(block.level, 1), titles.tidy(block.text), number)
        for number, blocks in enumerate(pages, 1)
        for block in blocks
        if block.kind == "heading" and block.text
    )


def mentions(pages: Sequence[Sequence[Block]]) -> Iterator[tuple[int, str, str]]:
    """Each link's page, its address, and the text around it."""
    for number, blocks in enumerate(pages, 1):
        for block in blocks:
            for start, end, address in _addresses(block):
                yield number, address, " ".join(block.text[max(start - _AROUND, 0) : end + _AROUND].split())


def links(blocks: Sequence[Block], drawn: "pymupdf.DisplayList") -> tuple[Link, ...]:
    found = [(at, *span) for at, block in enumerate(blocks) for span in _addresses(block)]
    if not found:
        return ()
    letters = _Letters(blocks, drawn)
    return tuple(
        Link(boxes, address, blocks[at].text[start:end])
        for at, start, end, address in found
        if (boxes := letters.boxes(at, start, end))
    )


def top_of(title: str, blocks: Sequence[Block], drawn: "pymupdf.DisplayList") -> float:
    for at, block in enumerate(blocks):
        if block.kind == "heading" and titles.tidy(block.text) == title:
            return min((box[1] for box in _Letters(blocks, drawn).boxes(at, 0, len(block.text))), default=0.0)
    return 0.0


def _addresses(block: Block) -> list[tuple[int, int, str]]:
    marked = [(start, end, style[2:]) for start, end, style in block.styles if style.startswith("a ")]
    bare = [
        (*found.span(), found[0])
        for found in _BARE_ADDRESS.finditer(block.text)
        if not any(start <= found.start() < end for start, end, _ in marked)
    ]
    return sorted(marked + bare)


def _inked(text: str) -> str:
    """Without what leaves no mark, or may be drawn otherwise than it was typed."""
    return "".join(
        letter for letter in unicodedata.normalize("NFKD", text) if unicodedata.category(letter)[0] in "LNPS"
    )


class _Letters:
    """Finds a stretch of a block on its page: if it is the third such text in the blocks, it is the third drawn."""

    def __init__(self, blocks: Sequence[Block], drawn: "pymupdf.DisplayList") -> None:
        from retrieval.read import drawing

        self._blocks = blocks
        self._typed = [_inked(block.marker + block.text) for block in blocks]
        page = tuple(drawn.rect)
        lines = [line for part in drawing.text_of(drawn).extractRAWDICT()["blocks"] for line in part["lines"]]
        self._drawn = [
            (letter, row, drawing.fractions(glyph["bbox"], page))
            for row, line in enumerate(lines)
            for span in line["spans"]
            for glyph in span["chars"]
            for letter in _inked(glyph["c"])
        ]
        self._text = "".join(letter for letter, _, _ in self._drawn)

    def boxes(self, at: int, start: int, end: int) -> tuple[Box, ...]:
        """One for each line."""
        block = self._blocks[at]
        if not (sought := _inked(block.text[start:end])):
            return ()
        starts = re.compile(f"(?={re.escape(sought)})")
        before = "".join(self._typed[:at]) + _inked(block.marker + block.text[:start])
        earlier = len(starts.findall(before + sought)) - 1
        if not (found := next(islice(starts.finditer(self._text), earlier, None), None)):
            return ()
        glyphs = self._drawn[found.start() : found.start() + len(sought)]
        return tuple(_around([box for *_, box in row]) for _, row in groupby(glyphs, key=lambda one: one[1]))


def _around(boxes: Sequence[Box]) -> Box:
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    return min(lefts), min(tops), max(rights), max(bottoms)
