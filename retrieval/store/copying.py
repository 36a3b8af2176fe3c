"""Takes results from the catalog to Chroma and its compact copy, and out of them again."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from retrieval.store.compact import Compact
from retrieval.store.database import IN, Database, listed
from retrieval.store.meta import Meta
from retrieval.store.shards import Shards
from retrieval.store.stage import StoredStage

if TYPE_CHECKING:
    from retrieval.store.chroma import Chroma


class Mirrored(NamedTuple):
    """A row of the table `mirrored`."""

    result: int
    stage: str
    records: int


class Copier:
    """One thread at a time may call. `Mirror` says when, and notes what was done."""

    def __init__(
        self, db: Database, folder: Path, stages: Mapping[str, StoredStage], chroma: Callable[[], "Chroma"]
    ) -> None:
        self._db, self._stages, self._chroma, self._shards = db, stages, chroma, Shards(db)
        self.compact = {
            name: Compact(Meta(db), folder, stage.collection.name)
            for name, stage in stages.items()
            if stage.collection
        }

    def add(self, results: set[int], compact: bool) -> list[Mirrored]:
        """To Chroma, and perhaps to the `compact` copy too."""
        added = []
        for stage, kind in self._stages.items():
            payloads = self._payloads(stage, results)
            for shard, own in self._shards.of_results((result, stage) for result in payloads).items():
                counts = self._chroma().add(shard, [(one, payloads[one]) for one in own], kind.records)
                added += [Mirrored(one, stage, count) for one, count in zip(own, counts, strict=True)]
            if payloads and compact:
                self._write_segment(stage, payloads)
        return added

    def delete(self, stale: Sequence[Mirrored]) -> None:
        records = {one.result: one.records for one in stale if one.stage in self._stages}
        results = [(one.result, one.stage) for one in stale if one.result in records]
        for shard, gone in self._shards.of_results(results).items():
            self._chroma().delete(shard, [(result, records[result]) for result in gone])
            self.compact[shard.stage].delete(gone)

    def merge(self, stage: str) -> None:
        """Its small segments, if that is due. A kill meanwhile loses nothing."""
        segments, results = self.compact[stage].crowded()
        payloads = self._payloads(stage, results)
        if segments and len(payloads) == len(results):  # Or one of them is about to be deleted.
            self._write_segment(stage, payloads, segments)

    def is_compact_whole(self, stage: str) -> bool:
        results = self._db.value("SELECT count(*) FROM mirrored WHERE stage = ? AND records", stage)
        return self.compact[stage].holds(results)

    def _write_segment(self, stage: str, payloads: dict[int, bytes], replacing: Sequence[int] = ()) -> None:
        write = partial(self._chroma().write_segment, [*payloads.items()], self._stages[stage].vectors)
        self.compact[stage].add(write, replacing)

    def _payloads(self, stage: str, results: Iterable[int]) -> dict[int, bytes]:
        select = f"SELECT id, data FROM results JOIN payloads USING (id) WHERE stage = ? AND id {IN}"
        return dict(self._db.rows(select, stage, listed(results)))
