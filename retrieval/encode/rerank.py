"""A cross-encoder, which reads the query and a passage together."""

from collections.abc import Sequence

import numpy as np

from retrieval.encode.network import Network
from retrieval.records import Floats, Model


class Reranker:
    def __init__(self, model: Model, device: str, cores: int) -> None:
        self._network = Network(model, device, cores, scoring=True)

    def prepare(self) -> str:
        """Does any one-time conversion, and names the runtime, precision and device."""
        return self._network.prepare()

    def scores(self, query: str, passages: Sequence[str]) -> Floats:
        """A logit for each passage, of which as much is read as fits the model's window."""
        rows = [self._network.vocabulary.pair(query, passage) for passage in passages]
        return np.array([score[0] for score in self._network.run(rows)], np.float32)
