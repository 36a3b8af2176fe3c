"""Puts together the words that typesetting took apart.

Only a page that shows a fault's symptoms is looked at glyph by glyph, and only positions decide.
A page with nothing to mend keeps its text to the letter.
"""

import re
import unicodedata
from collections.abc import Callable, Sequence
from functools import partial
from itertools import groupby, pairwise
from statistics import median

import pymupdf

from retrieval.read.hyphens import SOFT
from retrieval.read.pdfs import glyphs, ligatures
from retrieval.read.pdfs.glyphs import Glyph
from retrieval.read.pdfs.symptoms import (
    ACCENTS,
    CAPITAL,
    LARGE_CAPITAL,
    MARKED_WORD,
    NOTE,
    SMALL_MARK,
    Symptoms,
)
from retrieval.text.languages import ENGLISH, is_word, recognise
from retrieval.text.terms import STOP_WORDS, fold

_ACCENTS = dict(
    zip(
        ACCENTS,
        "\u0300\u0301\u0302\u0302\u0303\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327\u0328",
        strict=True,
    )
)
_DOTTED = {"ı": "i", "ȷ": "j"}
_LOOSE, _WIDEST_OF_THREE, _WIDEST_TRACKING = 0.04, 0.8, 2.0
"""Gaps between letters, in ems."""
_WORD_GAP = 0.13
"""By how much a gap between words exceeds the usual one between letters."""
_VOWEL = re.compile("[aeiouyаеиоуыэюяієαεηιουω]")
_NO_WORD = re.compile(r"(\w)\1\1|abc|bcd|cde|xyz|абв|^jfmam|[b-df-hj-np-tv-xz]{6}")
_LONG_WORD, _LONGEST_PHRASE = 10, 60
_WORDS_OF_ONE_LETTER = "AIOEYÀÉUWZАВИКОСУЯ"


def mended(plain: str, text: Callable[[], pymupdf.TextPage]) -> list[Glyph] | None:
    """None if there is nothing to mend. The text must be without images."""
    symptoms = Symptoms(plain, text)
    faults = [
        (symptoms.of_arabic(), ligatures.in_arabic_order),
        (symptoms.of_accents(), _with_accents),
        (symptoms.of_tracking(), _without_tracking),
        (symptoms.of_ligatures(), ligatures.spelt_out),
        (symptoms.of_drop_caps(), _with_drop_caps),
        (symptoms.of_letter_marks(), _without_letter_marks),
    ]
    if not (due := [mend for shown, mend in faults if shown]):
        return None
    found = glyphs.of(text())
    before = glyphs.text(found)
    for mend in due:
        found = mend(found)
    return None if glyphs.text(found) == before else found


def _with_accents(found: list[Glyph]) -> list[Glyph]:
    """TeX draws an accent as a glyph of its own, over the letter after it or under the one before."""
    kept: list[Glyph] = []
    for at, accent in enumerate(found):
        after = found[at + 1 : at + 2]
        beneath = [one for one in after + kept[-1:] if accent.text in _ACCENTS and _bears(one, accent)]
        if not beneath or not any(_is_beside(beneath[0], one) for one in found[max(at - 2, 0) : at + 3]):
            kept.append(accent)  # Over a lone letter it is mathematics.
            continue
        beneath[0].text = _accented(beneath[0], accent)
        if after:
            spaces = accent.before + after[0].before
            touches = kept and _is_beside(kept[-1], after[0])
            after[0].before = (
                ""
                if touches
                else (accent.before if beneath[0] is after[0] else after[0].before) or spaces[:1]
            )
    return kept


def _accented(letter: Glyph, accent: Glyph) -> str:
    return unicodedata.normalize("NFC", _DOTTED.get(letter.text, letter.text) + _ACCENTS[accent.text])


def _bears(letter: Glyph, accent: Glyph) -> bool:
    over = letter.start < (accent.start + accent.end) / 2 < letter.end and letter.is_level_with(accent, 0.6)
    return over and letter.text.isalpha() and len(_accented(letter, accent)) == 1


def _is_beside(one: Glyph, other: Glyph) -> bool:
    gap = max(one.start, other.start) - min(one.end, other.end)
    letters = one.text not in _ACCENTS and other.text not in _ACCENTS and one is not other
    return letters and one.is_level_with(other, 0.05) and abs(gap) < 0.14 * one.size


def _without_tracking(found: list[Glyph]) -> list[Glyph]:
    """In a stretch of loosely set letters, only the wider gaps part words."""
    stretches: list[list[Glyph]] = [[]]
    for run in glyphs.runs(found):
        solid = [glyph for glyph in run if glyph.width]
        if len(solid) > 1 and median(_gaps(solid)) < _LOOSE:
            stretches.append([])
        elif stretches[-1] and solid and _follows(stretches[-1][-1], solid[0]):
            stretches[-1] += solid
        else:
            stretches.append(solid)
    for stretch in stretches:
        if len(stretch) >= 3:
            _close_up(stretch)
    return found


def _gaps(row: Sequence[Glyph]) -> list[float]:
    return [(right.start - left.end) / max(left.size, right.size) for left, right in pairwise(row)]


def _follows(left: Glyph, right: Glyph) -> bool:
    return left.is_level_with(right, 0.05) and -0.1 < _gaps([left, right])[0] < _WIDEST_TRACKING


