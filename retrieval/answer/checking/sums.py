"""Figures that an answer works out from others."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from itertools import combinations, product
from typing import NamedTuple

from retrieval.answer.checking.figures import ANY_SCALE, Figure, Kind
from retrieval.answer.checking.printout import Entry
from retrieval.records import Printed


class Operation(Enum):
    SUM = auto()
    MEAN = auto()
    DIFFERENCE = auto()
    PRODUCT = auto()
    """A percentage of an amount."""
    RATIO = auto()
    """The first operand over the second."""
    INVERSE_RATIO = auto()
    CHANGE = auto()
    """A difference, relative to the older operand."""
    YEARLY_GROWTH = auto()


ANY_OPERATION = frozenset(Operation)
CHANGES = frozenset({Operation.DIFFERENCE, Operation.CHANGE, Operation.YEARLY_GROWTH})
RATIOS = frozenset({Operation.RATIO, Operation.INVERSE_RATIO})
_FREE_OF_UNITS = RATIOS | {Operation.CHANGE, Operation.YEARLY_GROWTH}


@dataclass(frozen=True)
class Operand:
    exact: float
    stated: float
    """As the answer rounded it. A model calculates with either."""
    percent: bool
    shown: str
    printed: tuple[Printed, ...]
    scale_known: bool = False
    year: int = 0
    sources: tuple[Entry, ...] = ()
    operation: Operation | None = None
    """The one that gave it, unless it stands on a page."""


class Group(NamedTuple):
    """Operands that a figure may follow from, and the operations that the claim's words allow."""

    operands: Sequence[Operand]
    allowed: Collection[Operation] = ANY_OPERATION


def calculation(figure: Figure, group: Group) -> Operand | None:
    """How the figure follows from all of the group's operands. The result can be an operand in turn."""
    operands = group.operands
    known = all(one.scale_known for one in operands)
    for values in ([one.exact for one in operands], [one.stated for one in operands]):
        for result, formula, operation in _results(figure, operands, values):
            if operation not in group.allowed:
                continue
            scales = [1.0]
            if not (operation in _FREE_OF_UNITS or figure.kind is Kind.PERCENT or (known and figure.scale)):
                scales += [
                    scale**power for scale in ANY_SCALE for power in (1, -1) if power < 0 or figure.scale
                ]
            if result and any(figure.rounds(result * scale) for scale in scales):
                printed = tuple(dict.fromkeys(source for one in operands for source in one.printed))
                shown = formula.format(*(one.shown for one in operands))
                sources = tuple(entry for one in operands for entry in one.sources)
                percent = figure.kind is Kind.PERCENT
                size = abs(result)
                return Operand(size, size, percent, shown, printed, known, 0, sources, operation)
    return None


def quotients(operands: Sequence[Operand]) -> Iterator[tuple[Operand, Operand]]:
    """The two sides that a formula such as (a + b) / c or a / ((b + c) / 2) may have."""
    for cut in range(1, len(operands)) if 2 < len(operands) < 6 else ():
        yield from product(_sides(operands[:cut]), _sides(operands[cut:]))


def _sides(terms: Sequence[Operand]) -> Sequence[Operand]:
    if len(terms) == 1:
        return [replace(terms[0], year=0)]
    sizes, shown = [abs(one.exact) for one in terms], [one.shown for one in terms]
    printed, plus = tuple(source for one in terms for source in one.printed), f"({' + '.join(shown)})"
    ways = {
        plus: sum(sizes),
        f"({' − '.join(shown)})": 2 * sizes[0] - sum(sizes),
        f"({plus} ÷ {len(terms)})": sum(sizes) / len(sizes),
    }
    return [Operand(value, value, False, formula, printed) for formula, value in ways.items()]


def choices(operands: Sequence[Operand], most: int) -> Iterator[tuple[Operand, ...]]:
    for count in range(2, most + 1):
        yield from combinations(operands, count)


def operand_of(entry: Entry) -> Operand:
    figure, units = entry.figure, entry.printout.units
    percent = figure.kind is Kind.PERCENT
    value = figure.value * (figure.scale or (units[0] if units and not percent else 1))
    value = -value if figure.negative else value
    known = bool(figure.scale) or len(units) == 1
    year = max(entry.years, default=0)
    return Operand(value, value, percent, entry.printed.text, (entry.printed,), known, year, (entry,))


def _results(
    figure: Figure, operands: Sequence[Operand], values: Sequence[float]
) -> Iterator[tuple[float, str, Operation]]:
    """All that can be made of `values`, each with a formula that has a field for each operand."""
    percent = figure.kind is Kind.PERCENT
    sizes = [abs(value) for value in values]
    if all(one.percent == percent for one in operands):
        plus = " + ".join("{}" for _ in operands)
        yield sum(values), plus, Operation.SUM
        yield sum(sizes), plus, Operation.SUM
        for at in sorted(range(len(values)), key=lambda at: -sizes[at]):
            minus = " − ".join(f"{{{index}}}" for index in sorted(range(len(values)), key=lambda n: n != at))
            if 2 * sizes[at] > sum(sizes):
                yield 2 * sizes[at] - sum(sizes), minus, Operation.DIFFERENCE
            yield 2 * values[at] - sum(values), minus, Operation.DIFFERENCE
        if figure.digits > 3:
            yield sum(values) / len(values), f"({plus}) ÷ {len(values)}", Operation.MEAN
    if len(operands) > 2 or not all(values):
        return
    for new, old in ((0, 1), (1, 0)):
        first, second = f"{{{new}}}", f"{{{old}}}"
        if operands[new].percent != operands[old].percent:
            if operands[new].percent and not percent and figure.digits > 2:
                yield values[new] * values[old] / 100, f"{first} × {second}", Operation.PRODUCT
            continue
        if operands[new].percent and figure.digits < 3:
            continue  # Among a few percentages, some ratio is any round number.
        changes = all(one.sources for one in operands)  # The sides of a formula are only divided.
        if changes and percent and not 0 < operands[new].year < operands[old].year:
            yield 100 * (values[new] / values[old] - 1), f"({first} − {second}) ÷ {second}", Operation.CHANGE
        years, growth = operands[new].year - operands[old].year, values[new] / values[old]
        if percent and operands[old].year and years > 1 and growth > 0 and figure.digits > 2:
            formula = f"({first} ÷ {second})^(1/{years}) − 1"
            yield 100 * (growth ** (1 / years) - 1), formula, Operation.YEARLY_GROWTH
        over_time = 0 < operands[new].year != operands[old].year > 0
        if (percent and not over_time) or not (percent or figure.scale):
            ratio = Operation.RATIO if new == 0 else Operation.INVERSE_RATIO
            yield (100 if percent else 1) * values[new] / values[old], f"{first} ÷ {second}", ratio
        if changes and not (percent or figure.scale or figure.money) and figure.value < 1:
            yield values[new] / values[old] - 1, f"({first} − {second}) ÷ {second}", Operation.CHANGE
