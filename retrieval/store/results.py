"""What the models computed, keyed by the content they were given and by their fingerprint."""

import time
from collections.abc import Iterable, Iterator
from itertools import chain

from retrieval.store.database import IN, PAGE_BITS, Database, listed
from retrieval.store.inputs import BY_SCAN
from retrieval.store.meta import Meta

KEEP_SECONDS = 14 * 86400
"""How long results outlive a deleted file or a replaced model."""
_AT_ONCE = 32
Stored = tuple[int, int, bytes]
"""A page, the offset into its text where a result starts, and the result."""


class ResultStore:
    def __init__(self, db: Database) -> None:
        self._db, self._meta = db, Meta(db)

    def model(self, stage: str) -> str:
        """The fingerprint whose results the pages have."""
        return str(self._meta.recall(f"model.{stage}", ""))

    def use_model(self, stage: str, fingerprint: str) -> None:
        with self._db.transaction():
            self._db.run("UPDATE results SET touched = ? WHERE model = ?", time.time(), self.model(stage))
            self._meta.remember(f"model.{stage}", fingerprint)
            self._db.run(
                """UPDATE inputs SET error = NULL,
                result = (SELECT id FROM results WHERE key = inputs.key AND model = ?) WHERE stage = ?""",
                fingerprint,
                stage,
            )

    def add(self, stage: str, fingerprint: str, key: bytes, data: bytes) -> bool:
        with self._db.transaction():
            for result in self._db.column(
                "INSERT OR IGNORE INTO results (key, model, stage, touched) VALUES (?, ?, ?, ?) RETURNING id",
                key,
                fingerprint,
                stage,
                time.time(),
            ):
                self._db.run("INSERT INTO payloads (id, data) VALUES (?, ?)", result, data)
                return True
        return False

    def attach(self, where: str, *args: object) -> list[tuple[int, bool]]:
        """Gives the inputs that `where` selects the results that exist for them.

        Returns the page of each, and whether the result is that of a scan.
        """
        return self._db.rows(
            f"""UPDATE inputs SET result = results.id, error = NULL FROM results, meta
            WHERE {where} AND inputs.result IS NULL AND results.key = inputs.key AND results.stage = inputs.stage
            AND meta.key = 'model.' || inputs.stage AND meta.value = json_quote(results.model)
            RETURNING page, inputs.{BY_SCAN}""",
            *args,
        )

    def lacking(self, stage: str, fingerprint: str) -> int:
        """The pages that this model has not seen."""
        return int(
            self._db.value(
                """SELECT count(DISTINCT page) FROM inputs WHERE stage = ? AND live AND NOT skim
                AND NOT EXISTS (SELECT 1 FROM results WHERE key = inputs.key AND model = ?)""",
                stage,
                fingerprint,
            )
        )

    def of_pages(self, stage: str, pages: Iterable[int]) -> Iterator[Stored]:
        return chain.from_iterable(self.in_batches(stage, pages))

    def in_batches(self, stage: str, pages: Iterable[int]) -> Iterator[list[Stored]]:
        """A few pages at a time, so that memory stays flat."""
        wanted = sorted(pages)
        for at in range(0, len(wanted), _AT_ONCE):
            yield self._db.rows(
                f"""SELECT page, start, data FROM inputs INDEXED BY inputs_by_page JOIN payloads ON payloads.id = result
                WHERE page {IN} AND stage = ?""",
                listed(wanted[at : at + _AT_ONCE]),
                stage,
            )

    def of_page(self, page: int, stage: str) -> list[bytes]:
        return [data for _, _, data in self.of_pages(stage, [page])]

    def encoded_pages(self, stage: str, documents: Iterable[int] | None) -> list[int]:
        """The live pages that have a result, in these documents or in all."""
        chosen = (
            "SELECT id AS value FROM documents" if documents is None else "SELECT value FROM json_each(?2)"
        )
        return self._db.column(
            f"""SELECT DISTINCT page FROM ({chosen}) CROSS JOIN inputs INDEXED BY inputs_by_page
            ON page BETWEEN value << {PAGE_BITS} AND (value + 1 << {PAGE_BITS}) - 1
            WHERE stage = ?1 AND result IS NOT NULL AND (SELECT live FROM documents WHERE id = value)""",
            stage,
            *([] if documents is None else [listed(documents)]),
        )

    def pages_of(self, results: Iterable[int]) -> list[tuple[int, int]]:
        """Each result with each live page that uses it."""
        return self._db.rows(f"SELECT result, page FROM inputs WHERE live AND result {IN}", listed(results))

    def in_use(self) -> Iterator[tuple[str, bytes, bytes]]:
        """Stage, key and bytes of each result that a live page has."""
        used = self._db.column("SELECT DISTINCT result FROM inputs WHERE live AND result IS NOT NULL")
        select = f"SELECT stage, key, data FROM results JOIN payloads USING (id) WHERE id {IN}"
        for at in range(0, len(used), _AT_ONCE):
            yield from self._db.rows(select, listed(used[at : at + _AT_ONCE]))

    def release(self, keys: Iterable[bytes]) -> None:
        """Deletes what any model made of this content, unless some page still has it."""
        self._db.run_many(
            "DELETE FROM results WHERE key = ?1 AND NOT EXISTS (SELECT 1 FROM inputs WHERE key = ?1)",
            [(key,) for key in keys],
        )

    def release_scans(self, keys: Iterable[bytes]) -> None:
        """As `release`, for what OCR made of it alone."""
        self._db.run_many(
            f"""DELETE FROM results WHERE key = ?1 AND {BY_SCAN}
            AND NOT EXISTS (SELECT 1 FROM inputs WHERE key = ?1 AND {BY_SCAN})""",
            [(key,) for key in keys],
        )

    def release_unclaimed(self) -> None:
        """Deletes the results for content that no page has."""
        self.release(self._db.column("SELECT DISTINCT key FROM results"))

    def expire(self, before: float) -> bool:
        """Deletes results that no page has: those of a replaced model, or of an unused import."""
        with self._db.transaction():
            return bool(
                self._db.rows(
                    """DELETE FROM results WHERE touched < ?
                    AND NOT EXISTS (SELECT 1 FROM inputs WHERE result = results.id) RETURNING 1""",
                    before,
                )
            )
