"""How much the catalog holds, and what is wrong with it."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from retrieval.errors import Locked
from retrieval.records import Problem, Progress
from retrieval.store.database import PAGE_BITS, Database
from retrieval.store.ids import number_of
from retrieval.store.paths import beneath
from retrieval.store.stage import StoredStage, Takes

_IN_FOLDER = "gone_at IS NULL AND path >= ? AND path < ?"


@dataclass(frozen=True)
class Tally:
    pages: int
    stages: dict[str, Progress]
    efforts: dict[str, float]
    """What each stage has left to do, in ordinary pages."""


class Counts:
    def __init__(self, db: Database, stages: Sequence[StoredStage]) -> None:
        self._db, self._stages = db, stages
        self._totals = lru_cache(maxsize=1)(self._count_all)
        self._files = lru_cache(maxsize=1)(self._count_files)

    def whole(self) -> Tally:
        return self._totals(self._db.version)[1]

    def pages(self) -> int:
        return self.whole().pages

    def coverage(self) -> dict[str, int]:
        """The pages that each stage has reached."""
        return {stage: progress.done for stage, progress in self.whole().stages.items()}

    def searchable(self) -> dict[str, int]:
        """As `coverage`, with the pages that a stage has only begun."""
        return {stage: progress.done + progress.begun for stage, progress in self.whole().stages.items()}

    def documents(self) -> int:
        return self._totals(self._db.version)[0]

    def of_document(self, document: int) -> Tally:
        return self._tally("= ?", document)

    def in_folder(self, folder: Path) -> Tally:
        if self._holds_all(folder):
            return self.whole()
        return self._tally(f"IN (SELECT document FROM files WHERE {_IN_FOLDER})", *beneath(folder))

    def files_in(self, folder: Path) -> int:
        if self._holds_all(folder):
            return self.files()
        return int(self._db.value(f"SELECT count(document) FROM files WHERE {_IN_FOLDER}", *beneath(folder)))

    def files(self) -> int:
        return self._files(self._db.version)

    def problems(self) -> list[Problem]:
        rows = self._db.rows(
            """SELECT path, problem FROM files WHERE problem IS NOT NULL UNION ALL
            SELECT path, damage FROM documents CROSS JOIN files ON document = documents.id
            WHERE damage != '' AND gone_at IS NULL"""
        )
        for path, stage, error, first, count, in_part in self._db.rows(
            f"""SELECT path, stage, error, min(page), count(DISTINCT page), result IS NOT NULL AS in_part
            FROM inputs INDEXED BY inputs_failed
            CROSS JOIN files ON document = page >> {PAGE_BITS}
            WHERE error IS NOT NULL AND gone_at IS NULL GROUP BY path, stage, in_part"""
        ):
            more = f" and {count - 1} more" if count > 1 else ""
            what = "OCR could not read the words" if in_part else f"The {stage} stage failed"
            rows.append((path, f"{what} on page {number_of(first)}{more}: {error}"))
        return [
            Problem(Path(os.fsdecode(path)), reason, reason == Locked.CAUSE) for path, reason in sorted(rows)
        ]

    def _holds_all(self, folder: Path) -> bool:
        outside = "SELECT 1 FROM files INDEXED BY files_present WHERE gone_at IS NULL AND document AND path"
        return not self._db.value(f"{outside} < ? UNION ALL {outside} >= ? LIMIT 1", *beneath(folder))

    def _count_files(self, version: int) -> int:
        return int(self._db.value("SELECT count(document) FROM files NOT INDEXED WHERE gone_at IS NULL"))

    def _count_all(self, version: int) -> tuple[int, Tally]:
        return self._db.value("SELECT count(*) FROM documents WHERE live"), self._tally("> 0")

    def _tally(self, chosen: str, *args: object) -> Tally:
        """`chosen` is a condition on a document's id. It is one statement, so the counts are of one moment."""
        rows = self._db.rows(
            f"""SELECT NULL, total(pages), 0, 0, 0 FROM documents WHERE live AND id {chosen} UNION ALL
            SELECT stage, total(pages), total(waiting), total(untouched), total(effort) FROM progress
            WHERE stage IN (SELECT name FROM stages) AND document {chosen} GROUP BY stage""",
            *args,
            *args,
        )
        counted = {stage: [*map(int, counts)] for stage, *counts, _ in rows}
        pages, stages = counted[None][0], {}
        for stage in self._stages:
            given, waiting, untouched = counted.get(stage.name, (0, 0, 0))
            # A page with nothing to give, such as a blank one, is done. Only scans are counted apart.
            total = given if stage.takes is Takes.SCAN else pages
            stages[stage.name] = Progress(total - waiting, total, begun=waiting - untouched)
        return Tally(pages, stages, {stage: effort for stage, *_, effort in rows if stage})
