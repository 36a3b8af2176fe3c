"""Seconds a page for each stage on this machine."""

import time
from functools import cache

import numpy as np

from retrieval.records import STAGES, Stage
from retrieval.store.database import Database

# Until a stage has run: its cost on one core that multiplies matrices at 100 GFLOP/s.
_GUESSES: dict[Stage, float] = {"keyword": 0.003, "ocr": 1.5, "semantic": 0.8, "visual": 16.0}
_PAGES_REMEMBERED = 200


class Pace:
    def __init__(self, db: Database) -> None:
        self._db = db

    def record(self, stage: Stage, pages: int, seconds: float) -> None:
        pages_before, seconds_before = self._db.recall(f"pace.{stage}", (0, 0))
        kept = min(1, _PAGES_REMEMBERED / max(pages_before, 1))
        self._db.remember(f"pace.{stage}", [pages_before * kept + pages, seconds_before * kept + seconds])

    def forget(self) -> None:
        self._db.run("DELETE FROM meta WHERE key LIKE 'pace.%'")

    def measured(self, stage: Stage) -> float | None:
        pages, seconds = self._db.recall(f"pace.{stage}", (0, 0))
        return seconds / pages if pages else None

    def estimates(self) -> dict[Stage, float]:
        return {stage: self.measured(stage) or _GUESSES[stage] * 100 / _gigaflops() for stage in STAGES}


@cache
def _gigaflops() -> float:
    matrix = np.ones((768, 768), np.float32)
    best = 1.0
    for _ in range(3):
        started = time.perf_counter()
        matrix @ matrix
        best = min(best, time.perf_counter() - started)
    return 2 * 768**3 / best / 1e9
