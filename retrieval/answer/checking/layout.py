"""A page's figures, each with its row and column or its sentence, worked out from where the words stand."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import takewhile

from retrieval.answer.checking.figures import SCALES, Figure, figures
from retrieval.records import Box, Word
from retrieval.text.terms import SOFT_HYPHEN

SENTENCE_END = re.compile(
    r"(?<!\b[A-Z])(?<!\b(?:vs|Mr|Ms|Dr|No|Co|Rs|St|pp))(?<!\b(?:Inc|Ltd|Mrs|Fig|Jan|Feb|Aug|Sep|Oct|Nov|Dec|e\.g))"
    r"(?<!Corp)(?<!Sept)(?<!approx)(?<!\bp)[.!?][\"”)]*(?:[ \t]*\0+)*\.?\s+(?=[^a-z\s])|[。！？]\0*"
)
"""A citation, masked as NULs, stays with the sentence before it."""
_NOT_WORDS = {*SCALES, "nm", "na", "pts", "bps", "pp", "usd", "us", "rs", "fy", "percent"}
_LETTERS = re.compile(r"[^\W\d_]{2,}|[\u3040-\u9fff]")
_LEADER = re.compile(r"[.·…_|]+|[-:|]{3,}")
_CELL_GAP = 1.7
"""In characters. A narrower gap is a space."""
_HEADING_REACH = 0.1


@dataclass(eq=False)
class Run:
    """Words side by side: a line of prose, a label or a cell."""

    words: list[int]
    box: Box
    text: str
    wordy: int
    """How many of its words are not figures or their units."""
    figures: list[Figure] = field(default_factory=list)

    @property
    def middle(self) -> float:
        return (self.box[1] + self.box[3]) / 2

    @property
    def height(self) -> float:
        return self.box[3] - self.box[1]

    @property
    def holds_amount(self) -> bool:
        return not self.wordy and any(not figure.is_time for figure in self.figures)


class Layout:
    """`text` is the words in reading order, and all spans are into it."""

    def __init__(self, words: Sequence[Word]) -> None:
        self.words = [word for word in words if word.boxes and not _LEADER.fullmatch(word.text)]
        self.runs = list(self._runs())
        self.starts: list[int] = []
        self._run_of: list[Run] = []
        parts, length = [], 0
        for run, following in zip(self.runs, [*self.runs[1:], None], strict=False):
            for index in run.words:
                gap = " " if index != run.words[-1] else "\n" if _flows(run, following) else "\t"
                parts.append(self.words[index].text.replace(SOFT_HYPHEN, "") + gap)
                self.starts.append(length)
                self._run_of.append(run)
                length += len(parts[-1])
        self.text = "".join(parts)
        self.figures = sorted({*figures(self.text), *figures(self.text, False)}, key=lambda one: one.span)
        for figure in self.figures:
            self.run_at(figure).figures.append(figure)
        self._lines: dict[Run, list[Run]] = {}

    def words_in(self, start: int, end: int) -> range:
        return range(bisect_right(self.starts, start) - 1, bisect_right(self.starts, end - 1))

    def run_at(self, figure: Figure) -> Run:
        return self._run_of[bisect_right(self.starts, figure.span[1] - 1) - 1]

    def said(self, words: Sequence[int]) -> str:
        return " ".join(self.words[index].text for index in words).replace(SOFT_HYPHEN, "")

    @cached_property
    def sentences(self) -> list[int]:
        """Where each starts, and where the last ends."""
        ends = {found.end() for pattern in (SENTENCE_END, "\t") for found in re.finditer(pattern, self.text)}
        return sorted({0, *ends, len(self.text)})

    def line(self, run: Run) -> list[Run]:
        """The runs at its height, from the left."""
        if run not in self._lines:
            middle, height = run.middle, run.height
            level = [one for one in self.runs if abs(one.middle - middle) <= 0.62 * min(height, one.height)]
            self._lines[run] = sorted(level, key=lambda one: one.box[0])
        return self._lines[run]

    def label(self, cell: Run) -> list[Run]:
        """The row's name, over as many lines as it takes."""
        line = self.line(cell)
        left = [run for run in line if run.box[2] <= cell.box[0] + 0.005 and run is not cell]
        wordy = [run for run in left if run.wordy and not _is_quantity(run)]
        if not wordy:
            return left[:1] or [run for run in line if run.wordy and run is not cell][:1]
        label = [run for run in wordy if _overlap(run.box, wordy[-1].box) > 0]
        label.sort(key=lambda run: run.middle)
        while len(label) < 4 and not label[0].text[0].isupper() and (more := self._beside(label[0], -1)):
            label.insert(0, more)
        if (more := self._beside(label[-1], 1)) and more.text[0].islower():
            label.append(more)
        return label

    def above(self, run: Run) -> list[Run]:
        """The nearest titles over a row or a paragraph: lines without amounts, nearest first."""
        over = [
            one
            for one in self._upwards
            if one.wordy
            and one.middle < run.box[1]
            and one.box[0] < run.box[2]
            and one.box[0] < run.box[0] + 0.05
        ]
        return [one for one in over if not any(mate.holds_amount for mate in self.line(one))]

    def column(self, cell: Run, label: Sequence[Run]) -> list[Run]:
        """The headings over a cell, nearest first."""
        edge = max((run.box[2] for run in label if run.box[2] <= cell.box[0]), default=0)
        start = min((run.box[0] for run in label), default=0)
        cells = [run for run in self.line(cell) if run.box[0] >= edge and not _is_sign(run)]
        found: list[Run] = []
        seen: set[Run] = set()
        for run in self._upwards:
            if run.middle >= cell.box[1] or run in seen:
                continue
            seen.update(line := self.line(run))
            heads = [one for one in line if one.box[0] > start + 0.05 and not _is_sign(one)]
            amounts = sum(one.holds_amount for one in heads)
            is_data = amounts > sum(bool(one.wordy or one.figures) for one in heads) / 2
            if found and (is_data or found[-1].box[1] - run.box[3] > 2.5 * run.height or len(found) > 3):
                break
            if is_data or not (heads := [one for one in heads if _may_head(one)]):
                continue
            nearest = max(heads, key=lambda one: _overlap(one.box, cell.box))
            if len(heads) == len(cells) > 1 and cell in cells and not found:
                nearest = heads[cells.index(cell)]
            if _overlap(nearest.box, cell.box) > -_HEADING_REACH and nearest.wordy < 9:
                found.append(nearest)
        return found

    def caption(self, heading: Run) -> list[Run]:
        """The lines that stand over a table's headings, wherever they start."""
        over = [run for run in self._upwards if run.middle < heading.box[1]]
        return list(takewhile(lambda run: not run.holds_amount, over))[:6]

    def near(self, run: Run) -> list[Run]:
        """In a chart, a figure's label may stand on any side of it."""
        return [
            one
            for one in self.runs
            if one.wordy
            and _overlap(one.box, run.box) > -0.05
            and abs(one.middle - run.middle) < 4 * run.height
        ]

    @cached_property
    def _upwards(self) -> list[Run]:
        return sorted(self.runs, key=lambda run: -run.middle)

    def _beside(self, run: Run, step: int) -> Run | None:
        """The line over or under a label, if it has no figures of its own."""
        for one in self.runs:
            close = 0.62 * run.height < step * (one.middle - run.middle) < 1.6 * run.height
            if close and one.wordy and abs(one.box[0] - run.box[0]) < 0.04 and not one.text.endswith(":"):
                return None if any(mate.holds_amount for mate in self.line(one)) else one
        return None

    def _runs(self) -> Iterator[Run]:
        group: list[int] = []
        for index, word in enumerate(self.words):
            if group and not _joined(self.words[index - 1], word):
                yield from self._split(group)
                group = []
            group.append(index)
            if len(word.boxes) > 1:
                yield from self._split(group)
                group = []
        yield from self._split(group)

    def _split(self, group: list[int]) -> Iterator[Run]:
        """Narrow columns stand no further apart than words do, so a tail of figures is cut into cells."""
        texts = [self.words[index].text for index in group]
        tail = max((at + 1 for at, text in enumerate(texts) if _wordy(text)), default=0)
        cuts = [at for at in range(tail, len(texts)) if re.search(r"\d|^[—–]$", texts[at])]
        grouped = re.fullmatch(r"\D*\d{1,3}(?: \d{3})+(?:,\d+)?\D*", " ".join(texts[tail:]))
        prose = tail and any(text[-1] in ",.;" for text in texts[tail:])
        starts = [0] if len(cuts) < 2 or grouped or prose else sorted({0, *cuts[0 if tail else 1 :]})
        for start, end in zip(starts, [*starts[1:], len(group)], strict=True):
            if words := group[start:end]:
                box = union([self.words[index].boxes[0] for index in words])
                yield Run(words, box, " ".join(texts[start:end]), sum(map(_wordy, texts[start:end])))


