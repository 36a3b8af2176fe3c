"""The embedded Chroma loads a collection whole to write one record, so a large one goes on in another."""

from bisect import bisect_right
from collections.abc import Iterable
from typing import NamedTuple

from retrieval.store.database import Database
from retrieval.store.meta import Meta

MOST_RECORDS = 50_000
"""Chroma takes 60 to 190 MB for so many."""
_NO_END = 2**63 - 1


class Shard(NamedTuple):
    """Has the records of a stage's results, from the one with the id `first` up to the next shard's."""

    stage: str
    first: int = 0


class Shards:
    def __init__(self, db: Database) -> None:
        self._db, self._meta = db, Meta(db)

    def of_stage(self, stage: str) -> list[Shard]:
        return [Shard(stage, first) for first in self._meta.recall(f"chroma.shards.{stage}", [0])]

    def of_results(self, results: Iterable[tuple[int, str]]) -> dict[Shard, list[int]]:
        """Each comes with its stage."""
        known: dict[str, list[Shard]] = {}
        divided: dict[Shard, list[int]] = {}
        for result, stage in results:
            shards = known[stage] = known.get(stage) or self.of_stage(stage)
            divided.setdefault(shards[bisect_right(shards, (stage, result)) - 1], []).append(result)
        return divided

    def contents(self, shard: Shard) -> tuple[int, list[int]]:
        """How many records it should have, and its first and last result with any."""
        end = next((one.first for one in self.of_stage(shard.stage) if one > shard), _NO_END)
        [(records, *ends)] = self._db.rows(
            """SELECT total(records), min(result), max(result) FROM mirrored
            WHERE stage = ? AND records AND result >= ? AND result < ?""",
            *shard,
            end,
        )
        return int(records), sorted({*ends} - {None})

    def extend(self, stage: str) -> None:
        """Begins another, if its last is full."""
        shards = self.of_stage(stage)
        records, ends = self.contents(shards[-1])
        if records > MOST_RECORDS:
            self._meta.remember(f"chroma.shards.{stage}", [*(one.first for one in shards), ends[-1] + 1])
