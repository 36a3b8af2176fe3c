"""Tells which pages are one and the same to a reader: copies, and versions that say the same."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import filterfalse

from retrieval.store.catalog import Catalog
from retrieval.store.documents import StoredPage
from retrieval.store.ids import document_of, number_of
from retrieval.text.stamps import without_stamps

_SHARED, _FEWEST_WORDS = 0.85, 8
"""Versions of a page have so much of their words in common, and enough words to tell by."""
_STAMP_DIGITS, _STAMP_WORDS = 20, 16
_NO_DIGITS = bytes(range(256)).translate(None, b"0123456789")
_MOST_COMPARED = 50
"""Groups. It keeps the cost of a long list in step with its length."""
_WORD = re.compile(r"\w+")
_BATCH = 24
_SPELT = """two three four five six seven eight nine ten eleven twelve [a-z]+teen twenty thirty forty fifty sixty
seventy eighty ninety hundred thousand [a-z]+illion"""
_NUMBER = re.compile(
    rf"[-–−(<>$€£¥]{{0,3}}\d+(?:[.,:/]\d+)*(?: ?(?:%|[^\W\d]+))?|\b(?:{'|'.join(_SPELT.split())})\b"
)
"""With its sign and the word after it, which may be its unit, its scale or its month."""


@dataclass(frozen=True)
class _Version:
    page: StoredPage

    @cached_property
    def text(self) -> str:
        """Without its page number and date stamp."""
        return without_stamps(self.page.text, number_of(self.page.id)).lower()

    @cached_property
    def digits(self) -> bytes:
        return _digits(self.page.text)

    @cached_property
    def runs_of_digits(self) -> list[bytes]:
        """Stamps above, below and between leave one of four as it is. A page with few digits has none to tell by."""
        size = len(self.digits) // 4
        return (
            [self.digits[n * size : (n + 1) * size] for n in range(4)] if size > _STAMP_DIGITS // 2 else [b""]
        )

    @cached_property
    def rough_words(self) -> set[str]:
        return set(self.page.text.lower().split())

    @cached_property
    def stamped_words(self) -> set[str]:
        marked = " ".join(filterfalse(str.isalnum, self.rough_words))
        return {*filter(str.isalnum, self.rough_words), *_WORD.findall(marked)}

    @cached_property
    def words(self) -> set[str]:
        return set(_WORD.findall(self.text))

    @cached_property
    def numbers(self) -> list[str]:
        return _NUMBER.findall(self.text)

    def says_the_same_as(self, other: "_Version") -> bool:
        """Within a document, pages that differ at all are different pages."""
        # Four quick tests tell nearly all pages apart, before their stamps have to be found.
        return (
            abs(len(self.digits) - len(other.digits)) <= _STAMP_DIGITS
            and any(map(other.digits.__contains__, self.runs_of_digits))
            and document_of(self.page.id) != document_of(other.page.id)
            and _shared(self.rough_words, other.rough_words) >= _SHARED / 2
            and _shared(self.stamped_words, other.stamped_words, 2 * _STAMP_WORDS) >= _SHARED
            and _digits(self.text) == _digits(other.text)
            and len(self.words) >= _FEWEST_WORDS
            and _shared(self.words, other.words) >= _SHARED
            and self.numbers == other.numbers
        )


_version_of = lru_cache(256)(_Version)
"""A search groups the same pages for each ranker, and again for its hits."""


class Twins:
    """Sorts pages into groups, one page at a time."""

    def __init__(self, with_versions: int) -> None:
        """Only the first `with_versions` groups take in pages that are not identical."""
        self._room = min(with_versions, _MOST_COMPARED)
        self._identical: dict[object, int] = {}
        self._leaders: list[tuple[object, _Version]] = []

    def group(self, page: StoredPage, told_by: object = None) -> int:
        """The id of the first page of its group. Versions that differ in `told_by` are kept apart."""
        # Pages of pictures are identical only if they look it.
        identity = page.text if page.text.strip() and not page.pictorial else page.look or page.id
        if identity not in self._identical:
            self._identical[identity] = self._leader(_version_of(page), told_by)
        return self._identical[identity]

    def _leader(self, version: _Version, told_by: object) -> int:
        for own, leader in self._leaders:
            if own == told_by and leader.says_the_same_as(version):
                return leader.page.id
        if len(self._leaders) < self._room:
            self._leaders.append((told_by, version))
        return version.page.id


def has_distinct(catalog: Catalog, pages: Sequence[int], wanted: int) -> bool:
    """Whether the pages would fold into at least so many hits."""
    twins, groups = Twins(wanted), set()
    for at in range(0, len(pages), _BATCH):
        for page in catalog.documents.pages(pages[at : at + _BATCH]).values():
            groups.add(twins.group(page))
            if len(groups) >= wanted:
                return True
    return False


def _digits(text: str) -> bytes:
    return text.encode(errors="replace").translate(None, _NO_DIGITS)


def _shared(words: set[str], others: set[str], excused: int = 0) -> float:
    """So many of the words that only one of them has are `excused`."""
    both = len(words & others)
    return both / max(len(words) + len(others) - both - excused, 1)
