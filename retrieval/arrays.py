"""Vector arithmetic that encoding, storage and search share."""

import numpy as np
from numpy.typing import NDArray

from retrieval.records import Floats

Scores = NDArray[np.float64]
"""One for each of some pages. NaN where a ranker has nothing to say of a page."""
_TILE = 4
"""numkong is quickest on a multiple of so many probes."""


def unit(vectors: Floats) -> Floats:
    """Scales along the last axis. A zero vector stays zero."""
    lengths = np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)
    return (vectors / lengths).astype(np.float32, copy=False)


def in_8_bits(weight: Floats) -> tuple[NDArray[np.int8], Floats]:
    """A linear layer's weights, inputs x outputs, as whole numbers and the step of each output.

    Without VNNI, x86 adds neighbouring products in 16 bits, so each pair's sum must fit 8 bits too.
    """
    largest = np.maximum(np.abs(weight).max(axis=0), np.abs(weight[::2] + weight[1::2]).max(axis=0))
    step = np.maximum(largest, 1e-12) / 127
    return np.rint(weight / step).astype(np.int8), step


def quantised(vectors: Floats) -> tuple[NDArray[np.int8], Floats]:
    """Each as whole numbers, and their scale."""
    scales = (np.maximum(np.abs(vectors).max(axis=1), 1e-12) / 127).astype(np.float32)
    return np.rint(vectors / scales[:, None]).astype(np.int8), scales


class Probes:
    """A query's vectors, made ready to meet many others in 8 bits. That needs no BLAS, and so none of its threads."""

    def __init__(self, vectors: Floats) -> None:
        import numkong

        self.vectors, (self._codes, self._scales) = vectors, quantised(vectors)
        padding = (0, -len(vectors) % _TILE), (0, 0)
        self._packed = numkong.dots_pack(np.pad(self._codes, padding), dtype="int8")

    def products(self, codes: NDArray[np.int8]) -> Floats:
        """Probes x codes."""
        import numkong

        if len(self._codes) == 1:  # Packed, it would take three times as long.
            found = np.array(numkong.cdist(self._codes, codes, "dot", out_dtype="float32"), ndmin=2)
        else:
            padded = np.asarray(numkong.dots_packed(codes, self._packed))
            found = padded.T[: len(self._codes)].astype(np.float32, order="C")
        found *= self._scales[:, None]
        return found


def runs(firsts: NDArray[np.intp], sizes: NDArray[np.intp]) -> NDArray[np.intp]:
    """The numbers from each of `firsts` on, so many each, in one row."""
    return np.repeat(firsts - np.cumsum(sizes) + sizes, sizes) + np.arange(sizes.sum())


def spread(scores: Scores) -> float:
    """The logarithm of their standard deviation."""
    return float(np.log(np.nanstd(scores) + 1e-4))


def pooled(vectors: Floats, count: int) -> Floats:
    """Spherical k-means from the vectors farthest apart, so that a rare patch keeps a record of its own."""
    chosen, nearest = [0], vectors @ vectors[0]
    while len(chosen) < count and nearest.min() < 0.98:
        chosen.append(int(nearest.argmin()))
        nearest = np.maximum(nearest, vectors @ vectors[chosen[-1]])
    centres = vectors[chosen]
    for _ in range(4):
        members = (centres @ vectors.T).argmax(axis=0) == np.arange(len(centres))[:, None]
        centres = unit(members[members.any(axis=1)].astype(np.float32) @ vectors)
    return centres
