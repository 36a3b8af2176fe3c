"""The file of what the user keeps. None of it can be computed again, so nothing that mends the catalog touches it."""

import json
import os
import sqlite3
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from retrieval.errors import PinleafError, TooNew

FORMAT = 1
"""Of this file and of its exports. It is counted apart from the catalog's."""
Kind = Literal["board", "pin", "search", "conversation", "turn", "desk"]
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS items (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    kind TEXT NOT NULL,
    parent INTEGER REFERENCES items ON DELETE CASCADE,
    saved REAL NOT NULL,
    data TEXT NOT NULL
);
CREATE INDEX IF NOT EXISTS items_by_parent ON items (parent);
CREATE TABLE IF NOT EXISTS anchors (
    item INTEGER NOT NULL REFERENCES items ON DELETE CASCADE,
    position INTEGER NOT NULL,
    path BLOB NOT NULL,
    page INTEGER NOT NULL,
    digest TEXT NOT NULL,
    inode TEXT NOT NULL,
    clues TEXT NOT NULL,
    seen REAL,
    PRIMARY KEY (item, position)
);
CREATE TABLE IF NOT EXISTS scans (id INTEGER PRIMARY KEY, seen REAL NOT NULL);
PRAGMA user_version = {FORMAT};
COMMIT
"""


@dataclass(frozen=True)
class Anchor:
    """Where a page was last found, and what it is known by. It holds none of the page's text."""

    path: str
    """Empty once its folder is forgotten."""
    page: int
    digest: str
    """Of the document."""
    inode: str = ""
    clues: str = ""
    seen: float | None = None
    """The last change to any file in the library while the page was in its place. None once it has been missed."""


@dataclass(frozen=True)
class Item:
    kind: Kind
    data: dict[str, Any]
    anchors: tuple[Anchor, ...] = ()
    parent: int | None = None
    id: int | None = None
    """None until it is stored."""
    saved: float = field(default_factory=time.time)


def require_format(found: int, what: object) -> None:
    if found > FORMAT:
        raise TooNew(f"{what} was written by a newer Pinleaf (format {found}). Upgrade Pinleaf.")


class Locker:
    """Any thread may call. The file is open only for the length of a transaction, and is made by the first write."""

    def __init__(self, home: Path) -> None:
        self.path = home / "kept.sqlite"
        self._turn = threading.RLock()
        self._db: sqlite3.Connection | None = None

    def items(self, *kinds: Kind, parent: int | None = None) -> list[Item]:
        """In the order in which they were first stored. With no kind named, all."""
        if not self.path.exists():
            return []
        chosen = "(?1 = '[]' OR kind IN (SELECT value FROM json_each(?1))) AND (?2 IS NULL OR parent = ?2)"
        args = json.dumps(kinds), parent
        with self.transaction() as db:
            anchors: dict[int, list[Anchor]] = {}
            for item, path, *rest in db.execute(
                f"""SELECT item, path, page, digest, inode, clues, max(seen, (SELECT total(seen) FROM scans))
                FROM anchors JOIN items ON id = item WHERE {chosen} ORDER BY item, position""",
                args,
            ):
                anchors.setdefault(item, []).append(Anchor(os.fsdecode(path), *rest))
            select = f"SELECT id, kind, parent, saved, data FROM items WHERE {chosen} ORDER BY id"
            return [
                Item(kind, json.loads(data), tuple(anchors.get(number, ())), parent, number, saved)
                for number, kind, parent, saved, data in db.execute(select, args)
            ]

    def put(self, item: Item) -> Item:
        """Adds it, or replaces the one of its id."""
        with self.transaction() as db:
            ((number,),) = db.execute(
                """INSERT INTO items (id, kind, parent, saved, data) VALUES (?1, ?2, ?3, ?4, ?5)
                ON CONFLICT (id) DO UPDATE SET parent = ?3, saved = ?4, data = ?5 RETURNING id""",
                (item.id, item.kind, item.parent, item.saved, json.dumps(item.data)),
            )
            db.execute("DELETE FROM anchors WHERE item = ?", (number,))
            db.executemany(
                """INSERT INTO anchors (item, position, path, page, digest, inode, clues, seen)
                VALUES (?, ?, ?, ?, ?, ?, ?, ?)""",
                [
                    (number, at, os.fsencode(one.path), one.page, one.digest, one.inode, one.clues, one.seen)
                    for at, one in enumerate(item.anchors)
                ],
            )
        return replace(item, id=number)

    def delete(self, items: Sequence[Item]) -> None:
        """With all that belongs to them."""
        with self.transaction() as db:
            db.executemany("DELETE FROM items WHERE id = ?", [(item.id,) for item in items])

    def mark_seen(self, at: float) -> None:
        """For every page that has not been missed. It is one row, since it is written whenever a file changes."""
        with self.transaction() as db:
            db.execute("REPLACE INTO scans (id, seen) VALUES (1, ?)", (at,))

    def rewrite(self) -> None:
        """Deleted rows are overwritten at once, but SQLite may have left copies in moving them between pages."""
        with self._turn, self._faults(), closing(self._connect()) as db:
            db.execute("VACUUM")

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        with self._turn:
            if self._db:
                yield self._db
                return
            with self._faults(), closing(self._connect()) as self._db:
                try:
                    self._db.execute("BEGIN IMMEDIATE")
                    yield self._db
                    self._db.commit()
                finally:
                    self._db = None

    def _connect(self) -> sqlite3.Connection:
        """With a rollback journal, which unlike a write-ahead log keeps no earlier state after a commit."""
        db = sqlite3.connect(self.path, timeout=30, isolation_level=None)
        try:
            (found,) = db.execute("PRAGMA user_version").fetchone()
            require_format(found, self.path)
            db.executescript(
                "PRAGMA synchronous = EXTRA; PRAGMA fullfsync = ON; PRAGMA foreign_keys = ON;"
                "PRAGMA secure_delete = ON; PRAGMA temp_store = MEMORY"
            )
            if not found:
                db.executescript(_SCHEMA)
        except BaseException:
            db.close()
            raise
        return db

    @contextmanager
    def _faults(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.DatabaseError, json.JSONDecodeError) as error:
            code = getattr(error, "sqlite_errorcode", 0) & 0xFF
            if code == sqlite3.SQLITE_BUSY:
                raise PinleafError(f"Another program holds {self.path}. Nothing was changed.") from error
            if code in (
                sqlite3.SQLITE_FULL,
                sqlite3.SQLITE_IOERR,
                sqlite3.SQLITE_CANTOPEN,
                sqlite3.SQLITE_READONLY,
            ):
                raise PinleafError(
                    f"Cannot write to {self.path}: {error}. Nothing was changed. Check that the disk has room."
                ) from error
            raise PinleafError(
                f"{self.path}, which holds your pins, is damaged ({error}), and was left untouched. "
                "Put a backup in its place, or move it away and import an export."
            ) from error
