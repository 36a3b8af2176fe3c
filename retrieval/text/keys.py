"""What the full-text index holds for a text.

Its English stems, in order, are the text as it is written. Beside them stand further keys, by which a query that
writes it another way finds it. Those that are no words start with "#", which no word does.
"""

import re
from collections.abc import Callable, Iterator
from functools import cache, lru_cache, partial
from typing import NamedTuple

from retrieval.text.languages import COMPOUNDING, ENGLISH, has_stemmer, recognise, stem_in
from retrieval.text.terms import LONGEST_WORD, UNSEEN_BREAK, alike, fold, is_unspaced, pieces, stem
from retrieval.text.variants import Spelling, camel_parts, number_words, spellings

VERSION = 2
"""Raise it when some text gives other keys. Indexed pages then get theirs anew, from their stored text."""
LANGUAGE, PART, FIRST, LAST = "#language.", "#part.", "#first.", "#last."
"""What starts the key for a page's language, a part of a compound, and a word beside a page break."""
SHORTEST_PART, LONGEST_PART = 3, 12
EDGE_LINES = 4
"""Headers, footers and page numbers may stand between a page's break and its text."""
_SHORTEST_COMPOUND, _RUNS_REMEMBERED = 7, 100_000
_AROUND = '()[]",;:?!“”*`'
_PLAIN = re.compile(
    rf"""[-*("“$\[`]*(?:([A-Za-z][a-z]{{0,{LONGEST_WORD - 1}}}|[A-Z]{{1,{LONGEST_WORD}}})
    |((?:[1-9]\d{{0,2}}(?:,\d{{3}}){{1,5}}|[1-9]\d{{0,15}}|0)(?:\.\d{{1,15}})?))[-*)"”%\]`.,;:?!]*""",
    re.ASCII | re.VERBOSE,
)


class Key(NamedTuple):
    text: str
    start: int
    end: int


class Terms(NamedTuple):
    stems: str
    """In the text's order."""
    words: str
    """Each word that differs from its stem, for prefixes and spelling, and the further keys."""


def terms_of_page(text: str, around: Callable[[], str]) -> Terms:
    """`around` gives more of the document, and is asked if the page is too short to show its language."""
    if not text.strip():
        return Terms("", "")
    language = recognise(text) or recognise(around(), guess=True)
    stems, words = terms_of(text, language)
    marks = [LANGUAGE + language] if language else []
    return Terms(stems, " ".join([words, *marks, *_edges(text)]))


def terms_of(text: str, language: str = ENGLISH) -> Terms:
    stems, words = _written(text)
    further = [words, *dict.fromkeys(number_words(text))]
    if is_stemmed_apart(language):
        further += _gathered(list(map(_in_language(language).__getitem__, text.split())))
    return Terms(stems, " ".join(further))


def stems_of(text: str) -> str:
    return _written(text)[0]


def printed_lines(text: str) -> list[str]:
    """Without the blank ones that set a header or a footer apart."""
    return list(filter(None, map(str.strip, text.split("\n"))))


def is_stemmed_apart(language: str) -> bool:
    return language not in ("", ENGLISH) and (has_stemmer(language) or language in COMPOUNDING)


def stem_key(language: str, written: str) -> str:
    """Marked, so that German's stem of "corner" does not find English "corn"."""
    return f"#{language}.{stem_in(language, written)[:LONGEST_WORD]}"


def language_of(key: str) -> str:
    """A language in which `further_keys` gives such a marked key, if any does."""
    if key.startswith(PART):
        return min(COMPOUNDING)
    return "" if key.startswith((LANGUAGE, FIRST, LAST)) else key[1:].partition(".")[0]


@lru_cache(maxsize=30_000)
def spelling_key(written: str) -> str:
    return stem(fold(written)[:LONGEST_WORD])


@lru_cache(maxsize=30_000)
def further_keys(run: str, language: str = ENGLISH) -> tuple[Key, ...]:
    """For a run of text between spaces: in English its other spellings, and else its stems and parts."""
    if language == ENGLISH and _PLAIN.fullmatch(run):
        return ()
    others = [*camel_parts(run), *spellings(run)]
    if language == ENGLISH:
        return tuple(Key(spelling_key(word), start, end) for word, start, end in others)
    keys = []
    for word, start, end in [
        *(Spelling(run[one.start : one.end], *one[2:4]) for one in pieces(run)),
        *others,
    ]:
        if word[0].isalpha() and not is_unspaced(word):
            keys.append(Key(stem_key(language, word), start, end))
            if language in COMPOUNDING:
                keys += [Key(part, start, end) for part in _parts(alike(fold(word))[:LONGEST_WORD])]
    return tuple(keys)


