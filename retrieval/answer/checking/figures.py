"""Figures and dates in running text, however they are written, and when two are the same."""

import math
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto

from retrieval.records import Span

SCALES = {
    **dict.fromkeys(("thousand", "k"), 1e3),
    **dict.fromkeys(("万",), 1e4),
    **dict.fromkeys(("lakh", "lac"), 1e5),
    **dict.fromkeys(("million", "millionen", "millones", "mio", "mln", "mn", "mm", "m"), 1e6),
    **dict.fromkeys(("crore",), 1e7),
    **dict.fromkeys(("億", "亿"), 1e8),
    **dict.fromkeys(("billion", "milliard", "milliarden", "mrd", "bln", "bn", "b"), 1e9),
    **dict.fromkeys(("trillion", "tn"), 1e12),
}
ANY_SCALE = (1e3, 1e6, 1e9)
_SPELT = """two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
    seventeen eighteen nineteen twenty""".split()  # noqa: SIM905
_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()  # noqa: SIM905
_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|(?-i:May|MAY)|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b\.?"
)
_DAY = r"(?:[12]\d|3[01]|0?[1-9])(?:st|nd|rd|th)?\b(?![.,]\d{1,3}\b|\s?%)"
_YEAR = r"(?:1[6-9]|20)\d\d(?!\d)"
_GAP = r"[ \n\xa0]{0,3}"
_FIGURE = r"""(?<![a-z\d])(?:
    (?P<date>{month}{gap}{day}(?:,?{gap}{year})? | {day}{gap}(?:of\ )?{month}(?:,?{gap}{year})?
        | {month},?{gap}{year})
  | (?P<digits_date>{year}-\d\d-\d\d | \d\d?(?P<stroke>[/.])\d\d?(?P=stroke)(?:{year}|(?<=/)\d\d\b))
  | (?:[fc]y\ ?|fiscal\ (?=\d{{4}})|[1-4][qh])['’]?(?P<fiscal>{year}|\d\d(?!\d))
  | (?P<name>(?:pages?|pp?\.|notes?|items?|tables?|figures?|fig\.|sections?|chapters?|steps?|slides?|exhibit|form
        |part|level|tier|rule|source)\ \d{{1,3}}(?:\.\d+)*(?:\ ?[-–]\ ?\d+)?(?!,?\d|\ ?%|\ [mb]illion)
        | (?<=@)\d+ | \d+-[kq]\b | \d+\([a-z]\) | [1-4][qh]\b
        | (?!usd|eur|gbp|chf|inr|rs)(?-i:[A-Z][A-Za-z]*-?)\d+(?:\.\d+)*(?!,?\d))
  | (?P<share>(?P<some>one|{spelt})[-\ ]in[-\ ](?P<among>three|four|five|ten)\b
        | (?<!first\ )(?<!second\ )half(?=\sof\b))
  | (?P<spelt>{spelt})\b(?:\ (?P<spelt_scale>[mb]illion|thousand))?
  | (?P<open>\((?=[^()]{{1,20}}\))|[-−–](?<![\w%)].)(?=[$€£\d]))?
    (?P<money>(?:us|a|c)?\\?[$€£¥₹]|usd|eur|gbp|chf|inr|rs\.?)?(?(money){gap})(?P<minus>[-−(])?
    (?P<number>\d{{1,3}}(?:[{spaces}'’]\d{{3}})+(?:[.,]\d+)?(?!\d) | \d+(?:(?:[.,]|\{{,\}})\d+)* | \.\d+)
    (?P<close>\ ?\))?
    (?:{gap}(?P<percent>\\?%|per\ ?cent(?:age\ points?)?\b|pp\b|ppts?\b)
      | {gap}(?P<points>basis\ points?|bps?\b)
      | (?:{gap}|-)(?P<scale>{words}|(?(money)[kmb]|(?-i:(?<=\d)[kKMB]))|(?(money)mm|(?!)))s?(?![a-z]))?
)"""


def _pattern(spaces: str) -> re.Pattern[str]:
    words = "|".join(sorted(SCALES.keys() - {"k", "m", "mm", "b"}, key=len, reverse=True))
    parts = {"month": _MONTH, "day": _DAY, "year": _YEAR, "gap": _GAP, "spelt": "|".join(_SPELT)}
    return re.compile(_FIGURE.format(**parts, words=words, spaces=spaces), re.IGNORECASE | re.VERBOSE)


