"""Notices the lines that the built-in model could not read, and gives them to Tesseract.

That model leaves out the letters that it does not know, and is often sure of what remains. So a line is judged by
how few letters it gave for its length.
"""

import logging
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
import regex
from numpy.typing import NDArray
from pymupdf import mupdf

from retrieval.read.scans import scripts, tesseract
from retrieval.read.scans.ocr_lines import Line, Piece, facing, heading, in_rows, sides, straightened
from retrieval.read.scans.scripts import LATIN, Script
from retrieval.records import Floats, Pixels
from retrieval.text.languages import ENGLISH, is_word
from retrieval.text.misreadings import is_greek, is_vietnamese

_SPARSE, _USUAL = 1.15, 2.0
"""Letters for each stretch of a line that is as long as the line is tall."""
_SURE = 0.8
_SHORTEST, _LOWEST = 3, 16
"""A line's length in heights, and its height in pixels, below which failing to read it tells nothing."""
_LONG, _FEWEST_TURNS = 10, 5
_SHARE, _PARAGRAPH = 0.3, 60
"""Other scripts are tried if this share of a page reads badly, or lines that add up to so many times their height."""
_STEADY, _STEADY_ENOUGH = 0.45, 0.25
_TRIAL_LINES = 3
_LEFTWARDS = ("Arabic", "Hebrew")
_WIDE = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\u3001-\u303f\uff01-\uff60]")
_COULD_BE_CYRILLIC = regex.compile(
    r"^(?:\P{L}*+[ABCEHJKMNOPRTUWXYabcekmnoprtuwxy])++\P{L}*$|\p{Ll}[346φΦ]\p{Ll}"
)
"""Only letters that the model makes of Cyrillic ones, or a word with such a sign in it."""
_LATIN_WORD = regex.compile(r"[A-Za-z]{4,}")
_ADDRESS = regex.compile(r"\w@\w+\.|www\.|://")

log = logging.getLogger(__name__)


class Mended(NamedTuple):
    lines: list[Line]
    unread: int = 0
    """About so many letters are still missing."""
    leftwards: bool = False


class OtherScripts:
    def __init__(self) -> None:
        self._last = ""
        """The script of the page before, which is tried first."""

    def mend(self, image: Pixels, lines: list[Line]) -> Mended:
        # Large print in a strange script is found word by word, and one word tells too little.
        if len(unsure := [line for line in lines if line.confidence < _SURE]) > max(len(lines) / 2, 1):
            rows = [*(line for line in lines if line.confidence >= _SURE), *in_rows(unsure)]
            rows.sort(key=lambda line: -max(sides(line.corners)))
            mended = self._mend(image, rows)
            return Mended(lines, mended.unread) if mended.lines is rows else mended
        return self._mend(image, lines)

    def _mend(self, image: Pixels, lines: list[Line]) -> Mended:
        missed = {at for at, line in enumerate(lines) if _is_missed(image, line)}
        vietnamese = {at for at, line in enumerate(lines) if is_vietnamese(line.text)}
        foreign = _much(lines, missed) or any(_is_blank(lines[at]) for at in missed)
        try:
            if _much(lines, vietnamese) or (vietnamese and not foreign):
                return _as_vietnamese(image, lines, vietnamese)
            return self._as_any(image, lines, missed) if foreign else Mended(lines)
        except mupdf.FzErrorBase:
            log.warning("Tesseract failed; its language data may be damaged", exc_info=True)
            return Mended(lines, _letters(lines, missed | vietnamese))

    def _as_any(self, image: Pixels, lines: list[Line], missed: set[int]) -> Mended:
        telling = [lines[at] for at in sorted(missed) if _tells(lines[at])]
        if not (found := self._identify(image, telling[:_TRIAL_LINES], heading(telling))):
            return Mended(lines, _letters(lines, missed))
        script, way = found
        self._last = script.name
        if script.name == "Cyrillic":
            missed |= {at for at, line in enumerate(lines) if _could_be_cyrillic(line.text)}
        leftwards = script.name in _LEFTWARDS and 2 * len(missed) > len(lines)
        return Mended(_read_again(image, lines, missed, script, way), leftwards=leftwards)

    def _identify(self, image: Pixels, lines: list[Line], way: Floats) -> tuple[Script, Floats] | None:
        """The script, and the direction in which its lines stand upright."""
        known = [script for script in scripts.installed() if script.name != LATIN]
        best, found = _STEADY_ENOUGH, None
        for turn in sorted((way, -way), key=lambda turn: -turn[0]):
            strips = [straightened(image, facing(line.corners, turn)) for line in lines]
            for script in sorted(known, key=lambda script: script.name != self._last):
                try:
                    steadiness = tesseract.steadiness(strips, script)
                except mupdf.FzErrorBase:
                    log.warning("Tesseract cannot use %s in %s", script.languages[0], script.folder)
                    continue
                if steadiness >= _STEADY:
                    return script, turn
                if steadiness > best:
                    best, found = steadiness, (script, turn)
        return found