def union(boxes: Sequence[Box]) -> Box:
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    return min(lefts), min(tops), max(rights), max(bottoms)


def typeset(text: str) -> list[Word]:
    """Stands in for the words of a page that is offline. Extracted text has a line for each cell."""
    words, row, at = [], 0, 0
    for line in text.splitlines():
        if line.count("|") > 1:  # A table in Markdown.
            line = "".join(cell.strip().ljust(40) + "   " for cell in line.strip(" |").split("|"))
        row, at = (row + 1, 0) if _wordy(line) or not line.strip() else (row, max(at, 80) + 4)
        for word in re.finditer(r"\S+", line):
            left, right = (at + word.start()) / 200, (at + word.end()) / 200
            words.append(Word(word[0], ((left, row / 60, right, (row + 0.9) / 60),)))
        at += len(line)
    return words


def _wordy(text: str) -> bool:
    return any(word.lower() not in _NOT_WORDS for word in _LETTERS.findall(text))


def _is_sign(run: Run) -> bool:
    return run.text in ("$", "€", "£", "%", ")")


def _may_head(run: Run) -> bool:
    """The mark of a footnote often stands between a heading and its column."""
    says = run.wordy or run.figures or "percent" in run.text.lower()
    return bool(says) and not re.fullmatch(r"(?:\(\w\)[ ,]*)+", run.text)


