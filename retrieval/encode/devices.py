"""Chooses where a model runs, and carries on when that device fails."""

import ctypes
import logging
import platform
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from retrieval.errors import ModelUnavailable, PinleafError
from retrieval.process import child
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


def may_have_gpu() -> bool:
    """Told without torch."""
    if sys.platform == "darwin":
        return platform.machine() == "arm64"
    try:
        return bool(ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1"))
    except OSError:
        return Path("/dev/kfd").exists()  # AMD's driver, which torch also calls "cuda".


def _gpu() -> str | None:
    if not may_have_gpu():
        return None
    import torch

    return "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else None


class Fallback:
    """Runs batches, and goes on with the CPU when a GPU fails, which it tells the parent process.

    Out of memory, or on values that are not finite, it first tries smaller batches. `device` and `batch` keep
    what worked, so a failure is paid for once. `cpu_batch` is the batch after leaving a GPU.
    """

    def __init__(self, model: str, device: str, batch: int, cpu_batch: int = 1) -> None:
        self._model, self._cpu_batch = model, cpu_batch
        self.device = device
        self.batch = batch

    def run(
        self, items: Sequence[Item], work: Callable[[Sequence[Item], str], Sequence[Floats]]
    ) -> list[Floats]:
        """`work(batch, device)` gives one array an item, and loads the model anew when the device changes."""
        before = self.device, self.batch
        try:
            return self._run(items, work)
        except Exception:
            # The CPU did no better, so the fault is not the GPU's. One bad page must not slow down the rest.
            if self.device != before[0]:
                child.tell("")
            self.device, self.batch = before
            raise

    def leave_gpu(self, fault: str) -> None:
        """`fault` is a phrase such as `fault_of` gives."""
        notice = f"{self._model} {fault} on the GPU, so it runs on the CPU, which is slower."
        log.warning("%s", notice)
        child.tell(notice)
        self._free_memory()
        self.device, self.batch = "cpu", self._cpu_batch

    def _run(
        self, items: Sequence[Item], work: Callable[[Sequence[Item], str], Sequence[Floats]]
    ) -> list[Floats]:
        results: list[Floats] = []
        while batch := items[len(results) : len(results) + self.batch]:
            try:
                arrays = work(batch, self.device)
                if all(np.isfinite(array).all() for array in arrays):
                    results.extend(arrays)
                    continue
                fault, smaller_may_work = "gave values that are not finite", True
            except PinleafError:
                raise
            except Exception as error:  # Most faults of a GPU are a RuntimeError, but not all.
                fault, smaller_may_work = fault_of(error), is_out_of_memory(error)
                if self.device == "cpu" and not smaller_may_work:
                    raise
            if smaller_may_work and len(batch) > 1:
                log.warning("%s %s on %s with a batch of %d", self._model, fault, self.device, len(batch))
                self._free_memory()
                self.batch = len(batch) // 2
            elif self.device != "cpu":
                self.leave_gpu(fault)
            else:
                raise ModelUnavailable(f"{self._model} {fault}, even on the CPU.")
        return results

    def _free_memory(self) -> None:
        if self.device != "cpu":
            import torch

            with suppress(RuntimeError):  # After some faults, every later call to the GPU fails too.
                getattr(torch, self.device).empty_cache()


def fault_of(error: Exception) -> str:
    if is_out_of_memory(error):
        return "ran out of memory"
    # CUDA's errors go on with several lines of advice for programmers.
    first_line = str(error).strip().partition("\n")[0]
    return f"failed ({first_line[:200] or type(error).__name__})"


def is_out_of_memory(error: Exception) -> bool:
    # Only CUDA has an exception class for it. MPS and the CPU raise a plain RuntimeError.
    signs = ("out of memory", "allocate memory", "not enough memory", "invalid buffer size")
    return isinstance(error, MemoryError) or any(sign in str(error).lower() for sign in signs)
