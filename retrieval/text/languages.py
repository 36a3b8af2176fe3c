"""Which language a text is in, and that language's stems and words."""

import re
import threading
import unicodedata
from collections.abc import Sequence
from functools import cache, lru_cache

import pycld2
import Stemmer

from retrieval.text.terms import alike, fold

ENGLISH = "en"
COMPOUNDING = frozenset({"de", "nl", "sv", "da", "no", "fi", "et", "hu", "af", "is"})
"""These write a noun made of several as one word."""
_SAMPLE = 600
_ENGLISH_WORDS, _FEWEST_ENGLISH = (" the ", " and ", " with ", " that "), 2
# CLD2 refuses controls and noncharacters.
_REFUSED = re.compile("[\x00-\x08\x0b\x0e-\x1f\x7f-\x9f\xad\ud800-\udfff\ufdd0-\ufdef\ufffe-\U0010ffff]")
_NOT_SERBIAN = re.compile("[йщыьэюя]")
_RENAMED = {"iw": "he", "zh-Hant": "zh"}
_STEMMER_NAMES = {"hr": "sr", "bs": "sr", "nn": "no", "bg": "ru", "uk": "ru", "be": "ru"}
"""A near relative's stemmer serves where a language has none."""
_UNJOINED = {
    "es": {"z": "c"},
    "fr": {"ail": "al"},
    "it": {"gh": "g"},
    "pl": {"ek": "k", "iec": "c"},
    "pt": {"õ": "ã", "agens": "ag", "ns": "m"},
}
"""Ends of stems. Snowball keeps "luz" apart from "luces", "travail" from "travaux" and "lago" from "laghi"."""
_DICTIONARY_NAMES = {"no": "nb", "sr": "hbs", "hr": "hbs", "bs": "hbs"}
_stemming = threading.Lock()


@lru_cache(maxsize=2)  # A note's text is asked after for its terms, its date and its name.
def recognise(text: str, guess: bool = False) -> str:
    """An ISO 639 code, or "" where the text is too short to be sure and `guess` is not set."""
    if _is_plainly_english(middle := _middle(text, _SAMPLE)):
        return ENGLISH
    middle = _REFUSED.sub("", middle)
    reliable, _, ((_, code, _, _), *_) = pycld2.detect(middle, isPlainText=True, bestEffort=guess)
    if code == "sr" and _NOT_SERBIAN.search(middle):  # CLD2 takes short Russian for it.
        return "ru"
    return _RENAMED.get(code, code) if code != "un" and (reliable or guess) else ""


def _is_plainly_english(text: str) -> bool:
    """Both halves have words that other languages lack. That takes a sixth of CLD2's time to tell."""
    half = len(text) // 2
    return text.isascii() and all(
        sum(map(part.count, _ENGLISH_WORDS)) >= _FEWEST_ENGLISH for part in (text[:half], text[half:])
    )


def sample(pages: Sequence[str]) -> str:
    """From the longest, which show a document's language best."""
    return "\n".join(_middle(text, _SAMPLE // 3) for text in sorted(pages, key=len, reverse=True)[:3])


def _middle(text: str, length: int) -> str:
    """It has less of headers and addresses than the start."""
    start = max(len(text) - length, 0) // 2
    return text[start : start + length]


def has_stemmer(language: str) -> bool:
    return _stemmer(language) is not None


def stem_in(language: str, written: str) -> str:
    """Takes the word with its accents, by which the stemmers go, and gives the stem without."""
    word = alike(unicodedata.normalize("NFKC", written).lower())
    if stemmer := _stemmer(language):
        with _stemming:
            word = stemmer.stemWord(word) or word
    for ending, joined in _UNJOINED.get(language, {}).items():
        if word.endswith(ending):
            word = word.removesuffix(ending) + joined
    return alike(fold(word))


@cache
def _stemmer(language: str) -> "Stemmer.Stemmer | None":
    try:
        return Stemmer.Stemmer(_STEMMER_NAMES.get(language, language), 0)
    except KeyError:
        return None


def is_word(word: str, language: str) -> bool | None:
    """None if there is no dictionary of the language. Loading one takes up to a second, once."""
    import simplemma
    from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES

    name = _DICTIONARY_NAMES.get(language, language)
    return simplemma.is_known(word.lower(), name, low_memory=True) if name in SUPPORTED_LANGUAGES else None