def sure_letters(image: Pixels, lines: list[Line]) -> int:
    """In the lines that show no sign of another script."""
    plain = (line for line in lines if not (is_vietnamese(line.text) or _could_be_cyrillic(line.text)))
    return sum(len(line.text) for line in plain if not _is_missed(image, line))


def _as_vietnamese(image: Pixels, lines: list[Line], marked: set[int]) -> Mended:
    """Not every line shows it, so where many do, all are read again."""
    chosen = set(range(len(lines))) if _share(lines, marked) >= _SHARE else marked
    for script in scripts.installed():
        if script.name == LATIN:
            return Mended(
                _read_again(image, lines, chosen, script._replace(with_english=False), heading(lines))
            )
    return Mended(lines, _letters(lines, chosen))


def _read_again(
    image: Pixels, lines: list[Line], chosen: set[int], script: Script, way: Floats
) -> list[Line]:
    corners = {at: facing(lines[at].corners, way) for at in sorted(chosen)}
    readings = tesseract.read([straightened(image, one) for one in corners.values()], script)
    mended = list(lines)
    for at, pieces in zip(corners, readings, strict=True):
        if pieces and script.name != LATIN and not script.with_english:
            pieces = _with_latin(pieces, lines[at], corners[at], script.name in _LEFTWARDS)
        if pieces:
            mended[at] = Line(corners[at], " ".join(piece.text for piece in pieces), pieces, 1.0)
    return mended


def _could_be_cyrillic(line: str) -> bool:
    """All of it, or a word that is not English."""
    words = (word for word in _LATIN_WORD.findall(line) if _COULD_BE_CYRILLIC.search(word))
    return bool(_COULD_BE_CYRILLIC.search(line)) or any(not is_word(word, ENGLISH) for word in words)


def _with_latin(pieces: list[Piece], first: Line, corners: Floats, leftwards: bool) -> list[Piece]:
    """Without its English data, Tesseract garbles the addresses and English words that were read at first."""
    if first.confidence < _SURE or not np.array_equal(first.corners, corners):
        return pieces
    for latin in first.pieces:
        word = latin.text.strip(".,:;()")
        is_english = (
            _LATIN_WORD.fullmatch(word) and not _COULD_BE_CYRILLIC.search(word) and is_word(word, ENGLISH)
        )
        if is_english or _ADDRESS.search(word):
            before = [piece for piece in pieces if piece.start + piece.end < 2 * latin.start]
            after = [piece for piece in pieces if piece.start + piece.end > 2 * latin.end]
            pieces = [*after, latin, *before] if leftwards else [*before, latin, *after]
    return pieces


def _is_missed(image: Pixels, line: Line) -> bool:
    letters = len(line.text.replace(" ", "")) + len(_WIDE.findall(line.text))
    if line.confidence < _SURE or is_greek(line.text):
        return not (_tells(line) and _is_solid(image, line))
    return letters < _SPARSE * (_length(line) - 1) and letters < _SPARSE * (_printed(image, line) - 1)


def _is_blank(line: Line) -> bool:
    """A long line in which next to nothing was read. One such is enough to try other scripts."""
    return _tells(line) and _length(line) >= max(_LONG, 2 * sum(map(str.isalnum, line.text)))


def _is_solid(image: Pixels, line: Line) -> bool:
    """The detector takes a chart's bars for lines. Along any writing, ink and paper take turns."""
    turns = np.diff(_ink(image, line), axis=1).sum(axis=1)
    return bool(np.percentile(turns, 75) < _FEWEST_TURNS)


def _ink(image: Pixels, line: Line) -> NDArray[np.bool_]:
    """Tells light from dark, and either may be the ink."""
    grey = cv2.cvtColor(straightened(image, line.corners), cv2.COLOR_BGR2GRAY)
    return cv2.threshold(grey, 0, 1, cv2.THRESH_BINARY + cv2.THRESH_OTSU)[1] > 0


def _printed(image: Pixels, line: Line) -> float:
    """Its length without wide gaps, rules and dotted leaders."""
    height = len(ink := _ink(image, line))
    tall = (ink != (ink.mean() > 0.5)).sum(axis=0) > height / 5
    return float((np.convolve(tall, np.ones(height // 3 + 1), "same") > 0).sum() / height)


def _length(line: Line) -> float:
    width, height = sides(line.corners)
    return width / max(height, 1)


def _tells(line: Line) -> bool:
    return _length(line) >= _SHORTEST and sides(line.corners)[1] >= _LOWEST


def _total(lines: Sequence[Line], chosen: set[int]) -> float:
    return sum(_length(lines[at]) for at in chosen if _tells(lines[at]))


def _share(lines: Sequence[Line], chosen: set[int]) -> float:
    return _total(lines, chosen) / max(sum(map(_length, lines)), 1)


def _much(lines: Sequence[Line], chosen: set[int]) -> bool:
    return _share(lines, chosen) >= _SHARE or _total(lines, chosen) >= _PARAGRAPH


def _letters(lines: Sequence[Line], chosen: set[int]) -> int:
    return round(_USUAL * _total(lines, chosen))
