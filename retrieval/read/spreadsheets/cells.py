"""What every kind of spreadsheet is parsed into."""

import locale
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from functools import lru_cache
from typing import NamedTuple

from xlfmt import format_value

from retrieval.read.payloads import without_payloads

Value = str | float | bool | date | time | timedelta
"""An empty cell holds ""."""
# Excel shows these as the computer's locale writes dates, and an index must read the same on every computer.
_LOCAL_DATES = {"mm-dd-yy": "yyyy-mm-dd", "m/d/yy": "yyyy-mm-dd", "m/d/yy h:mm": "yyyy-mm-dd hh:mm"}
_SHORTEST_WITH_PAYLOAD = 300
_LANGUAGE = re.compile(r"\[\$-(?:([a-z]{2,3})-[A-Z]\w+|[0-9A-Fa-f]*?([0-9A-Fa-f]{3,4}))\]")
_DATE_PART = re.compile(
    r'(?i)"[^"]*"|\[[^\]]*\]|\\.|(?P<name>m{3,4}(?!m)|d{3,4})|m+|(?P<dot>\.(?!0))|(?P<era>\bg+e+(?![a-z]))'
)
MOST_COLUMNS = 16_384


class Look(NamedTuple):
    number_format: str = "General"
    bold: bool = False
    fill: tuple[int, int, int] | None = None


PLAIN = Look()


class Row(NamedTuple):
    number: int
    values: Sequence[Value]
    """From the first column."""
    looks: Sequence[Look] = ()
    """May end before `values` does."""

    def look(self, column: int) -> Look:
        return self.looks[column] if column < len(self.looks) else PLAIN

    def shown(self) -> list[str]:
        return [_shown(value, self.look(column).number_format) for column, value in enumerate(self.values)]


class Sheet(NamedTuple):
    name: str
    rows: Iterable[Row]


class Picture(NamedTuple):
    sheet: str
    row: int
    member: str
    """Its name in the workbook's archive."""


@dataclass(frozen=True)
class Workbook:
    sheets: Iterable[Sheet]
    """Read as they are asked for: each sheet's rows must be used up before the next sheet is taken."""
    title: str = ""
    author: str = ""
    date: str = ""
    pictures: Sequence[Picture] = ()
    """Complete once the sheets have been used up."""


def _shown(value: Value, number_format: str) -> str:
    if not isinstance(value, str):
        value = _formatted(value, number_format)
    elif len(value) > _SHORTEST_WITH_PAYLOAD:
        value = without_payloads(value.encode(errors="replace"))
    return " ".join(value.split())


@lru_cache(maxsize=10_000, typed=True)
def _formatted(value: Value, number_format: str) -> str:
    if number_format.lower() not in ("general", "@", ""):
        number = value / timedelta(days=1) if isinstance(value, timedelta) else value
        if isinstance(value, date | time):
            number_format = _of_date(number_format, value)
        try:
            text = str(format_value(number, _LOCAL_DATES.get(number_format, number_format)))
        except (ArithmeticError, LookupError, TypeError, ValueError):
            text = "#"
        if not text.startswith("#") or text.strip("#"):  # Else the format cannot show this value.
            return text
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float):  # Excel would shorten a barcode to 4.00638E+12.
        return f"{value:.0f}" if value.is_integer() and abs(value) < 1e16 else f"{value:.11g}"
    return value.isoformat(" ") if isinstance(value, datetime) else str(value)


def _of_date(number_format: str, day: date | time) -> str:
    """xlfmt drops the dots of dd.mm.yyyy, and knows neither Japanese eras nor any language but English."""
    language = _language(number_format)

    def mended(part: re.Match[str]) -> str:
        if part["name"] and language and isinstance(day, date):
            from babel.dates import format_date

            return f'"{format_date(day, part[0].upper().replace("D", "E"), language)}"'
        return "\\." if part["dot"] else "yyyy" if part["era"] else part[0]

    return _DATE_PART.sub(mended, number_format)


def _language(number_format: str) -> str:
    """The one that it names, as in [$-407] or [$-de-DE], unless that is English."""
    if not (named := _LANGUAGE.search(number_format)):
        return ""
    from babel.localedata import exists

    code = int(named[2] or "0", 16)
    name = named[1] or locale.windows_locale.get(code) or locale.windows_locale.get(0x400 | code & 0x3FF, "")
    language = name.partition("_")[0]
    return language if language not in ("", "en") and exists(language) else ""
