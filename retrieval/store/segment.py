"""Every vector of some results in one file, at a bit a dimension, and sorted so that a search reads little of it.

The vectors are clustered into lists. Each is kept as the signs of its difference from its list's centre, and a
probe reads only the lists whose centres are nearest to it (arXiv 2501.17788 and 2405.12497). Where each result
has only one vector, those are the centres, and there are no lists.
"""

import math
import mmap
from collections.abc import Callable, Iterable
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from retrieval.arrays import Probes, quantised, runs, unit
from retrieval.records import Floats

_HEAD = np.dtype([(name, "<i8") for name in ("results", "lists", "blocks", "dimensions")])
_BLOCK, _WORD_BITS = 32, 64
"""A list is filled up to whole blocks of vectors, which NumPy can gather and score without a loop."""
_LISTS, _SAMPLES_A_LIST, _ROUNDS = 1.4, 24, 4
"""The first is times the root of the number of vectors."""
_FEWEST_LISTS, _AT_ONCE = 8, 1024
_BY_SIGNS, _BY_VALUES = 1.2, 1.25
"""Signs understate how far a match stands out: where they meet the probe's signs, and its values."""
_STANDING_OUT = 1.7
"""In standard errors of an estimate by signs."""
_WORDS_AT_ONCE = 2**16
"""So many stay in a core's cache."""


