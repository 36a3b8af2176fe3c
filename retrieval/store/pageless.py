"""The files that have no pages, and so are found by their names alone."""

import os
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from retrieval.store.database import IN, Database, listed
from retrieval.store.paths import folded, folded_name
from retrieval.store.stats import Stat

_AT_ONCE = 2000


class Named(NamedTuple):
    path: Path
    problem: str | None
    is_container: bool


class Pageless:
    def __init__(self, db: Database) -> None:
        self._db = db

    def drop_skipped(self, found: Mapping[str, str], out_of_reach: Callable[[str], bool]) -> None:
        """Those on disk that a scan no longer finds among the types that are not read."""
        gone = [
            file for path, file in self._skipped().items() if path not in found and not out_of_reach(path)
        ]
        if gone:
            self._db.run(f"DELETE FROM files WHERE id {IN}", listed(gone))

    def add_skipped(self, found: Mapping[str, str]) -> None:
        """Takes each path's suffix. A file is looked at only when it is new, so its size and time may be old."""
        new = sorted(found.keys() - self._skipped().keys()) if found else []
        for first in range(0, len(new), _AT_ONCE):
            rows = []
            for path in new[first : first + _AT_ONCE]:
                with suppress(OSError):
                    rows.append(
                        (
                            os.fsencode(path),
                            folded(path),
                            *Stat.of(os.stat(path)),
                            found[path],
                            folded_name(path),
                        )
                    )
            if rows:
                self._db.run_many(
                    """INSERT OR IGNORE INTO files (path, folded, size, modified, changed, inode, skipped, name)
                    VALUES (?, ?, ?, ?, ?, ?, ?, ?)""",
                    rows,
                )

    def skipped_by_suffix(self) -> dict[str, int]:
        """The commonest first."""
        select = "SELECT skipped, count(*) FROM files WHERE skipped IS NOT NULL GROUP BY 1 ORDER BY 2 DESC, 1"
        return dict(self._db.rows(select))

    def holding(
        self, parts: Collection[str], where: str, args: Sequence[object], most: int | None
    ) -> list[Named]:
        """Those with every folded part in their name, the shortest name first. `where` is from `Filters`."""
        named = "".join(" AND instr(name, ?)" for _ in parts)
        rows = self._db.rows(
            f"""SELECT path, problem, document IS NOT NULL FROM files INDEXED BY files_without_pages
            LEFT JOIN documents ON documents.id = document
            WHERE name IS NOT NULL{named} AND gone_at IS NULL{where} ORDER BY length(name), name LIMIT ?""",
            *parts,
            *args,
            most or -1,
        )
        return [Named(Path(os.fsdecode(path)), problem, bool(held)) for path, problem, held in rows]

    def _skipped(self) -> dict[str, int]:
        rows = self._db.rows("SELECT path, id FROM files WHERE skipped IS NOT NULL AND NOT inside")
        return {os.fsdecode(path): file for path, file in rows}
