"""Spreads a search's array arithmetic over the cores."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

_THREADS = min(os.cpu_count() or 1, 4)
_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


def in_parallel(work: Callable[[Sequence[_Item]], _Result], items: Sequence[_Item]) -> list[_Result]:
    """Each core gets a share of the items. It pays only where `work` is mostly outside the GIL."""
    shares = [items[first::_THREADS] for first in range(min(_THREADS, len(items)))]
    with ThreadPoolExecutor(_THREADS) as pool:
        return list(pool.map(work, shares))