@lru_cache(maxsize=1024)
def _layout(results: int, lists: int, blocks: int, dimensions: int) -> np.dtype[Any]:
    return np.dtype(
        [
            ("head", _HEAD),
            ("results", "<i8", (results,)),  # 0 once it is deleted.
            ("signs", "<u8", (blocks, -(-dimensions // _WORD_BITS), _BLOCK)),
            ("starts", "<i8", (lists + 1,)),  # Each list's first block.
            ("lengths", "<f4", (blocks,)),  # Of the differences, on average.
            ("spreads", "<f4", (dimensions,)),  # What a sign is worth, in a difference of length 1.
            ("scales", "<f4", (lists,)),
            ("owners", "<u2" if results < 2**16 else "<u4", (blocks, _BLOCK)),  # Places in `results`.
            ("centres", "i1", (lists, dimensions)),
        ]
    )


def write(path: Path, results: Iterable[tuple[int, Floats]]) -> int:
    """Returns how many numbers the vectors had. Without any, it writes nothing."""
    held = [(result, *quantised(vectors)) for result, vectors in results if len(vectors)]
    if not held:
        return 0
    ids, owners = [one[0] for one in held], np.repeat(np.arange(len(held)), [len(one[1]) for one in held])
    codes, scales = (np.concatenate([one[part] for one in held]) for part in (1, 2))
    held.clear()

    if len(codes) == len(ids):  # There is room for 8 bits, which SigLIP's slight differences need.
        file = _blank(ids, len(ids), 0, codes.shape[1])
        file["centres"], file["scales"] = codes, scales
        path.write_bytes(file.data)
        return codes.size

    def vectors(which: Any) -> Floats:
        return codes[which] * scales[which, None]

    lists = _clustered(vectors, len(codes))
    starts = np.cumsum([0, *(-(-len(members) // _BLOCK) for members in lists)])
    file = _blank(ids, len(lists), int(starts[-1]), codes.shape[1])
    file["starts"] = starts
    for at, members in enumerate(lists):
        own, blocks = vectors(members), slice(starts[at], starts[at + 1])
        centre, scale = quantised(own.mean(axis=0, keepdims=True))
        file["centres"][at], file["scales"][at] = centre[0], scale[0]
        lengths = np.linalg.norm(differences := own - centre * scale, axis=1)
        places = np.arange((blocks.stop - blocks.start) * _BLOCK).reshape(-1, _BLOCK)
        order = np.argsort(lengths).take(places, mode="clip")
        file["signs"][blocks] = _signs(differences)[order].transpose(0, 2, 1)
        file["lengths"][blocks], file["owners"][blocks] = lengths[order].mean(axis=1), owners[members[order]]
        file["spreads"] += 1 / np.maximum(lengths, 1e-12) @ np.abs(differences) / len(codes)
    path.write_bytes(file.data)
    return codes.size


def _blank(results: list[int], lists: int, blocks: int, dimensions: int) -> NDArray[Any]:
    head = len(results), lists, blocks, dimensions
    file = np.zeros((), _layout(*head))
    file["head"], file["results"] = head, results
    return file


def _clustered(vectors: Callable[[Any], Floats], count: int) -> list[NDArray[np.intp]]:
    """The members of each list, by spherical k-means on a sample."""

    def nearest(among: Callable[[Any], Floats], size: int) -> list[NDArray[np.intp]]:
        chosen = np.concatenate(
            [(among(slice(at, at + _AT_ONCE)) @ centres.T).argmax(axis=1) for at in range(0, size, _AT_ONCE)]
        )
        order = np.argsort(chosen, kind="stable")
        return np.split(order, np.flatnonzero(np.diff(chosen[order])) + 1)

    wanted = min(round(_LISTS * math.sqrt(count)), -(-count // (2 * _BLOCK)))
    sample = vectors(np.random.default_rng(0).permutation(count)[: wanted * _SAMPLES_A_LIST])
    centres = unit(sample[:wanted])
    for _ in range(_ROUNDS):
        lists = nearest(sample.__getitem__, len(sample))
        centres = unit(np.array([sample[members].sum(axis=0) for members in lists]))
    return nearest(vectors, count)


class Scan:
    """What one search asks of every segment: about `count` results, from that `share` of its lists."""

    def __init__(self, vectors: Floats, share: float, count: int) -> None:
        self.probes, self.share, self.count = Probes(vectors), share, count
        self.signs, self.lengths = _signs(vectors), np.linalg.norm(vectors, axis=1).astype(np.float32)


class Segment:
    """Maps the file for as long as it lives. Raises OSError or ValueError if that is gone or cut short."""

    def __init__(self, path: Path, writing: bool = False) -> None:
        with path.open("r+b" if writing else "rb", buffering=0) as file:
            data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_WRITE if writing else mmap.ACCESS_READ)
        [head] = np.frombuffer(data, _HEAD, 1).tolist()
        self._file = np.frombuffer(data, _layout(*head)).reshape(())
        self.results: NDArray[np.int64] = self._file["results"]

    def estimates(self, scan: Scan) -> Floats:
        """Each result's MaxSim, roughly."""
        file, (probes, dimensions) = self._file, scan.probes.vectors.shape
        near = scan.probes.products(file["centres"])
        near *= file["scales"]
        if not len(file["signs"]):
            return near.sum(axis=0)
        asking, blocks, centres, farthest = self._nearest_blocks(scan, near)
        lengths = file["lengths"][blocks]
        # Where all signs agree, a vector is so much nearer than its centre. Each that differs takes a step off.
        reach = np.maximum(_BY_SIGNS * lengths * scan.lengths[asking], 1e-9)
        tops, steps = centres + reach, 2 / dimensions * reach
        # What does not stand out from the last list that is read counts as that, and so does all that is unread.
        floors = farthest + (_STANDING_OUT * reach.mean() / math.sqrt(dimensions) if probes > 1 else 0)
        differing = self._differing(blocks, scan.signs[asking])
        most = np.ceil((tops - floors[asking]) / steps).clip(0, dimensions).astype(differing.dtype)
        kept = np.flatnonzero(differing < most[:, None])
        rows = kept // _BLOCK
        found = tops.take(rows) - steps.take(rows) * differing.take(kept)
        places = kept + ((blocks - np.arange(len(blocks))) * _BLOCK).take(rows)
        if probes == 1:  # No sum over probes evens out its errors, so the best get a second look.
            again = highest(found, max(4 * scan.count, differing.size // 32))
            rows, places = rows[again], places[again]
            found = centres[rows] + lengths[rows] * self._by_values(scan.probes.vectors, places)
        best = np.repeat(floors, len(self.results))
        np.maximum.at(best, (asking * len(self.results)).take(rows) + file["owners"].take(places), found)
        return best.reshape(probes, -1).sum(axis=0)

    def _nearest_blocks(
        self, scan: Scan, near: Floats
    ) -> tuple[NDArray[np.intp], NDArray[np.intp], Floats, Floats]:
        """Pairs of a probe and a block, with how near the block's centre is; and each probe's last such centre."""
        read = min(max(round(scan.share * near.shape[1]), _FEWEST_LISTS), near.shape[1])
        farthest = np.partition(near, -read, axis=1)[:, -read]
        pairs = np.flatnonzero(near >= farthest[:, None])
        if read == near.shape[1]:
            farthest = -2 * scan.lengths  # Nothing is unread.
        asking, lists = np.divmod(pairs, near.shape[1])
        firsts = self._file["starts"][lists]
        sizes = self._file["starts"][lists + 1] - firsts
        return np.repeat(asking, sizes), runs(firsts, sizes), np.repeat(near.take(pairs), sizes), farthest

    def _differing(self, blocks: NDArray[np.intp], signs: NDArray[np.uint64]) -> NDArray[np.unsignedinteger]:
        """Blocks x _BLOCK: how many of each vector's signs differ from those that are given for its block."""
        total = np.zeros((len(blocks), _BLOCK), np.min_scalar_type(signs.shape[1] * _WORD_BITS))
        step = max(_WORDS_AT_ONCE // _BLOCK // signs.shape[1], 1)
        for part in (slice(at, at + step) for at in range(0, len(blocks), step)):
            words = self._file["signs"].take(blocks[part], axis=0)
            words ^= signs[part, :, None]
            for counts in np.bitwise_count(words).swapaxes(0, 1):  # Four times as fast as their sum().
                total[part] += counts
        return total

    def _by_values(self, probe: Floats, places: NDArray[np.intp]) -> Floats:
        """Its product with the differences of these vectors from their centres, at length 1."""
        words = np.ascontiguousarray(self._file["signs"][places // _BLOCK, :, places % _BLOCK])
        bits = np.unpackbits(words.view(np.uint8), axis=1, count=probe.shape[1]).view(np.int8)
        if not len(bits):
            return np.zeros(0, np.float32)
        return _BY_VALUES * Probes(probe * self._file["spreads"]).products(bits + bits - 1)[0]


def highest(scores: NDArray[Any], count: int) -> NDArray[np.intp]:
    """Their places, in no order."""
    return np.argpartition(scores, -count)[-count:] if count < len(scores) else np.arange(len(scores))


def _signs(vectors: Floats) -> NDArray[np.uint64]:
    padded = np.zeros((len(vectors), vectors.shape[1] + -vectors.shape[1] % _WORD_BITS), bool)
    padded[:, : vectors.shape[1]] = vectors > 0
    return np.packbits(padded, axis=1).view(np.uint64)
