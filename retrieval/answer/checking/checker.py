"""The verdict on each figure, date and quotation of one answer."""

import re
import textwrap
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import chain
from math import copysign

from retrieval.answer.checking.claims import Claim
from retrieval.answer.checking.figures import Figure, Kind, figures, units
from retrieval.answer.checking.matching import Match, Wanted, match
from retrieval.answer.checking.printout import Entry, Printout
from retrieval.answer.checking.rows import announces, from_rows, named_rows
from retrieval.answer.checking.senses import objection, objection_to_change
from retrieval.answer.checking.subjects import ACRONYM, Subject, implied, named_in, subject, weight
from retrieval.answer.checking.sums import (
    CHANGES,
    Group,
    Operand,
    calculation,
    choices,
    operand_of,
    quotients,
)
from retrieval.records import Check, Fact, Place, Span
from retrieval.text.terms import tokens

_POINTS = re.compile(r"[ -]?(?:points?|pts)\b")
_DURATION = re.compile(r"(?i)-[a-z]| (?:year|month|week|day|quarter|decimal)")
_RECENT = 8
"""How many of the answer's figures a calculation may draw on. Among more, anything can be computed."""


class Checker:
    def __init__(
        self,
        question: str,
        claims: Sequence[Claim],
        pages: Sequence[Place],
        read: Callable[[Place], Printout],
    ) -> None:
        self._question, self._pages, self._read = question, pages, read
        said = [one.scale for claim in claims for one in claim.figures if one.scale and one.scale > 1]
        text = " ".join([question, *(claim.text for claim in claims)])
        self._scales = {*said, *units(text)}
        self._names = named_in({place.path.stem for place in pages}, text)
        self._acronyms = set(ACRONYM.findall(text))
        self._claims = claims
        self._operands: dict[tuple[Claim, Figure], Operand] = {}
        self._workings: dict[Operand, str] = {}
        self._results: dict[tuple[Claim, Figure], Operand] = {}
        self._match = cache(self._match_on)

    def gather(self, claim: Claim, figure: Figure, cited: Sequence[Place]) -> None:
        """Notes a figure that is found, since one earlier in the answer may be computed from it."""
        if not figure.is_time and (entry := self._found(claim, figure, cited)):
            operand = operand_of(entry)
            if figure.kind is Kind.PERCENT and not operand.percent and figure.rounds(entry.figure.value):
                operand = replace(operand, exact=copysign(entry.figure.value, operand.exact), percent=True)
            stated = min(
                (figure.value * 1000.0**power for power in range(-1, 5)),
                key=lambda size: abs(size - abs(operand.exact)),
            )
            stated = stated if abs(stated - abs(operand.exact)) < 0.2 * stated else abs(operand.exact)
            self._operands[claim, figure] = replace(operand, stated=stated if operand.exact > 0 else -stated)

    def work_out(self, claim: Claim, figure: Figure, cited: Sequence[Place]) -> None:
        """As `gather`, for a figure that stands on no page and may be computed from those that do."""
        if (claim, figure) not in self._operands and not figure.is_time:
            self._figure(claim, figure, cited)

    def fact(self, claim: Claim, span: Span, cited: Sequence[Place]) -> Fact | None:
        """None for what only frames a claim, such as a year that the question gave."""
        figure = next((one for one in claim.figures if one.span == span), None)
        return self._figure(claim, figure, cited) if figure else self._quotation(claim, span, cited)

    def _figure(self, claim: Claim, figure: Figure, cited: Sequence[Place]) -> Fact | None:
        span = (claim.start + figure.span[0], claim.start + figure.span[1])
        fact = Fact(span, Check.FOUND, bool(cited))
        if figure.is_time:
            return self._date(claim, figure, cited, fact)
        elsewhere = self._found(claim, figure, cited)
        if elsewhere and elsewhere.printout.place in cited:
            return self._printed(claim, figure, elsewhere, fact)
        if not figure.spelt and (
            result := self._results.get((claim, figure))
            or self._computed(claim, figure, cited, bool(elsewhere))
        ):
            self._results[claim, figure] = result
            stated = claim.text[slice(*figure.span)]
            self._operands[claim, figure] = replace(result, shown=stated)
            self._workings[self._operands[claim, figure]] = result.shown
            if result.operation in CHANGES and (reason := objection_to_change(claim, figure, result.sources)):
                return replace(fact, check=Check.NOT_FOUND, printed=result.printed, reason=reason)
            return replace(fact, printed=result.printed, computed=result.shown)
        if elsewhere:
            return self._printed(claim, figure, elsewhere, fact)
        repeated = [known for (_, one), known in self._operands.items() if _repeats(figure, one)]
        if repeated and not self._rivals(claim, figure, cited or self._pages):
            return replace(fact, printed=repeated[0].printed, computed=self._workings.get(repeated[0], ""))
        asked = any(one.readings == figure.readings for one in figures(self._question))
        framing = (
            len(claim.figures) > 1
            and claim.text[slice(*figure.span)].isdigit()
            and (unit := _DURATION.match(claim.text, figure.span[1]))
            and not any(
                subject(unit[0]) & rival.label for rival in self._rivals(claim, figure, cited) if rival.row
            )
        )
        if figure.spelt or framing:
            return None
        if asked and sum(not one.is_time for one in claim.figures) > 1:
            return None
        return self._missing(claim, figure, cited or self._pages, fact)

    def _quotation(self, claim: Claim, span: Span, cited: Sequence[Place]) -> Fact | None:
        words = claim.text[slice(*span)].replace("\0", "")
        fact = Fact((claim.start + span[0], claim.start + span[1]), Check.FOUND, bool(cited))
        for place in self._order(cited):
            if printed := self._read(place).quoted(words):
                return replace(fact, printed=(printed,))
        names = " ".join([self._question, *(place.path.name for place in self._pages)])
        if words.casefold().strip(" .,") in names.casefold() or not any(tokens(words)):
            return None
        return self._absent(cited or self._pages, fact)

    def _printed(self, claim: Claim, figure: Figure, entry: Entry, fact: Fact) -> Fact:
        stated = {other: self._operands.get((claim, other)) for other in claim.figures}
        others = {other: one.sources[0] for other, one in stated.items() if one and len(one.sources) == 1}
        reason = objection(claim, figure, entry, others)
        check = Check.NOT_FOUND if reason else Check.FOUND
        return replace(fact, check=check, printed=(entry.printed,), reason=reason)

    def _order(self, cited: Sequence[Place]) -> list[Place]:
        return list(dict.fromkeys([*cited, *self._pages]))

    def _wanted(self, claim: Claim, figure: Figure) -> Wanted:
        if claim.is_operand(figure):
            return Wanted(figure, frozenset(), frozenset(), frozenset(), 0, self._scales, (), self._names)
        sentence = claim.subject - self._names
        context, previous = claim.introduction(figure), claim.previous
        if claim.refers_back or not sentence:
            while previous and not previous.subject - self._names:
                previous = previous.previous
            context |= previous.subject if previous else frozenset()
            context |= subject(self._question) if not (previous and sentence) else frozenset()
        trailing = subject(claim.text[figure.span[1] :].lstrip(" ").partition(" ")[0])
        others = tuple(one for one in claim.figures if one != figure and not (one.is_time or one.spelt))
        own = claim.subject if sentence else frozenset()
        return Wanted(
            figure,
            claim.clause(figure),
            own,
            context,
            claim.year(figure),
            self._scales,
            others,
            self._names,
            trailing,
            self._acronyms,
        )

    def _match_on(self, claim: Claim, figure: Figure, place: Place) -> Match:
        printout = self._read(place)
        return match(self._wanted(claim, figure).on(printout), printout)

    def _rivals(self, claim: Claim, figure: Figure, places: Sequence[Place]) -> list[Entry]:
        return [rival for place in places if (rival := self._match(claim, figure, place).rival)]

    def _found(self, claim: Claim, figure: Figure, cited: Sequence[Place]) -> Entry | None:
        """Where one page gives the figure to another year, only a page that names this year can say otherwise."""
        year, disputed = claim.year(figure), False
        for place in self._order(cited):
            found = self._match(claim, figure, place)
            holds = found.holds and (found.firm or place in cited or not cited)
            if found.entry and holds and (year in found.entry.years or not disputed):
                return found.entry
            disputed |= bool(year and found.entry and found.rival and year in found.rival.years)
        return None

    def _computed(self, claim: Claim, figure: Figure, cited: Sequence[Place], strict: bool) -> Operand | None:
        """`strict` says that an uncited page has the figure. For one of many digits, that is the likelier source."""
        groups = self._groups(claim, figure, cited or self._pages)
        announced = announces(claim.text)
        rivals = self._rivals(claim, figure, cited)
        worked = sum(not one.is_time for one in claim.figures) > 2
        # Where the claim retells a sentence, that sentence's figure is the one to give.
        retold = len(claim.subject) > 3 and any(not rival.row for rival in rivals)
        retold = retold and figure.digits < 3 and not worked
        doubtful = retold or (rivals and not announced and figure.digits < (3 if worked else 4))
        if (strict and figure.digits > 2) or doubtful:
            return None
        if _POINTS.match(claim.text, figure.span[1]):
            figure = replace(figure, kind=Kind.PERCENT)
        return next(filter(None, (calculation(figure, group) for group in groups)), None)

    def _groups(self, claim: Claim, figure: Figure, places: Sequence[Place]) -> Iterator[Group]:
        """The figures that this one may follow from: those beside it first, then those of rows that it names."""
        at = self._claims.index(claim)
        stated = sorted(
            ((abs(self._claims.index(other) - at), one, operand) for (other, one), operand in self._operands.items()
             if (other, one) != (claim, figure)),
            key=lambda found: (found[0], abs(found[1].span[0] - figure.span[0])),
        )  # fmt: skip
        beside = list({operand.exact: operand for distance, _, operand in stated if not distance}.values())
        recent = list({operand.exact: operand for _, _, operand in stated}.values())[:_RECENT]
        near = choices(beside[:_RECENT], 4 if figure.digits > 2 else 2)
        further = choices(recent[: _RECENT if figure.digits > 2 else 3], _RECENT if figure.digits > 3 else 2)
        yield from map(Group, chain(near, further))
        terms = [
            self._operands.get((claim, one))
            for one in claim.figures
            if one != figure and claim.is_operand(one)
        ]
        yield from (Group(pair) for pair in quotients(list(filter(None, terms))) if all(terms))
        for printout in map(self._read, places):
            about = self._wanted(claim, figure).on(printout).subject | implied(claim.text)
            yield from from_rows(claim, figure, named_rows(about, printout, recent[:2]), beside)

    def _date(self, claim: Claim, figure: Figure, cited: Sequence[Place], fact: Fact) -> Fact | None:
        """Beside an amount, a date says which column is meant. It is a fact of its own only if it is nowhere."""
        framing = any(not (one.is_time or one.spelt) for one in claim.figures)
        framing = framing or any(other.lead is claim for other in self._claims)
        about = claim.subject
        for place in self._order(cited):
            if entries := self._read(place).dated(figure):
                if framing or (figure.kind is Kind.YEAR and not cited):
                    return None
                best = max(entries, key=lambda entry: weight(entry.described & about))
                rival = _other_date(figure, about, best)
                if not rival:
                    return replace(fact, printed=(best.printed,))
                reason = f"The page gives {rival.printed.text} for that."
                return replace(fact, check=Check.NOT_FOUND, printed=(rival.printed,), reason=reason)
        names = " ".join(
            re.sub(r"[\W_]|(?<=\d)(?=\D)|(?<=\D)(?=\d)", " ", place.path.stem) for place in self._pages
        )
        given = {date for one in figures(f"{self._question}\t{names}", False) for date in one.dates}
        if given & {*figure.dates} and (framing or not cited or len(claim.figures) > 1):
            return None
        if figure.kind is Kind.YEAR and framing and figure.year not in map(claim.year, claim.figures):
            known = {year for year, _, _ in given}.union(*(self._read(place).years for place in cited))
            if figure.year + 1 in known:  # "The year before", by its name.
                return None
        return self._absent(cited or self._pages, fact)

    def _absent(self, places: Sequence[Place], fact: Fact) -> Fact:
        if any(self._read(place).unread for place in places):
            return replace(
                fact, check=Check.UNCHECKED, reason="It may be in a picture whose text is not known."
            )
        reason = (
            "It is not on the cited page." if fact.cited else "It is on none of the pages that were sent."
        )
        return replace(fact, check=Check.NOT_FOUND, reason=reason)

    def _missing(self, claim: Claim, figure: Figure, places: Sequence[Place], fact: Fact) -> Fact:
        for place in places:
            found = self._match(claim, figure, place)
            if found.rival and (found.entry or found.rival.figure.kind is figure.kind):
                rival = found.rival
                reason = f"The page has {rival.printed.text} for {_described(rival)}."
                if found.entry is rival:
                    reason = (
                        f"The page has this figure for {_described(rival)}, and not for {claim.year(figure)}."
                    )
                elif found.entry:
                    reason += f" This figure is that of {_described(found.entry)}."
                return replace(fact, check=Check.NOT_FOUND, printed=(rival.printed,), reason=reason)
            if found.entry and found.undecided:
                reason = f"The page has it for {_described(found.entry)}. See whether that is the same thing."
                return replace(fact, check=Check.UNCHECKED, printed=(found.entry.printed,), reason=reason)
            if found.entry and figure.digits > 2:
                reason = f"The page has this figure only for {_described(found.entry)}."
                return replace(fact, check=Check.NOT_FOUND, printed=(found.entry.printed,), reason=reason)
        absent = self._absent(places, fact)
        if absent.check is Check.NOT_FOUND and any(
            self._match(claim, figure, place).entry for place in places
        ):
            return replace(absent, reason="No row or sentence about that has this figure.")
        return absent


