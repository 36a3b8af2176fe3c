"""Judges whether a PDF page's own text is all that the page says."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate

from retrieval.records import Box
from retrieval.text.languages import ENGLISH, is_word, recognise
from retrieval.text.terms import fold

LITTLE_TEXT = 600
"""Characters. A page with more is taken at its word."""
PICTURES = ("fill-image", "fill-imgmask")
_SAMPLE = 600
UNMAPPED = "\x00-\x08\x0b-\x1f\x7f-\x9f\ue000-\uf8ff\ufffd"
_UNMAPPED = re.compile(f"[{UNMAPPED}]+")
_USUAL = bytes(code for code in (*range(32, 127), 9, 10) if chr(code) not in "`^~")
_HOLED = re.compile(rf"[^\W\d_]{{2}}[{UNMAPPED}][^\W\d_]{{2}}")
_LOST_LETTERS, _HOLED_WORDS = 20, 4
_LONE_Q = re.compile(r"q[a-tv-z]"), re.compile(r"Q[A-TV-Z](?<=[A-Z]{3})")
_ADDRESS = re.compile(r"(?:https?://|www\.|@\w+\.)\S*")
_PAST_LATIN = "\u0250"
_HAN = re.compile("[\u3400-\u9fff]")
_COMMON_HAN = re.compile("[\u3000-\u30ff\uff01-\uff60\uac00-\ud7a3的是在有年月日人大中之不]")
_FILLER = re.compile(r"[\s.·_\-–—…$%(),|=*]+")
_SIGNS = re.compile(r"[!-/:-@\[-`{-~¡-¿]+")
# Tells of a figure that is drawn, or lies in a form, without the cost of listing all that is on the page.
_CAPTION = re.compile(r"\n\n(?:Fig(?:ure|\.)|FIG(?:URE|\.)) ?\d[\d.-]*(?:[.:|] | [A-Z|–—-])")
_COMMON_WORDS, _COMMON_EVERY = (" the ", " of ", " and "), 400
_CIPHER_SAMPLE, _FEWEST_WORDS = 1200, 8
_ODD_SHARE, _KNOWN_SHARE = 0.25, 0.2
_STOPS = ".,;:!?()[]\"'“”‘’"
_CASED_RUN = re.compile(r"(?=(?:.*?[A-Za-zÀ-ɏΆ-ӿ]){3})[!-ɏΆ-ӿ]{3,30}")
_ODD = re.compile(r"[a-z][A-Z]|[^\W\d_][^\w'/.-]\w|[^\W\d_]\d[^\W\d_]|[À-ɏ]{4}")
_DIGRAPH = re.compile("sch|[cgpst]h|[crs]z|ck|ng|st")
_UNSPOKEN = re.compile(
    r"^[b-df-hj-np-tv-xzбвгджзк-нп-тф-щ]{3}|[b-df-hj-np-tv-xzбвгджзк-нп-тф-щ]{4}|q[^u]|[aeiou]{4}"
)
_LARGE_PICTURES = 0.2
_OUTLINED_LETTERS = 150


@lru_cache(maxsize=1)
def rare(text: str) -> str:
    """Its characters that are beyond ASCII, controls or accents. They are few, and so quick to search."""
    return text.encode(errors="ignore").translate(None, _USUAL).decode()


def is_garbage(text: str) -> bool:
    """Whether the font's codes were mostly not mapped to characters, or were mapped to the wrong ones."""
    if _is_english(text) and not has_unmapped(text):
        return False
    sample = _FILLER.sub("", text[:: len(text) // _SAMPLE + 1])
    unmapped = sum(map(len, _UNMAPPED.findall(sample)))
    signs = sum(map(len, _SIGNS.findall(sample))) if len(sample) > 20 else 0
    return unmapped > 0.3 * len(sample) or unmapped + signs > 0.45 * len(sample) or _is_cipher(text)


def is_doubtful(text: str) -> bool:
    """Whether some of it may be the wrong letters. It is kept, and OCR adds what the page shows."""
    unusual = rare(text)
    if len(_HAN.findall(unusual)) > max(_LOST_LETTERS, len(text) / 2) and not _COMMON_HAN.search(unusual):
        return True
    if len(text) < LITTLE_TEXT and not _is_english(text) and _is_jumble(text):
        return True
    # Nearly any exchange of letters makes a q of some other, and then no u follows it.
    return any(
        len(sign.findall(text)) > 1
        and any(_is_cipher(part) for part in text.split("\n\n") if sign.search(part))
        for sign in _LONE_Q
    )


def _is_english(text: str) -> bool:
    return any(count * _COMMON_EVERY > len(text) for count in accumulate(map(text.count, _COMMON_WORDS)))


def _is_jumble(text: str) -> bool:
    """Too short, or too badly spaced, to be sure of. Yet it is mostly letters that cannot be pronounced."""
    words = [
        word
        for run in _ADDRESS.sub(" ", _UNMAPPED.sub(" ", text)).split()
        if len(word := run.strip(_STOPS)) > 3
    ]
    odd = [word for word in words if max(word) < _PAST_LATIN and not word.istitle() and _is_odd(word)]
    letters = sum(map(str.isalpha, "".join(odd)))
    return letters > max(_FEWEST_WORDS, len(text) / 4) and not recognise(text)


def _is_cipher(text: str) -> bool:
    """It has the rhythm of language, but many of its words cannot be pronounced, and few are in a dictionary."""
    if _is_english(text):
        return False
    middle = max(len(text) - _CIPHER_SAMPLE, 0) // 2
    runs = _UNMAPPED.sub(" ", text[middle : middle + _CIPHER_SAMPLE]).split()
    words = {word[0] for word in map(_CASED_RUN.fullmatch, (run.strip(_STOPS) for run in runs)) if word}
    if not _runs_like_prose(runs, words):
        return False
    odd = sum(map(_is_odd, words)) / len(words)
    if odd < _ODD_SHARE:
        return False
    language = recognise(text)
    if language and is_word("a", language) is None:
        return odd >= 2 * _ODD_SHARE
    long = [word for word in words if len(word) > 3]
    known = sum(any(is_word(word, one) for one in {ENGLISH, language or ENGLISH}) for word in long)
    return known < _KNOWN_SHARE * len(long)


def _runs_like_prose(runs: list[str], words: set[str]) -> bool:
    """Unlike a table, or a list of names or codes."""
    if (
        len(words) < _FEWEST_WORDS
        or 2 * len(words) < len(set(runs))
        or 2 * sum(map(str.istitle, words)) > len(words)
    ):
        return False
    return max(map(len, words)) > 6 and sum(len(run) < 5 for run in runs) > len(runs) / 8


def _is_odd(word: str) -> bool:
    return bool(_ODD.search(word) or _UNSPOKEN.search(_DIGRAPH.sub("t", fold(word))))


def has_unmapped(text: str) -> bool:
    return bool(_UNMAPPED.search(rare(text)))


def without_unmapped(text: str) -> tuple[str, bool]:
    """The text less its unmapped codes, and whether whole words were lost with them."""
    if not has_unmapped(text):
        return text, False
    lost = sum(len(run) for run in _UNMAPPED.findall(text) if len(run) > 2)
    lossy = lost >= _LOST_LETTERS or len(_HOLED.findall(text)) >= _HOLED_WORDS
    # Where U+FFFD is all that is amiss, it stays: stored results are keyed by such text.
    return text if rare(text).isprintable() and "\t" not in text else _UNMAPPED.sub("", text), lossy


def judge(text: str, marks: Sequence[tuple[str, Box]], page: Box) -> tuple[bool, bool]:
    """Whether a page needs OCR, and whether it is pictorial, from all that is drawn on it."""
    if not any(map(str.isalpha, text)):
        # A page that is blank but for its number has nothing to read. A few signs may be a badly mapped word.
        drawn = any(kind != "fill-text" for kind, _ in marks) or bool(
            text and not text.strip("-– ").isdigit()
        )
        return drawn, drawn
    pictures = sum(_share(box, page) for kind, box in marks if kind in PICTURES)
    paths = sum(kind == "fill-path" for kind, _ in marks)
    if len(text) >= LITTLE_TEXT:
        return False, pictures >= _LARGE_PICTURES or bool(_CAPTION.search(text))
    hidden = pictures >= _LARGE_PICTURES or paths >= _OUTLINED_LETTERS
    return hidden, hidden or page[2] > page[3]


def _share(box: Box, page: Box) -> float:
    width = min(box[2], page[2]) - max(box[0], page[0])
    height = min(box[3], page[3]) - max(box[1], page[1])
    return max(width, 0) * max(height, 0) / ((page[2] - page[0]) * (page[3] - page[1]))