_PATTERNS = {False: _pattern("\xa0\u2009\u202f"), True: _pattern("\xa0\u2009\u202f ")}
_UNIT = re.compile(
    r"(?<![\d.] )(?<!\d)\b(thousand|[mb]illion|crore|lakh|lac)s?\b|[$€£(] ?['’]?(000|mm?|bn)s?\b", re.I
)
_HEDGE = re.compile(r"(?i)(?:about|around|approx\w*\.?|roughly|some|close to|[~≈])\W*$")
_BOUND = re.compile(r"(?i)\b(?:(over|above|more than|exceed\w*)|(?:less|fewer) than|nearly|almost|under)\W*$")
_COMPARED = re.compile(
    r"(?i)\b(?:from|than|compared|versus|vs|against|over|since|prior|previous|before|after)(?:\W+(?:to|with|the|a|in|at|of|as|end|year|fiscal|about|approximately))*\W*$"
)
_BOTH_LISTED = re.compile(rf"\d(?: [mb]illion|%)? and \$?[\d.,]+\D[^$%;]{{0,30}}?{_YEAR},? and {_YEAR}")
_CENTS = re.compile(r"(?i)\s?(?:cents?\b|cps\b|¢|pence\b)")
_APART = re.compile(r"(?i)[,;|]|\b(?:and|while|but|to|up|down|whereas)\b")


class Kind(Enum):
    AMOUNT = auto()
    PERCENT = auto()
    YEAR = auto()
    DATE = auto()


@dataclass(frozen=True)
class Figure:
    span: Span
    kind: Kind
    readings: tuple[tuple[float, float], ...] = ()
    """Each size that the digits can mean, with how far rounding may have moved it."""
    scale: float | None = None
    money: bool = False
    negative: bool = False
    spelt: bool = False
    side: int = 0
    """1 after "over", and -1 after "nearly"."""
    dates: tuple[tuple[int, int, int], ...] = ()
    """Each year, month and day that it can mean, with 0 for what it leaves out."""

    @property
    def value(self) -> float:
        return self.readings[0][0]

    @property
    def year(self) -> int:
        return self.dates[0][0] if self.dates else 0

    @property
    def is_time(self) -> bool:
        return bool(self.dates)

    @property
    def digits(self) -> int:
        """How many are significant. The more, the less likely is a match by chance."""
        value, slack = self.readings[0]
        return int(math.log10(max(value / (2 * slack), 1)) + 1e-9) + 1

    def rounds(self, exact: float, scales: Collection[float] = ()) -> bool:
        """Without a scale of its own, it may have one of `scales`."""
        return any(
            abs(value * scale - abs(exact)) <= slack * scale * (1 + 1e-9)
            and self.side * (value * scale - abs(exact)) <= slack * scale / 2
            for value, slack in self.readings
            for scale in ([self.scale] if self.scale else [1, *scales])
        )


def figures(text: str, spaced: bool = True) -> Iterator[Figure]:
    """With `spaced`, "8 290" is one figure."""
    for found in _PATTERNS[spaced].finditer(text):
        if found["date"] or found["digits_date"]:
            yield Figure(found.span(), Kind.DATE, dates=_dates(found[0]))
        elif found["fiscal"]:
            yield Figure(found.span(), Kind.YEAR, dates=((_full_year(int(found["fiscal"])), 0, 0),))
        elif found["share"]:
            some, among = (
                (["one", *_SPELT].index(word.lower()) + 1 for word in found.group("some", "among"))
                if found["some"]
                else (1, 2)
            )
            yield Figure(found.span(), Kind.PERCENT, ((100 * some / among, 0.5),), spelt=True)
        elif found["spelt"]:
            value, scale = _SPELT.index(found["spelt"].lower()) + 2, (found["spelt_scale"] or "").lower()
            yield Figure(found.span(), Kind.AMOUNT, ((value, 0.5),), SCALES.get(scale), spelt=True)
        elif found["number"] and (figure := _number(found)):
            yield figure


def units(text: str) -> list[float]:
    """The scales that a text declares for its bare figures, as in "($ in millions)"."""
    named = [(found[1] or found[2]).lower() for found in _UNIT.finditer(text)]
    return list(dict.fromkeys(SCALES.get(name, 1e3) for name in named))


def same(claimed: Figure, printed: Figure, scales: Collection[float], said: Collection[float]) -> bool:
    """`scales` are those that the page's bare figures may have, and `said` those of the answer's."""
    if not (claimed.readings and printed.readings):
        return False
    percent = claimed.kind is Kind.PERCENT
    if printed.kind is Kind.PERCENT and (claimed.money or (claimed.scale and not percent)):
        return False
    for value, slack in printed.readings:
        if percent:
            if printed.money or (printed.scale and printed.kind is not Kind.PERCENT):
                return False
            sizes = [value * (printed.scale or 1)]
            if printed.kind is not Kind.PERCENT:
                sizes += [
                    value * (claimed.scale or 1),
                    *([100 * value] if value < 1 and slack < 0.01 else []),
                ]
        else:
            sizes = [value, *(value * scale for scale in ([printed.scale] if printed.scale else scales))]
        if any(claimed.rounds(size) for size in sizes):
            return True
        if not percent and any(claimed.rounds(size, said) for size in sizes[1:]):
            return True
    return False


