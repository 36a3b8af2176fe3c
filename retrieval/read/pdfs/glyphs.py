"""A PDF page's text glyph by glyph, with where each stands. It costs five times the plain text."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import Any

import pymupdf

from retrieval.read import drawing
from retrieval.read.hyphens import join_words
from retrieval.records import Box, Word


@dataclass(slots=True)
class Glyph:
    text: str
    before: str
    """The spaces and line breaks between it and the glyph before."""
    box: Box
    start: float
    end: float
    """Along its line, however that is turned."""
    baseline: float
    """Across its line, growing towards the next."""
    size: float
    font: str
    heading: tuple[float, float]
    spaces: tuple[float, ...] = ()
    """The width of each space before it that the file has. MuPDF adds others, where it sees a gap."""

    @property
    def width(self) -> float:
        return self.end - self.start

    def is_level_with(self, other: "Glyph", within: float = 0.2) -> bool:
        return self.heading == other.heading and abs(self.baseline - other.baseline) <= within * self.size


def of(text: pymupdf.TextPage) -> list[Glyph]:
    found, space, typed = [], "", tuple[float, ...]()
    for block in text.extractRAWDICT()["blocks"]:
        for line in block["lines"]:
            for glyph in _of_line(line):
                if glyph.text == " ":
                    space, typed = space + " ", typed + glyph.spaces
                else:
                    glyph.before, glyph.spaces, space, typed = space, typed, "", ()
                    found.append(glyph)
            space += "\n"
        space += "\n"
    return found


def text(glyphs: Sequence[Glyph]) -> str:
    return "".join([glyph.before + glyph.text for glyph in glyphs]).strip()


def runs(glyphs: Sequence[Glyph], parted_by: str = "") -> list[Sequence[Glyph]]:
    """Those between spaces, or between line breaks if `parted_by` is one."""
    starts = [at for at, glyph in enumerate(glyphs) if not at or (glyph.before and parted_by in glyph.before)]
    return [glyphs[start:end] for start, end in pairwise([*starts, len(glyphs)])]


def words(glyphs: Sequence[Glyph], page: Box) -> tuple[Word, ...]:
    return join_words([_word(run, page) for run in runs(line)] for line in runs(glyphs, "\n"))


def _word(glyphs: Sequence[Glyph], page: Box) -> Word:
    """A drop cap has a box of its own."""
    boxes = []
    for _, alike in groupby(glyphs, lambda glyph: glyph.size > 1.5 * glyphs[-1].size):
        lefts, tops, rights, bottoms = zip(*(glyph.box for glyph in alike), strict=True)
        boxes.append(drawing.fractions((min(lefts), min(tops), max(rights), max(bottoms)), page))
    return Word(text(glyphs), tuple(boxes))


def _of_line(line: dict[str, Any]) -> Iterator[Glyph]:
    across, down = heading = round(line["dir"][0], 2), round(line["dir"][1], 2)
    for span in line["spans"]:
        size, font = span["size"] or 1.0, span["font"]
        for one in span["chars"]:
            (left, top, right, bottom), (x, y) = box, _ = one["bbox"], one["origin"]
            start, end = left * across + top * down, right * across + bottom * down
            if end < start:
                start, end = end, start
            spaces = () if one["c"] != " " or one["synthetic"] else (end - start,)
            yield Glyph(one["c"], "", box, start, end, y * across - x * down, size, font, heading, spaces)
