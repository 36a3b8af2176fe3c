"""Which file holds which document, now and in the last days."""

import os
import re
import time
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import date, datetime
from functools import cache
from pathlib import Path

from retrieval.store.database import IN, Database, listed
from retrieval.store.documents import DocumentStore
from retrieval.store.ids import page_id
from retrieval.store.marks import Marks
from retrieval.store.members import UNREAD, Members, outermost
from retrieval.store.paths import folded, folded_name
from retrieval.store.results import KEEP_SECONDS
from retrieval.store.stats import Stat, is_placeholder
from retrieval.text.display import plain
from retrieval.text.keys import stems_of, terms_of
from retrieval.text.languages import recognise

_OPENING_CHARACTERS = 1500
_PRESENT = "SELECT files.id, path, size, modified, changed, inode, document, problem, inside FROM files"


@dataclass(frozen=True)
class File:
    id: int
    path: Path
    stat: Stat
    document: int | None
    problem: str | None
    inside: int = 0
    """For a member, how many names its path has after that of the file on disk."""
    outer: "File | None" = None
    """That file."""

    def unchanged(self) -> bool:
        if self.inside:
            return self.outer is not None and self.outer.unchanged()
        try:
            found = self.path.stat()
            return self.stat.same(Stat.of(found)) and not is_placeholder(found)
        except OSError:
            return False


