"""A stage's vectors in segments: flat files that are searched where they lie.

Chroma has to load a collection whole, at 1 to 4 kB a record, so it gets only a summary of each page. It also answers
nothing while it writes. Segments stand for every vector, need no loading, and can be read while others are written.
"""

import math
import threading
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np

from retrieval.process.parallel import in_parallel
from retrieval.process.signals import Alarm
from retrieval.records import Floats
from retrieval.store.ids import Ids
from retrieval.store.meta import Meta
from retrieval.store.segment import Scan, Segment, highest

FULL = 2**26
"""Numbers in a segment's vectors, as in 512 pages of patches. Clustering more takes too long, and too much memory."""
_FAN_IN = 8
_IDLE_SECONDS = 300
_EFFORT, _USUAL_COUNT = 190, 200
"""A probe reads so many times the root of: the vectors, over the probes. It reads more for more results."""


class Compact:
    """One thread at a time may write, and any may read. The catalog lists the segments that are complete."""

    def __init__(self, meta: Meta, folder: Path, name: str) -> None:
        self._meta, self._folder, self._name, self._key = meta, folder, name, f"chroma.segments.{name}"
        self._searching = threading.Lock()
        """Windows cannot delete a file that is mapped."""
        self._mapped: dict[tuple[int, int, int], Segment] = {}
        """By number, inode and size. Mapping them anew would take as long as the search."""
        self._idle = Alarm()
        self._garbled = False
        """A search has met damage that a file's size does not show."""

    def add(self, write: Callable[[Path], int], replacing: Collection[int] = ()) -> None:
        """`write` makes a segment, as `segment.write` does. It takes the place of those with these numbers."""
        listed = self._listed()
        number = max(listed, default=0) + 1
        if size := write(self._path(number)):
            listed[number] = size
        self._meta.remember(self._key, [[*one] for one in listed.items() if one[0] not in replacing])
        self._unlink([self._path(number) for number in replacing])

    def crowded(self) -> tuple[list[int], list[int]]:
        """The last segments, once they are many and small, and their results. Each costs a search some time."""
        numbers, sizes = [*(listed := self._listed())], [*listed.values()]
        for at, size in enumerate(sizes[:-1]):
            # Without the upper bound, one small segment among the old ones would draw in all that follow it.
            if size < FULL * 3 // 4 and min(_FAN_IN * size, FULL) <= sum(sizes[at:]) <= 2 * FULL:
                with suppress(OSError, ValueError):
                    return numbers[at:], self._results(numbers[at:])
        return [], []

    def delete(self, results: Sequence[int]) -> None:
        for number in self._listed():
            with suppress(OSError, ValueError):  # `holds` finds the damage.
                own = Segment(self._path(number), writing=True).results
                own[np.isin(own, results)] = 0

    def holds(self, results: int) -> bool:
        try:
            return not self._garbled and len(self._results([*self._listed()])) == results
        except (OSError, ValueError):
            return False

    def remove(self) -> None:
        self._meta.forget(self._key)
        self._garbled = False
        self.rest()
        self._unlink([*self._folder.glob(f"{self._name}.*")])

    def rest(self) -> None:
        """Gives back the memory that searches have mapped."""
        self._idle.stop()
        with self._searching:
            self._mapped = {}

    def nearest(self, probes: Floats, count: int) -> list[int] | None:
        """The results that seem best by MaxSim, in that order. None if there are no segments, or one is damaged."""
        with self._searching:
            if not (listed := self._listed()):
                return None
            vectors = sum(listed.values()) / probes.shape[1]
            share = _EFFORT * math.sqrt(max(count / _USUAL_COUNT, 0.5) / vectors / len(probes))
            try:
                found = in_parallel(partial(_estimates, Scan(probes, share, count)), self._map(listed))
            except (OSError, ValueError, IndexError) as error:
                self._garbled = isinstance(error, IndexError)
                return None
        results, estimates = map(np.concatenate, zip(*found, strict=True))
        best = highest(estimates, count)
        return results[best[np.argsort(-estimates[best])]].tolist()

    def _map(self, numbers: Iterable[int]) -> list[Segment]:
        keys = [(number, (stat := self._path(number).stat()).st_ino, stat.st_size) for number in numbers]
        self._mapped = {key: self._mapped.get(key) or Segment(self._path(key[0])) for key in keys}
        self._idle.set(_IDLE_SECONDS, self.rest)
        return [*self._mapped.values()]

    def _listed(self) -> dict[int, int]:
        """The size of each segment, by its number."""
        return dict(self._meta.recall(self._key, []))

    def _results(self, numbers: Sequence[int]) -> list[int]:
        return [result for one in numbers for result in Segment(self._path(one)).results.tolist() if result]

    def _path(self, number: int) -> Path:
        return self._folder / f"{self._name}.{number}"

    def _unlink(self, paths: Sequence[Path]) -> None:
        if paths:
            with self._searching:
                self._mapped = {
                    key: one for key, one in self._mapped.items() if self._path(key[0]) not in paths
                }
                for path in paths:
                    path.unlink(missing_ok=True)


def _estimates(scan: Scan, segments: Sequence[Segment]) -> tuple[Ids, Floats]:
    """Their results that are not deleted, and the estimate of each."""
    results = np.concatenate([segment.results for segment in segments])
    estimates = np.concatenate([segment.estimates(scan) for segment in segments])
    return results[results > 0], estimates[results > 0]
