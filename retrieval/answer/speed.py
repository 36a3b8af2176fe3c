"""How long the default model would take on this processor, from a moment's trial of its arithmetic and memory."""

import time
from collections.abc import Callable

import numpy as np
import psutil

from retrieval.records import Speed

# Qwen3-VL-2B, given a full context: four pictures of 3,000 patches, and about 11,000 tokens.
_READING = 4 * (2 * 0.3e9 * 3000 + 4 * 24 * 1024 * 3000**2) + 2 * 1.4e9 * 11_000 + 2 * 28 * 2048 * 11_000**2
_BYTES_A_WORD = 1.3 * 4 * 1.7e9
"""Every weight is read for every token."""
_MEMORY = 6 * 2**30
_OF_PEAK = 0.7
_TO_WIDEN, _NARROW = 3 * 4.3e9, 8
"""The free bytes that it takes to widen the weights from 16 bits, and how many times slower AVX2 is without that."""


def estimate() -> Speed:
    square, weights = np.ones((1024, 1024), np.float32), np.ones((8192, 4096), np.float32)
    operations = _OF_PEAK * 2 * 1024**3 / _quickest(lambda: square @ square)
    bandwidth = _OF_PEAK * weights.nbytes / _quickest(lambda: weights @ weights[0])
    memory = psutil.virtual_memory()
    slowed = _NARROW if memory.available < _TO_WIDEN else 1
    return Speed(slowed * _READING / operations, bandwidth / _BYTES_A_WORD, memory.total >= _MEMORY)


def _quickest(work: Callable[[], object]) -> float:
    seconds = []
    for _ in range(5):
        start = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - start)
    return min(seconds)
