"""The "never send" marks, and the documents that each has caught.

A mark catches a document when some file holds it in the marked folder, or when it is a later version of one that was
caught, or a member of one, or a note that shows one as a picture. It stays caught wherever its files go.
`indexing/marking.py` keeps the marks in line with the settings.
"""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from retrieval.store.database import IN, Database, listed
from retrieval.store.lineage import Lineage
from retrieval.store.members import containers
from retrieval.store.meta import Meta
from retrieval.store.paths import beneath, folded, real_paths

_CATCH = "INSERT OR IGNORE INTO caught (document, mark)"
Clue = Literal["traits", "former paths"]
"""What a mark's folder is known by. These are kept as hashes, so that a purge leaves no name behind."""


def _starts_as(own: str) -> str:
    """The SQL condition that a document's own bytes have this digest. A note's goes on with that of its pictures."""
    return f"digest BETWEEN {own} AND CAST({own} || x'{'ff' * 32}' AS BLOB)"


@dataclass(frozen=True)
class StoredMark:
    id: int
    path: str
    inode: str
    """Of the folder when it was last seen; empty if it never was."""
    drive: str
    """The mount point that it was on."""
    lost_after: int | None
    """Once the folder cannot be found, any document after this one may have come from it."""

    def covers(self, *spellings: str) -> bool:
        """Case and accents are passed over, as some drives pass them over."""
        own, paths = folded(os.path.join(self.path, "")), [folded(os.path.join(one, "")) for one in spellings]
        if os.path.isabs(self.path):
            return any(path.startswith(own) for path in paths)
        # Format 1 stored a relative path as it was typed. It may mean any folder of that name.
        return any(f"/{own}" in path for path in paths)


