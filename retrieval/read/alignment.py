"""Lays a picture over a page, and measures how well their ink agrees. It runs in a child process."""

import io
from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image, UnidentifiedImageError

from retrieval.errors import Refused, Unreadable
from retrieval.read import pictures
from retrieval.records import Box, Floats, Pixels

Grey = cv2.typing.MatLike
_SKETCH = 900
"""Pixels on the longest side of the copy that is compared."""
_FEATURES, _DISTINCT = 1500, 0.8
_TOLERANCE = 4
"""Pixels of the page by which a pair of points may miss."""
_FEWEST_PAIRS = 8
_TILE, _PLAY = 32, 4
"""Tiles are compared one by one, and each may shift a little, since paper is never quite flat."""
_INK = 0.012
"""The contrast from which a tile is not blank."""
_FEWEST_TILES = 8
"""Less ink than this cannot agree in full: it would fit many pages."""


@dataclass(frozen=True)
class _Features:
    points: Floats
    descriptors: Floats


@dataclass(frozen=True)
class Sketch:
    """A picture in grey."""

    pixels: bytes
    width: int

    @classmethod
    def of(cls, grey: Grey) -> "Sketch":
        return cls(grey.tobytes(), grey.shape[1])

    @property
    def grey(self) -> Grey:
        return np.frombuffer(self.pixels, np.uint8).reshape(-1, self.width)

    def features(self) -> _Features:
        sift = cv2.SIFT.create(_FEATURES, contrastThreshold=0.02)
        found, descriptors = sift.detectAndCompute(self.grey, None)
        points = np.array([one.pt for one in found], np.float32).reshape(-1, 2)
        return _Features(points, np.asarray(descriptors if found else (), np.float32).reshape(-1, 128))


@dataclass(frozen=True)
class Fit:
    agreement: float
    """From 0 to 1, over all that is inked in either, where they overlap."""
    region: Box
    """The part of the page that the picture covers."""


class Aligner:
    def __init__(self) -> None:
        self._sought = lru_cache(maxsize=1)(Sketch.features)
        """One picture meets many pages."""

    def decode(self, data: bytes, longest: int) -> Pixels:
        try:
            image = pictures.decoded(pictures.opened(io.BytesIO(data)), longest)
        except UnidentifiedImageError:
            raise Refused("That is not a JPEG, PNG, HEIC, WebP, TIFF, GIF or BMP picture.") from None
        except Unreadable as error:
            raise Refused(f"The picture is {error}.") from None
        except Exception as error:  # Each decoder has exceptions of its own for a malformed file.
            raise Refused(f"The picture is damaged: {error}") from None
        image.thumbnail((longest, longest), Image.Resampling.BICUBIC)
        return np.array(image)

    def sketch(self, picture: Pixels) -> Sketch:
        grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
        if (scale := _SKETCH / max(grey.shape)) < 1:
            size = [max(round(side * scale), 1) for side in grey.shape[::-1]]
            grey = cv2.resize(grey, size, interpolation=cv2.INTER_AREA)
        return Sketch.of(grey)

    def fit(self, picture: Sketch, page: Pixels, anchors: Floats, enough: float) -> Fit | None:
        """`anchors` are pairs x (picture, page) x (x, y), in fractions: where the same words stand in both.

        Words are quick, and survive a dark mode. Features are tried where they give no fit that agrees `enough`.
        """
        grey = cv2.cvtColor(page, cv2.COLOR_RGB2GRAY)
        sizes = np.array([picture.grey.shape[::-1], grey.shape[::-1]], np.float32)
        by_words = _fit(picture.grey, grey, anchors * sizes)
        if by_words and by_words.agreement >= enough:
            return by_words
        by_features = _fit(picture.grey, grey, _paired(self._sought(picture), Sketch.of(grey).features()))
        return max(filter(None, (by_words, by_features)), key=lambda fit: fit.agreement, default=None)


def _paired(picture: _Features, page: _Features) -> Floats:
    """Features that are each other's nearest, and clearly so."""
    if min(len(picture.points), len(page.points)) < _FEWEST_PAIRS:
        return np.zeros((0, 2, 2), np.float32)
    # SIFT descriptors all have a length of 512.
    distances = 1 - picture.descriptors @ page.descriptors.T / 512**2
    rows, nearest = np.arange(len(distances)), distances.argmin(axis=1)
    first, second = np.partition(distances, 1, axis=1)[:, :2].T
    kept = (first < _DISTINCT**2 * second) & (distances.argmin(axis=0)[nearest] == rows)
    return np.stack([picture.points[kept], page.points[nearest[kept]]], axis=1)


