"""Gives the words that describe a picture their SigLIP vector. Once converted, it needs no torch."""

import os
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from retrieval.arrays import unit
from retrieval.encode import runtime
from retrieval.encode.glance.checkpoint import checked_config
from retrieval.encode.glance.tokens import Splitter
from retrieval.encode.table import Table
from retrieval.records import Floats, Model

_CONVERSION = 2
"""Rises when `towers.write_text` changes what it writes."""
_MOST_THREADS = 2
_LEAST_COSINE = 0.99


class DescriptionEncoder:
    """Runs on the CPU whatever the device, since a query takes less time than waking a GPU."""

    def __init__(self, model: Model, device: str, cores: int) -> None:
        # A config leaves out each value that is the default in transformers.
        text = checked_config(model).get("text_config", {})
        self._dimensions = text.get("projection_size") or text.get("hidden_size", 768)
        self._vocabulary = Splitter(model, text.get("max_position_embeddings", 64))
        self._table = Table(model)
        self._model, self._cores = model, cores or os.cpu_count() or 1

    def prepare(self) -> str:
        """Does the one-time conversion, and names the runtime, precision and device."""
        self.vectors([""])
        if self._converted:
            return f"ONNX Runtime, {self._converted.precision}, cpu"
        return "transformers, float32, cpu"

    def vectors(self, texts: Sequence[str]) -> Floats:
        """Texts x dimensions, of unit length. What does not fit the model's 64 tokens is left out."""
        found = [self._vector(text, self._converted) for text in texts]
        return unit(np.array(found, np.float32).reshape(len(texts), self._dimensions))

    def _vector(self, text: str, converted: runtime.Converted | None) -> Floats:
        ids = self._vocabulary.row(text)
        if converted:
            return converted.output(tokens=self._table.vectors(ids)[None])[0]
        from retrieval.encode.glance import original

        return original.text(self._original, ids)

    @cached_property
    def _original(self) -> Any:
        from retrieval.encode.glance import original

        return original.load(self._model, "text_model", "cpu", self._cores)

    @cached_property
    def _converted(self) -> runtime.Converted | None:
        key = f"{self._model.fingerprint}-glance-queries-{_CONVERSION}"
        threads = min(self._cores, _MOST_THREADS)
        converted = runtime.convert(key, ("int8", "float32"), self._write, self._agrees, threads)
        if converted:
            vars(self).pop("_original", None)  # Frees what the conversion loaded.
        return converted

    def _write(self, precision: str, path: Path) -> bool:
        from retrieval.encode.glance import samples, towers

        known = towers.is_known(self._original)
        if known:
            rows = [self._vocabulary.row(text) for text in samples.FITTING_QUERIES]
            towers.write_text(self._original, path, precision, rows)
        return known

    def _agrees(self, converted: runtime.Converted) -> bool:
        from retrieval.encode.glance import samples

        found = np.array([self._vector(text, converted) for text in samples.CHECKING_QUERIES])
        expected = np.array([self._vector(text, None) for text in samples.CHECKING_QUERIES])
        return bool(runtime.cosines(found, expected).mean() >= _LEAST_COSINE)
