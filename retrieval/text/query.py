"""Parses what the user typed. Any text is a query; only one past the limit is refused."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from retrieval.errors import Refused
from retrieval.text.terms import STOP_WORDS, UNSEEN_BREAK, Token, alike, is_unspaced, tokens

MAX_LENGTH = 4000
FILTERS = ("file", "in", "type", "tag", "after", "before", "dated", "added", "opened", "sort")
SORTS = ("relevance", "date", "name")
_MOST_TERMS = 64
_QUANTITY = re.compile(
    r"(?i)\b(how (many|much)|percent\w*|ratio|rate|total|sum|amount|number|average|margin|share|cost|price)\b|[\d%$€£]"
)
_PART = re.compile(
    rf"""(?P<minus>-(?=["“]|[^\W\d]))?(?:(?P<filter>(?i:{"|".join(FILTERS)})):)?
    (?:["“”](?P<quoted>(?:""|[^"“”])*)["“”]?|(?P<bare>[^\s]+))""",
    re.VERBOSE,
)
_TAG = re.compile(r"(-?)#([\w/-]+)")
_LETTERS = re.compile(r"[^\W\d_]+")
_LITERAL = re.compile(r"[\d*_@/\\\"“”]|\.\w")
"""Marks an identifier, an address or a prefix."""


class Reading(NamedTuple):
    """Keys of the index that stand for a term, written another way."""

    keys: tuple[str, ...]
    apart: bool = False
    """They may stand anywhere on the page, and not only side by side."""
    prefix: bool = False


@dataclass(frozen=True)
class Term:
    """One word, or several that must stand together."""

    label: str
    words: tuple[str, ...]
    stems: tuple[str, ...]
    prefix: bool = False
    others: tuple[Reading, ...] = ()

    @property
    def is_identifier(self) -> bool:
        """Such as ADR-016, and unlike a pair of Chinese characters."""
        return len(self.words) > 1 and self.label.isascii()


@dataclass(frozen=True)
class Filter:
    name: str
    value: str
    negated: bool = False

    def __str__(self) -> str:
        value = quoted(self.value) if re.search(r'[\s"“”]', self.value) else self.value
        return f"{'-' if self.negated else ''}{self.name}:{value}"


@dataclass(frozen=True)
class Query:
    text: str
    plain: str
    """Without operators and filters, for the models."""
    terms: tuple[Term, ...]
    phrases: tuple[Term, ...] = ()
    excluded: tuple[Term, ...] = ()
    filters: tuple[Filter, ...] = ()
    loose: frozenset[str] = frozenset()
    """The words that stand alone, with no quotes or operator. Only these may be corrected."""
    sort: str = ""
    """One of `SORTS`, but "" for the first."""

    @property
    def lists(self) -> bool:
        """It has nothing to look for, and so asks for the documents that pass its filters."""
        return bool(self.filters or self.sort) and not (self.terms or self.plain)

    @property
    def order(self) -> str:
        """Of the documents that it lists."""
        latest = [one.name for one in self.filters if one.name in ("added", "opened") and not one.negated]
        return self.sort or next(iter(latest), "date")

    @property
    def wants_figures(self) -> bool:
        return len(self.terms) > 2 and bool(_QUANTITY.search(self.plain))


def quoted(text: str) -> str:
    """A filter's value or a phrase, whatever it holds."""
    return '"' + text.replace('"', '""') + '"'


def is_question(text: str) -> bool:
    return any(mark in text for mark in "?？؟")


def parse(text: str, is_tag: Callable[[str], bool] = lambda name: False) -> Query:
    """#name stands for tag:name if `is_tag` knows the name. Else it is a word, as in #include."""
    if len(text) > MAX_LENGTH:
        raise Refused(f"The query has {len(text):,} characters, and the limit is {MAX_LENGTH:,}.")
    plain, terms, phrases, excluded, filters = [], [], [], [], []
    for part in _PART.finditer(text):
        value = part["bare"] or part["quoted"].replace('""', '"')
        if part["filter"] or value.lower() in [f"{name}:" for name in FILTERS]:
            if part["filter"] and value:
                filters.append(Filter(part["filter"].lower(), value, bool(part["minus"])))
            continue
        if (tag := _TAG.fullmatch(part[0])) and is_tag(tag[2]):
            filters.append(Filter("tag", tag[2], bool(tag[1])))
            continue
        value = UNSEEN_BREAK.sub("", value).encode(errors="replace").decode()
        found = list(tokens(value))
        prefix = value.endswith("*") and bool(part["bare"])
        if part["minus"]:
            excluded += [_term(value, found, prefix)] if found else []
            continue
        plain.append(value.rstrip("*"))
        if found and not part["bare"]:
            phrases.append(_term(value, found))
        terms += _terms(value, found, prefix)
    telling = [
        term for term in terms if term.prefix or len(term.words) > 1 or term.words[0] not in STOP_WORDS
    ]
    distinct = {(term.stems, term.prefix): term for term in telling or terms}
    chosen = tuple(distinct.values())[:_MOST_TERMS]
    loose = frozenset(word[0] for word in _loose_words(text))
    sorts = [one for one in filters if one.name == "sort" and one.value.lower() in SORTS]
    sort = sorts[-1].value.lower().replace(SORTS[0], "") if sorts else ""
    kept = tuple(one for one in filters if one not in sorts)
    return Query(text, " ".join(plain).strip(), chosen, tuple(phrases), tuple(excluded), kept, loose, sort)


def without_filters(text: str) -> str:
    return " ".join(part[0] for part in _PART.finditer(text) if not part["filter"])


def half_typed(text: str) -> tuple[str, Filter] | None:
    """The filter that the text ends in, with all that stands before it."""
    parts = list(_PART.finditer(text[:MAX_LENGTH]))
    if not parts or (last := parts[-1]).end() < len(text):
        return None
    value = last["bare"] or last["quoted"].replace('""', '"')
    if last["filter"]:
        return text[: last.start()], Filter(last["filter"].lower(), value, bool(last["minus"]))
    if last["bare"] and value.lower() in [f"{name}:" for name in FILTERS]:
        return text[: last.start()], Filter(value[:-1].lower(), "", bool(last["minus"]))
    return None


def replace_words(text: str, replacements: Mapping[str, str]) -> str:
    """Only where they stand loose."""
    for word in reversed(_loose_words(text)):
        text = text[: word.start()] + replacements.get(word[0], word[0]) + text[word.end() :]
    return text


def _loose_words(text: str) -> list[re.Match[str]]:
    parts = [part for part in _PART.finditer(text) if part["bare"] and not (part["minus"] or part["filter"])]
    wordy = [part for part in parts if not _LITERAL.search(part[0])]
    return [word for part in wordy for word in _LETTERS.finditer(text, *part.span())]


def _term(text: str, found: list[Token], prefix: bool = False) -> Term:
    stems = [token.stem for token in found]
    if prefix and len(found) == 1:
        stems = [alike(found[0].word)]
    label = text[found[0].start : found[-1].end]
    words = tuple(token.word for token in found)
    # The index has a word as its page types it too, and only so while the page's keys are of version 1.
    others = () if tuple(map(alike, words)) == words else (Reading(words, prefix=prefix),)
    return Term(label, words, tuple(stems), prefix, others)


def _terms(text: str, found: list[Token], prefix: bool) -> list[Term]:
    """Each word; pairs of characters where a script has no spaces; and whole identifiers such as ADR-016."""
    terms, paired = [], set()
    for left, right in pairwise(found):
        if left.end == right.start and is_unspaced(left.word) and is_unspaced(right.word):
            terms.append(_term(text, [left, right]))
            paired |= {left, right}
    terms += [_term(text, [token], prefix and token is found[-1]) for token in found if token not in paired]
    possessive = len(found) == 2 and found[1].word == "s"
    if len(found) > 1 and not (paired or possessive or prefix or " " in text):
        terms.append(_term(text, found))
    return terms
