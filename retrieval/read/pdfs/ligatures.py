"""Ligatures that a PDF gives as the wrong character, as none, or back to front."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from retrieval.read.pdfs import glyphs
from retrieval.read.pdfs.glyphs import Glyph
from retrieval.text.languages import ENGLISH, is_word, recognise

_CALIBRI = {"Ɵ": "ti", "Ʃ": "tt", "ƫ": "tti", "ƞ": "tf"}
"""Its ligatures have no character, and several programs give the glyph's number as one."""
_STRAY = re.compile(r"[^a-su-zß-ÿ]")
_LIGATURES = ("ti", "fi", "tt", "fl", "ff", "ft", "tf", "ffi", "tti", "ffl", "Th")
_NARROWEST, _WIDE = 0.4, 0.5
"""In ems. Stops and hyphens are narrower than any ligature, and a true "t" or space than most."""
_PLACE = "\0"
_ENDINGS = ("on", "ons", "onal", "ng")
_ALEFS, _LAM = "اأإآ", "ل"
_LAM_ALEF_SHAPES = 4
"""Joined or not, in a regular and a bold font."""


def spelt_out(found: list[Glyph]) -> list[Glyph]:
    """A stray glyph among small letters stands for the ligature, if any, that makes words of most of its places."""
    with_spaces = [one for glyph in found for one in _with_wide_spaces(glyph)]
    groups: defaultdict[tuple[str, str, float], list[tuple[Sequence[Glyph], Glyph]]] = defaultdict(list)
    for run in glyphs.runs(with_spaces):
        for at, glyph in enumerate(run):
            if not any(one.text.islower() for one in (*run[max(at - 1, 0) : at], *run[at + 1 : at + 2])):
                continue
            if glyph.text in _CALIBRI:
                glyph.text = _CALIBRI[glyph.text]
            elif _STRAY.fullmatch(glyph.text) and glyph.width >= _NARROWEST * glyph.size:
                groups[glyph.text, glyph.font, round(glyph.width / glyph.size, 2)].append((run, glyph))
    for (text, _, _), group in groups.items():
        strays = {id(glyph) for _, glyph in group}
        words = [word for run, _ in group for word in _words_around(run, strays)]
        if any(_could_be(text, word) for word in words):
            ligature = _fitting(text, words, recognise(glyphs.text(found)) or ENGLISH)
            for _, glyph in group:
                glyph.text = ligature or text
    return _without_spaces(with_spaces)


def _with_wide_spaces(glyph: Glyph) -> list[Glyph]:
    """A space as wide as a ligature becomes a glyph, since it may be one."""
    if glyph.before != " " * len(glyph.spaces):
        return [glyph]
    wide, before = [], ""
    for width in glyph.spaces:
        if width >= _WIDE * glyph.size:
            wide.append(replace(glyph, text=" ", before=before, start=glyph.start - width, end=glyph.start))
        before = "" if width >= _WIDE * glyph.size else before + " "
    glyph.before = before
    return [*wide, glyph]


def _without_spaces(found: list[Glyph]) -> list[Glyph]:
    for space, glyph in pairwise(found):
        if space.text == " ":
            glyph.before = f"{space.before} {glyph.before}"
    return [glyph for glyph in found if glyph.text != " "]


def _words_around(run: Sequence[Glyph], strays: set[int]) -> list[str]:
    written = "".join(_PLACE if id(glyph) in strays else glyph.text for glyph in run)
    return [word for word in re.findall(rf"(?:[^\W\d_]|{_PLACE})+", written) if _PLACE in word]


def _could_be(text: str, word: str) -> bool:
    """Loading a dictionary takes long, and bullets and the capitals inside names are far more common."""
    left, _, right = word.rpartition(_PLACE)
    if (text.isascii() and text.isprintable()) or unicodedata.category(text).startswith("P"):
        return left[-2:].islower() and len(left) > 1 and right in _ENDINGS
    return len(left + right) > 1


def _fitting(text: str, words: list[str], language: str) -> str:
    def known(middle: str) -> int:
        written = (word.replace(_PLACE, middle).split() for word in words)
        return sum(all(is_word(part, language) for part in parts) for parts in written)

    best = max(_LIGATURES, key=known)
    as_given = max(known(text), known("") if text.isprintable() else 0)
    return best if known(best) > max(len(words) / 2, as_given) else ""


def in_arabic_order(found: list[Glyph]) -> list[Glyph]:
    """MuPDF turns a line from right to left letter by letter, and so reverses each ligature.

    A ligature's later letters have no width, and lie at the right edge of its first.
    """
    _name_lam_alefs(found)
    ligatures, start = [], 0
    for at, glyph in enumerate(found):
        if glyph.width > 0.01 * glyph.size or not _is_arabic(glyph):
            rest = found[start:at]
            if rest and glyph.width and not glyph.before and abs(rest[0].end - glyph.end) < 0.1 * glyph.size:
                ligatures.append((start, at + 1))
            start = at + 1
    # Some programs draw lam and alef in their order. The alef then lies on the edge of the next letter.
    alefs = [(start, end) for start, end in ligatures if start and found[start].text in _ALEFS]
    if sum((found[start - 1].text == _LAM) - (found[end - 1].text == _LAM) for start, end in alefs) > 0:
        return found
    # No ligature starts with alef. One that seems to was stored reversed, by a program that foresaw this.
    foreseen = any(found[end - 1].text in _ALEFS and end - start == 2 for start, end in ligatures)
    for start, end in ligatures:
        ligature = found[start:end]
        if not foreseen or ligature[0].text in _ALEFS:
            for glyph, text in zip(ligature, [glyph.text for glyph in reversed(ligature)], strict=True):
                glyph.text = text
    return found


def _name_lam_alefs(found: list[Glyph]) -> None:
    """Where only a few shapes in Arabic words have no character, they are the one ligature that every font has."""
    nameless = [
        glyph
        for run in glyphs.runs(found)
        if any(map(_is_arabic, run))
        for glyph in run
        if glyph.text == "\ufffd"
    ]
    shapes = {(glyph.font, round(glyph.width / glyph.size, 2)) for glyph in nameless}
    if len(shapes) <= _LAM_ALEF_SHAPES and 5 * len(nameless) < sum(map(_is_arabic, found)):
        for glyph in nameless:
            if _NARROWEST <= glyph.width / glyph.size < 2 * _NARROWEST:
                glyph.text = "لا"


def _is_arabic(glyph: Glyph) -> bool:
    return unicodedata.bidirectional(glyph.text[0]) == "AL"