def years_of(text: str, found: Sequence[Figure]) -> dict[Figure, int]:
    """The year that a sentence gives to each of its amounts, where it leaves no doubt."""
    found = [one for one in found if not one.spelt and (one.year or not one.is_time)]
    if "respectively" in text or _BOTH_LISTED.search(text):
        times = [one.year for one in found if one.year]
        kinds = [[one for one in found if one.kind is kind] for kind in (Kind.AMOUNT, Kind.PERCENT)]
        fitting = [kind for kind in kinds if len(kind) == len(times) == len(set(times))]
        return {one: year for kind in fitting for one, year in zip(kind, times, strict=True)}
    years, taken = {}, set()
    lone = len(found) == 2
    for before, one, after, then in zip(
        [None, *found], found, [*found[1:], None], [*found[2:], None, None], strict=False
    ):
        if one.is_time:
            continue
        between = text[one.span[1] : after.span[0]] if after else ""
        listed = after and then and then.year and then.span[0] - after.span[1] < 9
        close = lone or (len(between) < 60 and not _APART.search(between))
        if after and after.year and close and not (listed or _COMPARED.search(between)):
            years[one] = after.year
            taken.add(after)
        elif before and before.year and before not in taken:
            alone = not any(other.year and 0 < before.span[0] - other.span[1] < 20 for other in found)
            if alone and not any(
                _COMPARED.search(text, max(at - 30, 0), at) for at in (before.span[0], one.span[0])
            ):
                years[one] = before.year
    return years


def _number(found: re.Match[str]) -> Figure | None:
    digits = found["number"].replace("{,}", ",")
    start, end = found.span()
    bracketed = bool(found["close"]) and "(" in (found["open"], found["minus"])
    if found["open"] == "(" and not bracketed:
        start += 1
    if found["close"] and end == found.end("close") and not bracketed:
        end = found.end("number")
    before = found.string[max(start - 20, 0) : start]
    if len(digits) > 30 or not (readings := _readings(digits, before)):
        return None
    if _CENTS.match(found.string, end):
        readings += tuple((value / 100, slack / 100) for value, slack in readings)
    if re.fullmatch(_YEAR, digits) and int(digits) >= 1900 and not (found["money"] or found["scale"]):
        return Figure(found.span("number"), Kind.YEAR, readings, dates=((int(digits), 0, 0),))
    return Figure(
        (start, end),
        Kind.PERCENT if found["percent"] or found["points"] else Kind.AMOUNT,
        readings,
        0.01 if found["points"] else SCALES.get((found["scale"] or "").casefold()),
        bool(found["money"]),
        bracketed or bool({found["open"], found["minus"]} - {None, "("}),
        side=(1 if bound[1] else -1) if (bound := _BOUND.search(before)) else 0,
    )


def _readings(digits: str, before: str) -> tuple[tuple[float, float], ...]:
    """In 1.234 the point may part thousands, and in 8,29 the comma cannot."""
    digits = re.sub(r"[^\d.,]", "", digits)
    readings = []
    for point, comma in (".,", ",."):
        whole, _, fraction = digits.partition(point)
        grouped = re.fullmatch(rf"\d*|[1-9]\d{{0,2}}(?:[{comma}]\d{{2,3}})*[{comma}]\d{{3}}", whole)
        if grouped and re.fullmatch(r"\d*", fraction):
            whole = whole.replace(comma, "")
            step = 10.0 ** -len(fraction)
            bound = _BOUND.search(before)
            if not fraction and (bound or _HEDGE.search(before)):
                # "About 45,000" is rounded to thousands, but "about 100" is not 140.
                step = 10.0 ** min(len(whole) - len(whole.rstrip("0")), max(len(whole) - 2, 0))
            readings.append((float(f"{whole or 0}.{fraction or 0}"), 0.999 * step if bound else step / 2))
    # A comma before three digits parts thousands, whatever else it could do.
    return tuple(dict.fromkeys(readings[:1] if "," in digits else readings))


def _full_year(year: int) -> int:
    return year if year > 99 else year + (2000 if year < 70 else 1900)


def _dates(text: str) -> tuple[tuple[int, int, int], ...]:
    numbers = [int(number) for number in re.findall(r"\d+", text)]
    if named := re.search("|".join(_MONTHS), text.casefold()):
        year, day = (max((n for n in numbers if (n > 99) == large), default=0) for large in (True, False))
        return ((year, _MONTHS.index(named[0]) + 1, day),)
    if len(numbers) < 3:
        return ((0, 0, 0),)
    first, second, third = numbers
    if first > 99:
        return ((first, second, third),)
    return (_full_year(third), first, second), (_full_year(third), second, first)
