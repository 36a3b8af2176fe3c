"""The seconds that each stage takes for an ordinary page on this machine."""

import time
from functools import cache

import numpy as np

from retrieval import stages
from retrieval.store.meta import Meta

_PAGES_REMEMBERED, _PRODUCTS = 200, 6


class Pace:
    def __init__(self, meta: Meta) -> None:
        self._meta = meta

    def record(self, stage: str, pages: float, seconds: float) -> None:
        pages_before, seconds_before = self._meta.recall(f"pace.{stage}", (0, 0))
        kept = min(1, _PAGES_REMEMBERED / max(pages_before, 1))
        self._meta.remember(f"pace.{stage}", [pages_before * kept + pages, seconds_before * kept + seconds])

    def forget(self) -> None:
        self._meta.forget("pace.*")

    def measured(self, stage: str) -> float | None:
        pages, seconds = self._meta.recall(f"pace.{stage}", (0, 0))
        return seconds / pages if pages else None

    def estimates(self) -> dict[str, float]:
        return {
            one.name: self.measured(one.name) or one.seconds * 100 / _gigaflops() for one in stages.STAGES
        }


@cache
def _gigaflops() -> float:
    """Of all cores. It goes by one thread's own time, which other programs cannot stretch."""
    import psutil
    from threadpoolctl import threadpool_limits

    matrix = np.ones((768, 768), np.float32)
    with threadpool_limits(1, "blas"):
        started = time.thread_time()
        for _ in range(_PRODUCTS):
            matrix @ matrix
        seconds = max(time.thread_time() - started, 1e-3)
    return (psutil.cpu_count(logical=False) or 1) * _PRODUCTS * 2 * 768**3 / seconds / 1e9