def _close_up(stretch: list[Glyph]) -> None:
    gaps = _gaps(stretch)
    usual = median(gaps)
    parts = [gap > usual + max(_WORD_GAP, usual / 5) for gap in gaps]
    written = stretch[0].text + "".join(
        " " * part + glyph.text for part, glyph in zip(parts, stretch[1:], strict=True)
    )
    # Labels along an axis, a row of ticks and a formula's variables stand apart too.
    # Three letters count only if they are close, and no space was typed between them.
    typed = any(glyph.spaces and not part for part, glyph in zip(parts, stretch[1:], strict=True))
    fewest = 4 if typed or usual > _WIDEST_OF_THREE else 3
    if any(map(_is_wordlike, re.findall(rf"[^\W\d_]{{{fewest},}}", written))):
        for part, glyph in zip(parts, stretch[1:], strict=True):
            glyph.before = " " if part else ""
        if len(written) == len(stretch) and _LONG_WORD <= len(written) <= _LONGEST_PHRASE:
            for start in _word_starts(written)[1:]:
                stretch[start - 1].text += SOFT


def _word_starts(letters: str) -> list[int]:
    """Of the fewest English words that spell them, where the gaps are all alike. Empty if none do."""
    ways: dict[int, list[int]] = {0: []}
    for end in range(1, len(letters) + 1):
        for start, before in list(ways.items()):
            word = letters[start:end].lower()
            is_shorter = end not in ways or len(before) + 1 < len(ways[end])
            if is_shorter and (word in STOP_WORDS or (len(word) > 2 and is_word(word, ENGLISH))):
                ways[end] = [*before, start]
    return ways.get(len(letters), [])


def _is_wordlike(letters: str) -> bool:
    plain = fold(letters)
    cased = letters.isupper() or letters[1:].islower()
    return cased and 0.12 < len(_VOWEL.findall(plain)) / len(plain) < 0.8 and not _NO_WORD.search(plain)


def _with_drop_caps(found: list[Glyph]) -> list[Glyph]:
    """Each goes before the highest line beside it, wherever it was drawn."""
    runs = [list(run) for run in glyphs.runs(found)]
    usual = median(glyph.size for glyph in found)
    for index, capital in enumerate(runs):
        if not (0 < len(capital) <= 3 and capital[-1].size > LARGE_CAPITAL * usual):
            continue
        if not re.fullmatch(rf"\W?{CAPITAL}['’]?", glyphs.text(capital)):
            continue
        follower = next((run for run in runs[index + 1 :] if run), None)
        openings = (
            run for run in runs if run and (run is follower or "\n" in run[0].before or run is runs[0])
        )
        beside = [run for run in openings if _opens(capital[-1], run[0])]
        rest = min(beside, key=lambda run: run[0].baseline, default=[])
        if (joint := _joint(capital[-1].text, glyphs.text(rest), found)) is None:
            continue
        if follower is not rest:
            if follower:
                follower[0].before = max(follower[0].before, capital[0].before, key=len)
            capital[0].before = rest[0].before
        if joint == SOFT:
            capital[-1].text += SOFT
        rest[0].before = joint.strip(SOFT)
        rest[:0] = capital
        capital.clear()
    return [glyph for run in runs for glyph in run]


def _opens(capital: Glyph, first: Glyph) -> bool:
    """A narrow capital may stand in an indent that was made for the widest."""
    indent = (0.7 if first.text.islower() else 0.3) * capital.size + first.size
    return (
        capital.heading == first.heading
        and capital.size > LARGE_CAPITAL * first.size
        and -0.25 * capital.size < first.start - capital.end < indent
        and -0.8 * capital.size < first.baseline - capital.baseline < 0.3 * first.size
    )


def _joint(capital: str, rest: str, page: Sequence[Glyph]) -> str | None:
    """What goes between them. None for a letter that is no drop cap, such as the Q of a question."""
    word = re.match(r"[^\W\d_]*", rest)
    if not (word and word[0]):
        return "" if rest[:1] in ("'", "’") else None
    if word[0].istitle() and len(word[0]) > 1:
        return None
    language = recognise(glyphs.text(page)) or ENGLISH
    alone, joined = is_word(word[0], language), is_word(capital + word[0], language)
    if alone is False:
        return ""
    if capital in _WORDS_OF_ONE_LETTER:
        return " " if joined is False else SOFT  # "A long" or "Along".
    return SOFT if joined is False else ""  # "Brent", or the B of an index beside "baker".


def _without_letter_marks(found: list[Glyph]) -> list[Glyph]:
    """A raised letter that refers to a note would make another word of the one that it follows."""
    notes, kept = set(NOTE.findall(glyphs.text(found))), list[Glyph]()
    for run in glyphs.runs(found):
        parts = [list(part) for _, part in groupby(run, partial(_is_raised, first=run[0]))]
        is_marked = len(parts) > 1 and glyphs.text(parts[1]) in notes
        if is_marked and MARKED_WORD.search(glyphs.text(parts[0])):
            del parts[1]
        kept += (glyph for part in parts for glyph in part)
    return kept


def _is_raised(glyph: Glyph, first: Glyph) -> bool:
    return glyph.size < SMALL_MARK * first.size and first.baseline - glyph.baseline > 0.15 * first.size
