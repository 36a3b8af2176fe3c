"""Converts a model for ONNX Runtime once, and uses the result only if it agrees with the original."""

import logging
import os
import shutil
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from retrieval import inference, settings
from retrieval.arrays import unit
from retrieval.records import Floats

log = logging.getLogger(__name__)


class Converted:
    """A saved `Graph`, ready to run. Its file is named after its precision."""

    def __init__(self, path: Path, threads: int) -> None:
        self._session = inference.session(path, threads)
        self.path, self.precision = path, path.stem

    def run(self, ids: list[int], types: list[int]) -> Floats:
        return self.output(ids=np.array([ids], np.int64), types=np.array([types], np.int64))[0]

    def output(self, **inputs: NDArray[Any]) -> Floats:
        return self._session.run(None, inputs)[0]


def conversions() -> Path:
    """Holds a folder for each conversion, whose name starts with the model's fingerprint."""
    return settings.cache_folder() / "converted"


def convert(
    key: str,
    precisions: Sequence[str],
    write: Callable[[str, Path], bool],
    agrees: Callable[[Converted], bool],
    threads: int,
) -> Converted | None:
    """The first of `precisions` that `write` can make and that agrees, or None. Decided once a `key`."""
    folder = conversions() / key
    try:
        if not folder.exists():
            from filelock import FileLock  # It imports asyncio, which would slow a cold search.

            folder.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(folder.with_name(f"{key}.lock")):
                if not folder.exists():
                    _build(folder, precisions, write, agrees, threads)
    except OSError as error:
        log.warning("The converted model cannot be saved in %s: %s", folder, error)
        return None
    for path in folder.glob("*.onnx"):
        try:
            return Converted(path, threads)
        except Exception as error:  # The runtime's errors share no narrower class.
            log.warning("%s is damaged and will be made again: %s", path, error)
            shutil.rmtree(folder, ignore_errors=True)
    return None


def _build(
    folder: Path,
    precisions: Sequence[str],
    write: Callable[[str, Path], bool],
    agrees: Callable[[Converted], bool],
    threads: int,
) -> None:
    draft = folder.with_name(f"{folder.name}.draft")
    try:
        for precision in precisions:
            shutil.rmtree(draft, ignore_errors=True)
            draft.mkdir()
            if not write(precision, path := draft / f"{precision}.onnx"):
                continue
            if agrees(Converted(path, threads)):
                for written in draft.iterdir():
                    with written.open("r+b") as file:
                        os.fsync(file.fileno())
                draft.rename(folder)
                return
            log.warning("%s in %s does not agree with the original", folder.name, precision)
        folder.mkdir()
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def cosines(first: Floats, second: Floats) -> Floats:
    return (unit(first) * unit(second)).sum(axis=-1)
