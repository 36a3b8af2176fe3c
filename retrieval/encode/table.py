"""The vector that a model starts from for each token."""

from collections.abc import Iterable

import numpy as np
from safetensors import SafetensorError, safe_open

from retrieval.encode.files import weights_in
from retrieval.errors import ModelUnavailable
from retrieval.records import Floats, Model

_NAMES = ("token_embedding", "tok_embeddings", "word_embeddings", "embed_tokens", "shared")


class Table:
    """It stays in the checkpoint, which is mapped: SigLIP 2's takes 790 MB."""

    def __init__(self, model: Model) -> None:
        endings = tuple(f"{name}.weight" for name in _NAMES)
        try:
            files = [safe_open(model.folder / name, "numpy") for name in sorted(weights_in(model.folder))]
            found = [(file, key) for file in files for key in file.offset_keys() if key.endswith(endings)]
        except (OSError, SafetensorError) as error:
            raise ModelUnavailable(f"{model.name} cannot be loaded: {error}") from error
        if not found:
            raise ModelUnavailable(f"{model.name} cannot be loaded: it has no table of token vectors.")
        self._file, key = found[0]
        self._rows = self._file.get_slice(key)
        if self._rows.get_dtype() == "BF16":
            import ml_dtypes  # noqa: F401 (it teaches NumPy that type, and can take longer than all the rest)

    def vectors(self, ids: Iterable[int]) -> Floats:
        return np.concatenate([self._rows[token : token + 1] for token in ids]).astype(np.float32)
