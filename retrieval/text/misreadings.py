"""Tells that OCR's built-in model met letters which it does not know, and what can be done about it."""

import re
from collections.abc import Collection

from retrieval.records import Recognised
from retrieval.text.languages import ENGLISH, is_word
from retrieval.text.terms import fold

_HORNED = re.compile("[ơưƠƯ]")
_BARRED, _HATTED = re.compile("[đĐ]"), re.compile("[âêôăÂÊÔĂàãìòù]")
_SYLLABLE = re.compile(r"(?:ngh?|[cgknpt]h|tr|qu|[bcdghklmnrstvx])?[aeiouy]{0,3}(?:ng|[cn]h|[cmnpt])?")
_TELLING_SYLLABLE = re.compile(r"^(?:ng|[kn]h)|(?:nh|ng|ch)$")
_GREEK = re.compile("[ά-ώ]")
_UNKNOWN = re.compile("[ơưƠƯ\u0370-\u1fff\uac00-\ud7a3\ufb50-\ufdff\ufe70-\ufefc]")
_OVERCOUNT = 1.5
"""Unread letters are counted by the length of their lines, and wide ones twice."""
_HOLES = re.compile(r"\S {3,}\S")
_WORD = re.compile(r"[^\W\d_]{3,}")
_FEW_LETTERS, _MANY_LETTERS = 8, 120
"""A page is listed if it lacks so many: the first where it says little else, the second wherever."""
_OFFERED = {"rus": "Cyrillic", "ara": "Arabic", "hin": "Devanagari", "kor": "Korean", "vie": "Vietnamese"}


def is_vietnamese(line: str) -> bool:
    """The model knows these of its letters, and drops most others. What is left is still short syllables."""
    if _HORNED.search(line) or (_BARRED.search(line) and _HATTED.search(line)):
        return True
    words = re.findall(r"[^\W\d_]+", line.replace("'", ""))
    if len(words) < 3 or all(map(str.isascii, words)):
        return False
    folded = [fold(word) for word in words]
    telling = sum(bool(_TELLING_SYLLABLE.search(word)) for word in folded)
    return telling > 1 and all(map(_SYLLABLE.fullmatch, folded))


def is_greek(line: str) -> bool:
    """The model knows the Greek of formulas, and drops letters from prose."""
    return len(_GREEK.findall(line)) > max(5, len(line) / 3)


def why_unread(found: Recognised, own: str, text: str) -> str:
    """The cause and the remedy, or "" if little is missing from the page's `text`, of which `own` is not OCR's."""
    # OCR also stumbles over the page's own words, which are not missing.
    known = sum(len(line) for line in own.splitlines() if len(_UNKNOWN.findall(line)) > len(line) / 20)
    if found.unread - _OVERCOUNT * known < min(max(_FEW_LETTERS, len(text) / 4), _MANY_LETTERS):
        return ""
    cause = "the writing is illegible, or in a script that needs Tesseract's language data."
    lacking = {code: name for code, name in _OFFERED.items() if code not in (found.languages or ())}
    if not lacking:
        return f"{cause} Install the data for its language, and it is read when Pinleaf next indexes"
    packages = ", ".join(f"tesseract-ocr-{code} for {name}" for code, name in lacking.items())
    return (
        f"{cause} Install that, and it is read when Pinleaf next indexes "
        f"(on Debian: {packages}; with Homebrew: tesseract-lang)"
    )


def may_gain(found: Recognised, languages: Collection[str]) -> bool:
    """Whether reading the page again, with data for these languages, could give more."""
    if found.languages is None:
        return _is_misread(found.text) or (bool(languages) and _is_scant(found.text))
    return found.unread > 0 and not set(found.languages).issuperset(languages)


def _is_misread(text: str) -> bool:
    """Of words that it cannot read, the model leaves only the spaces between."""
    lines = text.splitlines()
    bad = sum(bool(_HOLES.search(line)) or is_vietnamese(line) or is_greek(line) for line in lines)
    return bad > 0 and (bad >= 4 or 4 * bad >= len(lines))


def _is_scant(text: str) -> bool:
    """A page in Arabic, Devanagari or Hangul gives nothing, or a few stray capitals and figures."""
    wanted = len(text.splitlines()) + 3
    for word in sorted(_WORD.findall(text), key=str.isupper):
        if not word.isupper() or is_word(word, ENGLISH):
            wanted -= len(word)
        if wanted <= 0:
            return False
    return True
