"""Queries for the page model. ModernVBERT's text tower is converted, so that a search needs no torch."""

import logging
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from tokenizers import Tokenizer

from retrieval.arrays import unit
from retrieval.encode import files, runtime
from retrieval.encode.page.words import cleaned, owners
from retrieval.records import Floats, Model, QueryVectors, Span

log = logging.getLogger(__name__)
_CONVERSION = 3
_PRECISIONS = ("int8", "int8-blocks", "float32")
_THREADS = 2
_LEAST_COSINE = 0.99
_SAMPLES = (
    "heat pump",
    "How much did the harbour earn from freight in 2023, in $ millions?",
    "what was the turnover of the ferry business",
    "photo of two children reading",
    "table 3 error rates by model size",
    "diagram of a fuel injector (C++/ADR-016) für Anfänger",
)


class QueryEncoder:
    """`device` matters only to the other families, whose queries need torch and the whole model."""

    def __init__(self, model: Model, device: str, cores: int) -> None:
        config = files.read_config((model.base or model.folder) / "config.json")
        self._convertible = config.get("model_type") == "modernvbert"
        self._model, self._cores = model, cores
        self._device = "cpu" if self._convertible else device

    def prepare(self) -> bool:
        """Does the one-time conversion, if there is one for this model."""
        return self._tower is not None

    def query(self, text: str) -> QueryVectors:
        if not self._tower:
            return self._original.query(text)
        vectors, spans = self._tower.run(text := cleaned(text))
        return QueryVectors(vectors, owners(text, spans))

    @cached_property
    def _original(self) -> Any:
        from retrieval.encode.page.encoder import PageEncoder

        return PageEncoder(self._model, self._device, self._cores)

    @cached_property
    def _tower(self) -> "_Tower | None":
        if not self._convertible:
            return None
        try:
            key, precisions = f"{self._model.fingerprint}-queries-{_CONVERSION}", _PRECISIONS
            converted = runtime.convert(key, precisions, self._write, self._agrees, _THREADS)
        except Exception:  # A checkpoint unlike those foreseen must still be searchable.
            log.exception("%s cannot be converted for queries", self._model.name)
            return None
        return _Tower(converted) if converted else None

    def _write(self, precision: str, path: Path) -> bool:
        from retrieval.encode import architectures

        tower, head, tokenizer, suffix = self._original.query_parts()
        if not architectures.is_known(tower):
            return False
        architectures.write(tower, path, precision, tokenizer.encode(_SAMPLES[1]).ids)
        tokenizer.save(str(path.with_name("tokenizer.json")))
        np.savez(
            path.with_name("head.npz"), weight=head.weight.numpy(), bias=head.bias.numpy(), suffix=suffix
        )
        return True

    def _agrees(self, converted: runtime.Converted) -> bool:
        tower = _Tower(converted)
        pairs = [(tower.run(text)[0], self._original.query(text).vectors) for text in _SAMPLES]
        if any(found.shape != expected.shape for found, expected in pairs):
            return False
        return bool(np.concatenate([runtime.cosines(*pair) for pair in pairs]).mean() >= _LEAST_COSINE)


class _Tower:
    def __init__(self, converted: runtime.Converted) -> None:
        self._converted, folder = converted, converted.path.parent
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        with np.load(folder / "head.npz") as head:
            self._weight, self._bias, self._suffix = head["weight"], head["bias"], str(head["suffix"])

    def run(self, text: str) -> tuple[Floats, list[Span]]:
        tokens = self._tokenizer.encode(text + self._suffix)
        states = self._converted.run(tokens.ids, [0] * len(tokens.ids))
        return unit(states @ self._weight.T + self._bias), tokens.offsets