def _repeats(figure: Figure, other: Figure) -> bool:
    """Whether the answer gives the same figure twice, as its conclusion does in other words."""
    alike = (figure.readings, figure.kind, figure.scale) == (other.readings, other.kind, other.scale)
    return alike and figure.digits > 2


def _other_date(figure: Figure, about: Subject, best: Entry) -> Entry | None:
    """A date in a sentence that is about the claim, while the claimed one stands in a sentence that is not."""
    if weight(best.surroundings & about) >= 1 and weight(best.described & about) >= 1:
        return None
    others = [one for one in best.printout.entries if one.figure.kind is figure.kind and not one.row]
    rival = max(others, key=lambda entry: weight(entry.described & about), default=None)
    wordy = bool(best.label) and figure.kind is Kind.DATE
    return (
        rival if rival and wordy and weight(rival.described & about) >= max(2, 0.7 * weight(about)) else None
    )


def _described(entry: Entry) -> str:
    name = textwrap.shorten(entry.name.partition(", net of")[0], 80, placeholder="…").strip("…")
    if not name:  # Its first word alone is too long.
        name = entry.name[:80]
    elif len(name) < len(" ".join(entry.name.split())):
        name += "…"
    column = " ".join(run.text for run in reversed(entry.column[:2]))
    return f"“{name}”" + (f", under “{column}”" if column else "")
