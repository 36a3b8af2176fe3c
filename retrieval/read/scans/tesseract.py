"""Reads straightened lines with the Tesseract that PyMuPDF embeds."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import cv2
import numpy as np
import pymupdf
import regex
from pymupdf import mupdf

from retrieval.read.scans.ocr_lines import Piece
from retrieval.read.scans.scripts import Script
from retrieval.records import Pixels

_HEIGHT, _PITCH, _MARGIN = 48, 80, 20
_WIDEST, _LINES_A_SHEET = 6000, 100
_TRIAL_WIDTH = 10
"""In heights of the line."""
_ONE_BLOCK, _RAW_LINE = 6, 13
"""Tesseract's modes of segmenting a page."""
_HANGUL_SPACE = 14
"""Pixels. Tesseract cuts Korean words apart, and only this gap tells a true space."""
_STEP = re.compile(rb"([\d.]+) Tf|([\d.]+) Tz|(-?[\d.]+) (-?[\d.]+) Td|(.*)T[Jj]")
_CODES = re.compile(rb"<([0-9a-fA-F]+)>")
_UNSEEN = re.compile("[\u200e\u200f\u202a-\u202e]")


class _Found(NamedTuple):
    """A word, with its edges in pixels."""

    text: str
    left: float
    right: float
    foot: float


def read(strips: Sequence[Pixels], script: Script) -> list[list[Piece]]:
    """The words of each, in the order in which they are read."""
    languages = [*script.languages, "eng"] if script.with_english else script.languages
    scaled = [_scaled(strip, _HEIGHT) for strip in strips]
    return [
        words
        for first in range(0, len(scaled), _LINES_A_SHEET)
        for words in _read_sheet(scaled[first : first + _LINES_A_SHEET], script, languages)
    ]


def steadiness(strips: Sequence[Pixels], script: Script) -> float:
    """From 0 to 1: how much of the lines comes out as the same words of this script at two sizes.

    MuPDF gives no confidences. But Tesseract makes something of any marks, and only a true reading repeats.
    """
    starts = [strip[:, : _TRIAL_WIDTH * len(strip)] for strip in strips]
    sized = [_scaled(strip, *size) for size in ((_HEIGHT, 1.0), (38, 1.2)) for strip in starts]
    lines = _read_sheet(sized, script, script.languages[:1])
    texts = [
        " ".join(word.text for words in half for word in words)
        for half in (lines[: len(strips)], lines[len(strips) :])
    ]
    # Pairs of syllables stand in for Korean's words.
    word = r"\p{Hangul} ?\p{Hangul}" if script.name == "Hangul" else rf"[\p{{{script.name}}}\p{{M}}]{{3,}}"
    one, other = (Counter(found.replace(" ", "") for found in regex.findall(word, text)) for text in texts)
    repeated = sum(len(found) * count for found, count in (one & other).items())
    return repeated / max(*(len(text.replace(" ", "")) for text in texts), 1)


def _scaled(strip: Pixels, height: int, stretch: float = 1.0) -> Pixels:
    """Grey, and dark on white."""
    width = min(max(round(strip.shape[1] * height / len(strip) * stretch), 1), _WIDEST)
    smoothing = cv2.INTER_AREA if len(strip) > height else cv2.INTER_CUBIC
    grey = cv2.resize(cv2.cvtColor(strip, cv2.COLOR_BGR2GRAY), (width, height), interpolation=smoothing)
    darkest, paper, lightest = np.percentile(np.asarray(grey, np.float32), (1, 50, 99))
    ink = darkest if paper - darkest > lightest - paper else lightest
    return np.asarray(np.clip(255 * (grey - ink) / ((paper - ink) or 1), 0, 255), np.uint8)


def _read_sheet(strips: Sequence[Pixels], script: Script, languages: Sequence[str]) -> list[list[Piece]]:
    """One under another, since each call loads the language anew. A line that this loses is read by itself."""
    height, width = _PITCH * len(strips) + _MARGIN, max(strip.shape[1] for strip in strips) + 2 * _MARGIN
    sheet = np.full((height, width), 255, np.uint8)
    for index, strip in enumerate(strips):
        top = _MARGIN + _PITCH * index
        sheet[top : top + len(strip), _MARGIN : _MARGIN + strip.shape[1]] = strip
    lines: list[list[_Found]] = [[] for _ in strips]
    for word in _words(sheet, script, languages, _ONE_BLOCK):
        lines[min(max(int(word.foot - _MARGIN) // _PITCH, 0), len(strips) - 1)].append(word)
    for index, strip in enumerate(strips):
        covered = sum(word.right - word.left for word in lines[index])
        if strip.shape[1] > 2 * len(strip) and covered < strip.shape[1] / 3:
            alone = np.pad(strip, ((4, 4), (_MARGIN, _MARGIN)), constant_values=255)
            lines[index] = list(_words(alone, script, languages, _RAW_LINE))
    return [_pieces(line, strip.shape[1], script) for line, strip in zip(lines, strips, strict=True)]


def _pieces(words: Sequence[_Found], length: int, script: Script) -> list[Piece]:
    pieces: list[Piece] = []
    for word in words:
        text = word.text
        start, end = (min(max((edge - _MARGIN) / length, 0), 1) for edge in (word.left, word.right))
        if script.name == "Hangul" and pieces and (start - pieces[-1].end) * length < _HANGUL_SPACE:
            before = pieces.pop()
            text, start, end = before.text + text, before.start, max(before.end, end)
        pieces.append(Piece(text, start, end))
    return pieces


def _words(sheet: Pixels, script: Script, languages: Sequence[str], layout: int) -> Iterator[_Found]:
    """They come as a PDF with one operator for each word.

    Extracting its text would guess the spaces anew, and lose most of those in Hindi and Vietnamese.
    """
    # MuPDF would fill each row to a multiple of four with black, which then reads as a letter.
    sheet = np.pad(sheet, ((0, 0), (0, -sheet.shape[1] % 4)), constant_values=255)
    pixmap = pymupdf.Pixmap(pymupdf.csRGB, sheet.shape[1], len(sheet), sheet.repeat(3).tobytes(), False)
    pixmap.set_dpi(288, 288)
    variables = mupdf.FzOptions(f"tessedit_pageseg_mode={layout}")
    options = mupdf.FzPdfocrOptions()
    options.language_set2("+".join(languages))
    options.datadir_set2(str(script.folder))
    options.options = variables.m_internal
    buffer = mupdf.fz_new_buffer(4096)
    output = mupdf.FzOutput(buffer)
    mupdf.fz_write_pixmap_as_pdfocr(output, pixmap.this, options)
    output.fz_close_output()
    with pymupdf.open("pdf", buffer.fz_buffer_extract()) as document:
        contents, scale = document[0].read_contents(), sheet.shape[1] / document[0].rect.width
    size = stretch = x = y = 0.0
    for new_size, new_stretch, across, up, shown in _STEP.findall(contents):
        size, stretch = float(new_size or size), float(new_stretch or stretch)
        x, y = x + float(across or 0), y + float(up or 0)
        codes = bytes.fromhex(b"".join(_CODES.findall(shown)).decode())
        if text := "".join(_UNSEEN.sub("", codes.decode("utf-16-be", "ignore")).split()):
            width = len(codes) / 2 * size / 2 * stretch / 100  # Every glyph is half as wide as it is tall.
            yield _Found(text, x * scale, (x + width) * scale, len(sheet) - y * scale)
