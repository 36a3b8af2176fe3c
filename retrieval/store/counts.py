"""How much the catalog holds, and what is wrong with it."""

import os
from functools import lru_cache
from pathlib import Path

from retrieval.records import Problem, Progress, Stage
from retrieval.store.database import Database
from retrieval.store.files import beneath
from retrieval.store.ids import PAGE_BITS, number_of

_IN_FOLDER = "gone_at IS NULL AND path >= ? AND path < ?"


class Counts:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._totals = lru_cache(maxsize=1)(self._count_all)

    def coverage(self) -> dict[Stage, int]:
        """The pages that each stage has reached."""
        return dict(self._totals(self._db.version)[1])

    def documents(self) -> int:
        return self._totals(self._db.version)[0]

    def stages(self, where: str = "live", *args: object) -> dict[Stage, Progress]:
        select = (
            "SELECT total(pages), total(scans), total(ocr), total(semantic), total(visual) FROM documents"
        )
        pages, scans, ocr, semantic, visual = map(int, self._db.rows(f"{select} WHERE {where}", *args)[0])
        return {
            "keyword": Progress(pages, pages),
            "ocr": Progress(ocr, scans),
            "semantic": Progress(semantic, pages),
            "visual": Progress(visual, pages),
        }

    def in_folder(self, folder: Path) -> tuple[int, dict[Stage, Progress]]:
        bounds = beneath(folder)
        files = self._db.value(f"SELECT count(document) FROM files WHERE {_IN_FOLDER}", *bounds)
        return files, self.stages(f"id IN (SELECT document FROM files WHERE {_IN_FOLDER})", *bounds)

    def files(self) -> int:
        return int(self._db.value("SELECT count(document) FROM files WHERE gone_at IS NULL"))

    def problems(self) -> list[Problem]:
        rows = self._db.rows(
            """SELECT path, problem FROM files WHERE problem IS NOT NULL UNION ALL
            SELECT path, damage FROM documents CROSS JOIN files ON document = documents.id
            WHERE damage != '' AND gone_at IS NULL"""
        )
        for path, stage, error, first, count in self._db.rows(
            f"""SELECT path, stage, error, min(page), count(DISTINCT page) FROM inputs INDEXED BY inputs_failed
            CROSS JOIN files ON document = page >> {PAGE_BITS}
            WHERE error IS NOT NULL AND gone_at IS NULL GROUP BY path, stage"""
        ):
            more = f" and {count - 1} more" if count > 1 else ""
            rows.append((path, f"The {stage} stage failed on page {number_of(first)}{more}: {error}"))
        return [Problem(Path(os.fsdecode(path)), reason) for path, reason in sorted(rows)]

    def _count_all(self, version: int) -> tuple[int, dict[Stage, int]]:
        reached = {stage: progress.done for stage, progress in self.stages().items()}
        return self._db.value("SELECT count(*) FROM documents WHERE live"), reached
