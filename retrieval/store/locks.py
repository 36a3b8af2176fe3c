"""The documents that took a password to read, and their members. They are withheld, as if they were marked."""

from retrieval.store.database import Database
from retrieval.store.marks import Marks
from retrieval.store.members import containers


class Locks:
    def __init__(self, db: Database, marks: Marks) -> None:
        self._db, self._marks = db, marks

    def add(self, document: int, lock: str) -> None:
        """Call it in the transaction that adds the document."""
        self._db.run("INSERT INTO locked (document, lock, own) VALUES (?, ?, 1)", document, lock)
        self._marks.changes += 1

    def inherit(self, document: int, path: str, inside: int) -> None:
        """Call it in the transaction in which a member comes to hold the document."""
        for container in containers(path, inside):
            self._marks.changes += len(
                self._db.rows(
                    """INSERT OR IGNORE INTO locked (document, lock, own) SELECT ?, lock, 0
                FROM files JOIN locked USING (document) WHERE path = ? AND gone_at IS NULL RETURNING 1""",
                    document,
                    container,
                )
            )

    def any(self) -> bool:
        return bool(self._db.value("SELECT 1 FROM locked LIMIT 1"))

    def withhold(self, document: int) -> bool:
        return bool(self._db.value("SELECT 1 FROM locked WHERE document = ?", document))

    def of(self, document: int) -> str | None:
        return self._db.value("SELECT lock FROM locked WHERE document = ? AND own", document)

    def in_use(self) -> set[str]:
        return set(self._db.column("SELECT lock FROM locked WHERE own"))

    def paths(self, lock: str) -> list[bytes]:
        """Of the files that have it, or had it."""
        return self._db.column(
            "SELECT path FROM files JOIN locked USING (document) WHERE lock = ? AND own", lock
        )

    def remove(self, lock: str) -> None:
        """A document that was a member, and that another file holds too, is withheld no longer."""
        self._db.run("DELETE FROM locked WHERE lock = ?", lock)
        self._marks.changes += 1
