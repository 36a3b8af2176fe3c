"""BM25 and exact matching, in SQLite's FTS5."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np

from retrieval.store.census import Census
from retrieval.store.database import IN, PAGE_BITS, Database, listed
from retrieval.store.ids import NO_IDS, Ids
from retrieval.text.keys import LANGUAGE, Terms
from retrieval.text.query import Reading, Term


def expression(stems: Sequence[str], prefix: bool = False) -> str:
    """Stems hold no quotes, so nothing a user types can become FTS5 syntax."""
    phrase = '"' + " ".join(stems) + '"'
    return phrase + "*" if prefix else phrase


def match_of(term: Term) -> str:
    """In any of its readings."""
    if not term.others:
        return match_as_typed(term)
    return "(" + " OR ".join([match_as_typed(term), *map(match_of_reading, term.others)]) + ")"


def match_as_typed(term: Term) -> str:
    """Pair by pair, since the joined reading of a hyphenated word is stored with one neighbour each side."""
    if len(term.stems) == 1 or term.prefix:
        return expression(term.stems, term.prefix)
    return " AND ".join(expression(pair) for pair in pairwise(term.stems))


def match_of_reading(reading: Reading) -> str:
    if reading.apart:
        return " AND ".join(expression([key]) for key in reading.keys)
    return expression(reading.keys, reading.prefix)


def nearly(phrase: Term) -> str:
    """With up to two other stems between any two of its own."""
    pairs = [f"NEAR({expression([left])} {expression([right])}, 2)" for left, right in pairwise(phrase.stems)]
    return " AND ".join(pairs) or match_of(phrase)


class FullText:
    def __init__(self, db: Database) -> None:
        self._db = db
        self.census = Census(db)
        self._languages: tuple[int | None, dict[str, int]] = None, {}

    def pages(self, match: str) -> Ids:
        """In ascending order."""
        return self._ids("SELECT group_concat(rowid, ' ') FROM page_terms WHERE page_terms MATCH ?", match)

    def uses(self, stem: str) -> Ids:
        """A page for each time that it occurs."""
        return self._ids("SELECT group_concat(doc, ' ') FROM occurrences WHERE term = ?", stem)

    def counts(self, stems: Iterable[str]) -> dict[str, int]:
        """The number of pages of each stem that is on any."""
        return dict(self._db.rows(f"SELECT term, doc FROM vocabulary WHERE term {IN}", listed(stems)))

    def has(self, stem: str) -> bool:
        return self.any_page(expression([stem]))

    def any_page(self, match: str) -> bool:
        return bool(self._db.value("SELECT 1 FROM page_terms WHERE page_terms MATCH ? LIMIT 1", match))

    def bm25(self, match: str, among: Iterable[int] | None = None) -> list[tuple[int, float]]:
        select = "SELECT rowid, -bm25(page_terms) FROM page_terms WHERE page_terms MATCH ?"
        if among is None:
            return self._db.rows(select, match)
        # The plus keeps SQLite from running the match once for each id.
        return self._db.rows(f"{select} AND +rowid {IN}", match, listed(among))

    def mean_length(self) -> float:
        """In stems."""
        numbers = self._db.totals()
        return numbers[1] / numbers[0] if numbers[0] and numbers[1] else 1

    def terms(self, pages: Iterable[int]) -> dict[int, Terms]:
        rows = self._db.rows(f"SELECT id, c0, c1 FROM page_terms_content WHERE id {IN}", listed(pages))
        return {page: Terms(stems, words) for page, stems, words in rows}

    def languages(self) -> dict[str, int]:
        """The number of pages in each."""
        if self._languages[0] != (version := self._db.version):
            counts = {key.removeprefix(LANGUAGE): pages for key, pages in self.vocabulary(LANGUAGE)}
            self._languages = version, counts
        return self._languages[1]

    def named(self, stems: Sequence[str], prefix: bool) -> Ids:
        """The documents whose name, title or tags match."""
        return self.opening_with([f"#{stem}" for stem in stems], prefix)

    def named_otherwise(self, term: Term) -> Ids:
        """As `named`, in the term's other readings."""
        found = [self.named(one.keys, one.prefix) for one in term.others if not one.apart]
        return np.unique(np.concatenate(found)) if found else NO_IDS

    def opening_with(self, stems: Sequence[str], prefix: bool) -> Ids:
        select = "SELECT group_concat(rowid >> 32, ' ') FROM file_terms WHERE file_terms MATCH ?"
        ascending = self._ids(select, expression(stems, prefix))
        return ascending[np.diff(ascending, prepend=0) > 0]

    def vocabulary(self, prefix: str) -> list[tuple[str, int]]:
        """Stems and words, each with the number of its pages."""
        return self._db.rows(
            "SELECT term, doc FROM vocabulary WHERE term >= ? AND term < ?", prefix, prefix + "\U0010ffff"
        )

    def sample(self, count: int) -> list[str]:
        """The text of live pages, spread evenly over the library."""
        ids = self._db.column(
            f"SELECT pages.id FROM pages JOIN documents ON documents.id = pages.id >> {PAGE_BITS} WHERE live ORDER BY 1"
        )
        chosen = ids[:: -(-len(ids) // count) or 1]
        return self._db.column(f"SELECT substr(text, 1, 6000) FROM pages WHERE id {IN}", listed(chosen))

    def _ids(self, sql: str, match: str) -> Ids:
        """One string is far quicker to fetch than a row for each."""
        return np.fromstring(self._db.value(sql, match) or "", np.int64, sep=" ")
