"""Other ways to write the same thing. Pages and queries both get them, so each way finds the others."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import regex

from retrieval.text.terms import Token, alike, is_unspaced, pieces

_HYPHENS, _APOSTROPHES = frozenset("-_\u2010\u2011"), frozenset("'’ʼ")
_CAMEL_PART = regex.compile(r"\p{Lu}{2,}s?(?!\p{Ll})|\p{Lu}?[\p{Ll}\p{M}]+|\p{Lu}")
_INNER_CAPITAL = re.compile("[A-Za-z][A-Z]")
_SPELT_OUT = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "å": "aa", "ø": "oe"})
_ARABIC_ARTICLE = re.compile("[وف]?(?:[بك]?ال|لل)(?=..)")
_HEBREW_PREFIXES = re.compile("ה(?=..$)|ו?ש?[בכלמ]?ה?(?=...)")
# A search skips to a listed character far more quickly than to any digit.
_GROUPED = re.compile(
    r"[0-9٠-٩۰-۹०-९]\d*+(?:(?:[-.,'’٫٬ \xa0\u2009\u202f\u2010-\u2013]|\) ?| \(|(?<=\d{3}) ?/ ?(?=\d{3}))\d++)+"
)
_GROUP = re.compile(r"(\D*)(\d+)")
_THOUSANDS = re.compile(r"[1-9]\d{0,2}(?:\D\d{3})+")
_AS_TOKENISED = re.compile(r"(?:[1-9]\d{0,2}(?:,\d{3})+|\d+(?=\.))(?:\.(?!\d*0$|\d{3}$)\d+)?", re.ASCII)
_SHORTEST_CODE, _SHORTEST_PART, _MOST_GROUPS = 5, 7, 10
"""Digits in a number that is written in groups; in one that lacks some of them; and its groups."""


class Spelling(NamedTuple):
    word: str
    start: int
    end: int


def spellings(run: str) -> list[Spelling]:
    """For a run of text between spaces: e-mail as email, Müller as Mueller, 0042 as 42, a noun without its article."""
    found = pieces(run)
    others = list(_closed(run, found)) if len(found) > 1 else []
    for token in found if "0" in run or not run.isascii() else ():
        written = run[token.start : token.end]
        if written[0] == "0" or not written.isascii():
            others += [Spelling(word, token.start, token.end) for word in _respelt(written, token.word)]
    return others


def camel_parts(run: str) -> list[Spelling]:
    parts: list[Spelling] = []
    for token in () if run.isascii() and not _INNER_CAPITAL.search(run) else pieces(run):
        written = run[token.start : token.end]
        if not (written.islower() or written.isupper() or written.istitle() or written[0].isdigit()):
            found = list(_CAMEL_PART.finditer(run, token.start, token.end))
            parts += [Spelling(part[0], *part.span()) for part in found if len(found) > 1]
    return parts


def numbers(text: str) -> Iterator[Spelling]:
    """Each number that has separators, without them. Its groups may stand in several runs."""
    for found in _GROUPED.finditer(text):
        for word, start, end in _ungrouped(found[0]):
            yield Spelling(word, found.start() + start, found.start() + end)


def number_words(text: str) -> list[str]:
    """As `numbers`, but quicker for not saying where."""
    return [one.word for written in _GROUPED.findall(text) for one in _ungrouped(written)]


def transatlantic(word: str) -> list[str]:
    """The American spelling of a British word, and the reverse."""
    from breame.spelling import get_american_spelling, get_british_spelling

    both = get_american_spelling(word), get_british_spelling(word)
    return [other for other in both if other != word and other.isalpha()]


def _closed(run: str, found: Sequence[Token]) -> Iterator[Spelling]:
    """Each two joined words as one, and then all of a longer chain."""
    first = 0
    for at, (left, right) in enumerate(pairwise(found), 1):
        if _are_joined(run, left, right):
            yield Spelling(run[left.start : left.end] + run[right.start : right.end], left.start, right.end)
        else:
            yield from _chained(run, found[first:at])
            first = at
    yield from _chained(run, found[first:])


def _chained(run: str, chain: Sequence[Token]) -> list[Spelling]:
    if len(chain) <= 2:
        return []
    return [Spelling("".join([run[one.start : one.end] for one in chain]), chain[0].start, chain[-1].end)]


def _are_joined(run: str, left: Token, right: Token) -> bool:
    between = run[left.end : right.start]
    # O'Brien is one word, but "we'll" is not "well".
    if not (right.broken or between in _HYPHENS or (between in _APOSTROPHES and len(right.word) > 2)):
        return False
    starts = left.word[0] + right.word[0]
    return starts.isalpha() and (starts.isascii() or not any(map(is_unspaced, starts)))


def _respelt(written: str, word: str) -> Iterator[str]:
    if word.isdecimal():
        yield from _without_zeros(alike(word))
    elif not written.isascii():
        lowered = unicodedata.normalize("NFC", written).lower()
        if (spelt_out := lowered.translate(_SPELT_OUT)) != lowered:
            yield spelt_out
        if article := _ARABIC_ARTICLE.match(alike(word)):
            yield word[article.end() :]
        elif prefixes := _HEBREW_PREFIXES.match(word):
            # They are ordinary letters, so any of them may be the word's own.
            yield from (word[cut:] for cut in range(1, prefixes.end() + 1))


def _without_zeros(digits: str) -> list[str]:
    """Days and months keep theirs."""
    bare = digits.lstrip("0")
    return [bare] if bare and bare != digits and len(digits) > 2 else []


@lru_cache(maxsize=20_000)
def _ungrouped(written: str) -> tuple[Spelling, ...]:
    """All of its groups as one number. Where spaces part them, some at either end may not belong to it."""
    if _AS_TOKENISED.fullmatch(written):
        return ()
    groups = list(_GROUP.finditer(written))
    spans = [(0, len(written))] if len(groups) <= _MOST_GROUPS else []
    for group in groups[1:] if spans else ():
        if not group[1].strip(" \xa0()"):
            spans += [(0, group.start()), (group.start(2), len(written))]
    found = {}
    for start, end in spans:
        fewest = _SHORTEST_CODE if end - start == len(written) else _SHORTEST_PART
        for word in _as_one(alike(written[start:end]), fewest):
            found[word] = Spelling(word, start, end)
    return tuple(found.values())


def _as_one(written: str, fewest: int) -> list[str]:
    """An amount with a point for its decimals, or else at least `fewest` digits without their separators."""
    *head, (mark, last) = _GROUP.findall(written)
    if not head or _AS_TOKENISED.fullmatch(written):
        return []
    whole, digits = written[: -len(mark + last)], "".join(group for _, group in head)
    if mark in ".,٫" and mark not in whole and (whole.isdecimal() or _THOUSANDS.fullmatch(whole)):
        if len(last) == 3 and _THOUSANDS.fullmatch(written) and whole.isdecimal():  # 1.250 may be either.
            return [digits + last]
        decimal = [] if f"{digits}.{last}" == written.replace(",", "") else [f"{digits}.{last}"]
        # 1200.50 is 1200.5, but version 3.10 is not 3.1.
        if last.endswith("0") and (len(digits) > 2 or not last.strip("0")):
            decimal.append(f"{digits}.{last}".rstrip("0").rstrip("."))
        return decimal
    digits += last
    if _THOUSANDS.fullmatch(written) or (
        len(digits) >= fewest and not re.search(r"[.,]\d+ | \d+[.,]", written)
    ):
        return [digits, *_without_zeros(digits)]
    return []
