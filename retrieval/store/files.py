"""Which file holds which document, now and in the last days."""

import os
import time
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime
from functools import cache
from pathlib import Path
from typing import NamedTuple

from retrieval.drives import hangs
from retrieval.paths import found_on_disk
from retrieval.store.database import IN, Database, listed
from retrieval.store.documents import DocumentStore
from retrieval.store.ids import page_id
from retrieval.store.marks import Marks
from retrieval.store.members import UNREAD, Members, outermost
from retrieval.store.naming import OPENING_CHARACTERS, OPENING_PAGES, About, terms_of_file
from retrieval.store.paths import folded, folded_name
from retrieval.store.results import KEEP_SECONDS
from retrieval.store.rewriting import deleting
from retrieval.store.stats import Stat, is_placeholder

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
        found = found_on_disk(self.path)
        return found is not None and self.stat.same(Stat.of(found)) and not is_placeholder(found)


class Holding(NamedTuple):
    """What a file was found to hold."""

    path: str
    stat: Stat
    document: int | None
    problem: str | None
    fresh: bool
    inside: int
    skipped: str | None
    terms: str
    """From `terms_of_file`, where its reader could tell."""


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
        for spelling in _spellings(path):
            if found := self._select("path = ?", os.fsencode(spelling)):
                return found[0]
        return None

    def holding(self, documents: Iterable[int]) -> dict[int, list[File]]:
        found: dict[int, list[File]] = {}
        for file in self._select(f"document {IN} ORDER BY length(path), path", listed(documents)):
            found.setdefault(file.document or 0, []).append(file)
        return found

    def put(self, holdings: Iterable[Holding]) -> None:
        """Records what each file holds now. What it held before stays until `settle` lets it go."""
        files = {os.fsencode(one.path): one for one in holdings}
        with self._db.transaction():
            select = "SELECT path, document, added, opened, opened_page FROM files WHERE path IN given AND"
            gone = self._db.rows_for(files, f"{select} gone_at IS NOT NULL ORDER BY gone_at")
            present = self._db.rows_for(files, f"{select} gone_at IS NULL")
            # Dropping the row of the same content keeps touches and undone edits from piling up.
            self._db.run_many(
                "DELETE FROM files WHERE gone_at IS NOT NULL AND path = ? AND document IS ?",
                [(path, document) for path, document, *_ in gone if document == files[path].document],
            )
            same = {path: files[path] for path, document, *_ in present if document == files[path].document}
            self._db.run_many(
                """UPDATE files SET (size, modified, changed, inode, problem, inside, skipped) = (?, ?, ?, ?, ?, ?, ?)
                WHERE gone_at IS NULL AND path = ?""",
                [(*one.stat, one.problem, one.inside, one.skipped, path) for path, one in same.items()],
            )
            self._mark_gone(files[path].path for path, *_ in present if path not in same)
            new = self._insert(
                {path: one for path, one in files.items() if path not in same},
                {path: history for path, _, *history in (*gone, *present)},
            )
            for path, one in files.items():
                if one.document:  # Even with the same content, it may be a link that leads elsewhere now.
                    self._marks.catch(one.path, one.document, one.inside, one.fresh and path not in same)
                    if path not in same:
                        self._marks.inherit(one.document, one.stat.modified / 1e9)
            held = {file: one for file, one in new.items() if one.document}
            fresh = {one.document or 0 for one in held.values() if one.fresh}
            self._documents.show((one.document or 0 for one in held.values()), fresh)
            self._db.run_many(
                "INSERT INTO file_terms (rowid, stems) VALUES (? << 32 | ?, ?)",
                sorted((one.document, file, one.terms) for file, one in held.items() if one.terms),
            )
            self._name(file for file, one in held.items() if not one.terms)

    def move(self, origins: Mapping[str, str]) -> None:
        """Takes each new path with the one that it had. Members go along."""
        with self._db.transaction():
            moved = {old: new for new, old in origins.items()}
            moved |= {one: moved[old] + one.removeprefix(old) for old, one in self._members.of_each(moved)}
            self._db.run_many(
                "UPDATE files SET path = ?, folded = ? WHERE path = ? AND gone_at IS NULL",
                [(os.fsencode(new), folded(new), os.fsencode(old)) for old, new in moved.items()],
            )
            renamed = [new for old, new in moved.items() if not old.endswith(new[new.rfind(os.sep) :])]
            self._db.run_many(
                "UPDATE files SET name = ? WHERE path = ? AND gone_at IS NULL AND name IS NOT NULL",
                [(folded_name(new), os.fsencode(new)) for new in renamed],
            )
            select = (
                "SELECT id, path, document FROM files WHERE path IN given AND gone_at IS NULL AND document"
            )
            if self._marks.all:
                for _, path, document in self._db.rows_for(map(os.fsencode, origins), select):
                    self._marks.catch(os.fsdecode(path), document)
            self._name(file for file, _, _ in self._db.rows_for(map(os.fsencode, renamed), select))

    def mark_gone(self, paths: Collection[str]) -> None:
        """With their members."""
        with self._db.transaction():
            self._mark_gone([*paths, *(member for _, member in self._members.of_each(paths))])

    def _mark_gone(self, paths: Iterable[str]) -> None:
        with self._db.transaction():
            update = """UPDATE files SET gone_at = ?, problem = NULL
                WHERE path IN given AND gone_at IS NULL RETURNING id, document"""
            if not (gone := self._db.rows_for(map(os.fsencode, paths), update, time.time())):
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
        if files := self._select(f"document {IN}", listed(documents)):
            update = "UPDATE files SET folded = ? WHERE id = ?"
            self._db.run_many(update, [(folded(file.path), file.id) for file in files])
            self._name(file.id for file in files)

    def settle(self, old: Iterable[int]) -> None:
        self._delete(f"id {IN} AND gone_at IS NOT NULL", listed(old))

    def paths(self) -> list[str]:
        """Of deleted files too."""
        return [os.fsdecode(path) for path in self._db.column("SELECT DISTINCT path FROM files")]

    def purge(self, paths: Iterable[str]) -> int:
        """With their members. Returns how many of their documents stay, because other files hold them too."""
        purged = set(paths)
        with self._db.turn:
            rows = [
                (file, document, os.fsdecode(path), inside)
                for file, document, path, inside in self._db.rows(
                    "SELECT id, document, path, inside FROM files"
                )
            ]
            chosen = {
                file: document
                for file, document, path, inside in rows
                if path in purged or outermost(path, inside) in purged
            }
            files, documents = listed(chosen), listed(chosen.values())
            # A deleted copy elsewhere must not keep the text.
            going = self._without_file(chosen.values(), f"gone_at IS NULL AND NOT +id {IN}", files)
            with deleting(self._db, going):
                self._mark_gone(path for file, _, path, _ in rows if file in chosen)
                self._delete(f"id {IN} OR document {IN}", files, listed(going))
                self._purge_showing(documents)
                return int(self._db.value(f"SELECT count(*) FROM documents WHERE id {IN}", documents))

    def expire(self, seconds: float = KEEP_SECONDS) -> bool:
        return self._delete("gone_at IS NOT NULL AND gone_at <= ?", time.time() - seconds)

    def _insert(
        self, files: Mapping[bytes, Holding], history: Mapping[bytes, Sequence[object]]
    ) -> dict[int, Holding]:
        """`history` has when a path was added and opened, and at which page. An edit keeps these."""
        numbered = list(
            enumerate(files.items(), self._db.value("SELECT coalesce(max(id), 0) + 1 FROM files"))
        )
        # Not the moment of reading, or the oldest file of a folder, which is read last, would be the latest.
        midnight, now = datetime.combine(date.today(), datetime.min.time()).timestamp(), time.time()
        self._db.run_many(
            """INSERT INTO files (document, id, path, folded, size, modified, changed, inode, problem, inside, skipped,
                added, opened, opened_page, name)
            VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?,
                iif((SELECT pages FROM documents WHERE id = ?1), NULL, ?))""",
            [
                (
                    one.document,
                    file,
                    path,
                    folded(one.path),
                    *one.stat,
                    one.problem,
                    one.inside,
                    one.skipped,
                    *history.get(path, (min(max(one.stat.changed / 1e9, midnight), now), None, None)),
                    folded_name(one.path),
                )
                for file, (path, one) in numbered
            ],
        )
        return {file: one for file, (_, one) in numbered}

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

    def _without_file(self, documents: Iterable[int], where: str = "1", *args: object) -> list[int]:
        return self._db.column(
            f"""SELECT DISTINCT value FROM json_each(?)
            WHERE NOT EXISTS (SELECT 1 FROM files WHERE document = value AND {where})""",
            listed(filter(None, documents)),
            *args,
        )

    def _select(self, where: str, *args: object) -> list[File]:
        rows = self._db.rows(f"{_PRESENT} WHERE gone_at IS NULL AND {where}", *args)
        files = [File(row[0], Path(os.fsdecode(row[1])), Stat._make(row[2:6]), *row[6:]) for row in rows]
        outer = cache(lambda path: next(iter(self._select("path = ?", os.fsencode(path))), None))
        return [
            replace(file, outer=outer(outermost(str(file.path), file.inside))) if file.inside else file
            for file in files
        ]

    def _name(self, files: Iterable[int]) -> None:
        """From what is stored of their documents."""
        rows = []
        for file, path, document, *about in self._db.rows(
            f"""SELECT files.id, path, document, title, aliases, tags, author
            FROM files JOIN documents ON documents.id = document WHERE files.id {IN} AND pages""",
            listed(files),
        ):
            opening = self._db.column(
                "SELECT substr(text, 1, ?) FROM pages WHERE id BETWEEN ? AND ?",
                OPENING_CHARACTERS,
                page_id(document, 1),
                page_id(document, OPENING_PAGES),
            )
            rows.append((document, file, terms_of_file(os.fsdecode(path), About(*about), opening)))
        self._db.run_many("REPLACE INTO file_terms (rowid, stems) VALUES (? << 32 | ?, ?)", sorted(rows))


def _spellings(path: Path) -> Iterator[Path]:
    """The disk is asked only if the path as given will not do."""
    yield path
    if not hangs(path):
        yield path.parent.resolve() / path.name
        yield Path(os.path.realpath(path))
