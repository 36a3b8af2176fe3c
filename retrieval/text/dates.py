"""Finds the date that a first page gives itself. Dates are text: YYYY, YYYY-MM or YYYY-MM-DD.

The searches of dateparser take a hundred times as long, and take most numbers for dates.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from datetime import date
from enum import IntEnum
from functools import lru_cache, partial
from typing import NamedTuple

from retrieval.text.languages import ENGLISH, recognise
from retrieval.text.months import months
from retrieval.text.terms import alike, fold

_READ, _HEAD, _REACH, _SHORT_LINE = 6000, 400, 80, 30
"""In characters: of a page, of its opening, from a column's label to its date, and beside a date that stands apart."""
_YEAR, _NAME = r"(?P<year>(?:1[89]|20)\d\d)", r"(?<![^\W\d_])(?P<name>[^\W\d_]{3,12})\.?"
_DAY, _SHORT_YEAR = r"(?P<day>\d\d?)(?:st|nd|rd|th|er|o|\.)?", r"(?P<year>\d\d)"
_TO_DAY = r"(?: ?[-–] ?\d\d?(?:st|nd|rd|th|\.)?)?"
_TIME = r"(?=[ ,]*\d\d?:\d\d)"
"""OCR often loses the space before it."""
_START, _END = r"(?<!\d)(?<!\d[./-])", rf"(?:(?![./-]?\d)|{_TIME})"
_DAY_AND_MONTH = r"(?P<first>\d\d?) ?(?P<mark>[-/.]) ?(?P<second>\d\d?) ?(?P=mark) ?"
_SPELLINGS = [
    re.compile(spelling)
    for spelling in (
        rf"{_START}{_YEAR} ?[-/.年년] ?(?P<month>\d\d?) ?[-/.月월] ?(?P<day>\d\d?)(?:(?!\d)|{_TIME})",
        rf"{_START}{_DAY_AND_MONTH}{_YEAR}{_END}",
        rf"{_START}(?P<first>\d\d(?=\.\d\d)|\d\d?(?=/))(?P<mark>[/.])(?P<second>\d\d?)(?P=mark){_SHORT_YEAR}{_END}",
        rf"(?<!\d){_DAY}{_TO_DAY}[ /-]*(?:(?:day )?of |de )?{_NAME}[ ,/-]*(?:del? )?{_YEAR}(?:(?!\d)|{_TIME})",
        rf"{_NAME}[ /-]*(?:the )?{_DAY}{_TO_DAY}[ ,/-]+{_YEAR}(?:(?!\d)|{_TIME})",
        rf"{_START}{_YEAR}\.?[ /-]{_NAME}[ /-]{_DAY}(?![\d:])",
        rf"(?<![\w-])(?P<day>\d\d?)(?P<mark>[-/]?){_NAME}(?P=mark){_SHORT_YEAR}(?![\w:-])",
        rf"(?<!\d){_DAY} {_NAME} ['’]?{_SHORT_YEAR}(?:$|{_TIME})",
        rf"{_NAME}[ ,-]+(?:de )?{_YEAR}{_END}",
        rf"{_NAME} ['’]{_SHORT_YEAR}(?!\d)",
        rf"{_START}{_YEAR} ?[年년] ?(?P<month>\d\d?) ?[月월]",
        rf"(?:©|copyright)(?: ?\(c\))? ?{_YEAR}(?!\d)",
    )
]
"""The most exact first."""
_DOUBTFUL = [
    re.compile(spelling)
    for spelling in (
        rf"{_START}{_DAY_AND_MONTH}{_SHORT_YEAR}{_END}",
        rf"{_START}{_YEAR}(?P<month>\d\d)(?P<day>\d\d){_END}",
        rf"{_START}{_YEAR}[-/](?P<month>\d\d){_END}",
        rf"{_START}(?P<month>\d\d?)[./]{_YEAR}{_END}",
    )
]
"""As often a version, a code or an account. They count only after a label, or before a time."""
_OF_A_YEAR = re.compile(
    rf"(?=.*\b(?:report|edition|spring|summer|autumn|fall|winter|q[1-4]|\w*bericht|rapport|informe)\b).*?\b{_YEAR}\b"
)
_MAY_HOLD = re.compile(
    r"[0-9](?:(?<=1)[89]\d\d|(?<=2)0\d\d| ?[-./] ?\d\d? ?[-./] ?\d|\.?[-/ ]?[^\W\d_]{3,12}\.?[-/ ]?\d\d|(?<=['’].)\d)"
)
"""A year, or a day and a month. Starting with a digit lets the search skip from one to the next."""
_BEFORE, _AFTER = 40, 24
"""How far a date reaches on either side of that, in characters."""
_DATE = r"(?:\b(?:date|dated|fecha|data|dato|дата)\b|datum|日期|日付)"
_LABEL = re.compile(rf"(?:{_DATE}|\b(?:issued?|published|sent|stand))(?: on)?\W*(?:\w+day\W*)?$")
_HEAD_OF_COLUMN = re.compile(rf".*?{_DATE}")
_OF_THE_DOCUMENT = re.compile(r"(?:invoice|statement|issue|bill|receipt|rechnung|factur|fattur)\D{0,14}$")
_OF_AN_EVENT = re.compile(
    r"(?:\b(?:delivery|start|end|renewal|effective|arrival|departure|check.?(?:in|out)|appointment|ship\w*) date"
    r"|(?:liefer|leistungs)datum)\W*$"
)
_OF_SOMETHING_ELSE = re.compile(
    r"(?:\b(?:due|born|dob|until|by|before|since|deadline|accessed|retrieved|bis)\b"
    r"|birth|expir|fallig|geburt|echeance|naissance|vencimiento|nacimiento|scadenza|verval)[^\d.]{0,14}$"
)
_AMERICAN, _BRITISH = re.compile(r"\$|\b[A-Z]{2} \d{5}\b"), re.compile(r"[£€₹]|\b(?:VAT|GST|Ltd)\b")
_FILING = re.compile(r"(?:19[7-9]|20[0-3])\d(?:\d{4}|-\d\d)")
"""Those of the doubtful spellings by which people and devices name files."""
_BY_A_PROGRAM = re.compile(r"^\w* ?(?:scan|screen ?shot|bildschirm|img|image|photo)|\.(?:emlx?|msg)$")
_STORED = re.compile(r"(?!0|1[0-5])\d{4}(?:-(?:0[1-9]|1[0-2])(?:-(?:0[1-9]|[12]\d|3[01]))?)?")


