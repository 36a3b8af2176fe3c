"""Vector arithmetic that encoding, storage and search share."""

import numpy as np
from numpy.typing import NDArray

from retrieval.records import Floats

Scores = NDArray[np.float64]
"""One for each of some pages. NaN where a ranker has nothing to say of a page."""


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
