"""Whether a page has a figure, in a row or sentence about the same thing and the same year."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from retrieval.answer.checking.figures import Figure, Kind, same
from retrieval.answer.checking.printout import Entry, Printout
from retrieval.answer.checking.subjects import Subject, share, subject, weight

NAMED = 0.66
"""A claim that repeats this much of a row's label names that row."""


@dataclass(frozen=True)
class Wanted:
    """A figure of the answer, with what the answer says of it."""

    figure: Figure
    clause: Subject
    """The words that go with this figure alone."""
    sentence: Subject
    context: Subject
    """What introduces the sentence, or what it refers back to."""
    year: int
    """0 if the claim gives it none."""
    scales: Collection[float]
    """The thousands or millions that the question and the answer speak in."""
    others: tuple[Figure, ...]
    """The sentence's other figures."""
    names: Subject
    """The words of the files' names. A claim repeats them, whatever row it is about."""
    trailing: Subject = frozenset()
    """The word right after the figure."""
    acronyms: Collection[str] = ()

    @property
    def subject(self) -> Subject:
        return self.sentence | self.context

    def on(self, printout: Printout) -> "Wanted":
        """A copy in which each acronym also stands for the words that this page has for it."""
        meanings = {one: printout.meaning(one) for one in self.acronyms}

        def spelt(stems: Subject) -> Subject:
            return stems.union(*(words for one, words in meanings.items() if subject(one) & stems))

        return replace(
            self, clause=spelt(self.clause), sentence=spelt(self.sentence), context=spelt(self.context)
        )


@dataclass(frozen=True)
class Match:
    entry: Entry | None = None
    """Where the page has the figure."""
    rival: Entry | None = None
    """What the page has for the claim's row and year, if that is another figure."""
    related: bool = False
    """The entry's row or sentence is about what the claim is about."""
    firm: bool = False
    """Close enough to count on a page that the claim does not cite."""
    undecided: bool = False
    """The claim's words lead neither to the figure's place nor to any other."""

    @property
    def holds(self) -> bool:
        return self.related and not self.rival


def match(wanted: Wanted, printout: Printout) -> Match:
    equal = [
        entry
        for entry in printout.entries
        if same(wanted.figure, entry.figure, printout.scales, wanted.scales)
    ]
    if wanted.figure.kind is Kind.PERCENT:
        equal = [entry for entry in equal if entry.may_be_percent]
    equal.sort(key=lambda entry: _closeness(wanted, entry), reverse=True)
    matches = [
        Match(
            entry,
            _rival(wanted, entry, equal),
            _related(wanted, entry),
            _firm(wanted, entry),
            _undecided(wanted, entry),
        )
        for entry in equal[:8]
    ]
    if not matches:
        return Match(rival=named_cell(wanted, printout))
    if (rival := matches[0].rival) and rival.name == equal[0].name:
        # The row that fits best has it under another year, so a vaguer place is no evidence.
        matches[1:] = [one for one in matches[1:] if one.entry and wanted.year in one.entry.years]
    return next((one for one in matches if one.holds), matches[0])


def named_cell(wanted: Wanted, printout: Printout) -> Entry | None:
    """The figure that the claim's words and year lead to, whatever it is."""
    claim, labels = wanted.subject, {run for cell in printout.cells for run in cell.row}
    named = [
        entry
        for entry in printout.entries
        if not (entry.figure.is_time or entry.figure.spelt) and entry.figure.kind is wanted.figure.kind
        if entry.run not in labels
        if (
            _names(wanted.clause | wanted.context, entry)
            if entry.row
            else weight(entry.label & claim) >= max(0.7 * weight(claim), 2)
        )
        if not any(same(other, entry.figure, printout.scales, wanted.scales) for other in wanted.others)
    ]
    return max(named, key=lambda cell: _closeness(wanted, cell), default=None)


def _names(claim: Subject, cell: Entry) -> bool:
    return share(cell.label, claim) >= NAMED and weight(cell.label & claim) >= 1


