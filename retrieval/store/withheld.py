"""The pages that may not leave this machine. Every way out asks here."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from retrieval.store.database import IN, PAGE_BITS, Database, listed
from retrieval.store.ids import Ids
from retrieval.store.locks import Locks
from retrieval.store.marks import Marks

_TELLING_CHARACTERS = 80
_TELLING = f"""(own.end = 0 OR own.end - own.start >= {_TELLING_CHARACTERS}
    OR own.end - own.start = (SELECT length(text) FROM pages WHERE id = own.page))"""
"""Of the input `own`: it is a picture, a whole page, or more than a heading that many notes may share."""


@dataclass(frozen=True)
class Division:
    """Of the live documents."""

    withheld: Ids
    sendable: Ids
    sendable_pages: int
    """How many the `sendable` documents have."""
    twins: Ids
    """Their pages that repeat a withheld page or section, and so are withheld too."""


class Withheld:
    """Any thread may call."""

    def __init__(self, db: Database, marks: Marks, locks: Locks) -> None:
        self._db, self._marks, self._locks = db, marks, locks
        self._division = lru_cache(maxsize=1)(self._divide)

    @property
    def in_force(self) -> bool:
        return bool(self._marks.all) or self._marks.unconfirmed or self._locks.any()

    @property
    def changes(self) -> int:
        return self._marks.changes

    def division(self) -> Division:
        return self._division(self._db.version, self._marks.changes)

    def among(self, pages: Iterable[int]) -> list[int]:
        return self._db.column(
            f"""SELECT value FROM json_each(?) WHERE {self._holds(f"value >> {PAGE_BITS}")} OR EXISTS (
                SELECT 1 FROM inputs AS own CROSS JOIN inputs AS other ON other.key = own.key
                WHERE own.page = value AND {self._holds(f"other.page >> {PAGE_BITS}")} AND {_TELLING})""",
            listed(pages),
        )

    def results_among(self, results: Iterable[int]) -> set[int]:
        """Those that some withheld page has."""
        rows = self._db.rows(f"SELECT result, page FROM inputs WHERE result {IN}", listed(results))
        pages = set(self.among({page for _, page in rows}))
        return {result for result, page in rows if page in pages}

    def results(self) -> list[int]:
        """All that some withheld page has."""
        return self._db.column(
            f"""SELECT DISTINCT result FROM inputs WHERE result IS NOT NULL
            AND ({self._holds(f"page >> {PAGE_BITS}")} OR page {IN})""",
            listed(self.division().twins.tolist()),
        )

    def _holds(self, document: str) -> str:
        """The SQL condition that this document is withheld."""
        if self._marks.unconfirmed:
            return "1"
        return f"""({document} IN (SELECT document FROM caught) OR {document} IN (SELECT document FROM locked)
            OR {document} > (SELECT coalesce(min(lost_after), 1 << 62) FROM marks))"""

    def _divide(self, *key: int) -> Division:
        """`key` is the cache's. One string is far quicker to fetch than a row for each document."""
        select = f"SELECT {self._holds('id')}, group_concat(id, ' '), total(pages) FROM documents WHERE live GROUP BY 1"
        groups = {False: ("", 0), True: ("", 0)} | {
            held: (ids, pages) for held, ids, pages in self._db.rows(select)
        }
        twins = self._db.column(
            f"""SELECT DISTINCT page FROM inputs AS own INDEXED BY inputs_by_key WHERE key IS NOT NULL AND key IN (
                SELECT key FROM (SELECT id AS held FROM documents WHERE {self._holds("id")}) CROSS JOIN inputs
                ON page BETWEEN held << {PAGE_BITS} AND (held + 1 << {PAGE_BITS}) - 1)
            AND live AND NOT {self._holds(f"page >> {PAGE_BITS}")} AND {_TELLING}"""
        )
        withheld, sendable = (np.fromstring(groups[held][0], np.int64, sep=" ") for held in (True, False))
        return Division(withheld, sendable, int(groups[False][1]), np.array(twins, np.int64))
