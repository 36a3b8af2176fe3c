"""The ways in which results are packed into the durable copy."""

import json
import struct
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from retrieval.arrays import Probes, unit
from retrieval.records import Box, Floats, PageVectors, Passages, Recognised, Word

_PASSAGES = struct.Struct("<II")
_PAGE = struct.Struct("<IIIII4f")
_LEAST_COSINE = 0.991
# Steps to try for 16 levels, in standard deviations. The best for a normal distribution is 0.335.
_STEPS = (0.29, 0.33, 0.37)


class Coded(NamedTuple):
    """Vectors as whole numbers, each with its scale."""

    codes: NDArray[np.int8]
    scales: Floats

    def vectors(self) -> Floats:
        return self.codes * self.scales[:, None]


def products(queries: Floats, results: Sequence[Coded]) -> Floats:
    """Queries x results x their vectors, filled up with -inf. A call for each result would take twice as long."""
    codes = np.frombuffer(b"".join([one.codes.data for one in results]), np.int8)
    scales = np.frombuffer(b"".join([one.scales.data for one in results]), "<f4")
    sizes = np.array([len(one.scales) for one in results])
    table = np.full((len(queries), len(results), sizes.max()), -np.inf, np.float32)
    # A matrix product of this size would wake BLAS's threads, which then spin beside the models.
    found = np.vecdot(queries[:, None], codes.reshape(len(scales), -1).astype(np.float32))
    table[:, np.arange(sizes.max()) < sizes[:, None]] = found * scales
    return table


def pack_recognised(found: Recognised) -> bytes:
    words = [[word.text, [[round(edge, 4) for edge in box] for box in word.boxes]] for word in found.words]
    return zlib.compress(json.dumps([found.text, words, found.unread, found.languages]).encode())


def unpack_recognised(data: bytes) -> Recognised:
    text, words, *rest = json.loads(zlib.decompress(data))
    unread, languages = rest or (0, None)
    return Recognised(
        text,
        tuple(Word(word, tuple(tuple(box) for box in boxes)) for word, boxes in words),
        int(unread),
        None if languages is None else tuple(map(str, languages)),
    )


def pack_passages(passages: Passages) -> bytes:
    """Eight bits a dimension."""
    vectors = passages.vectors.reshape(len(passages.spans), -1) if passages.spans else np.zeros((0, 1))
    codes = np.round(127 * vectors / np.maximum(np.abs(vectors).max(axis=1, keepdims=True), 1e-12))
    scales = 1 / np.maximum(np.linalg.norm(codes, axis=1), 1)
    parts = np.array(passages.spans, "<u4"), scales.astype("<f4"), codes.astype(np.int8)
    return _PASSAGES.pack(*codes.shape) + b"".join(part.tobytes() for part in parts)


def unpack_passages(data: bytes) -> Passages:
    return Passages(tuple(map(tuple, passage_spans(data).tolist())), coded_passages(data).vectors())


def passage_spans(data: bytes) -> NDArray[np.uint32]:
    count, _ = _PASSAGES.unpack_from(data)
    return np.frombuffer(data, "<u4", 2 * count, _PASSAGES.size).reshape(count, 2)


def coded_passages(data: bytes) -> Coded:
    count, dimensions = _PASSAGES.unpack_from(data)
    scales = np.frombuffer(data, "<f4", count, _PASSAGES.size + 8 * count)
    codes = np.frombuffer(data, np.int8, offset=_PASSAGES.size + 12 * count)
    return Coded(codes.reshape(count, dimensions), scales)


def pack_views(views: Floats) -> bytes:
    """A few vectors, at 8 bits."""
    levels = np.round(views * 127 / np.abs(views).max(axis=1, keepdims=True)).astype(np.int8)
    scales = 1 / np.linalg.norm(levels.astype(np.float32), axis=1)
    return bytes([len(views)]) + scales.astype("<f4").tobytes() + levels.tobytes()


def unpack_views(data: bytes) -> Floats:
    return coded_views(data).vectors()


