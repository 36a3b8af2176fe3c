"""The only module that touches Chroma. It runs in a child process."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import chromadb
import httpx
import numpy as np
from chromadb.config import Settings

from retrieval.errors import Unreachable
from retrieval.records import Floats
from retrieval.store.compact import Compact
from retrieval.store.stage import Collection


class Chroma:
    """A record's id is "result:n". Chroma gets vectors alone: no text, names or paths."""

    def __init__(self, folder: str, url: str, library: str, collections: Mapping[str, Collection]) -> None:
        """`collections` has that of each stage. Without a server, each also gets a compact copy."""
        self._url, self._described = url, collections
        self._compact = (
            {} if url else {stage: Compact(Path(folder), one.name) for stage, one in collections.items()}
        )
        self._names = {
            stage: f"pinleaf-{library}-{one.name}" if url else one.name for stage, one in collections.items()
        }
        # Variables meant for another program could send the vectors to its server, or through a proxy in the clear.
        for name in [name for name in os.environ if name.upper().startswith("CHROMA_")]:
            del os.environ[name]
        if url.startswith("http:"):
            os.environ["no_proxy"] = os.environ["NO_PROXY"] = "*"
        settings = Settings(_env_file=None, anonymized_telemetry=False)
        with self._server():
            if url:  # Chroma's client would wait for ever.
                httpx.head(url, timeout=5)
            self._client = (
                chromadb.HttpClient(url, settings=settings)
                if url
                else chromadb.PersistentClient(folder, settings)
            )
            self._collections = {stage: self._collection(stage) for stage in collections}

    def holds(self, stage: str, count: int, sample: Sequence[int]) -> bool:
        """A lost segment leaves the count right, so some records' vectors are read back as well."""
        with self._server():
            collection = self._collections[stage] = self._collection(stage)
            if collection.count() != count:
                return False
            ids = [f"{result}:0" for result in sample]
            return not ids or len(collection.get(ids, include=["embeddings"])["embeddings"]) == len(ids)

    def add(
        self, stage: str, payloads: Sequence[tuple[int, bytes]], records: Callable[[bytes], Floats]
    ) -> list[int]:
        """Returns how many records each result became."""
        vectors = [records(data) for _, data in payloads]
        ids = [
            f"{result}:{n}"
            for (result, _), rows in zip(payloads, vectors, strict=True)
            for n in range(len(rows))
        ]
        if ids:
            stacked = np.concatenate([rows for rows in vectors if len(rows)])
            with self._server():
                for batch in self._batches(len(ids)):
                    self._collections[stage].add(ids[batch], stacked[batch])
            if compact := self._compact.get(stage):
                compact.add([*map(_result_of, ids)], stacked)
        return [len(rows) for rows in vectors]

    def delete(self, stage: str, results: Sequence[tuple[int, int]]) -> None:
        ids = [f"{result}:{n}" for result, count in results for n in range(count)]
        with self._server():
            for batch in self._batches(len(ids)):
                self._collections[stage].delete(ids[batch])
        if ids and (compact := self._compact.get(stage)):
            compact.delete([result for result, _ in results])

    def nearest(self, stage: str, probes: Floats, count: int) -> dict[int, float]:
        """The results that each probe's `count` neighbours belong to, with an estimate of their order."""
        with self._server():
            found = self._collections[stage].query(probes, n_results=count, include=["distances"])
        estimates: dict[int, float] = {}
        for ids, distances in zip(found["ids"], found["distances"], strict=True):
            # A result that this probe did not fetch is at most as close as its farthest neighbour.
            closest = dict(zip(map(_result_of, ids[::-1]), distances[::-1], strict=True))
            for result, distance in closest.items():
                estimates[result] = estimates.get(result, 0) + distances[-1] - distance
        return estimates

    def clear(self) -> None:
        with self._server():
            for stage, name in self._names.items():
                self._collection(stage)
                self._client.delete_collection(name)
                self._collections[stage] = self._collection(stage)

    def _collection(self, stage: str) -> Any:
        graph = self._described[stage]._asdict() | {"space": "ip"}
        del graph["name"]
        collection = self._client.get_or_create_collection(
            self._names[stage], configuration={"hnsw": graph}, embedding_function=None
        )
        # This is the one setting that a graph can change once it is built.
        if collection.configuration["hnsw"]["ef_search"] != graph["ef_search"]:
            collection.modify(configuration={"hnsw": {"ef_search": graph["ef_search"]}})
        return collection

    def _batches(self, count: int) -> list[slice]:
        size = self._client.get_max_batch_size()
        return [slice(start, start + size) for start in range(0, count, size)]

    @contextmanager
    def _server(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            # While connecting, the client turns httpx's error into a ValueError.
            if isinstance(error, httpx.TransportError) or isinstance(error.__context__, httpx.TransportError):
                raise Unreachable(f"The Chroma server at {self._url} does not answer.") from None
            raise


def _result_of(record: str) -> int:
    return int(record.partition(":")[0])
