"""What the library holds, for browsing it: its folders, tags and dates, and what was added and opened."""

import os
import time
from collections import Counter, defaultdict
from functools import lru_cache
from typing import NamedTuple

from retrieval.store.database import IN, Database, listed
from retrieval.store.filters import DATED, ORDERS, PRESENT
from retrieval.store.ids import page_id

_MONTHS = {
    "dated": f"(SELECT substr(day, 1, 7) {DATED})",
    "added": "strftime('%Y-%m', added, 'unixepoch', 'localtime')",
    "opened": "strftime('%Y-%m', opened, 'unixepoch', 'localtime')",
    "changed": "strftime('%Y-%m', modified / 1e9, 'unixepoch', 'localtime')",
}


class Tally(NamedTuple):
    """Documents, by the folders that hold them directly and by their files' suffixes."""

    folders: dict[str, list[int]]
    suffixes: dict[str, list[int]]
    decks: list[int]


class Shelves:
    """Any thread may call."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._tally = lru_cache(maxsize=1)(self._gather)

    def tally(self) -> Tally:
        return self._tally(self._db.version)

    def tags(self) -> Counter[str]:
        """A tag counts the documents of those below it too."""
        counted = Counter[str]()
        select = "SELECT tags, count(*) FROM documents WHERE live AND tags != '' GROUP BY tags"
        for tags, documents in self._db.rows(select):
            for above in {tag[:at] for tag in tags.split("\n") for at, mark in enumerate(tag) if mark == "/"}:
                counted[above] += documents
        del counted[""]
        return counted

    def months(self, event: str) -> Counter[str]:
        """Documents by the month in which they were dated, added, opened or changed. Some have only a year."""
        select = f"SELECT {_MONTHS[event]} AS month, count(DISTINCT document) {PRESENT} GROUP BY month"
        return Counter({month: count for month, count in self._db.rows(select) if month})

    def names(self, part: str, most: int) -> list[str]:
        """Of files, newest first. Takes a folded part of a name."""
        paths = self._db.column(
            f"""SELECT path {PRESENT} AND instr(folded, ?1)
            AND instr(substr(folded, length(rtrim(folded, replace(folded, '/', ''))) + 1), ?1)
            ORDER BY modified DESC LIMIT ?2""",
            part,
            most,
        )
        return [os.path.basename(os.fsdecode(path)) for path in paths]

    def latest(self, event: str, most: int) -> list[int]:
        """The documents that were last added or opened."""
        select = f"SELECT document {PRESENT} AND {event} IS NOT NULL ORDER BY {ORDERS[event]} LIMIT ?"
        return list(dict.fromkeys(self._db.column(select, 4 * most)))[:most]

    def last_pages(self, documents: list[int]) -> list[int]:
        """The page at which each was left."""
        select = (
            f"SELECT document, min(opened_page, pages) {PRESENT} AND opened AND document {IN} ORDER BY opened"
        )
        numbers = dict(self._db.rows(select, listed(documents)))
        return [page_id(document, numbers.get(document, 1)) for document in documents]

    def note_opened(self, file: int, page: int) -> None:
        self._db.run("UPDATE files SET opened = ?, opened_page = ? WHERE id = ?", time.time(), page, file)

    def forget_opened(self) -> None:
        self._db.run("UPDATE files SET opened = NULL, opened_page = NULL WHERE opened IS NOT NULL")

    def _gather(self, version: int) -> Tally:
        folders, suffixes = defaultdict[bytes, list[int]](list), defaultdict[bytes, list[int]](list)
        separator = os.sep.encode()
        for document, path in self._db.rows(f"SELECT document, path {PRESENT}"):
            folders[path.rpartition(separator)[0]].append(document)
            suffixes[path.rpartition(b".")[2].lower()].append(document)
        return Tally(
            {os.fsdecode(folder): held for folder, held in folders.items()},
            {f".{os.fsdecode(suffix)}": held for suffix, held in suffixes.items()},
            self._db.column("SELECT id FROM documents WHERE live AND deck"),
        )