def _closeness(wanted: Wanted, entry: Entry) -> float:
    """Orders a page's figures by how well their words, year and digits fit the claim."""
    fit = weight(entry.described & wanted.subject) + weight(entry.label & wanted.clause) / 2
    year = (wanted.year in entry.years) - 0.5 if wanted.year and entry.years else 0
    exact = (
        entry.figure.readings[:1] == wanted.figure.readings[:1] and entry.figure.spelt <= wanted.figure.spelt
    )
    return (
        fit
        + 1.5 * share(entry.label, wanted.subject)
        + 2 * year
        + exact
        + (entry.figure.kind is wanted.figure.kind) / 2
    )


def _related(wanted: Wanted, entry: Entry) -> bool:
    """The fewer digits a figure has, the likelier it is on the page by chance, and the more must agree."""
    claim, figure = wanted.sentence if _counts_things(wanted, entry) else wanted.subject, wanted.figure
    as_printed = figure.value == entry.figure.value
    if not claim:
        return as_printed or figure.digits > 2
    known = (claim - wanted.names) & entry.printout.subject
    if share(entry.label, claim) >= NAMED or (known and known <= entry.described and weight(known) >= 1):
        return True
    own = (wanted.clause - wanted.names) & entry.printout.subject
    if (figure.digits > 2 and own <= entry.described and weight(own) >= 1) or _beside_another(wanted, entry):
        return True
    close, around = weight(entry.described & claim), weight(entry.surroundings & claim)
    if figure.digits + as_printed > 3:
        unlabelled = not entry.row or weight(entry.label) < 1
        return close > 0.5 or around >= 1 or (unlabelled and weight(known) >= 2)
    if figure.digits + as_printed > 2:
        least = 1 if wanted.year in entry.years else min(2, max(weight(known) / 2, 1))
        return close >= least or around >= max(0.7 * weight(known), 1)
    return close >= max(0.6 * weight(known), 1) or (as_printed and around >= max(0.8 * weight(known), 1))


def _counts_things(wanted: Wanted, entry: Entry) -> bool:
    """Whatever was asked, "8,290 lorries" are not the sales in a table of millions."""
    bare = wanted.figure.kind is Kind.AMOUNT and not (wanted.figure.money or wanted.figure.scale)
    return bool(bare and wanted.trailing and entry.row and entry.printout.units)


def _undecided(wanted: Wanted, entry: Entry) -> bool:
    elsewhere = (wanted.subject - wanted.names - entry.surroundings) & entry.printout.subject
    telling = wanted.figure.digits + (wanted.figure.value == entry.figure.value) > 2
    return telling and weight(elsewhere) < 1 and not _counts_things(wanted, entry)


def _beside_another(wanted: Wanted, entry: Entry) -> bool:
    """Whether another figure of the claim stands in the same row, and fits it. Two do not share a row by chance."""
    printout = entry.printout
    return any(
        _related(replace(wanted, figure=other, others=(), trailing=frozenset()), cell)
        for cell in printout.cells
        if cell.row == entry.row and cell.run is not entry.run
        for other in wanted.others
        if other.digits > 2 and same(other, cell.figure, printout.scales, wanted.scales)
    )


def _firm(wanted: Wanted, entry: Entry) -> bool:
    retold = weight(entry.described & wanted.subject) >= 0.6 * weight(wanted.subject)
    return (
        wanted.figure.digits > 3
        or _names(wanted.subject, entry)
        or (retold and (not entry.row or wanted.figure.digits > 2))
    )


def _rival(wanted: Wanted, entry: Entry, equal: Collection[Entry]) -> Entry | None:
    """Another figure that the claim's words lead to better than to `entry`: in a row, a sentence or another year.

    `equal` are all the places where the page has the claimed figure. `entry` itself is given if it is of
    another year than the claim's, and the page does not have that year at all.
    """
    printout = entry.printout
    rivals = _better_rows(wanted, entry, equal)
    if not rivals and wanted.figure.digits < 3:
        rivals = _retold(wanted, wanted.clause, entry, equal)
    if not rivals and not entry.row:
        rivals = _retold(wanted, wanted.sentence - wanted.names, entry, equal)
    if not rivals and wanted.year and entry.years and wanted.year not in entry.years:
        rivals = [
            other
            for other in printout.entries
            if other.name == entry.name and not other.figure.is_time and wanted.year in other.years
            if other.figure.kind is entry.figure.kind
        ]
        if not rivals and wanted.year not in printout.years:
            return entry
    return max(rivals, key=lambda cell: _closeness(wanted, cell), default=None)


