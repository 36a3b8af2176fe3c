"""Finds a query's terms in a text, and the part of the text worth showing."""

import re
from collections.abc import Iterable, Mapping, Sequence

from retrieval.records import Span
from retrieval.search.query import Term
from retrieval.terms import SOFT_HYPHEN, Token, stem, tokens

_SNIPPET, _PASSAGE = 220, 420
# The same length as what it replaces, so that offsets hold.
_CONTROLS = re.compile("[\x00-\x20\x7f-\xa0\u2028\u2029\u202a-\u202e\u2066-\u2069]")


def occurrences(text: str, terms: Iterable[Term], exact: bool = False) -> list[tuple[Span, Term]]:
    """In the text's order. With `exact`, other forms of a word do not count."""
    found = list(tokens(text))
    starts: dict[str, list[int]] = {}
    for at, token in enumerate(found):
        starts.setdefault(token.word[:1], []).append(at)
    matches = []
    for term in terms:
        for at in starts.get(term.words[0][:1], ()):
            if end := _match(found, at, term, exact):
                matches.append(((found[at].start, end), term))
    return sorted(matches, key=lambda match: match[0])


def _match(found: Sequence[Token], at: int, term: Term, exact: bool) -> int:
    """Where the term ends, if it starts at this token. A line-end hyphen may or may not be part of a word."""
    for index, (word, stemmed) in enumerate(zip(term.words, term.stems, strict=True), 1):
        if at >= len(found):
            return 0
        readings = [(found[at].word, found[at].stem, 1)]
        if at + 1 < len(found) and found[at + 1].broken:
            joined = found[at].word + found[at + 1].word
            readings.insert(0, (joined, stem(joined), 2))
        for seen, seen_stem, length in readings:
            begun = term.prefix and index == len(term.words) and seen.startswith(word)
            if begun or seen == word or (not exact and seen_stem == stemmed):
                at += length
                break
        else:
            return 0
    return found[at - 1].end


def densest(matches: Sequence[tuple[Span, Term]], weights: Mapping[str, float], length: int) -> Span | None:
    """The run of at most `length` characters whose distinct terms weigh most."""
    best, best_weight, last = None, 0.0, 0
    for first, ((start, _), _) in enumerate(matches):
        last = max(last, first)
        while last + 1 < len(matches) and matches[last + 1][0][1] - start <= length:
            last += 1
        weight = sum(
            weights.get(label, 0) + 1e-3 for label in {term.label for _, term in matches[first : last + 1]}
        )
        if weight > best_weight + 1e-9:
            best, best_weight = (start, matches[last][0][1]), weight
    return best


def widened(text: str, span: Span, length: int) -> Span:
    """To about `length` characters, ending between words where the script has any."""
    start = max(0, span[0] - max(0, length - (span[1] - span[0])) // 3)
    end = min(len(text), start + length)
    if start and (gap := re.search(r"\s+", text[start : span[0]])):
        start += gap.end()
    if end < len(text) and (gap := re.search(r"\s\S{0,30}$", text[start:end])):
        end = max(start + gap.start(), min(span[1], end))
    return start, end


def excerpt(
    text: str, matches: Sequence[tuple[Span, Term]], weights: Mapping[str, float], meant: Span | None
) -> tuple[int, str, tuple[Span, ...], str]:
    """Where the match is, a snippet with the marks in it, and the passage around it.

    `meant` is the passage that the text model found, which serves where few of the query's words stand together.
    """
    focus = densest(matches, weights, _SNIPPET - 40)
    if meant and not (focus and _weight_in(focus, matches, weights) >= 0.5):
        inside = [match for match in matches if meant[0] <= match[0][0] < meant[1]]
        focus = densest(inside, weights, _SNIPPET - 40) or (meant[0], min(meant[1], meant[0] + _SNIPPET))
    focus = focus or (0, 0)
    start, end = widened(text, focus, _SNIPPET)
    snippet, marks, at = "…" * (start > 0), [], start
    for (first, last), _ in matches:
        if first >= at and last <= end:
            snippet += _flat(text[at:first])
            marked = _flat(text[first:last])
            marks.append((len(snippet), len(snippet) + len(marked)))
            snippet, at = snippet + marked, last
    snippet += _flat(text[at:end]).rstrip() + "…" * bool(text[end:].strip())
    passage = meant if meant and meant[0] <= focus[0] < meant[1] else widened(text, focus, _PASSAGE)
    return focus[0], snippet, tuple(marks), _flat(text[slice(*passage)]).strip()


def _weight_in(span: Span, matches: Sequence[tuple[Span, Term]], weights: Mapping[str, float]) -> float:
    return sum(
        weights.get(label, 0) for label in {term.label for at, term in matches if span[0] <= at[0] < span[1]}
    )


def _flat(text: str) -> str:
    return re.sub(" +", " ", _CONTROLS.sub(" ", text.replace(SOFT_HYPHEN, "")))