class Prominence(IntEnum):
    IN_PROSE, IN_OPENING, APART, LABELLED, OWN = range(5)


class _Printed(NamedTuple):
    prominence: Prominence
    date: str


def own_date(stated: str, first_page: str, pictorial: bool = False, scanned: bool = False) -> str:
    """`stated` is from the file's metadata, which for a scan or a download only says when the file was made.

    So it gives way to any date on a scan, to one that stands apart on a slide or cover, and to a labelled one.
    """
    stated = stated if _STORED.fullmatch(stated) else ""
    least = Prominence.IN_OPENING
    if scanned:
        least = Prominence.IN_PROSE
    elif stated:
        least = Prominence.APART if pictorial else Prominence.LABELLED
    printed = [one for one in _printed(first_page[:_READ]) if one.prominence >= least]
    if not printed or (not scanned and any(stated.startswith(one.date) for one in printed)):
        return stated
    return max(printed, key=lambda one: (one.prominence, len(one.date))).date


def named_date(own: str, path: str) -> str:
    """A document's date, given its file's name: "2019-04-02 Tax.pdf" says more than the day of a download.

    A scanner's stamp, a mail's subject and what may be a serial number count only where the document has no date.
    """
    found, is_weak = _in_name(path[path.rfind("/") + 1 :])
    return own if own.startswith(found) or (own and is_weak) else found


@lru_cache(maxsize=50_000)
def _in_name(name: str) -> tuple[str, bool]:
    if not re.search(r"(?:19|20)\d\d", name):
        return "", False
    if _STORED.fullmatch(name, 0, 10) and name[10:11] in (" ", "."):  # Daily notes and mail, by the thousand.
        with suppress(ValueError):
            return date.fromisoformat(name[:10]).isoformat(), bool(_BY_A_PROGRAM.search(name.lower()))
    plain = alike(fold(name.rpartition(".")[0] or name))
    plain = re.sub(r"(?<=\d{4})_(\d\d)_(?=\d\d(?!\d))", r"-\1-", plain).replace("_", " ")
    for (start, end), found, doubtful in _dates_in(plain, months(""), partial(_day_first, "", "")):
        if len(found) > 4 and (not doubtful or _FILING.fullmatch(plain, start, end)):
            if _OF_SOMETHING_ELSE.search(plain, 0, start):
                continue
            may_be_serial = doubtful and (start > 0 or plain[start:end].isdigit())
            return found, may_be_serial or bool(_BY_A_PROGRAM.search(name.lower()))
    return "", False


def spelled(value: str) -> str:
    """Of a property that is known to be a date, in any spelling, or "" if it is none."""
    if re.fullmatch(r"1\d{9}(\d{3})?", value):  # Seconds or milliseconds since 1970.
        return date.fromtimestamp(int(value[:10])).isoformat()
    return next((one.date for one in _printed(f"Date: {value[:_HEAD]}")), "")


def around_date(text: str) -> tuple[str, str] | None:
    """What stands before and after its date, folded. None unless it has just one, and that is in no doubt."""
    plain = " ".join(alike(fold(text)).split())
    match _dates_in(plain, months(""), day_first=lambda: True):
        case [((start, end), _, False)]:
            return plain[:start], plain[end:]
    return None


