"""What the catalog can tell of where a page has gone."""

import os
from typing import NamedTuple

from retrieval.store.database import Database
from retrieval.store.ids import number_of, page_id, page_range

_HOLDERS = """SELECT path, inode, document, lower(hex(digest)), pages
    FROM files JOIN documents ON documents.id = document WHERE gone_at IS NULL"""


class Holder(NamedTuple):
    """A file, and the document that it holds now."""

    path: str
    inode: str
    document: int
    digest: str
    pages: int


class PageText(NamedTuple):
    number: int
    text: str
    pictorial: bool


class Whereabouts:
    def __init__(self, db: Database) -> None:
        self._db = db

    def at(self, path: str) -> Holder | None:
        return next(iter(self._holders("path = ?", os.fsencode(path))), None)

    def holding(self, digest: str) -> list[Holder]:
        return self._holders("digest = ? ORDER BY length(path), path", bytes.fromhex(digest))

    def named(self, name: str) -> list[Holder]:
        ending = os.fsencode(os.sep + name)
        return self._holders("substr(path, ?) = ? ORDER BY length(path), path", -len(ending), ending)

    def changed_after(self, moment: float) -> list[Holder]:
        """Takes a value of `last_change`. Members are left out: a mailbox changes with each new mail."""
        return self._holders("changed / 1e9 > ? AND NOT inside", moment)

    def last_change(self) -> float:
        """By the files' own clock, which moves when one is written or renamed."""
        return float(
            self._db.value("SELECT coalesce(max(changed), 0) / 1e9 FROM files WHERE gone_at IS NULL")
        )

    def state(self) -> tuple[float, ...]:
        """Differs once any file has come, gone, moved or changed."""
        select = """SELECT count(*), total(changed % 1000000007), total(document), total(id * length(path))
            FROM files WHERE gone_at IS NULL"""
        return tuple(self._db.rows(select)[0])

    def texts(self, document: int, numbers: range | None = None) -> list[PageText]:
        span = page_range(document)
        if numbers:
            span = page_id(document, numbers[0]), page_id(document, numbers[-1])
        rows = self._db.rows(
            "SELECT id, text, pictorial FROM pages WHERE id BETWEEN ? AND ? ORDER BY id", *span
        )
        return [PageText(number_of(page), text, bool(pictorial)) for page, text, pictorial in rows]

    def _holders(self, where: str, *args: object) -> list[Holder]:
        rows = self._db.rows(f"{_HOLDERS} AND {where}", *args)
        return [Holder(os.fsdecode(path), *rest) for path, *rest in rows]
