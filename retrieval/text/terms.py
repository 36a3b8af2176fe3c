"""Splits text into words and stems them as English. Pages, file names and queries all pass through here."""

import re
import sys
import threading
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import regex
import Stemmer

SOFT_HYPHEN = "\u00ad"
_BREAKS = frozenset("\u00ad\u200b\u2060\ufeff")
UNSEEN_BREAK = re.compile(f"[{''.join(_BREAKS)}]")
"""A soft hyphen or a space without width. It may stand between words, or inside one."""
LONGEST_WORD = 64
STOP_WORDS = frozenset(
    """a about after all also am an and any are as at be been before being between both but by can could did
    do does doing during each for from had has have having he her here him his how i if in into is it its
    just many me much my no nor not of on or other our out over please s she should so some such t than that
    the their them then there these they this those through to too under up very was we were what when where
    which while who whom whose why will with would you your""".split()  # noqa: SIM905
)

# Scripts written without spaces are indexed a character at a time and searched in pairs.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー"
_PIECE = regex.compile(
    rf"(?V1)[[{_UNSPACED}]&&[\p{{L}}\p{{N}}]][\p{{M}}\u1160-\u11ff\uff9e\uff9f]*"
    r"|\d{1,3}(?:,\d{3})+(?!\d)(?:\.\d+)?|\d+(?:\.\d+)?"
    rf"|[[\p{{L}}\p{{Nl}}]--[{_UNSPACED}ʼ]][[\p{{L}}\p{{M}}\u200c\u200d]--[{_UNSPACED}ʼ]]*(?:\+\+|#(?!\w))?"
    r"|\p{No}|\p{Emoji_Presentation}"
)
_ASCII_PIECE = re.compile(r"[A-Za-z]+(?:\+\+|#(?!\w))?|\d{1,3}(?:,\d{3})+(?!\d)(?:\.\d+)?|\d+(?:\.\d+)?")
"""The same for ASCII, and far quicker."""
_IS_UNSPACED = regex.compile(rf"[{_UNSPACED}]")
# Accents, Hebrew and Arabic vowel signs and joiners are optional in writing; Indic vowel signs are not.
_OPTIONAL = re.compile("[\u0300-\u036f\u0591-\u05c7\u0610-\u061a\u0640\u064b-\u065f\u0670\u200c\u200d]")
_UNSTROKED = {"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"}
_ARABIC_LETTERS = {"ی": "ي", "ى": "ي", "ک": "ك"}
_FOREIGN_DIGIT = re.compile(r"[^\x00-\u065f](?<=\d)")
_RUN = re.compile(r"\S+")
_stemmer, _stemming = Stemmer.Stemmer("english", 0), threading.Lock()


class Token(NamedTuple):
    word: str
    stem: str
    start: int
    end: int
    broken: bool
    """Follows an unseen break, so it may be the rest of the word before."""


def fold(text: str) -> str:
    if text.isascii():
        return text.lower()
    plain = _OPTIONAL.sub("", unicodedata.normalize("NFKD", text).casefold())
    return _replaced(unicodedata.normalize("NFC", plain), _UNSTROKED)


def alike(text: str) -> str:
    """With one code for what keyboards type differently: each script's digits, and Persian and Arabic yeh and kaf."""
    if text.isascii():
        return text
    return _replaced(_FOREIGN_DIGIT.sub(lambda digit: str(int(digit[0])), text), _ARABIC_LETTERS)


def _replaced(text: str, letters: dict[str, str]) -> str:
    """Many times quicker than `translate`."""
    for letter, other in letters.items():
        text = text.replace(letter, other)
    return text


def stem(word: str) -> str:
    with _stemming:
        return str(_stemmer.stemWord(alike(word)))


def telling(words: list[str]) -> list[str]:
    """Those that deserve a heat of their own."""
    return [word for word in words if fold(word) not in STOP_WORDS] or words


def is_unspaced(word: str) -> bool:
    return bool(_IS_UNSPACED.match(word))


def runs(text: str) -> Iterator[re.Match[str]]:
    return _RUN.finditer(text)


def tokens(text: str, first: int = 0, last: int = sys.maxsize) -> Iterator[Token]:
    for run in _RUN.finditer(text, first, last):
        at = run.start()
        for word, stemmed, start, end, broken in pieces(run[0]):
            yield Token(word, stemmed, at + start, at + end, broken)


def _split(run: str) -> tuple[Token, ...]:
    """The tokens of a run of text between spaces."""
    found = []
    for piece in _ASCII_PIECE.finditer(run) if run.isascii() else _PIECE.finditer(run):
        word, stemmed = _word_and_stem(piece[0])
        if word:
            start, end = piece.span()
            found.append(Token(word, stemmed, start, end, run[start - 1 : start] in _BREAKS))
    return tuple(found)


@lru_cache(maxsize=30_000)
def _word_and_stem(piece: str) -> tuple[str, str]:
    """Paths, addresses and names in code are each new, but their pieces are not."""
    word = fold(piece).replace(",", "").replace(" ", "")[:LONGEST_WORD]
    return word, stem(word)


pieces = lru_cache(maxsize=30_000)(_split)


def count_digits(written: bytes) -> int:
    """Of 0 to 9. On bytes, since that is far quicker than on text."""
    return len(written) - len(written.translate(None, b"0123456789"))
