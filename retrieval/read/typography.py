"""Puts together the words that typesetting took apart.

Each fault has a quick search of the plain text. Only a page on which one finds something is looked at glyph by
glyph, and only positions decide. A page with nothing to mend keeps its text to the letter.
"""

import re
import unicodedata
from collections.abc import Callable, Sequence
from functools import partial
from itertools import groupby, pairwise
from statistics import median

import pymupdf

from retrieval.read import glyphs, ligatures
from retrieval.read.glyphs import Glyph
from retrieval.read.hyphens import SOFT
from retrieval.text.languages import ENGLISH, is_word, recognise
from retrieval.text.terms import fold

_LETTER, _CAPITAL = r"[A-Za-zÀ-ɏΆ-ӿ]", "[A-ZÀ-ÞĀ-ſΆ-ΫЀ-Я]"
_ACCENTS = dict(
    zip(
        "`´ˆ^˜~¯˘˙¨˚˝ˇ¸˛",
        "\u0300\u0301\u0302\u0302\u0303\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327\u0328",
        strict=True,
    )
)
_ACCENT = f"[{''.join(_ACCENTS)}]"
_DOTTED = {"ı": "i", "ȷ": "j"}
_LOOSE, _WIDEST_TRACKING = 0.04, 2.0
"""Gaps between letters, in ems."""
_WORD_GAP = 0.13
"""By how much a gap between words exceeds the usual one between letters."""
_VOWEL = re.compile("[aeiouyаеиоуыэюяієαεηιουω]")
_NO_WORD = re.compile(r"(\w)\1\1|abcd|bcde|абвг|^jfmam|[b-df-hj-np-tv-xz]{6}")
_LARGE_CAPITAL = 1.7
_WORDS_OF_ONE_LETTER = "AIOEYÀÉUWZАВИКОСУЯ"
_NOTE = re.compile(r"\n([a-f]|i{1,3}|iv)[ \n]*[A-Z][a-z]")


def mended(plain: str, text: pymupdf.TextPage) -> list[Glyph] | None:
    """None if there is nothing to mend."""
    padded = f"\n\n{plain}\n"
    if not (due := [mend for signs, mend in _FAULTS if any(sign.search(padded) for sign in signs)]):
        return None
    found = glyphs.of(text)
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
        if len(stretch) >= 4:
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
    if any(map(_is_wordlike, re.findall(r"[^\W\d_]{4,}", written))):
        for part, glyph in zip(parts, stretch[1:], strict=True):
            glyph.before = " " if part else ""


def _is_wordlike(letters: str) -> bool:
    plain = fold(letters)
    cased = letters.isupper() or letters[1:].islower()
    return cased and 0.12 < len(_VOWEL.findall(plain)) / len(plain) < 0.8 and not _NO_WORD.search(plain)


def _with_drop_caps(found: list[Glyph]) -> list[Glyph]:
    """Each goes before the highest line beside it, wherever it was drawn."""
    runs = [list(run) for run in glyphs.runs(found)]
    usual = median(glyph.size for glyph in found)
    for index, capital in enumerate(runs):
        if not (0 < len(capital) <= 3 and capital[-1].size > _LARGE_CAPITAL * usual):
            continue
        if not re.fullmatch(rf"\W?{_CAPITAL}['’]?", glyphs.text(capital)):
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
    return (
        capital.heading == first.heading
        and capital.size > _LARGE_CAPITAL * first.size
        and -0.25 * capital.size < first.start - capital.end < 0.3 * capital.size + first.size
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
    if capital not in _WORDS_OF_ONE_LETTER or is_word(word[0], language) is False:
        return ""
    return " " if is_word(capital + word[0], language) is False else SOFT  # "A long" or "Along".


def _without_letter_marks(found: list[Glyph]) -> list[Glyph]:
    """A raised letter that refers to a note would make another word of the one that it follows."""
    notes, kept = set(_NOTE.findall(glyphs.text(found))), list[Glyph]()
    for run in glyphs.runs(found):
        parts = [list(part) for _, part in groupby(run, partial(_is_raised, first=run[0]))]
        is_marked = len(parts) > 1 and glyphs.text(parts[1]) in notes
        if is_marked and re.search(r"[^\W\d_]{3}\W?$", glyphs.text(parts[0])):
            del parts[1]
        kept += (glyph for part in parts for glyph in part)
    return kept


def _is_raised(glyph: Glyph, first: Glyph) -> bool:
    return glyph.size < 0.85 * first.size and first.baseline - glyph.baseline > 0.15 * first.size


# A search that starts with a literal skips from one to the next, and is many times quicker.
_FAULTS: list[tuple[list[re.Pattern[str]], Callable[[list[Glyph]], list[Glyph]]]] = [
    ([re.compile(sign) for sign in signs], mend)
    for signs, mend in [
        (ligatures.OF_ARABIC, ligatures.in_arabic_order),
        ([rf"{_ACCENT}(?:(?<={_LETTER}.)|(?<={_LETTER} .)| ?{_LETTER})"], _with_accents),
        (
            [
                rf" {_LETTER} (?:{_LETTER} |{_CAPITAL}{{2}} {_CAPITAL}\s)",
                rf"\n{_LETTER}(?: ?\n{_LETTER}){{3}}",
            ],
            _without_tracking,
        ),
        (ligatures.OF_LATIN, ligatures.spelt_out),
        ([rf"\n[\"“‘«„]?{_CAPITAL}(?:['’]? ?\n|(?<![AIА-Я]) (?:[a-z]{{2}}|[A-Z]{{2}}))"], _with_drop_caps),
        ([_NOTE.pattern], _without_letter_marks),
    ]
]
