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
_CONVERSION = 1
_THREADS = 2
_LEAST_COSINE = 0.99
_CALIBRATION = (
    "Which chart in the 2019 minutes shows how many oaks the board agreed to plant along the river?"
)
_SAMPLES = (
    "heat pump",
    "How much did the harbour earn from freight in 2023, in $ millions?",
    "what was the turnover of the ferry business",
    "photo of two children reading",
    "table 3 error rates by model size",
    "diagram of a fuel injector (C++/ADR-016) für Anfänger",
)


class QueryEncoder:
    def __init__(self, model: Model, device: str, cores: int) -> None:
        self._model, self._device, self._cores = model, device, cores
        self._folder = runtime.conversions() / f"{model.fingerprint}-queries-{_CONVERSION}"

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
        config = files.read_config((self._model.base or self._model.folder) / "config.json")
        if config.get("model_type") != "modernvbert":
            return None
        try:
            converted = runtime.convert(
                self._folder.name, ("int8", "float32"), self._write, self._agrees, threads=_THREADS
            )
        except Exception:  # A checkpoint unlike those foreseen must still be searchable.
            log.exception("%s cannot be converted for queries", self._model.name)
            return None
        return _Tower(converted.session, self._folder) if converted else None

    def _write(self, precision: str, path: Path) -> bool:
        from retrieval.encode import architectures
        from retrieval.encode.page.engine import Engine

        engine = Engine(self._model)
        tower, head, tokenizer, suffix = engine.query_parts()
        if not architectures.is_known(tower):
            return False
        sample = engine.query(_CALIBRATION)[0]["input_ids"][0].tolist()
        architectures.write(tower, path, precision == "int8", sample)
        tokenizer.save(str(path.with_name("tokenizer.json")))
        np.savez(
            path.with_name("head.npz"), weight=head.weight.numpy(), bias=head.bias.numpy(), suffix=suffix
        )
        self._draft = path.parent
        return True

    def _agrees(self, session: runtime.Session) -> bool:
        tower = _Tower(session, self._draft)
        pairs = [(tower.run(text)[0], self._original.query(text).vectors) for text in _SAMPLES]
        if any(found.shape != expected.shape for found, expected in pairs):
            return False
        return bool(np.concatenate([runtime.cosines(*pair) for pair in pairs]).mean() >= _LEAST_COSINE)


class _Tower:
    def __init__(self, session: runtime.Session, folder: Path) -> None:
        self._session = session
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        with np.load(folder / "head.npz") as head:
            self._weight, self._bias, self._suffix = head["weight"], head["bias"], str(head["suffix"])

    def run(self, text: str) -> tuple[Floats, list[Span]]:
        tokens = self._tokenizer.encode(text + self._suffix)
        ids = np.array([tokens.ids], np.int64)
        states = self._session.run(None, {"ids": ids, "types": np.zeros_like(ids)})[0][0]
        return unit(states @ self._weight.T + self._bias), tokens.offsets
