"""Reads a page's pixels with the models in RapidOCR's wheel.

RapidOCR's own pipeline detects at full size, pads every line to a batch and judges each line's direction with
a third model. Here detection runs on a smaller copy, lines are read unpadded and side by side, and one is
turned over only when it reads badly.
"""

import hashlib
import os
import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from importlib.resources import files

import cv2
import numpy as np
import onnxruntime
from rapidocr.ch_ppocr_det.utils import DBPostProcess

from retrieval.read.hyphens import join_text, join_words
from retrieval.read.scans import reading_order, scripts
from retrieval.read.scans.ocr_lines import Line, Piece, facing, heading, sides, straightened, upright
from retrieval.read.scans.other_scripts import OtherScripts
from retrieval.records import Box, Clipping, Floats, Pixels, Recognised, Word

_COARSE, _FINER = 1280 * 960, 2.56
"""Pixels given to the detector. It runs again with so many times more, where lines were under `_SMALL_LINE` tall."""
_PICTURE_SHARE = 0.4
"""Of a picture's pixels, that the detector gets. A page's share is about the same."""
_REMEMBERED = 32
_SMALL_LINE = 14
_MOST_ENLARGED = 1.5
_MARGIN = 64
_LINE_HEIGHT = 48
_WIDEST_LINE = 4000
_SURE, _LEGIBLE = 0.85, 0.6
_TRIAL_LINES = 3
_WORD = re.compile(r"\S+")


class Recogniser:
    def __init__(self, cores: int = 0) -> None:
        cores = cores or os.cpu_count() or 1
        cv2.setNumThreads(1)
        onnxruntime.disable_telemetry_events()
        self._detector = _session("PP-OCRv6_det_small.onnx", cores)
        self._recogniser = _session("PP-OCRv6_rec_small.onnx", 1)
        self._alphabet = [
            "",
            *self._recogniser.get_modelmeta().custom_metadata_map["character"].splitlines(),
            " ",
        ]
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

    def recognise(self, pixels: Pixels, most_lines: int | None = None, area: float = _COARSE) -> Recognised:
        """With `most_lines`, only the longest are read."""
        image = np.asarray(cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR), np.uint8)  # As the models were trained.
        left, top, right, bottom = _inked(image)
        origin = np.array((left, top), np.float32)
        found = [
            corners + origin for corners in self._detect(image[top:bottom, left:right], area)[:most_lines]
        ]
        if not found:
            return Recognised("", ())
        # The longest lines tell which way up the page is.
        trial = list(self._pool.map(partial(self._read_either_way, image), found[:_TRIAL_LINES]))
        way = heading(trial)
        others = [facing(corners, way) for corners in found[_TRIAL_LINES:]]
        lines = trial + list(self._pool.map(partial(self._read_either_way, image), others))
        lines, unread, leftwards = self._other_scripts.mend(image, lines)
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
        (likelihood,) = self._detector.run(
            None, _input(cv2.resize(image, size, interpolation=cv2.INTER_AREA))
        )
        boxes, _ = self._outline(likelihood, (height, width))
        found = [np.asarray(box, np.float32) for box in boxes]
        small = sum(min(sides(corners)) * scale < _SMALL_LINE for corners in found)
        if not finely and scale < 1 and small > len(found) / 4:
            return self._detect(image, _FINER * area, finely=True)
        return sorted(found, key=lambda corners: -max(sides(corners)))

    def _read_either_way(self, image: Pixels, corners: Floats) -> Line:
        width, height = sides(corners)
        if height > 1.5 * width:
            corners = np.roll(corners, -1, axis=0)
        line = self._read(image, corners)
        if line.confidence >= _SURE:
            return line
        turned = self._read(image, np.roll(corners, 2, axis=0))
        return turned if turned.confidence > max(line.confidence, _SURE) else line

    def _read(self, image: Pixels, corners: Floats) -> Line:
        strip = straightened(image, corners)
        height, width = strip.shape[:2]
        length = min(max(round(width * _LINE_HEIGHT / height / 8) * 8, 16), _WIDEST_LINE)
        smoothing = cv2.INTER_AREA if height > _LINE_HEIGHT else cv2.INTER_CUBIC
        scaled = cv2.resize(strip, (length, _LINE_HEIGHT), interpolation=smoothing)
        odds = self._recogniser.run(None, _input(scaled))[0][0]
        best = odds.argmax(axis=1)
        steps = np.flatnonzero((best != 0) & (np.diff(best, prepend=0) != 0))
        letters = [self._alphabet[index] for index in best[steps]]
        centres = np.repeat((steps + 0.5) / len(best), [len(letter) for letter in letters]).astype(np.float32)
        confidence = float(odds[steps, best[steps]].mean()) if letters else 0.0
        text = "".join(letters)
        return Line(corners, text, _pieces(text, centres), confidence)


def _session(name: str, threads: int) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.enable_mem_pattern = False  # A plan is kept for each input size, and few lines have the same.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    model = (files("rapidocr") / "models" / name).read_bytes()
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def _inked(image: Pixels) -> tuple[int, int, int, int]:
    """The page less its blank margins. The detector misses small print on a page that is mostly blank."""
    grey = np.asarray(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), np.int16)
    ink = np.abs(grey - int(np.median(grey[::16, ::16]))) > 24
    left, top, width, height = cv2.boundingRect(ink.astype(np.uint8))
    return max(left - _MARGIN, 0), max(top - _MARGIN, 0), left + width + _MARGIN, top + height + _MARGIN


def _input(image: cv2.typing.MatLike) -> dict[str, cv2.typing.MatLike]:
    return {"x": cv2.dnn.blobFromImage(image, 1 / 127.5, mean=(127.5, 127.5, 127.5))}


def _placed(box: Box, place: Box) -> Box:
    left, top, width, height = *place[:2], place[2] - place[0], place[3] - place[1]
    return left + box[0] * width, top + box[1] * height, left + box[2] * width, top + box[3] * height


def _pieces(text: str, centres: Floats) -> list[Piece]:
    """`centres` has where each character lies along the line."""
    half_letter = 0.6 * float(np.median(np.diff(centres))) if len(text) > 1 else 0.5
    return [
        Piece(
            word[0],
            max(centres[word.start()] - half_letter, 0),
            min(centres[word.end() - 1] + half_letter, 1),
        )
        for word in _WORD.finditer(text)
    ]
