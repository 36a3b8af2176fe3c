"""A whole stage in one file. It finds pages by the colour of their ink, which a query names."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageColor

from retrieval.arrays import unit
from retrieval.encode.models import Role
from retrieval.records import Model
from retrieval.stages import grids
from retrieval.stages.stage import Encoding, Heat, Ranking
from retrieval.stages.vectors import VectorRanker, require_finite
from retrieval.store.stage import Collection, Takes

CELLS = 8


class Palette:
    def __init__(self, model, device, cores):
        pass

    def prepare(self):
        return "NumPy"

    def page(self, pixels):
        return 255 - np.asarray(
            Image.fromarray(pixels).resize((CELLS, CELLS), Image.Resampling.BOX), np.float32
        )

    def query(self, text):
        return unit(255 - np.array(ImageColor.getrgb(text), np.float32))


PALETTE = Role("colour", Model("palette", Path(), "palette 1"), Palette, Palette)


def ink(data):
    return np.frombuffer(data, np.float32).reshape(CELLS, CELLS, 3)


def hue(data):
    return unit(ink(data).sum(axis=(0, 1)))


def asked_colour(palette, text):
    return palette.query(text)


class ByHue(VectorRanker):
    def score(self, results):
        for page, _, data in results:
            self.scored[page] = float(hue(data) @ self._probes[0])


class Colour(Encoding, Ranking):
    name = "colour"
    label, purpose, activity = "Colour", "The colour of the ink", "Indexing colours"
    reason, heat_label = "its colour", "Colour of the ink"
    seconds, weight = 0.01, 1
    role, takes, longest = PALETTE, Takes.PICTURE, 64
    collection = Collection("colours")

    def encode(self, models, given):
        return [models.for_indexing(PALETTE).page(pixels).tobytes() for pixels in given]

    def check(self, data):
        require_finite(ink(data))

    def records(self, data):
        return hue(data)[None]

    def ranker(self, asked):
        query = asked.models.encoded(PALETTE, asked_colour, asked.text)
        return ByHue(self.name, asked.catalog, asked.scope, query[None])

    def heat(self, shown):
        cells = ink(shown.results(self.name)[0]) @ shown.models.encoded(PALETTE, asked_colour, shown.text)
        return Heat(grids.on_area(grids.stretched(cells)), {}, on_words=False)
