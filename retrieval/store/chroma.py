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

from retrieval.arrays import unit
from retrieval.errors import Unreachable
from retrieval.records import Floats
from retrieval.store import segment
from retrieval.store.shards import Shard
from retrieval.store.stage import Collection

_Payloads = Sequence[tuple[int, bytes]]


class Chroma:
    """A record's id is "result:n". Chroma gets vectors alone: no text, names or paths."""

    def __init__(self, folder: str, url: str, library: str, collections: Mapping[str, Collection]) -> None:
        """`collections` has that of each stage."""
        self._url, self._described = url, collections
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
            self._collections = {Shard(stage): self._open(Shard(stage)) for stage in collections}

    def holds(self, shard: Shard, count: int, sample: Sequence[int]) -> bool:
        """A lost graph leaves the count right, so some records' vectors are read back as well."""
        with self._server():
            collection = self._collections[shard] = self._open(shard)
            if collection.count() != count:
                return False
            ids = [f"{result}:0" for result in sample]
            return not ids or len(collection.get(ids, include=["embeddings"])["embeddings"]) == len(ids)

    def add(self, shard: Shard, payloads: _Payloads, records: Callable[[bytes], Floats]) -> list[int]:
        """Returns how many records each result became."""
        vectors = [records(data) for _, data in payloads]
        ids = [
            f"{result}:{n}"
            for (result, _), rows in zip(payloads, vectors, strict=True)
            for n in range(len(rows))
        ]
        if ids:
            stacked = np.concatenate([rows for rows in vectors if len(rows)])
            stacked = unit(stacked[:, : self._described[shard.stage].dimensions])
            with self._server():
                for batch in self._batches(len(ids)):
                    self._collection(shard).add(ids[batch], stacked[batch])
        return [len(rows) for rows in vectors]

    def write_segment(self, payloads: _Payloads, vectors: Callable[[bytes], Floats], path: Path) -> int:
        """Of the compact copy. It takes seconds, which the process that searches cannot spare."""
        return segment.write(path, ((result, vectors(data)) for result, data in payloads))

    def delete(self, shard: Shard, results: Sequence[tuple[int, int]]) -> None:
        ids = [f"{result}:{n}" for result, count in results for n in range(count)]
        with self._server():
            for batch in self._batches(len(ids)):
                self._collection(shard).delete(ids[batch])

    def nearest(self, shard: Shard, probes: Floats, count: int) -> list[int]:
        """The results that each probe's `count` neighbours belong to, with the likeliest first."""
        probes = unit(probes[:, : self._described[shard.stage].dimensions])
        with self._server():
            found = self._collection(shard).query(probes, n_results=count, include=["distances"])
        estimates: dict[int, float] = {}
        for ids, distances in zip(found["ids"], found["distances"], strict=True):
            # A result that this probe did not fetch is at most as close as its farthest neighbour.
            closest = dict(zip(map(_result_of, ids[::-1]), distances[::-1], strict=True))
            for result, distance in closest.items():
                estimates[result] = estimates.get(result, 0) + distances[-1] - distance
        return sorted(estimates, key=lambda result: -estimates[result])

    def clear(self) -> None:
        """Of a server, which has one shard for each stage."""
        with self._server():
            for shard in map(Shard, self._names):
                self._client.delete_collection(self._open(shard).name)
                self._collections[shard] = self._open(shard)

    def _collection(self, shard: Shard) -> Any:
        if shard not in self._collections:
            self._collections[shard] = self._open(shard)
        return self._collections[shard]

    def _open(self, shard: Shard) -> Any:
        name = f"{self._names[shard.stage]}-{shard.first}" if shard.first else self._names[shard.stage]
        graph = self._described[shard.stage]._asdict() | {"space": "ip"}
        del graph["name"], graph["dimensions"]
        collection = self._client.get_or_create_collection(
            name, configuration={"hnsw": graph}, embedding_function=None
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
