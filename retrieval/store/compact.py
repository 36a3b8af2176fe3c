"""A stage's records at 8 bits, in flat files that are searched where they lie.

Chroma has to load a collection whole, at 1 to 4 kB a record, and answers nothing while it writes. These files
need no loading, and can be read while they grow.
"""

import threading
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from retrieval.records import Floats

_ROW = np.dtype([("result", "<i8"), ("scale", "<f4")])
"""Of each record. A result's records stand together, and those of a deleted one have 0 for it."""
_WORD_BITS = 64
_RECORDS_AT_ONCE = 131_072
"""Fewer would fit a cache better, but each step may have to wait for the GIL."""
_SHORTLIST = 400
"""Results that the signs propose, beyond those that are wanted."""
_PARTS = ("rows", "codes", "signs")


class Compact:
    """One thread at a time may write, and any may read. The catalog says how many records are complete."""

    def __init__(self, folder: Path, name: str) -> None:
        self._rows, self._codes, self._signs = (folder / f"{name}.{part}" for part in _PARTS)
        self._mapped = threading.Lock()
        """Held by a search. Windows cannot delete a file that is mapped."""

    def add(self, results: Sequence[int], vectors: Floats) -> None:
        """`results` has that of each vector."""
        codes, scales = _quantised(vectors)
        rows = np.zeros(len(results), _ROW)
        rows["result"], rows["scale"] = results, scales
        for path, part in ((self._codes, codes), (self._signs, _signs(vectors)), (self._rows, rows)):
            with path.open("ab") as file:
                file.write(part.tobytes())

    def delete(self, results: Collection[int]) -> None:
        owners = np.memmap(self._rows, _ROW, "r+")["result"]
        owners[np.isin(owners, list(results))] = 0

    def has_rows(self, written: int) -> bool:
        """Quicker than `holds`, and only notices a file that is gone or cut short."""
        try:
            return self._rows.stat().st_size >= written * _ROW.itemsize
        except OSError:
            return False

    def holds(self, written: int, live: int) -> bool:
        """So many records have been `written`, and so many of them are not deleted."""
        if not all(path.exists() for path in (self._rows, self._codes, self._signs)):
            return not (written or live)
        owners = np.fromfile(self._rows, _ROW)["result"]
        sizes = [path.stat().st_size for path in (self._codes, self._signs)]
        even = all(size and size % max(written, 1) == 0 for size in sizes)
        return even and (len(owners), int(np.count_nonzero(owners))) == (written, live)

    def remove(self) -> None:
        with self._mapped:
            for path in (self._rows, self._codes, self._signs):
                path.unlink(missing_ok=True)

    def nearest(self, probes: Floats, count: int, written: int) -> dict[int, float] | None:
        """The best results by MaxSim, among the first `written` records. None if the files lack those."""
        with self._mapped:
            try:
                rows = _mapped(self._rows, _ROW, written)
                codes = _mapped(self._codes, np.int8, written, probes.shape[1])
                signs = _mapped(self._signs, np.uint64, written, _signs(probes).shape[1])
            except (OSError, ValueError):
                return None
            return _nearest(rows, codes, signs, probes, count)


def _nearest(
    rows: NDArray[Any], codes: NDArray[np.int8], signs: NDArray[np.uint64], probes: Floats, count: int
) -> dict[int, float]:
    """One probe meets every record. For many that is too slow, so the signs first make a shortlist."""
    owners = np.array(rows["result"])
    starts = np.flatnonzero(np.diff(owners, prepend=-1))
    results, sizes = owners[starts], np.diff(starts, append=len(owners))
    if len(probes) == 1:
        scores = np.maximum.reduceat(_products(probes, codes)[0] * rows["scale"], starts)
    else:
        distances = _sign_distances(signs, _signs(probes), starts)
        listed = np.sort(_best(np.where(results, -distances, -np.inf), _SHORTLIST + count))
        results, sizes = results[listed], sizes[listed]
        firsts = np.cumsum(sizes) - sizes
        chosen = np.repeat(starts[listed] - firsts, sizes) + np.arange(sizes.sum())
        similarities = _products(probes, codes[chosen]) * rows["scale"][chosen]
        scores = np.maximum.reduceat(similarities, firsts, axis=1).sum(axis=0)
    best = [at for at in _best(np.where(results, scores, -np.inf), count) if results[at]]
    return dict(zip(results[best].tolist(), scores[best].tolist(), strict=True))


def _products(probes: Floats, codes: NDArray[np.int8]) -> Floats:
    """Probes x records, in 8-bit arithmetic. NumPy would take three times as long, to make floats of them."""
    import numkong

    own, scales = _quantised(probes)
    return np.asarray(numkong.cdist(own, codes, "dot", out_dtype="float32")) * scales[:, None]


def _sign_distances(
    signs: NDArray[np.uint64], probes: NDArray[np.uint64], starts: NDArray[np.intp]
) -> Floats:
    """For each run of records, the sum over the probes of the fewest signs in which one differs from it."""
    totals, bounds = [], np.append(starts, len(signs))
    step = max(_RECORDS_AT_ONCE * len(starts) // len(signs), 1)
    kind = np.min_scalar_type(_WORD_BITS * signs.shape[1])
    for at in range(0, len(starts), step):
        edges = bounds[at : at + step + 1]
        words = np.ascontiguousarray(signs[edges[0] : edges[-1]].T)
        differing = [np.bitwise_count(words ^ probe[:, None]).sum(axis=0, dtype=kind) for probe in probes]
        fewest = np.minimum.reduceat(differing, edges[:-1] - edges[0], axis=1)
        totals.append(fewest.sum(axis=0, dtype=np.float32))
    return np.concatenate(totals)


def _best(scores: NDArray[Any], count: int) -> NDArray[np.intp]:
    """In no order."""
    return np.argpartition(-scores, count)[:count] if count < len(scores) else np.arange(len(scores))


def _quantised(vectors: Floats) -> tuple[NDArray[np.int8], Floats]:
    scales = np.maximum(np.abs(vectors).max(axis=1), 1e-12) / 127
    return np.rint(vectors / scales[:, None]).astype(np.int8), scales


def _signs(vectors: Floats) -> NDArray[np.uint64]:
    padded = np.pad(vectors > 0, ((0, 0), (0, -vectors.shape[1] % _WORD_BITS)))
    return np.packbits(padded, axis=1).view(np.uint64)


def _mapped(path: Path, kind: DTypeLike, *shape: int) -> NDArray[Any]:
    return np.asarray(np.memmap(path, kind, "r", shape=shape))
