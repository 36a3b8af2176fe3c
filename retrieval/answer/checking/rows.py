"""The cells that a figure may be worked out from, where a claim names their rows and does not repeat them."""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import combinations, pairwise

from retrieval.answer.checking.claims import Claim
from retrieval.answer.checking.figures import Figure, Kind
from retrieval.answer.checking.matching import NAMED
from retrieval.answer.checking.printout import Entry, Printout
from retrieval.answer.checking.subjects import DOWN, UP, Subject, share, weight
from retrieval.answer.checking.sums import (
    ANY_OPERATION,
    CHANGES,
    RATIOS,
    Group,
    Operand,
    Operation,
    operand_of,
)

_CHANGE = re.compile(
    rf"(?i)\b(?:(?:{UP}|{DOWN})\b|chang|differ|higher|lower|more|less|gap|improv|reduc|gain|expan|contract"
    r"|yoy|year-o|exceed|cagr)"
)
_COMBINED = re.compile(
    r"(?i)\b(?:combin|together|sum|plus|minus|ratio|margin|rate|divided|times|per\b)|% +of\b|\w-to-\w"
)
_SHARE = re.compile(r"(?i)%\W* of\b|\b(?:share|portion|proportion|percentage) of\b|margin")
_OVER_YEARS = re.compile(r"(?i)\b(?:total|cumulativ|average|combin|sum)")


def announces(text: str) -> bool:
    """Whether it speaks of a calculation."""
    return bool(_CHANGE.search(text) or _COMBINED.search(text)) or "=" in text


def from_rows(
    claim: Claim, figure: Figure, rows: Sequence[list[Entry]], beside: Sequence[Operand]
) -> Iterator[Group]:
    """Tries a change along one row, a sum over its years, two rows combined, and then a share of a total.

    `beside` are the claim's other figures. The fewer digits a figure has, the more must the claim say of how it
    was reached, since a round number follows from some cells by chance.
    """
    stated = [operand.sources[0] for operand in beside if len(operand.sources) == 1]
    # A claim that gives both ends of its change is held to those.
    both_ends = len({entry.printed.passage for entry in stated}) < len(stated)
    introduced = claim.text + (claim.lead.text if claim.lead else "")
    years = {one.year for one in claim.figures if one.year}
    for cells in [] if both_ends else rows[: max(len(beside), 1)][:2]:
        if _CHANGE.search(introduced.casefold().replace(cells[0].name.casefold(), "")):
            pairs = combinations(cells, 2) if len(years) > 1 else pairwise(cells)
            yield from (_group(pair, CHANGES) for pair in pairs if _of_years(pair, years))
        if len(years) > 1 and figure.digits > 2 and _OVER_YEARS.search(introduced):
            spanned = [one for one in cells if min(years) <= max(one.years, default=0) <= max(years)]
            if len(spanned) > 1:
                yield _group(spanned)
    if _COMBINED.search(introduced) and figure.digits > 1:
        dated = years or {operand.year for operand in beside if operand.year}
        divides = figure.kind is Kind.PERCENT and not _CHANGE.search(introduced)
        yield from (
            _group(pair, RATIOS if divides and pair[0].figure.kind is Kind.AMOUNT else ANY_OPERATION)
            for one, other in combinations(rows, 2)
            for pair in zip(one, other, strict=False)
            if figure.digits > 2 or all(cell.figure.kind is Kind.AMOUNT for cell in pair)
            if _of_years(pair, dated)
        )
    if figure.kind is Kind.PERCENT and (_SHARE.search(introduced) or (stated and figure.digits > 2)):
        named = next((cells for cells in rows if not _is_revenue(cells[0])), [])
        for part in stated or [cell for cell in named if _of_years([cell], years)]:
            yield from (_group((part, whole), {Operation.RATIO}) for whole in _wholes(part))


def named_rows(claim: Subject, printout: Printout, stated: Sequence[Operand]) -> list[list[Entry]]:
    """The few rows that a claim names best, or from which the answer has just taken a figure."""
    rows: dict[object, list[Entry]] = {}
    used = {printed for operand in stated for printed in operand.printed}
    texts = {printed.text.strip("$ ") for printed in used}
    for cell in printout.cells:
        rows.setdefault(tuple(cell.row), []).append(cell)

    def fit(cells: list[Entry]) -> float:
        if any(cell.printed in used for cell in cells if cell.run.text.strip("$ ") in texts):
            return 100
        label = cells[0].label
        return weight(cells[0].described & claim) + share(label, claim) if share(label, claim) >= NAMED else 0

    def likeness(cells: list[Entry]) -> float:
        shared = weight(cells[0].label & claim)
        return (
            shared + weight(cells[0].surroundings & claim) + share(cells[0].label, claim)
            if shared >= 1
            else 0
        )

    named = sorted(filter(fit, rows.values()), key=fit, reverse=True)[:3]
    if any(weight(cells[0].label) >= 1 for cells in named):
        return named
    alike = sorted(filter(likeness, rows.values()), key=likeness, reverse=True)
    return [*alike[:1], *named]


def _wholes(part: Entry) -> list[Entry]:
    """What a cell may be a share of: a total or its own row further down its column, or the revenue above."""
    left, _, right, _ = part.run.box
    larger = [
        cell
        for cell in sorted(part.printout.cells, key=lambda cell: abs(cell.run.middle - part.run.middle))
        if cell.run.box[0] < right and cell.run.box[2] > left and cell.figure.value > part.figure.value
    ]
    under = [
        cell
        for cell in larger
        if cell.run.middle > part.run.middle and ("total" in cell.label or cell.label <= part.label)
    ]
    over = [cell for cell in larger if cell.run.middle < part.run.middle and _is_revenue(cell)]
    return [*under[:2], *over[:1]]


def _of_years(cells: Sequence[Entry], years: set[int]) -> bool:
    """Whether the cells are of the years that a claim speaks of."""
    theirs = set[int]().union(*(cell.years for cell in cells))
    return not (years and theirs) or years <= theirs


def _is_revenue(cell: Entry) -> bool:
    return cell.label - {"total"} == {"revenu"}


def _group(cells: Sequence[Entry], allowed: Collection[Operation] = ANY_OPERATION) -> Group:
    return Group(list(map(operand_of, cells)), allowed)
