"""Ligatures that a PDF gives as the wrong character, as none, or back to front."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence

from retrieval.read import glyphs
from retrieval.read.glyphs import Glyph
from retrieval.text.languages import ENGLISH, is_word, recognise

_CALIBRI = {"Ɵ": "ti", "Ʃ": "tt", "ƫ": "tti", "ƞ": "tf"}
"""Its ligatures have no character, and several programs give the glyph's number as one."""
_UNMAPPED = "\x00-\x08\x0b-\x1f\x7f-\x9f\ue000-\uf8ff\ufffd"
_STRAY = re.compile(r"[^a-zß-ÿ]")
_LIGATURES = ("ti", "fi", "tt", "fl", "ff", "ft", "tf", "ffi", "tti", "ffl", "Th")
_NARROWEST = 0.4
"""In ems. Stops and hyphens are narrower than any ligature."""
_ALEFS = "اأإآ"

OF_ARABIC = ["[\u0621-\u064a]"]
OF_LATIN = [
    f"[{_UNMAPPED}{''.join(_CALIBRI)}ŌĮŇĸ](?:[a-z]|(?<=[a-z].))",
    # Others give "ti" whichever sign was next in the font.
    r"on(?<=[a-z]{2}[!-&(-,.0-Z\[-`]on)(?:s|al)?\b",
    r"ng(?<=[a-z]{2}[!-&(-,.0-Z\[-`]ng)\b",
]


def spelt_out(found: list[Glyph]) -> list[Glyph]:
    """A stray glyph among small letters stands for the ligature, if any, that makes words of most of its places."""
    places: defaultdict[tuple[str, str, float], list[tuple[Sequence[Glyph], int]]] = defaultdict(list)
    for run in glyphs.runs(found):
        for at, glyph in enumerate(run):
            if not any(one.text.islower() for one in (*run[max(at - 1, 0) : at], *run[at + 1 : at + 2])):
                continue
            if glyph.text in _CALIBRI:
                glyph.text = _CALIBRI[glyph.text]
            elif _STRAY.fullmatch(glyph.text) and glyph.width >= _NARROWEST * glyph.size:
                places[glyph.text, glyph.font, round(glyph.width / glyph.size, 2)].append((run, at))
    for (text, _, _), group in places.items():
        if any(_could_be(text, run, at) for run, at in group):
            language = recognise(glyphs.text(found)) or ENGLISH
            ligature = _fitting(text, [_around(run, at) for run, at in group], language)
            for run, at in group:
                run[at].text = ligature or text
    return found


def _could_be(text: str, run: Sequence[Glyph], at: int) -> bool:
    """Loading a dictionary takes long, and bullets and the capitals inside names are far more common."""
    left, right = _around(run, at)
    if text.isascii() and text.isprintable():
        return left[-2:].islower() and len(left) > 1 and right in ("on", "ons", "onal", "ng")
    return len(left + right) > 1 and (at > 0 or "\n" not in run[0].before)


def _around(run: Sequence[Glyph], at: int) -> tuple[str, str]:
    return re.split(r"[\W\d_]", glyphs.text(run[:at]))[-1], re.split(r"[\W\d_]", glyphs.text(run[at + 1 :]))[
        0
    ]


def _fitting(text: str, places: list[tuple[str, str]], language: str) -> str:
    def words(middle: str) -> int:
        return sum(bool(is_word(left + middle + right, language)) for left, right in places)

    best = max(_LIGATURES, key=words)
    as_given = max(words(text), words("") if text.isprintable() else 0)
    return best if words(best) > max(len(places) / 2, as_given) else ""


def in_arabic_order(found: list[Glyph]) -> list[Glyph]:
    """MuPDF turns a line from right to left letter by letter, and so reverses each ligature.

    A ligature's later letters have no width, and lie at the right edge of its first.
    """
    ligatures, start = [], 0
    for at, glyph in enumerate(found):
        if glyph.width > 0.01 * glyph.size or unicodedata.bidirectional(glyph.text[0]) != "AL":
            rest = found[start:at]
            if rest and glyph.width and not glyph.before and abs(rest[0].end - glyph.end) < 0.1 * glyph.size:
                ligatures.append((start, at + 1))
            start = at + 1
    # No ligature starts with alef. One that seems to was stored reversed, by a program that foresaw this.
    foreseen = any(found[end - 1].text in _ALEFS and end - start == 2 for start, end in ligatures)
    for start, end in ligatures:
        ligature = found[start:end]
        if not foreseen or ligature[0].text in _ALEFS:
            for glyph, text in zip(ligature, [glyph.text for glyph in reversed(ligature)], strict=True):
                glyph.text = text
    return found
