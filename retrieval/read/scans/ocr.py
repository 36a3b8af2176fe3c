"""Reads a page's pixels with the models in RapidOCR's wheel.

RapidOCR's own pipeline detects at full size, pads every line to a batch and judges each line's direction with
a third model. Here detection runs on a smaller copy, and lines are read small, unpadded and side by side.
"""

import hashlib
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import cv2
import numpy as np
from rapidocr.ch_ppocr_det.utils import DBPostProcess

from retrieval.read.hyphens import join_text, join_words
from retrieval.read.scans import networks, reading_order, scripts
from retrieval.read.scans.line_reader import LineReader
from retrieval.read.scans.ocr_lines import facing, heading, sides, upright
from retrieval.read.scans.other_scripts import Mended, OtherScripts, sure_letters
from retrieval.records import Box, Clipping, Floats, Pixels, Recognised, Word

_COARSE, _FINER = 1280 * 960, 2.56
"""Pixels given to the detector. It runs again with so many times more, where lines were under `_SMALL_LINE` tall."""
_PICTURE_SHARE = 0.4
"""Of a picture's pixels, that the detector gets. A page's share is about the same."""
_REMEMBERED = 32
_SMALL_LINE = 14
_MOST_ENLARGED = 1.5
_MARGIN = 64
_LEGIBLE = 0.6
_TRIAL_LINES = 3
_SAMPLE_LINES, _SAMPLE_LETTERS = (12, 20), 150
"""Enough to tell which page a picture shows. The second number is for where too few letters were read well."""


class Recogniser:
    def __init__(self, cores: int = 0) -> None:
        cores = cores or os.cpu_count() or 1
        cv2.setNumThreads(1)
        self._detector = networks.detector(cores)
        self._reader = LineReader()
        self._outline = DBPostProcess(
            thresh=0.3, box_thresh=0.5, max_candidates=3000, unclip_ratio=1.6, use_dilation=True
        )
        self._pool = ThreadPoolExecutor(cores)
        self._other_scripts = OtherScripts()
        self._seen: dict[bytes, Recognised] = {}

    def prepare(self) -> str:
        return "ONNX Runtime, cpu"

    def read_page(self, clippings: Sequence[Clipping]) -> Recognised:
        """With each word's box on the page that they were cut from."""
        languages = scripts.languages()
        parts = [(self._read_clipping(clipping, languages), clipping.box) for clipping in clippings]
        words = (
            Word(word.text, tuple(_placed(box, place) for box in word.boxes))
            for found, place in parts
            for word in found.words
        )
        text = "\n".join(found.text for found, _ in parts if found.text)
        return Recognised(text, tuple(words), sum(found.unread for found, _ in parts), languages)

    def _read_clipping(self, clipping: Clipping, languages: Sequence[str]) -> Recognised:
        """A banner that stands on every page is read once."""
        pixels = clipping.pixels
        if clipping.box == (0, 0, 1, 1):
            return self.recognise(pixels)
        key = hashlib.sha256(repr((pixels.shape, languages)).encode() + pixels.tobytes()).digest()
        area = min(_PICTURE_SHARE * pixels.shape[0] * pixels.shape[1], _COARSE)
        self._seen[key] = self._seen.pop(key) if key in self._seen else self.recognise(pixels, area=area)
        if len(self._seen) > _REMEMBERED:
            del self._seen[next(iter(self._seen))]
        return self._seen[key]

    def recognise(self, pixels: Pixels, sample: bool = False, area: float = _COARSE) -> Recognised:
        """A `sample` is of the longest lines. If enough of them read well, no seconds go to trying other scripts."""
        image = np.asarray(cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR), np.uint8)  # As the models were trained.
        left, top, right, bottom = _inked(image)
        origin = np.array((left, top), np.float32)
        found = [corners + origin for corners in self._detect(image[top:bottom, left:right], area)]
        if not found:
            return Recognised("", ())
        # The longest lines tell which way up the page is.
        trial = list(self._pool.map(partial(self._reader.read, image), found[:_TRIAL_LINES]))
        way = heading(trial)
        lines, enough = trial, False
        for count in _SAMPLE_LINES if sample else [len(found)]:
            others = [facing(corners, way) for corners in found[len(lines) : count]]
            lines += self._pool.map(partial(self._reader.read, image), others)
            if enough := sample and sure_letters(image, lines) >= _SAMPLE_LETTERS:
                break
        lines, unread, leftwards = Mended(lines) if enough else self._other_scripts.mend(image, lines)
        lines = [line for line in lines if line.confidence >= _LEGIBLE and line.text.strip()]
        rows = [[lines[index] for index in row] for row in reading_order.rows(upright(lines, leftwards))]
        size = np.array(pixels.shape[1::-1], np.float32)
        return Recognised(
            join_text("\n".join(" ".join(line.text.strip() for line in row) for row in rows)),
            join_words([word for line in row for word in line.words(size)] for row in rows),
            unread,
        )

    def _detect(self, image: Pixels, area: float, finely: bool = False) -> list[Floats]:
        """The corners of each line, longest first."""
        height, width = image.shape[:2]
        scale = min((area / (height * width)) ** 0.5, _MOST_ENLARGED)
        size = [max(round(side * scale / 32), 1) * 32 for side in (width, height)]
        likelihood = networks.run(self._detector, cv2.resize(image, size, interpolation=cv2.INTER_AREA))
        boxes, _ = self._outline(likelihood, (height, width))
        found = [np.asarray(box, np.float32) for box in boxes]
        small = sum(min(sides(corners)) * scale < _SMALL_LINE for corners in found)
        if not finely and scale < 1 and small > len(found) / 4:
            return self._detect(image, _FINER * area, finely=True)
        return sorted(found, key=lambda corners: -max(sides(corners)))


def _inked(image: Pixels) -> tuple[int, int, int, int]:
    """The page less its blank margins. The detector misses small print on a page that is mostly blank."""
    grey = np.asarray(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), np.int16)
    ink = np.abs(grey - int(np.median(grey[::16, ::16]))) > 24
    left, top, width, height = cv2.boundingRect(ink.astype(np.uint8))
    return max(left - _MARGIN, 0), max(top - _MARGIN, 0), left + width + _MARGIN, top + height + _MARGIN


def _placed(box: Box, place: Box) -> Box:
    left, top, width, height = *place[:2], place[2] - place[0], place[3] - place[1]
    return left + box[0] * width, top + box[1] * height, left + box[2] * width, top + box[3] * height
