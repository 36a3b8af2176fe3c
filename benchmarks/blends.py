"""Text and glance vectors for any number of pages, blended from those of a few real ones."""

import random
from pathlib import Path

import numpy as np
import pymupdf

from benchmarks.labelled import abstracts
from retrieval.arrays import unit
from retrieval.encode.glance.pictures import PictureEncoder
from retrieval.encode.text import TextEncoder
from retrieval.records import Floats, Model, Stretch
from retrieval.store.stage import LOOK_PIXELS

PASSAGES = 9
_PAGES_A_SET, _PARTS = 32, 4


class Blender:
    """A blend is the real pages' mean, plus a random mix of how four differ from it. That keeps their covariance."""

    def __init__(self, real: Floats) -> None:
        """`real` is pages x vectors x dimensions."""
        self._mean, self._dice = real.mean(axis=(0, 1)), np.random.default_rng(0)
        self._differences = real - self._mean

    def page(self) -> Floats:
        chosen = self._differences[self._dice.integers(len(self._differences), size=_PARTS)]
        return unit(self._mean + np.tensordot(unit(self._dice.standard_normal(_PARTS)), chosen, 1))


def passages(data: Path, model: Model) -> Floats:
    """Every run of nine neighbours, in pages of reports and filings and in as many abstracts."""
    texts = [page.get_text() for name in ("reports", "filings") for page in _pages(data / name)]
    texts += random.Random(0).sample([*abstracts(data / "scifact").values()], _PAGES_A_SET)
    found = TextEncoder(model, "cpu", 0).passages([Stretch(text[:2400]) for text in texts])
    vectors = np.concatenate([one.vectors for one in found])
    return np.array([vectors[first : first + PASSAGES] for first in range(len(vectors) - PASSAGES)])


def views(data: Path, model: Model) -> Floats:
    pictures = []
    for page in [*_pages(data / "reports"), *_pages(data / "filings")]:
        zoom = LOOK_PIXELS / max(page.rect.width, page.rect.height)
        drawn = page.get_pixmap(matrix=pymupdf.Matrix(zoom, zoom))
        pictures.append(np.frombuffer(drawn.samples, np.uint8).reshape(drawn.height, drawn.width, 3))
    return PictureEncoder(model, "cpu", 0).views(pictures)


def _pages(folder: Path) -> list[pymupdf.Page]:
    """One from each of its documents."""
    documents = map(pymupdf.open, sorted(folder.glob("docs/*.pdf"))[:_PAGES_A_SET])
    dice = random.Random(0)
    return [document[dice.randrange(len(document))] for document in documents]
