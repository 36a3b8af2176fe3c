"""Knows a page again after an edit, by the hashes of its pairs of words. Pure functions."""

import json
import re
import zlib
from array import array
from collections.abc import Collection, Iterable, Mapping
from dataclasses import asdict, dataclass
from itertools import pairwise
from typing import NamedTuple

from retrieval.text.terms import SOFT_HYPHEN

SAME_FILE, OTHER_FILE = 1 / 3, 0.6
"""The share of a page that must be left. In a note, an edit above can spread it over two pages."""
_SAMPLE, _NEIGHBOUR_SAMPLE = 96, 16
# Thai, Lao, kana and Han are written without spaces, and count by the character.
_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W{_UNSPACED}]+")
Pairs = frozenset[int]


@dataclass(frozen=True)
class Clues:
    """Each list is a sample of hashes: the lowest, which lie all over the page."""

    pairs: list[int]
    size: int
    """How many pairs the page has."""
    own: list[int]
    """Those that no page around it has, which tell it from others on the same form."""
    before: list[int]
    after: list[int]
    """Of its neighbours, which tell it from its exact twins."""
    pages: int
    look: str = ""
    """The hash of a small picture of it, where its text cannot be relied on."""

    def packed(self) -> str:
        return json.dumps(asdict(self), separators=(",", ":"))

    @staticmethod
    def unpacked(text: str) -> "Clues":
        return Clues(**json.loads(text))


class Trace(NamedTuple):
    """What a page has of some clues. It is small, however long the page."""

    pairs: Pairs
    size: int


class Find(NamedTuple):
    number: int
    rank: tuple[float, float, int]


def pairs_of(text: str) -> Pairs:
    words = _WORD.findall(text.replace(SOFT_HYPHEN, "").casefold())
    pairs = pairwise(["", *words, ""] if words else [])
    return frozenset(zlib.crc32(f"{first} {second}".encode(errors="replace")) for first, second in pairs)


def compact_pairs_of(text: str) -> Collection[int]:
    """As `pairs_of`, in a twentieth of the memory."""
    return array("I", pairs_of(text))


def clues_of(number: int, around: Mapping[int, Collection[int]], pages: int) -> Clues:
    """`around` holds the page and others of its document, by number."""
    pairs = frozenset(around[number])
    own = pairs.difference(*(other for at, other in around.items() if at != number))
    before, after = (sorted(around.get(at, ()))[:_NEIGHBOUR_SAMPLE] for at in (number - 1, number + 1))
    return Clues(sorted(pairs)[:_SAMPLE], len(pairs), sorted(own)[:_SAMPLE], before, after, pages)


def traces(clues: Clues, quote: str, pages: Iterable[tuple[int, Collection[int]]]) -> dict[int, Trace]:
    wanted = pairs_of(quote).union(clues.pairs, clues.own, clues.before, clues.after)
    return {number: Trace(wanted.intersection(pairs), len(pairs)) for number, pairs in pages}


def alike(clues: Clues, document: Mapping[int, Trace], least: float, quote: str = "") -> dict[int, float]:
    """The pages that hold at least that share of it, each with a score. One that holds the quotation leads."""
    quoted, scores = sorted(pairs_of(quote)), {}
    for number, (pairs, size) in document.items():
        whole = _share(clues.pairs, pairs)
        own = _share(clues.own, pairs) if clues.own else whole
        held = _share(quoted, pairs)
        if min(whole, own) >= least or (held >= OTHER_FILE and own > 0 and least < OTHER_FILE):
            added = 1 - whole * clues.size / max(size, clues.size, 1)
            scores[number] = whole + own + 3 * held - added / 10
    return scores


def best(clues: Clues, scores: Mapping[int, float], document: Mapping[int, Trace], was: int) -> Find:
    """Among equals, the one with the same neighbours, and then the nearest to where the page was."""

    def rank(number: int) -> tuple[float, float, int]:
        company = 0.0
        for sample, at in ((clues.before, number - 1), (clues.after, number + 1)):
            pairs, size = document.get(at, Trace(frozenset(), 0))
            company += _share(sample, pairs) if sample else float(not size)
        return round(scores[number], 2), company, -abs(number - was)

    return Find(number := max(scores, key=rank), rank(number))


def _share(sample: list[int], pairs: Pairs) -> float:
    return len(pairs.intersection(sample)) / len(sample) if sample else 0.0