@lru_cache(maxsize=2)  # A short note's text is its opening too.
def _written(text: str) -> tuple[str, str]:
    found = list(map(_as_written.__getitem__, runs := text.split()))
    if not text.isascii() and UNSEEN_BREAK.search(text):
        found += _joined_readings(runs)
    return _gathered(found)


def _parts(word: str) -> list[str]:
    """Where its parts meet is unknown, so it is cut everywhere. A query looks for a part's start."""
    if len(word) < _SHORTEST_COMPOUND:
        return []
    cuts = [0, *range(SHORTEST_PART, len(word) - SHORTEST_PART + 1)]
    return [PART + word[cut : cut + LONGEST_PART] for cut in cuts]


def _edges(text: str) -> Iterator[str]:
    lines = printed_lines(text)
    for line in lines[:EDGE_LINES]:
        yield from (FIRST + first for first in _stems_of(line.split(None, 1)[0])[:1])
    for line in lines[-EDGE_LINES:]:
        yield from (LAST + last for last in _stems_of(line.rsplit(None, 1)[-1])[-1:])


def _stems_of(run: str) -> list[str]:
    return _as_written[run].partition("\0")[0].split()


def _joined_readings(runs: list[str]) -> Iterator[str]:
    """A broken "well-known" and "retrie-val" look alike, so the joined reading follows, with its neighbours."""
    for at in [at for at, run in enumerate(runs) if not run.isascii() and UNSEEN_BREAK.search(run)]:
        before, after = (runs[near] if 0 <= near < len(runs) else "" for near in (at - 1, at + 1))
        own = _as_written[UNSEEN_BREAK.sub("", runs[at])]
        yield _marked(_stems_of(before)[-1:], [])
        for following in dict.fromkeys([after, UNSEEN_BREAK.sub("", after)]):
            yield own + _marked(_stems_of(following)[:1], [])


def _gathered(found: list[str]) -> tuple[str, str]:
    parts = "".join(found).split("\0")
    return "".join(parts[::2])[:-1], " ".join(dict.fromkeys(parts[1::2]))


def _marked(counted: list[str], once: list[str]) -> str:
    """The keys that are counted, and then between NULs those that a text needs only once.

    One string a run is the quickest to gather.
    """
    return "".join([f"{key} " for key in counted] + [f"\0{key}\0" for key in once if key])


class _Runs(dict[str, str]):
    """Remembers each run's marked keys."""

    def __init__(self, keys: Callable[[str], str]) -> None:
        self._keys = keys

    def __missing__(self, run: str) -> str:
        if len(self) >= _RUNS_REMEMBERED:
            self.clear()
        self[run] = marked = self._keys(run)
        return marked


def _written_keys(run: str) -> str:
    if run.isalpha() and run.isascii() and run[1:].islower() and len(run) <= LONGEST_WORD:
        return _word_keys(run.lower())
    if (bare := run.lstrip(_AROUND).rstrip(_AROUND + ".")) != run:  # A word is met with many marks around it.
        return _as_written[bare]
    # Most runs are one plain word or number, and splitting them into tokens would double the cost.
    if plain := _PLAIN.fullmatch(run):
        if not plain[1]:
            return plain[2].replace(",", "") + " "
        return _word_keys(plain[1].lower())
    found = pieces(run)
    words = [token.word for token in found if token.word != token.stem]
    others = [spelling_key(other.word) for other in (*camel_parts(run), *spellings(run))]
    return _marked([token.stem for token in found], [*words, " ".join(others)])


def _word_keys(word: str) -> str:
    stemmed = stem(word)
    return f"{stemmed} " if word == stemmed else f"{stemmed} \0{word}\0"


def _language_keys(language: str, run: str) -> str:
    keys = [key.text for key in further_keys(run, language)]
    parts = " ".join(key for key in keys if key.startswith(PART))
    return _marked([key for key in keys if not key.startswith(PART)], [parts])


@cache
def _in_language(language: str) -> _Runs:
    return _Runs(partial(_language_keys, language))


_as_written = _Runs(_written_keys)
