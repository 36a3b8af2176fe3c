"""Reads one line of print: small at first, and then each doubtful word again at full size."""

import re
from itertools import pairwise, product
from statistics import fmean
from typing import NamedTuple

import cv2
import numpy as np

from retrieval.read.scans import networks
from retrieval.read.scans.ocr_lines import Line, Piece, sides, straightened
from retrieval.records import Floats, Pixels

_WIDEST = 4000
_SURE_LINE, _SURE_LETTER = 0.85, 0.8
_WORD = re.compile(r"\S+")


class _Size(NamedTuple):
    """The pixels that a square of a line becomes. The model gives a letter or a blank for every 8 across."""

    width: int
    height: int


_QUICK, _FULL, _STRETCHED = _Size(43, 32), _Size(48, 48), _Size(60, 48)
"""The model was trained on both heights. Most misreadings are of close print, with too few places for its letters."""


class _Letter(NamedTuple):
    text: str
    centre: float
    """Along the line, from 0 to 1."""
    odds: float


class LineReader:
    """Any number of threads may use one."""

    def __init__(self) -> None:
        self._network = networks.recogniser()
        self._alphabet = [
            "",
            *self._network.get_modelmeta().custom_metadata_map["character"].splitlines(),
            " ",
        ]

    def read(self, image: Pixels, corners: Floats) -> Line:
        """The line is turned over, or read whole at full size, only if it reads badly."""
        width, height = sides(corners)
        if height > 1.5 * width:
            corners = np.roll(corners, -1, axis=0)
        unsure = []
        for size, turned in product((_QUICK, _FULL), (corners, np.roll(corners, 2, axis=0))):
            strip = straightened(image, turned)
            letters = self._letters(strip, size)
            if _confidence(letters) >= _SURE_LINE:
                return _line(turned, self._checked(strip, letters))
            if turned is corners:
                unsure = letters
        return _line(corners, unsure)

    def _checked(self, strip: Pixels, letters: list[_Letter]) -> list[_Letter]:
        spaced = [_Letter(" ", 0, 1), *letters, _Letter(" ", 1, 1)]
        spaces = [at for at, letter in enumerate(spaced) if letter.text == " "]
        checked = []
        for before, after in pairwise(spaces):
            word = spaced[before + 1 : after]
            if any(letter.odds < _SURE_LETTER for letter in word):
                word = self._letters(strip, _STRETCHED, spaced[before].centre, spaced[after].centre) or word
            checked += [*word, spaced[after]]
        return checked[:-1]

    def _letters(self, strip: Pixels, size: _Size, start: float = 0, end: float = 1) -> list[_Letter]:
        part = strip[:, int(start * strip.shape[1]) : int(end * strip.shape[1]) + 1]
        height, width = part.shape[:2]
        length = min(max(round(width * size.width / height / 8) * 8, 16), _WIDEST)
        smoothing = cv2.INTER_AREA if height > size.height else cv2.INTER_CUBIC
        scaled = cv2.resize(part, (length, size.height), interpolation=smoothing)
        odds = networks.run(self._network, scaled)[0]
        best = odds.argmax(axis=1)
        steps = np.flatnonzero((best != 0) & (np.diff(best, prepend=0) != 0)).tolist()
        pitch = (end - start) / len(best)
        return [
            _Letter(self._alphabet[best[step]], start + (step + 0.5) * pitch, float(odds[step, best[step]]))
            for step in steps
        ]


def _confidence(letters: list[_Letter]) -> float:
    return fmean(letter.odds for letter in letters) if letters else 0.0


def _line(corners: Floats, letters: list[_Letter]) -> Line:
    text = "".join(letter.text for letter in letters)
    centres = [letter.centre for letter in letters for _ in letter.text]
    half = 0.6 * float(np.median(np.diff(centres))) if len(text) > 1 else 0.5
    pieces = [
        Piece(word[0], max(centres[word.start()] - half, 0), min(centres[word.end() - 1] + half, 1))
        for word in _WORD.finditer(text)
    ]
    return Line(corners, text, pieces, _confidence(letters))
