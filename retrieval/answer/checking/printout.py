"""What one page says: its figures with their subjects and years, its dates and its words."""

import math
import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from itertools import groupby, pairwise

from retrieval.answer.checking.figures import ANY_SCALE, Figure, Kind, figures, units, years_of
from retrieval.answer.checking.layout import Layout, Run, typeset, union
from retrieval.answer.checking.subjects import Subject, spelt_out, subject
from retrieval.records import Box, Place, Printed, Span, Word
from retrieval.text.terms import tokens

PASSAGE_LENGTH = 400
_PERCENT = re.compile(r"(?i)%|per ?cent|\brates?\b|margin|ratio|bps|basis")
_CHANGE = re.compile(r"(?i)(?:net |% )?\(?(?:increase|decrease|change)")
_RANGE = re.compile(r"\s?(?:[-–]|to|and)\s?[\d.]+\s?(?:%|per)|\sper ?cent")
_BACK = re.compile(r"\s*(?:This|That) (?:is|was|compares|represents)\b")
_ELLIPSIS = re.compile(r"\.\.\.|…|\[[^\]]*\]")


class Printout:
    """A page as the checker reads it."""

    def __init__(self, place: Place, text: str, words: Sequence[Word] = (), unread: bool = False) -> None:
        """`unread` says that the page has pictures whose text is not known."""
        self.place, self._text, self._placed = place, text, bool(words)
        self.layout = Layout(words or typeset(text))
        self.unread = unread or not self.layout.words
        self.units = units(self.layout.text)
        self.scales = self.units or ANY_SCALE
        self.entries = [Entry(self, figure) for figure in self.layout.figures]
        self.years = {year for figure in self.layout.figures for year, _, _ in figure.dates}

    @cached_property
    def subject(self) -> Subject:
        return subject(self.layout.text)

    @cached_property
    def cells(self) -> list["Entry"]:
        return [entry for entry in self.entries if entry.row and not entry.figure.is_time]

    def meaning(self, acronym: str) -> Subject:
        """The page's words for an acronym. Its first letter may be the firm's, which the page leaves out."""
        names = [run.text for run in self.layout.runs if 1 < run.wordy < 9]
        own = acronym[0] == self.place.path.name[0].upper()
        return spelt_out(acronym, names) or spelt_out(acronym[1:], filter(str.istitle, names if own else ()))

    def dated(self, claimed: Figure) -> list["Entry"]:
        """A table gives the day once and then a year for each column, so a date may stand in two pieces."""
        return [
            entry
            for entry in self.entries
            for year, month, day in claimed.dates
            for its_year, its_month, its_day in entry.figure.dates
            if month in (0, its_month) and day in (0, its_day)
            if year in (0, its_year) or (month and not its_year and year in self.years)
        ]

    def quoted(self, quotation: str) -> Printed | None:
        page = list(tokens(self.layout.text))
        # Without the spaces, since extraction splits and joins words.
        letters, starts = "".join(token.word for token in page), [0]
        for token in page:
            starts.append(starts[-1] + len(token.word))
        spans: list[Span] = []
        for part in _ELLIPSIS.split(quotation):
            if wanted := "".join(token.word for token in tokens(part)):
                if (at := letters.find(wanted, spans[-1][1] if spans else 0)) < 0:
                    return None
                spans.append((at, at + len(wanted)))
        if not spans:
            return None
        start = page[bisect_right(starts, spans[0][0]) - 1].start
        end = page[bisect_right(starts, spans[-1][1] - 1) - 1].end
        words = self.layout.words_in(start, end)
        around = self.layout.words_in(self.sentence_at(start)[0], self.sentence_at(end - 1)[1])
        passage = self.passage(around, words)
        return Printed(self.place, self.layout.text[start:end][:PASSAGE_LENGTH], passage, self.boxes(words))

    def closest(self, claim: Subject) -> str:
        """The sentence that shares the rarest words with a claim."""
        spans = list(pairwise(self.layout.sentences))
        shared = [subject(self.layout.text[start:end]) & claim for start, end in spans]
        counts = Counter(stem for stems in shared for stem in stems)
        scores = [sum(math.log1p(len(spans) / counts[stem]) for stem in stems) for stems in shared]
        if not any(scores):
            return ""
        start, end = spans[scores.index(max(scores))]
        sentence = self.layout.text[start:end].strip()
        words = self.layout.words_in(start, end)
        return (
            sentence
            if sentence in self._text and end - start < PASSAGE_LENGTH
            else self.passage(words, words[:1])
        )

    def sentence_at(self, offset: int, before: int = 0, after: int = 0) -> Span:
        starts = self.layout.sentences
        at = bisect_right(starts, offset)
        return starts[max(at - 1 - before, 0)], starts[min(at + after, len(starts) - 1)]

    def passage(self, words: Sequence[int], kept: Sequence[int]) -> str:
        """The words as the page's text has them, cut down around `kept` until they are short enough."""
        words = list(words)
        while True:
            joined = self.layout.said(words)
            pattern = r"[\s.·…_|]*".join(map(re.escape, joined.split()))
            found = re.search(pattern, self._text) if len(joined) <= PASSAGE_LENGTH else None
            passage = found[0] if found else joined
            if len(passage) <= PASSAGE_LENGTH or len(words) == 1:
                return passage[:PASSAGE_LENGTH]
            at = words.index(kept[0]) if kept[0] in words else 0
            # What a figure is about mostly stands before it.
            del words[0 if at > 2 * (len(words) - at - len(kept)) and at else -1]

    def boxes(self, words: Sequence[int]) -> tuple[Box, ...]:
        """One for each line."""
        boxes = [box for index in words for box in self.layout.words[index].boxes if self._placed]
        return tuple(union(list(line)) for _, line in groupby(boxes, lambda box: round(box[3], 2)))


