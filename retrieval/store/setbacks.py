"""Failures that may not be the file's fault, such as a time-out or a crash, and when to try again."""

import os
import time

from retrieval.store.database import IN, Database, listed
from retrieval.store.inputs import PAGES_OF

_SECOND_WAIT_SECONDS = 3600
"""The first retry is due at once. Each wait after this one is four times as long, up to 11 days."""


class Setbacks:
    def __init__(self, db: Database) -> None:
        self._db = db

    def in_reading(self, path: str) -> None:
        self._note("path = ?", os.fsencode(path))

    def in_stage(self, document: int) -> None:
        self._note("document = ?", document)

    def retry_due(self) -> None:
        """The next scan reads such a file again, and such pages return to the backlog."""
        due = self._db.rows(
            "SELECT file, document FROM setbacks CROSS JOIN files ON id = file WHERE retry_at <= ?",
            time.time(),
        )
        if not due:
            return
        files, documents = listed(file for file, _ in due), listed(one for _, one in due if one)
        with self._db.transaction():
            self._db.run(f"UPDATE setbacks SET retry_at = NULL WHERE file {IN}", files)
            self._db.run(f"UPDATE files SET changed = -1 WHERE problem IS NOT NULL AND id {IN}", files)
            self._db.run(
                f"UPDATE inputs SET error = NULL WHERE error IS NOT NULL AND page IN ({PAGES_OF})", documents
            )

    def _note(self, which: str, value: object) -> None:
        self._db.run(
            f"""INSERT INTO setbacks (file, retries, retry_at) SELECT id, 0, ?1 FROM files
            WHERE gone_at IS NULL AND {which}
            ON CONFLICT DO UPDATE SET retries = retries + 1, retry_at = ?1 + (? << 2 * min(retries, 4))
            WHERE retry_at IS NULL""",
            time.time(),
            value,
            _SECOND_WAIT_SECONDS,
        )