class FileStore:
    def __init__(self, db: Database, documents: DocumentStore, marks: Marks) -> None:
        self._db, self._documents, self._marks = db, documents, marks
        self._members = Members(db)

    def stats(self, with_members: bool = False) -> dict[str, Stat]:
        """Of the files of the types that are read."""
        rows = self._db.rows(
            """SELECT path, size, modified, changed, inode FROM files
            WHERE gone_at IS NULL AND skipped IS NULL AND (? OR NOT inside)""",
            with_members,
        )
        stats = {os.fsdecode(row[0]): Stat._make(row[1:]) for row in rows}
        for path in self._members.containers_due() & stats.keys():
            stats[path] = stats[path]._replace(changed=UNREAD)
        return stats

    def at(self, path: Path) -> File | None:
        for spelling in dict.fromkeys(
            (path, path.parent.resolve() / path.name, Path(os.path.realpath(path)))
        ):
            if found := self._select("path = ?", os.fsencode(spelling)):
                return found[0]
        return None

    def holding(self, documents: Iterable[int]) -> dict[int, list[File]]:
        found: dict[int, list[File]] = {}
        for file in self._select(f"document {IN} ORDER BY length(path), path", listed(documents)):
            found.setdefault(file.document or 0, []).append(file)
        return found

    def put(
        self,
        path: str,
        stat: Stat,
        document: int | None,
        problem: str | None = None,
        fresh: bool = False,
        inside: int = 0,
        skipped: str | None = None,
    ) -> None:
        """Records what the file holds now. What it held before stays until `settle` lets it go."""
        with self._db.transaction():
            history = self._history(path, stat)
            # Dropping the row of the same content first keeps touches and undone edits from piling up.
            same = "path = ? AND document IS ?", os.fsencode(path), document
            self._db.run(f"DELETE FROM files WHERE gone_at IS NOT NULL AND {same[0]}", *same[1:])
            if self._db.rows(
                f"""UPDATE files SET (size, modified, changed, inode, problem, inside, skipped) = (?, ?, ?, ?, ?, ?, ?)
                WHERE gone_at IS NULL AND {same[0]} RETURNING 1""",
                *stat,
                problem,
                inside,
                skipped,
                *same[1:],
            ):
                if document:  # It may be a link that leads elsewhere now.
                    self._marks.catch(path, document, inside)
                return
            self._mark_gone([path])
            file = self._db.run(
                """INSERT INTO files (path, folded, size, modified, changed, inode, document, problem, inside, skipped)
                VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)""",
                os.fsencode(path),
                folded(path),
                *stat,
                document,
                problem,
                inside,
                skipped,
            )
            self._db.run(
                "UPDATE files SET (added, opened, opened_page) = (?, ?, ?) WHERE id = ?", *history, file
            )
            self._db.run(
                """UPDATE files SET name = ? WHERE id = ?
                AND NOT EXISTS (SELECT 1 FROM documents WHERE id = document AND pages)""",
                folded_name(path),
                file,
            )
            if document:
                self._marks.catch(path, document, inside, by_name=fresh)
                self._marks.inherit(document, stat.modified / 1e9)
                self._documents.show(document, fresh)
                self._name(file)

    def move(self, old: str, new: str) -> None:
        """With its members."""
        with self._db.transaction():
            for member in self._members.of(old):
                path = new + member.removeprefix(old)
                update = "UPDATE files SET path = ?, folded = ? WHERE path = ? AND gone_at IS NULL"
                self._db.run(update, os.fsencode(path), folded(path), os.fsencode(member))
            for file, document in self._db.rows(
                """UPDATE files SET path = ?, folded = ?, name = iif(name IS NULL, NULL, ?)
                WHERE path = ? AND gone_at IS NULL RETURNING id, document""",
                os.fsencode(new),
                folded(new),
                folded_name(new),
                os.fsencode(old),
            ):
                if document:
                    self._marks.catch(new, document)
                    self._name(file)

    def mark_gone(self, paths: Iterable[str]) -> None:
        """With their members."""
        with self._db.transaction():
            self._mark_gone([one for path in paths for one in (path, *self._members.of(path))])

    def _mark_gone(self, paths: Iterable[str]) -> None:
        with self._db.transaction():
            update = """UPDATE files SET gone_at = ?, problem = NULL
                WHERE path = ? AND gone_at IS NULL RETURNING id, document"""
            gone = [row for path in paths for row in self._db.rows(update, time.time(), os.fsencode(path))]
            if not gone:
                return
            held = {file: document for file, document in gone if document}
            self._db.run(
                f"DELETE FROM files WHERE document IS NULL AND id {IN}", listed(row[0] for row in gone)
            )
            names = listed(document << 32 | file for file, document in held.items())
            self._db.run(f"DELETE FROM file_terms WHERE rowid {IN}", names)
            self._documents.hide(self._without_file(held.values(), "gone_at IS NULL"))

    def read_again(self, file: int) -> None:
        self._db.run("UPDATE files SET changed = ? WHERE id = ?", UNREAD, file)

    def read_again_all(self, suffix: str = "") -> None:
        self._db.run(
            "UPDATE files SET changed = ? WHERE gone_at IS NULL AND folded LIKE '%' || ?", UNREAD, suffix
        )

    def name_again(self, documents: Iterable[int]) -> None:
        """After their opening words have changed, as they do with OCR, or the way that text becomes terms."""
        for file in self._select(f"document {IN}", listed(documents)):
            self._db.run("UPDATE files SET folded = ? WHERE id = ?", folded(file.path), file.id)
            self._name(file.id)

    def settle(self, old: Iterable[int]) -> None:
        self._delete(f"id {IN} AND gone_at IS NOT NULL", listed(old))

    def paths(self) -> list[str]:
        """Of deleted files too."""
        return [os.fsdecode(path) for path in self._db.column("SELECT DISTINCT path FROM files")]

    def purge(self, paths: Iterable[str]) -> int:
        """Returns how many of their documents stay, because other files hold them too."""
        with self._db.transaction():
            self.mark_gone(purged := set(paths))
            rows = self._db.rows("SELECT id, document, path, inside FROM files WHERE gone_at IS NOT NULL")
            chosen = {
                file: document
                for file, document, path, inside in rows
                if purged & {os.fsdecode(path), outermost(os.fsdecode(path), inside)}
            }
            documents = listed(chosen.values())
            self._delete(f"id {IN}", listed(chosen))
            # A deleted copy elsewhere must not keep the text.
            self._delete(f"document IN (SELECT id FROM documents WHERE NOT live AND id {IN})", documents)
            self._purge_showing(documents)
            return int(self._db.value(f"SELECT count(*) FROM documents WHERE id {IN}", documents))

    def expire(self, seconds: float = KEEP_SECONDS) -> bool:
        return self._delete("gone_at IS NOT NULL AND gone_at <= ?", time.time() - seconds)

    def _history(self, path: str, stat: Stat) -> tuple[object, ...]:
        """When it was added and opened, and at which page. An edit keeps these, also by deleting and writing."""
        for where in ("gone_at IS NULL", "gone_at IS NOT NULL ORDER BY gone_at DESC"):
            select = f"SELECT added, opened, opened_page FROM files WHERE path = ? AND {where}"
            if rows := self._db.rows(select, os.fsencode(path)):
                return tuple(rows[0])
        # Not the moment of reading, or the oldest file of a folder, which is read last, would be the latest.
        midnight = datetime.combine(date.today(), datetime.min.time()).timestamp()
        return min(max(stat.changed / 1e9, midnight), time.time()), None, None

    def _purge_showing(self, pictures: str) -> None:
        """A note has the words of its pictures, so it goes with those that are gone. The next scan brings it back."""
        showing = f"""document IN (SELECT document FROM embeds
            WHERE picture {IN} AND picture NOT IN (SELECT id FROM documents))"""
        self.mark_gone([str(file.path) for file in self._select(showing, pictures)])
        self._delete(showing, pictures)

    def _delete(self, where: str, *args: object) -> bool:
        with self._db.transaction():
            documents = self._db.column(f"DELETE FROM files WHERE {where} RETURNING document", *args)
            self._documents.drop(self._without_file(documents))
            if documents:
                self._marks.changes += 1
        return bool(documents)

    def _without_file(self, documents: Iterable[int], where: str = "1") -> list[int]:
        return self._db.column(
            f"""SELECT DISTINCT value FROM json_each(?)
            WHERE NOT EXISTS (SELECT 1 FROM files WHERE document = value AND {where})""",
            listed(documents),
        )

    def _select(self, where: str, *args: object) -> list[File]:
        rows = self._db.rows(f"{_PRESENT} WHERE gone_at IS NULL AND {where}", *args)
        files = [File(row[0], Path(os.fsdecode(row[1])), Stat._make(row[2:6]), *row[6:]) for row in rows]
        outer = cache(lambda path: next(iter(self._select("path = ?", os.fsencode(path))), None))
        return [
            replace(file, outer=outer(outermost(str(file.path), file.inside))) if file.inside else file
            for file in files
        ]

    def _name(self, file: int) -> None:
        for path, document, *about in self._db.rows(
            """SELECT path, document, title, aliases, tags, author
            FROM files JOIN documents ON documents.id = document WHERE files.id = ? AND pages""",
            file,
        ):
            name = plain(Path(os.fsdecode(path)).stem)
            spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|\.", " ", name)
            opening = self._db.column(
                "SELECT substr(text, 1, ?) FROM pages WHERE id BETWEEN ? AND ?",
                _OPENING_CHARACTERS,
                page_id(document, 1),
                page_id(document, 3),
            )
            language = recognise(" ".join(opening), guess=True)
            names = " ".join(terms_of(" ".join([*dict.fromkeys((name, spaced)), *about]), language)).split()
            stems = [*(f"#{stem}" for stem in names), stems_of(" ".join(opening)[:_OPENING_CHARACTERS])]
            self._db.run(
                "REPLACE INTO file_terms (rowid, stems) VALUES (? << 32 | ?, ?)",
                document,
                file,
                " ".join(stems),
            )