class Marks:
    """One thread at a time may change the marks. Any may read them."""

    def __init__(self, db: Database) -> None:
        self._db, self._meta, self._lineage = db, Meta(db), Lineage(db)
        self._unindexed: dict[int, set[bytes]] = {}
        self.all: list[StoredMark] = []
        self.unconfirmed = False
        """Marks may be missing, so everything is withheld."""
        self.changes = 0
        """Rises whenever what is withheld may have changed."""
        self._load()

    def require_confirming(self, unconfirmed: bool) -> None:
        self.changes += unconfirmed != self.unconfirmed
        self.unconfirmed = unconfirmed

    def add(self, path: str) -> None:
        try:
            with self._db.transaction():
                self._db.run("INSERT INTO marks (path, inode, drive) VALUES (?, '', x'')", os.fsencode(path))
                self._load()  # Before the commit, so that no file is stored between the two.
                self._catch(self.all[-1], self._files())  # Deleted files count too: they may have been moved.
        finally:
            self._load()

    def remove(self, mark: StoredMark) -> None:
        with self._db.transaction():
            self._db.run("DELETE FROM marks WHERE id = ?", mark.id)
            self._meta.forget(f"mark.{mark.id}.*")
            self._unindexed.pop(mark.id, None)
            self._load()

    def see(self, mark: StoredMark, inode: str, drive: str) -> None:
        if (mark.inode, mark.drive, mark.lost_after) != (inode, drive, None):
            update = "UPDATE marks SET inode = ?, drive = ?, lost_after = NULL WHERE id = ?"
            self._db.run(update, inode, os.fsencode(drive), mark.id)
            self._load()

    def recall(self, mark: StoredMark, clue: Clue) -> set[int]:
        return set(self._meta.recall(f"mark.{mark.id}.{clue}", []))

    def remember(self, mark: StoredMark, clue: Clue, hashes: set[int]) -> None:
        if hashes != self.recall(mark, clue):
            self._meta.remember(f"mark.{mark.id}.{clue}", sorted(hashes))

    def lose(self, mark: StoredMark) -> None:
        """If nothing at all is known of the folder, any document may have come from it."""
        if mark.lost_after is None:
            known = mark.inode or self.count(mark)
            last = self._db.value("SELECT coalesce(max(id), 0) FROM documents") if known else 0
            self._db.run("UPDATE marks SET lost_after = ? WHERE id = ?", last, mark.id)
            self._load()

    def pass_on(self, mark: StoredMark, path: str) -> None:
        """Gives what it has caught to the mark on `path` as well."""
        select = "SELECT document, marks.id FROM caught, marks WHERE mark = ? AND path = ?"
        self._db.run(f"{_CATCH} {select}", mark.id, os.fsencode(path))

    def catch_contents(self, mark: StoredMark, digests: Iterable[bytes]) -> None:
        """Takes what its folder holds beyond the indexed files. Copies are caught now, or when they are read."""
        if (held := set(digests)) != self._unindexed.get(mark.id, set()):
            with self._db.transaction():
                self._unindexed[mark.id] = held
                select = f"SELECT id, ?1 FROM documents WHERE {_starts_as('?2')}"
                self._db.run_many(f"{_CATCH} {select}", [(mark.id, digest) for digest in held])
                self._spread()

    def catch(self, path: str, document: int, inside: int = 0, by_name: bool = False) -> None:
        """Call it in the transaction in which a file comes to hold the document.

        `by_name` takes a file of the same name that has just gone for an earlier version: it was moved and edited.
        """
        if not self.all:
            return
        real, name = os.path.realpath(path), folded(os.sep + os.path.basename(path))
        digest = self._db.value("SELECT substr(digest, 1, 32) FROM documents WHERE id = ?", document)
        marks = [
            mark.id
            for mark in self.all
            if mark.covers(path, real) or digest in self._unindexed.get(mark.id, ())
        ]
        # Every new note starts as an empty file, which says nothing of where it came from.
        earlier = """SELECT mark FROM files AS old INDEXED BY files_gone JOIN caught USING (document)
            WHERE gone_at IS NOT NULL AND size > 0"""
        marks += self._db.column(f"{earlier} AND path = ?", os.fsencode(path))
        marks += self._db.column(
            f"""SELECT mark FROM embeds JOIN caught ON caught.document = picture WHERE embeds.document = ?1
            UNION SELECT mark FROM documents JOIN caught ON document = id WHERE {_starts_as("?2")}""",
            document,
            digest,
        )
        for container in containers(path, inside):
            select = "SELECT mark FROM files JOIN caught USING (document) WHERE path = ? AND gone_at IS NULL"
            marks += self._db.column(select, container)
        if by_name:
            marks += self._db.column(
                f"""{earlier} AND gone_at > strftime('%s') - 3600 AND substr(folded, -length(?1)) = ?1
                AND NOT EXISTS (SELECT 1 FROM files WHERE path = old.path AND gone_at IS NULL)""",
                name,
            )
        self._db.run_many(f"{_CATCH} VALUES (?, ?)", [(document, mark) for mark in marks])
        if marks:
            self._spread(document)

    def catch_copy(self, mark: StoredMark, document: int) -> None:
        """Call it as `catch`, for one that the marked folder is known to hold too."""
        self._db.run(f"{_CATCH} SELECT ?, id FROM marks WHERE id = ?", document, mark.id)
        self._spread(document)

    def inherit(self, document: int, written: float) -> None:
        """Call it as `catch`, with the time at which the file was last written."""
        if self.all and (earlier := self._lineage.earlier_versions(document, written)):
            self._db.run(
                f"{_CATCH} SELECT ?, mark FROM caught WHERE document {IN}", document, listed(earlier)
            )
            self._spread(document)

    def documents_at(self, path: Path) -> set[int]:
        """Of the files at or under it, with their earlier versions."""
        select = (
            "SELECT document FROM files WHERE (path = ? OR path >= ? AND path < ?) AND document IS NOT NULL"
        )
        return set(self._db.column(select, os.fsencode(path), *beneath(path)))

    def release(self, documents: set[int]) -> None:
        """Lets go of them, but for those that a marked folder still holds."""
        with self._db.transaction():
            self._db.run(f"DELETE FROM caught WHERE document {IN}", listed(documents))
            for mark in self.all:
                self._catch(mark, self._files(f"gone_at IS NULL AND document {IN}", listed(documents)))
                self.catch_contents(mark, self._unindexed.pop(mark.id, ()))

    def holding(self, document: int) -> list[StoredMark]:
        caught = self._db.column("SELECT mark FROM caught WHERE document = ?", document)
        return [mark for mark in self.all if mark.id in caught]

    def count(self, mark: StoredMark) -> int:
        return int(self._db.value("SELECT count(*) FROM caught WHERE mark = ?", mark.id))

    def files_of(self, mark: StoredMark) -> tuple[int, int]:
        """How many files it withholds: in its folder, and elsewhere."""
        rows = self._db.rows(
            """SELECT instr(folded || '/', ?) = 1, count(*) FROM files WHERE gone_at IS NULL
            AND (document > ? OR document IN (SELECT document FROM caught WHERE mark = ?)) GROUP BY 1""",
            folded(os.path.join(mark.path, "")),
            mark.lost_after,
            mark.id,
        )
        return dict(rows).get(True, 0), dict(rows).get(False, 0)

    def _catch(self, mark: StoredMark, files: list[tuple[str, int]]) -> None:
        paths = zip(files, real_paths(path for path, _ in files), strict=True)
        caught = [(document, mark.id) for (path, document), real in paths if mark.covers(*{path, real})]
        self._db.run_many(f"{_CATCH} VALUES (?, ?)", caught)
        self._spread()

    def _spread(self, document: int | None = None) -> None:
        """From one caught container, or from all, to their members. From those to the notes that show them."""
        self._db.run(
            f"""{_CATCH} SELECT member.document, mark FROM caught
            CROSS JOIN files AS holder ON holder.document = caught.document AND holder.gone_at IS NULL
            CROSS JOIN files AS member INDEXED BY files_present ON member.gone_at IS NULL
            AND member.path >= CAST(holder.path || ?1 AS BLOB) AND member.path < CAST(holder.path || ?2 AS BLOB)
            WHERE member.document IS NOT NULL AND caught.document BETWEEN ?3 AND ?4""",
            os.sep,
            chr(ord(os.sep) + 1),
            document or 0,
            document or 1 << 62,
        )
        self._spread_to_notes(document or 0, document or 1 << 62)
        self.changes += 1

    def _spread_to_notes(self, first: int, last: int) -> None:
        """To the notes that show these documents. Then to notes' copies, which may be other documents."""
        self._db.run(
            f"""{_CATCH} SELECT embeds.document, mark FROM embeds JOIN caught ON caught.document = picture
            WHERE picture BETWEEN ? AND ?""",
            first,
            last,
        )
        self._db.run(
            f"""WITH notes (note, own) AS (SELECT id, substr(digest, 1, 32) FROM documents WHERE id IN (
                SELECT document FROM embeds WHERE document BETWEEN ?1 AND ?2
                UNION SELECT document FROM embeds WHERE picture BETWEEN ?1 AND ?2))
            {_CATCH} SELECT id, mark FROM notes CROSS JOIN caught ON document = note
            CROSS JOIN documents ON {_starts_as("own")}""",
            first,
            last,
        )

    def _files(self, where: str = "1", *args: object) -> list[tuple[str, int]]:
        rows = self._db.rows(
            f"SELECT path, document FROM files WHERE document IS NOT NULL AND {where}", *args
        )
        return [(os.fsdecode(path), document) for path, document in rows]

    def _load(self) -> None:
        rows = self._db.rows("SELECT id, path, inode, drive, lost_after FROM marks ORDER BY id")
        self.all = [
            StoredMark(mark, os.fsdecode(path), inode, os.fsdecode(drive), lost_after)
            for mark, path, inode, drive, lost_after in rows
        ]
        self.changes += 1