def _fit(picture: Grey, page: Grey, pairs: Floats) -> Fit | None:
    if len(pairs) < _FEWEST_PAIRS:
        return None
    start, end = pairs[:, 0].copy(), pairs[:, 1].copy()
    fits = []
    # A photo needs perspective. A clipping does not, and one line of it could not fix a perspective anyway.
    for transform, kept in (
        cv2.findHomography(start, end, cv2.USAC_DEFAULT, _TOLERANCE),
        cv2.estimateAffinePartial2D(start, end, ransacReprojThreshold=_TOLERANCE),
    ):
        if transform is not None and np.count_nonzero(kept) >= _FEWEST_PAIRS:
            square = np.vstack([transform, (0, 0, 1)])[:3].astype(np.float32)
            if fit := _compared(picture, page, square):
                fits.append(fit)
    return max(fits, key=lambda fit: fit.agreement, default=None)


def _compared(picture: Grey, page: Grey, transform: Floats) -> Fit | None:
    size = page.shape[::-1]
    covered = cv2.warpPerspective(np.ones_like(picture), transform, size, flags=cv2.INTER_NEAREST)
    left, top, width, height = cv2.boundingRect(covered)
    if min(width, height) < _TILE // 2:
        return None
    # Warping does not average, so a picture that it would shrink is smoothed first.
    seen = cv2.warpPerspective(np.ones_like(page), transform, picture.shape[::-1], flags=cv2.WARP_INVERSE_MAP)
    shrink = (np.count_nonzero(seen) / np.count_nonzero(covered)) ** 0.5
    smooth = cv2.GaussianBlur(picture, (0, 0), max(shrink / 2, 0.3))
    laid = cv2.warpPerspective(smooth, transform, size, borderMode=cv2.BORDER_REPLICATE)
    inside = cv2.erode(covered, np.ones((9, 9), np.uint8), borderValue=(0,))
    agreement = _agreement(_detail(laid) * inside, _detail(page) * inside)
    return Fit(agreement, (left / size[0], top / size[1], (left + width) / size[0], (top + height) / size[1]))


def _detail(grey: Grey) -> Floats:
    """Strokes and edges, without the lighting and the grain."""
    values = np.asarray(grey, np.float32) / 255
    return np.asarray(cv2.GaussianBlur(values, (0, 0), 1) - cv2.GaussianBlur(values, (0, 0), 2.5), np.float32)


def _agreement(laid: Floats, page: Floats) -> float:
    """The mean correlation of the inked tiles. Light on dark counts as dark on light."""
    laid = laid * np.float32(np.linalg.norm(page) / max(float(np.linalg.norm(laid)), 1e-6))
    tiles, around = _tiles(laid, 0), _tiles(page, _PLAY)
    norms = [np.linalg.norm(one, axis=(1, 2)) for one in (tiles, around[:, _PLAY:-_PLAY, _PLAY:-_PLAY])]
    fainter, stronger = np.sort(norms, axis=0)
    inked = stronger >= _INK * _TILE
    # Tiles x shifts down x shifts across x the tile's own rows x columns.
    shifted = sliding_window_view(around[inked], (_TILE, _TILE), axis=(1, 2))
    lengths = np.sqrt(np.einsum("tabyx,tabyx->tab", shifted, shifted)) * norms[0][inked, None, None]
    found = np.einsum("tabyx,tyx->tab", shifted, tiles[inked]) / np.maximum(lengths, 1e-12)
    weights = np.minimum(1, 4 * fainter[inked] / stronger[inked])
    upright, inverted = weights @ found.max(axis=(1, 2)), -weights @ found.min(axis=(1, 2))
    return float(max(upright, inverted, 0) / max(len(weights), _FEWEST_TILES))


def _tiles(values: Floats, margin: int) -> Floats:
    """Tiles x rows x columns, each with so many pixels from around it."""
    padded = np.pad(values, [(margin, margin + -side % _TILE) for side in values.shape])
    size = _TILE + 2 * margin
    return sliding_window_view(padded, (size, size))[::_TILE, ::_TILE].reshape(-1, size, size)
