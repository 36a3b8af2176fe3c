"""Finds files by what links call them."""

import os
import re
from collections.abc import Collection
from pathlib import Path

from retrieval.store.database import Database
from retrieval.store.paths import folded

_READ = "FROM files JOIN documents ON documents.id = document WHERE gone_at IS NULL"


class Names:
    def __init__(self, db: Database) -> None:
        self._db = db

    def called(self, name: str) -> list[Path]:
        """The files whose path ends so, with or without its suffix. Failing those, the ones with that alias."""
        ending = f"/{folded(name)}"
        named = re.compile(rf"{re.escape(ending)}(\.\w+)?$")
        rows = self._db.rows(
            "SELECT path, folded FROM files WHERE instr(folded, ?) AND gone_at IS NULL AND document", ending
        )
        found = [path for path, spelling in rows if named.search(spelling)] or self._db.column(
            f"""SELECT path {_READ} AND aliases != ''
            AND instr(lower(char(10) || aliases || char(10)), lower(char(10) || ? || char(10)))""",
            name,
        )
        return [Path(os.fsdecode(path)) for path in found]

    def aliases(self, document: int) -> list[str]:
        return str(self._db.value("SELECT aliases FROM documents WHERE id = ?", document) or "").splitlines()

    def with_suffix(self, suffixes: Collection[str], most_bytes: int) -> list[Path]:
        endings = " OR ".join("folded LIKE '%' || ?" for _ in suffixes)
        paths = self._db.column(f"SELECT path {_READ} AND size <= ? AND ({endings})", most_bytes, *suffixes)
        return [Path(os.fsdecode(path)) for path in paths]