def _printed(text: str) -> Iterator[_Printed]:
    if not _MAY_HOLD.search(plain := alike(fold(text))):
        return
    language = recognise(text)
    names, day_first = months(language), partial(_day_first, text, language)
    offset, above = 0, ""
    heads: list[tuple[int, str]] = []
    """Labels that still wait for their dates, as in a table's first row, each with its offset."""
    for line in filter(None, (" ".join(line.split()) for line in plain.splitlines())):
        heads = [head for head in heads if offset - head[0] < _REACH]
        dates, after = _dates_in(line, names, day_first), 0
        for (start, end), found, doubtful in dates:
            before, after = line[after:start].strip(), end
            if heads and not _LABEL.search(before):
                before = f"{heads.pop(0)[1]} {before}"
            before = before or (above if len(above) <= _SHORT_LINE and not start else "")
            labelled = bool(_LABEL.search(before)) and len(before) <= 2 * _SHORT_LINE
            if _OF_SOMETHING_ELSE.search(before) or (
                doubtful and not (labelled or re.match(_TIME, line[end:]))
            ):
                continue
            if _OF_AN_EVENT.search(before):
                yield _Printed(Prominence.IN_OPENING, found)
            elif labelled:
                yield _Printed(
                    Prominence.OWN if _OF_THE_DOCUMENT.search(before) else Prominence.LABELLED, found
                )
            elif len(line) - (end - start) <= _SHORT_LINE:
                yield _Printed(Prominence.APART, found)
            elif found <= date.today().isoformat():
                yield _Printed(
                    Prominence.IN_OPENING if offset + start < _HEAD else Prominence.IN_PROSE, found
                )
        if not dates and len(line) <= 2 * _SHORT_LINE and _LABEL.search(line):
            heads += [(offset, head) for head in _HEAD_OF_COLUMN.findall(line)]
        if not dates and offset < _HEAD and len(line) <= _SHORT_LINE and (year := _OF_A_YEAR.match(line)):
            yield _Printed(Prominence.IN_OPENING, year["year"])
        offset, above = offset + len(line), line


def _dates_in(
    line: str, names: Mapping[str, int], day_first: Callable[[], bool]
) -> list[tuple[tuple[int, int], str, bool]]:
    """Each with its span, and whether its spelling is doubtful."""
    found: list[tuple[tuple[int, int], str, bool]] = []
    for stretch in _promising(line):
        for spelling in (*_SPELLINGS, *_DOUBTFUL):
            for match in spelling.finditer(line, *stretch):
                is_cut = match.end() == stretch[1] < len(line)
                if not (
                    is_cut or any(start < match.end() and match.start() < end for (start, end), *_ in found)
                ):
                    with suppress(KeyError, ValueError):
                        day = _date_of(match.groupdict(), names, day_first)
                        found.append((match.span(), day, spelling in _DOUBTFUL))
    return sorted(found)


def _promising(line: str) -> list[tuple[int, int]]:
    """The stretches that may hold a date. A line of a note is a whole paragraph, and the spellings are slow."""
    stretches: list[tuple[int, int]] = []
    for sign in _MAY_HOLD.finditer(line):
        start = max(sign.start() - _BEFORE, 0)
        if stretches and start <= stretches[-1][1]:
            start = stretches.pop()[0]
        stretches.append((start, sign.end() + _AFTER))
    return stretches


def _date_of(parts: Mapping[str, str], names: Mapping[str, int], day_first: Callable[[], bool]) -> str:
    """Raises KeyError for a word that is no month, and ValueError for a day that no calendar has."""
    year = int(parts["year"])
    if year < 100:
        year += 2000 if 2000 + year <= date.today().year + 1 else 1900
    if "first" in parts:
        day, month = int(parts["first"]), int(parts["second"])
        if month > 12 or (day <= 12 and parts["mark"] != "." and not day_first()):
            day, month = month, day
        return date(year, month, day).isoformat()
    month = names[parts["name"]] if "name" in parts else int(parts.get("month", 1))
    whole = date(year, month, int(parts.get("day", 1))).isoformat()
    return "-".join(whole.split("-")[: len(parts.keys() - {"mark"})])


@lru_cache(maxsize=1)
def _day_first(text: str, language: str) -> bool:
    """Whether 03/04 is in April: by the page's other dates, its language, its money, or else this machine's region."""
    for first, second in re.findall(r"\b(\d\d?)/(\d\d?)/\d\d", text):
        if (int(first) > 12) != (int(second) > 12):
            return int(first) > 12
    if language not in ("", ENGLISH) or _BRITISH.search(text):
        return True
    if _AMERICAN.search(text):
        return False
    from babel import default_locale

    return not (default_locale("LC_TIME") or "en_US").startswith("en_US")