def _is_quantity(run: Run) -> bool:
    """Such as "12 years"."""
    return run.wordy == 1 and len(run.words) == 2 and run.text[0].isdigit()


def _overlap(one: Box, other: Box) -> float:
    """How far the two overlap from left to right. It is negative if there is a gap between them."""
    return min(one[2], other[2]) - max(one[0], other[0])


def _joined(word: Word, following: Word) -> bool:
    one, other = word.boxes[-1], following.boxes[0]
    character = (one[2] - one[0] + other[2] - other[0]) / max(len(word.text) + len(following.text), 1)
    level = min(one[3], other[3]) - max(one[1], other[1]) > 0.4 * min(one[3] - one[1], other[3] - other[1])
    return level and -2 * character <= other[0] - one[2] <= _CELL_GAP * character


def _flows(run: Run, following: Run | None) -> bool:
    """Whether a sentence may go on from one run into the next."""
    if not (following and run.wordy):
        return False
    if following.wordy and following.text[0].islower():
        return True
    if following.text[0].isupper() and run.text[-1] in "0123456789%":
        return False  # A list, with a figure to each line.
    below = 0.5 * run.height < following.middle - run.middle < 2 * run.height
    ends = bool(following.wordy) or following.text.endswith(".")
    return below and ends and len(run.words) > 3 and following.box[0] < run.box[2]
