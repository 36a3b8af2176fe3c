"""Chooses where a model runs, and carries on when that device fails."""

import ctypes
import logging
import platform
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from retrieval.errors import ModelUnavailable
from retrieval.records import Floats

log = logging.getLogger(__name__)

Item = TypeVar("Item")


def choose(device: str) -> str:
    """Gives "cuda", "mps" or "cpu". Imports torch only where a GPU may exist, since that takes seconds."""
    if device == "cpu":
        return device
    gpu = _gpu()
    if device not in ("auto", gpu):
        raise ModelUnavailable(f'The device {device} is not available here. Set device to "auto" or "cpu".')
    return gpu or "cpu"


def dtype(device: str) -> Any:
    """Half precision on CUDA only: it is slow on most CPUs and gives NaN on MPS."""
    import torch

    if device != "cuda":
        return torch.float32
    return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16


def _gpu() -> str | None:
    if sys.platform == "darwin":
        possible = platform.machine() == "arm64"
    else:
        try:
            possible = bool(ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1"))
        except OSError:
            possible = Path("/dev/kfd").exists()  # AMD's driver, which torch also calls "cuda".
    if not possible:
        return None
    import torch

    return "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else None


class Fallback:
    """Runs batches. Out of memory, or on values that are not finite, it halves the batch, then takes the CPU.

    `device` and `batch` keep what worked, so a failure is paid for once.
    """

    def __init__(self, model: str, device: str, batch: int) -> None:
        self._model = model
        self.device = device
        self.batch = batch

    def run(
        self, items: Sequence[Item], work: Callable[[Sequence[Item], str], Sequence[Floats]]
    ) -> list[Floats]:
        """`work(batch, device)` gives one array an item, and loads the model anew when the device changes."""
        results: list[Floats] = []
        while batch := items[len(results) : len(results) + self.batch]:
            try:
                arrays = work(batch, self.device)
                if all(np.isfinite(array).all() for array in arrays):
                    results.extend(arrays)
                    continue
                fault = "gave values that are not finite"
            except (RuntimeError, MemoryError) as error:
                if not _is_out_of_memory(error):
                    raise
                fault = "ran out of memory"
            self._retreat(len(batch), fault)
        return results

    def _retreat(self, size: int, fault: str) -> None:
        log.warning("%s %s on %s with a batch of %d", self._model, fault, self.device, size)
        if self.device != "cpu":
            import torch

            getattr(torch, self.device).empty_cache()
        if size > 1:
            self.batch = size // 2
        elif self.device != "cpu":
            self.device, self.batch = "cpu", 1
        else:
            raise ModelUnavailable(f"{self._model} {fault}, even on the CPU.")


def _is_out_of_memory(error: Exception) -> bool:
    # Only CUDA has an exception class for it. MPS and the CPU raise a plain RuntimeError.
    signs = ("out of memory", "allocate memory", "not enough memory", "invalid buffer size")
    return isinstance(error, MemoryError) or any(sign in str(error).lower() for sign in signs)