class Entry:
    """A figure on a page."""

    def __init__(self, printout: Printout, figure: Figure) -> None:
        self.printout, self.figure, self._layout = printout, figure, printout.layout
        self.run = self._layout.run_at(figure)

    @cached_property
    def row(self) -> list[Run]:
        """The label of its row. In a sentence it has none."""
        start, end = self.printout.sentence_at(self.figure.span[0])
        alone = self.run.wordy < 2 - self.run.text[0].isalpha() and len(
            self._layout.words_in(start, end)
        ) <= len(self.run.words)
        return self._layout.label(self.run) if alone else []

    @cached_property
    def column(self) -> list[Run]:
        return self._layout.column(self.run, self.row) if self.row or not self.run.wordy else []

    @cached_property
    def name(self) -> str:
        """Its row's label, or its sentence."""
        if self.row:
            return " ".join(run.text for run in self.row)
        return self._layout.text[slice(*self.printout.sentence_at(self.figure.span[0]))]

    @cached_property
    def label(self) -> Subject:
        # A row's remarks in brackets, and what follows a long label's first words, are seldom repeated.
        short = re.sub(r"\([^()]*\)|,? net of .*|(?<=.{25})[,;:—–] .*", " ", self.name) if self.row else ""
        label = subject(short) or subject(self.name)
        return label | {"change"} if self.row and _CHANGE.match(self.name) else label

    @cached_property
    def described(self) -> Subject:
        """The words of its name, of its column's headings and of the title over its row."""
        runs = [self.run, *self.column, *self._titles[:1]] if self.row else self.column
        span = self.printout.sentence_at(self.figure.span[0], before=1)
        name = self._layout.text[slice(*span)] if _BACK.match(self.name) else self.name
        return subject(name).union(*(subject(run.text) for run in runs))

    @cached_property
    def surroundings(self) -> Subject:
        """`described`, and the words further off: titles, a caption, and the sentences around it."""
        runs = [*self._titles[:4], *self._layout.line(self.run)]
        text = ""
        if self.column:
            runs += self._layout.caption(self.column[-1])
        if not self.row:
            runs += self._layout.near(self.run)
            text = self._layout.text[slice(*self.printout.sentence_at(self.figure.span[0], 2, 1))]
        return self.described.union(subject(text), *(subject(run.text) for run in runs))

    @cached_property
    def years(self) -> set[int]:
        if not self.row:
            start, end = self.printout.sentence_at(self.figure.span[0])
            sentence = self._layout.text[start:end]
            bound = years_of(sentence, list(figures(sentence)))
            return {year for one, year in bound.items() if one.span[0] + start == self.figure.span[0]}
        runs = [*self.column, *self.row]
        times = [one for run in runs for one in run.figures if one.is_time]
        years = next(
            filter(None, ({one.year for one in run.figures if one.year} for run in runs)), set[int]()
        )
        # A fiscal year that ends in January goes by either year's name.
        early = any(0 < one.dates[0][1] <= 2 for one in times)
        return years | {year - 1 for year in years if early}

    @cached_property
    def may_be_percent(self) -> bool:
        """A table or a chart often gives the sign only once."""
        if self.figure.kind is Kind.PERCENT or _RANGE.match(self._layout.text, self.figure.span[1]):
            return True
        if self.run.wordy > 3:
            return False
        left, _, right, _ = self.run.box
        column = [
            run
            for run in self._layout.runs
            if not run.wordy and run.box[0] < right + 0.02 and run.box[2] > left - 0.06 * (run.text == "$")
        ]
        if any(_PERCENT.search(run.text) for run in (*self.row, *self.column, *self._titles[:2])):
            return True
        signed = [run for run in column if run.middle < self.run.box[3] and re.search(r"[%$€£]", run.text)]
        if signed and self.row:
            nearest = max(signed, key=lambda run: (round(run.middle, 2), "%" in run.text))
            return "%" in nearest.text
        return not self.printout.units or any("%" in run.text for run in column)

    @cached_property
    def printed(self) -> Printed:
        layout, printout = self._layout, self.printout
        words = layout.words_in(*self.figure.span)
        around: Sequence[int] = layout.words_in(*printout.sentence_at(self.figure.span[0]))
        if self.row:
            cells = [
                run for run in layout.line(self.run) if not run.wordy and run.box[0] >= self.row[0].box[0]
            ]
            around = sorted({index for run in (*self.row, self.run, *cells) for index in run.words})
        headings = [box for run in (*self.row, *self.column[:3]) for box in printout.boxes(run.words)]
        text = " ".join(layout.text[slice(*self.figure.span)].split())
        return Printed(
            printout.place, text, printout.passage(around, words), printout.boxes(words), tuple(headings)
        )

    @cached_property
    def _titles(self) -> list[Run]:
        over = self._layout.above(self.row[0] if self.row else self.run)
        return [run for run in over if self.row or len(run.words) < 9]
