"""The other keys under which the index may hold a query's word."""

from collections.abc import Collection, Iterator
from itertools import pairwise

from retrieval.text.keys import LONGEST_PART, PART, SHORTEST_PART, is_stemmed_apart, spelling_key, stem_key
from retrieval.text.languages import COMPOUNDING, stem_in
from retrieval.text.query import Query, Reading, Term
from retrieval.text.terms import STOP_WORDS, alike, fold, is_unspaced, runs, tokens
from retrieval.text.variants import Spelling, camel_parts, numbers, spellings, transatlantic

_ACCOUNT_DIGITS = 8


def readings(query: Query, languages: Collection[str]) -> dict[Term, list[Reading]]:
    """For each term, in a library with pages in these languages. Most are in no library."""
    wholes: dict[str, list[str]] = {}
    for word, start, end in _spellings(query.plain):
        for token in () if word.lower() in STOP_WORDS else tokens(query.plain, start, end):
            wholes.setdefault(token.word, []).append(word)
    stemmed = [language for language in languages if is_stemmed_apart(language)]
    found = {}
    for term in query.terms:
        # A word counts as found where the whole that it is part of stands: "wi" where "wifi" does.
        written = [
            whole
            for whole in wholes.get(term.words[-1], ())
            if _is_account(whole) or all(whole in wholes.get(word, ()) for word in term.words)
        ]
        others = [] if term.prefix else _readings(term, written, stemmed)
        found[term] = [one for one in dict.fromkeys([*term.others, *others]) if one != Reading(term.stems)]
    return found


def opened(term: Term) -> list[Reading]:
    """As two words side by side: "lawnmower" as "lawn mower"."""
    word = term.words[0]
    if len(term.words) > 1 or term.prefix or not word.isalpha():
        return []
    halves = [(word[:cut], word[cut:]) for cut in range(SHORTEST_PART, len(word) - SHORTEST_PART + 1)]
    return [Reading(tuple(map(spelling_key, both))) for both in halves if STOP_WORDS.isdisjoint(both)]


def _spellings(text: str) -> Iterator[Spelling]:
    yield from numbers(text)
    for run in runs(text):
        at = run.start()
        yield from (Spelling(word, at + start, at + end) for word, start, end in spellings(run[0]))
        if "ʼ" in run[0] and run[0].isalpha():  # Pages whose keys are still of version 1 have it as one word.
            yield Spelling(run[0], *run.span())
    for left, right in pairwise(runs(text)):
        closed = left[0] + right[0].rstrip(".,;:?!")
        if closed.isalpha() and left[0].lower() not in STOP_WORDS and not any(map(is_unspaced, closed)):
            yield Spelling(closed, left.start(), right.end())


def _readings(term: Term, others: list[str], languages: list[str]) -> Iterator[Reading]:
    yield from (Reading((spelling_key(word),)) for word in others)
    if len(term.words) > 1:
        if any(map(_is_account, term.words)):
            yield Reading(term.stems, apart=True)  # Where a page groups its digits, they are one key apart.
        return
    word = term.words[0]
    if not word[0].isalpha() or is_unspaced(word):
        return
    yield from (Reading((spelling_key(other),)) for other in transatlantic(word))
    if parts := camel_parts(term.label):
        yield Reading(tuple(spelling_key(part.word) for part in parts))
    for language in languages:
        yield from (Reading((stem_key(language, written),)) for written in (term.label, *others))
        if language in COMPOUNDING:
            yield from _compound_readings(term.label, language)


def _is_account(word: str) -> bool:
    return word.isdecimal() and len(word) >= _ACCOUNT_DIGITS


def _compound_readings(written: str, language: str) -> Iterator[Reading]:
    """As a part of a compound, and as a compound whose parts stand apart."""
    word = alike(fold(written))
    if len(word) == SHORTEST_PART:  # Too many words hold any three letters, so these must end one.
        yield Reading((PART + word,))
    elif len(word) > SHORTEST_PART:
        kept = min(max(len(stem_in(language, written)), SHORTEST_PART + 1), LONGEST_PART)
        yield Reading((PART + word[:kept],), prefix=True)
    for cut in range(SHORTEST_PART + 1, len(written) - SHORTEST_PART):
        yield Reading((stem_key(language, written[:cut]), stem_key(language, written[cut:])), apart=True)
