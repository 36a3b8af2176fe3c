"""The vector that a model starts from for each token."""

import json
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from retrieval.encode.files import weights_in
from retrieval.errors import ModelUnavailable
from retrieval.records import Floats, Model

_ENDINGS = tuple(
    f"{name}.weight"
    for name in ("token_embedding", "tok_embeddings", "word_embeddings", "embed_tokens", "shared")
)
_REMEMBERED = 4000
"""Rows. Reading them is half of a thumbnail's heat, and pages share many."""


class Table:
    """It stays in the checkpoint: SigLIP 2's takes 790 MB.

    safetensors either reads a tensor whole or maps it, and a map takes up to 2 MB of memory for each row.
    """

    def __init__(self, model: Model) -> None:
        try:
            found = [one for name in sorted(weights_in(model.folder)) for one in _tables(model.folder / name)]
        except (OSError, ValueError) as error:
            raise ModelUnavailable(f"{model.name} cannot be loaded: {error}") from error
        if not found:
            raise ModelUnavailable(f"{model.name} cannot be loaded: it has no table of token vectors.")
        self._path, self._start, tensor = found[0]
        self._rows: dict[int, bytes] = {}
        self.width: int = tensor["shape"][1]
        if tensor["dtype"] == "BF16":
            import ml_dtypes  # noqa: F401 (it teaches NumPy that type, and can take longer than all the rest)
        self._kind = np.dtype(tensor["dtype"].lower().replace("f", "float"))

    def vectors(self, ids: Sequence[int]) -> Floats:
        size, rows = self.width * self._kind.itemsize, self._rows
        if len(rows) > _REMEMBERED:
            rows.clear()
        with self._path.open("rb", buffering=0) as file:
            for token in sorted({*ids} - rows.keys()):
                file.seek(self._start + token * size)
                rows[token] = file.read(size)
        found = np.frombuffer(b"".join([rows[token] for token in ids]), self._kind)
        return found.reshape(len(ids), self.width).astype(np.float32)


def _tables(path: Path) -> Iterator[tuple[Path, int, dict[str, Any]]]:
    """Where each starts, and its entry in the header."""
    with path.open("rb") as file:
        length, size = int.from_bytes(file.read(8), "little"), os.fstat(file.fileno()).st_size
        header = json.loads(file.read(min(length, size)))
    for name, tensor in header.items():
        if name.endswith(_ENDINGS):
            start, end = (8 + length + offset for offset in tensor["data_offsets"])
            if end > size:
                raise ValueError(f"{path.name} is cut short")
            yield path, start, tensor
