"""The days that a filter's value stands for."""

import re
from calendar import monthrange
from datetime import date, timedelta
from typing import NamedTuple

ANY, RANGE = "any", ".."
DAYS_BACK = {"today": 0, "yesterday": 1}


class Period(NamedTuple):
    """None is an open end."""

    first: date | None = None
    last: date | None = None


def period(value: str) -> Period:
    """A year, month or day, or two of them with ".." between, of which one may be left out. Raises ValueError."""
    if value == ANY:
        return Period()
    start, ranged, end = value.partition(RANGE)
    if not ranged:
        end = start
    ends = [days(one) for one in (start, end) if one]
    first, last = min(one[0] for one in ends), max(one[1] for one in ends)
    return Period(first if start else None, last if end else None)


def days(value: str) -> tuple[date, date]:
    """The first and the last of a year, a month or a day. Raises ValueError."""
    if value in DAYS_BACK:
        day = date.today() - timedelta(DAYS_BACK[value])
        return day, day
    if not re.fullmatch(r"[1-9]\d{3}([-/]\d\d?){0,2}", value):
        raise ValueError(value)
    match [int(part) for part in re.split("[-/]", value)]:
        case [year]:
            return date(year, 1, 1), date(year, 12, 31)
        case [year, month]:
            return date(year, month, 1), date(year, month, monthrange(year, month)[1])
        case parts:
            return date(*parts), date(*parts)