def coded_views(data: bytes) -> Coded:
    scales = np.frombuffer(data, "<f4", data[0], 1)
    return Coded(np.frombuffer(data, np.int8, offset=1 + scales.nbytes).reshape(len(scales), -1), scales)


def pack_page(page: PageVectors) -> bytes:
    """Four bits a dimension. The few vectors that this serves badly get more rows, for what is left over."""
    rest = (vectors := unit(page.vectors)).copy()
    wanting = np.arange(len(vectors))
    rounds: list[tuple[NDArray[np.intp], Floats, Floats]] = []
    while len(wanting):
        levels = _levels(unit(rest[wanting]))
        lengths = np.linalg.norm(levels, axis=1)
        # A first row has unit length. A later one is a projection, so that what is left always shrinks.
        scales = (rest[wanting] * levels).sum(axis=1) / lengths**2 if rounds else 1 / lengths
        rounds.append((wanting, levels, scales))
        rest[wanting] -= levels * scales[:, None]
        wanting = np.flatnonzero((rest**2).sum(axis=1) > 2 * (1 - _LEAST_COSINE))
    rows, levels, scales = map(np.concatenate, zip(*rounds, strict=True))
    mended, (low, high) = rows[len(vectors) :], np.hsplit((levels + 7.5).astype(np.uint8), 2)
    codes = (low | high << 4).astype(np.uint8)
    return PackedPage(page.rows, page.columns, page.area, mended.astype(np.uint32), scales, codes).packed()


def _levels(vectors: Floats) -> Floats:
    """From -7.5 to 7.5, each vector with the step that suits it best."""
    deviations = vectors * vectors.shape[1] ** 0.5
    widest = np.abs(deviations).max(axis=1, keepdims=True) / 7.9 + 1e-6
    tries = np.stack([np.clip(np.floor(deviations / step), -8, 7) + 0.5 for step in (*_STEPS, widest)])
    return tries[(unit(tries) * vectors).sum(axis=2).argmax(axis=0), np.arange(len(vectors))]


@dataclass(frozen=True)
class PackedPage:
    """A page's vectors, scored without being unpacked in full."""

    rows: int
    columns: int
    area: Box
    mended: NDArray[np.uint32]
    """The vectors that the last rows of `codes` are added to."""
    scales: Floats
    codes: NDArray[np.uint8]

    @classmethod
    def of(cls, data: bytes) -> "PackedPage":
        count, dimensions, extra, rows, columns, *area = _PAGE.unpack_from(data)
        count, at = count + extra, _PAGE.size + 4 * extra
        mended = np.frombuffer(data, "<u4", extra, _PAGE.size)
        scales = np.frombuffer(data, "<f2", count, at).astype(np.float32)
        codes = np.frombuffer(data, np.uint8, offset=at + 2 * count).reshape(count, dimensions // 2)
        return cls(rows, columns, (area[0], area[1], area[2], area[3]), mended, scales, codes)

    def packed(self) -> bytes:
        shape = len(self.codes) - len(self.mended), 2 * self.codes.shape[1]
        head = _PAGE.pack(*shape, len(self.mended), self.rows, self.columns, *self.area)
        parts = self.mended.astype("<u4"), self.scales.astype("<f2"), self.codes
        return head + b"".join(part.tobytes() for part in parts)

    def vectors(self) -> Floats:
        return self._mend(np.multiply(self._doubled_levels(), self.scales[:, None] / 2, dtype=np.float32))

    def similarities(self, query: Probes) -> Floats:
        """Query tokens x page tokens."""
        products = query.products(self._doubled_levels())
        products *= self.scales / 2
        return self._mend(products.T).T

    def _doubled_levels(self) -> NDArray[np.int8]:
        """From -15 to 15."""
        levels = np.concatenate([self.codes & 15, self.codes >> 4], axis=1).view(np.int8)
        levels += levels
        levels -= 15
        return levels

    def _mend(self, rows: Floats) -> Floats:
        count = len(rows) - len(self.mended)
        np.add.at(rows, self.mended, rows[count:])
        return rows[:count]