def _better_rows(wanted: Wanted, entry: Entry, equal: Collection[Entry]) -> list[Entry]:
    """The cells of other rows that the claim names better than it names `entry`."""
    printout = entry.printout
    own = wanted.clause - wanted.names
    is_listed = wanted.others and weight(own) >= 1 and own <= entry.label
    # In a sentence about several things, only the words beside the figure say which it is.
    by_clause = is_listed or any(_names(wanted.clause, cell) for cell in printout.cells)
    claim = wanted.clause if by_clause else wanted.subject
    # A row that holds one of the claim's figures is named for that figure's sake.
    taken = [one.row for one in equal]
    if not by_clause or wanted.clause == wanted.sentence:
        taken += [
            cell.row
            for cell in printout.cells
            if any(same(other, cell.figure, printout.scales, wanted.scales) for other in wanted.others)
        ]
    return [
        cell
        for cell in printout.cells
        if cell.row != entry.row and _names(claim, cell)
        if cell.row not in taken or cell.label == entry.label
        if _beats(cell, entry, wanted, claim)
    ]


def _beats(cell: Entry, entry: Entry, wanted: Wanted, claim: Subject) -> bool:
    """Whether the words in `claim` fit `cell` so much better than `entry` that they must mean it."""
    said = claim | wanted.context
    lead = weight(cell.described & said) - weight(entry.described & said)
    known = (claim - wanted.names) & entry.printout.subject
    if entry.row and weight(entry.label) < 1 and not entry.label & claim:
        return known <= cell.described  # A bare "Total" is of whatever its table is about.
    differs = (
        weight(known - entry.label) >= 1 or "other" in entry.label - known or _crossed(known, entry.label)
    )
    if entry.row and known == cell.label and differs:
        return True  # The claim is that row's very name.
    if share(entry.label, wanted.subject if cell.label < entry.label else claim) > 0.99:
        # The claim has all of the entry's label. Only a longer label, or the same under a better title, fits better.
        fuller = entry.label < cell.label and share(cell.label, claim) > 0.99
        return lead > 0.3 if fuller else lead > 0.9 and entry.label == cell.label
    if entry.row:
        whole = cell.label <= claim and cell.label < entry.label and share(entry.label, claim) < NAMED
        alike = 0.05 * entry.figure.value < cell.figure.value < 20 * entry.figure.value
        return lead > 0.5 or (lead > -0.1 and whole and alike)
    return lead > 0.5 and weight(entry.surroundings & cell.label) < weight(cell.label & claim)


def _crossed(claim: Subject, label: Subject) -> bool:
    """Whether the claim and the label each have a word that the other lacks, as "net income" and "gross income"."""
    return "net" in claim - label and weight(label - claim) >= 1


def _retold(wanted: Wanted, claim: Subject, entry: Entry, equal: Collection[Entry]) -> list[Entry]:
    """Figures recur on a page, so the sentence that a claim retells must be the one that has its figure."""
    ahead, printout = 2 if entry.run.wordy > 3 else 3, entry.printout
    least = max(
        weight(entry.described & claim) + ahead, 0.8 * weight(claim & printout.subject), 0.6 * weight(claim)
    )
    return [
        other
        for other in printout.entries
        if other.figure.kind is wanted.figure.kind and not (other.row or other.figure.spelt)
        if weight(other.label & claim) >= least and other.name not in [one.name for one in equal]
        if not any(same(one, other.figure, printout.scales, wanted.scales) for one in wanted.others)
    ]
