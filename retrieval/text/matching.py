"""Finds a query's terms in a text, and the part of the text worth showing."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import islice
from string import ascii_lowercase, ascii_uppercase

from retrieval.records import Span
from retrieval.text.keys import further_keys, language_of
from retrieval.text.languages import ENGLISH, recognise
from retrieval.text.query import Reading, Term
from retrieval.text.terms import SOFT_HYPHEN, Token, alike, stem, tokens
from retrieval.text.variants import numbers

_SNIPPET, _PASSAGE, _TELLING = 220, 420, 5
_LOWERED = bytes.maketrans(ascii_uppercase.encode() + b"\t\n\r\f\v", ascii_lowercase.encode() + b" " * 5)
_JOINERS = b"-_'"
_MARKED = re.compile(r"[^\W\d_]{3}[^\w\s]{0,3}(?:\d{1,3}[,–-])*\Z")
"""A word, and the marks of notes that it has already."""
_GAPS = re.compile("[\x00-\x20\x7f-\xa0\u2028\u2029\u202a-\u202e\u2066-\u2069]+")
"""Spaces, controls and marks of direction."""


class Matcher:
    """Finds terms in texts. With `exact`, other forms and spellings of a word do not count."""

    def __init__(self, terms: Sequence[Term], exact: bool = False) -> None:
        self._exact = exact
        self._by_letter: dict[str, list[tuple[Term, Term]]] = {}
        """What is matched word by word, each with the term that it stands for."""
        self._by_key: dict[str, list[Term]] = {}
        self._by_prefix: list[tuple[str, Term]] = []
        self._languages = {ENGLISH}
        self._starts, self._inner = defaultdict[str, set[bytes]](set), set[bytes]()
        """For each label, how its words may begin; and what may stand anywhere in a word."""
        self._reach = 0
        for term in terms:
            self._seek_words(term, term)
            if not exact and len(term.stems) == 1:
                self._seek_key(term.stems[0], term.prefix, term)
            for reading in () if exact else term.others:
                self._seek_reading(reading, term)
        self._numbered = {one.label for key, ones in self._by_key.items() if key[0].isdigit() for one in ones}
        self._recognised = cache(recognise)
        self._beginning_in, self._keyed_in = cache(self._terms_beginning_in), cache(self._terms_keyed_in)

    def occurrences(self, text: str, within: Span | None = None) -> list[tuple[Span, Term]]:
        """In the text's order."""
        return self._occurrences(text, within or (0, len(text)), self._starts)

    def telling(self, text: str, weights: Mapping[str, float]) -> list[tuple[Span, Term]]:
        """At least those of the weightiest terms. A long query's other words are all over a page."""
        labels = sorted(weights, key=weights.__getitem__)[-_TELLING:] or self._starts
        return self._occurrences(text, (0, len(text)), labels)

    def _occurrences(self, text: str, within: Span, labels: Iterable[str]) -> list[tuple[Span, Term]]:
        matches: list[tuple[Span, Term]] = []
        offset, part = within[0], text[slice(*within)]
        # Only a page in another language has that language's keys, and seeking them is slow.
        inner = set() if self._inner and self._recognised(text) == ENGLISH else self._inner
        for start, end in _suspects(part, self._starts_of(labels), inner, joined=not self._exact):
            start, end = offset + start, offset + end
            onward: list[Token] = []
            for at, (first, last), sought, term in self._beginning_in(run := text[start:end]):
                if len(sought.words) == 1:
                    matches.append(((start + first, start + last), term))
                    continue
                onward = onward or [*tokens(text, start, end), *islice(tokens(text, end), self._reach)]
                if last := _match(text, onward, at, sought, self._exact):
                    matches.append(((start + first, last), term))
            matches += [((start + first, start + last), term) for first, last, term in self._keyed_in(run)]
        if not self._numbered.isdisjoint(labels):
            for word, start, end in numbers(part):
                matches += [((offset + start, offset + end), term) for term in self._by_key.get(word, ())]
        return sorted(matches, key=lambda match: match[0])

    def _seek_reading(self, reading: Reading, term: Term) -> None:
        for keys in [(key,) for key in reading.keys] if reading.apart else [reading.keys]:
            if len(keys) == 1:
                self._seek_key(keys[0], reading.prefix, term)
            if not keys[0].startswith("#"):
                self._seek_words(Term(term.label, keys, keys, reading.prefix), term)

    def _seek_words(self, sought: Term, term: Term) -> None:
        self._by_letter.setdefault(alike(sought.words[0][:1]), []).append((sought, term))
        self._starts[term.label] |= _starts(sought.stems[0])
        self._reach = max(self._reach, 4 * len(sought.words))

    def _seek_key(self, key: str, prefix: bool, term: Term) -> None:
        if prefix:
            self._by_prefix.append((key, term))
        else:
            self._by_key.setdefault(key, []).append(term)
        if key.isdigit():
            self._starts[term.label].add(b"0")
        elif key.startswith("#") and (language := language_of(key)):
            self._languages.add(language)
            # Stemmers rewrite all but a word's first letters, and may double a vowel.
            stem = key.partition(".")[2]
            self._inner.add(stem[: 1 if stem[:1] in "aeiou" else 2].encode("ascii", "replace"))

    def _terms_beginning_in(self, run: str) -> list[tuple[int, Span, Term, Term]]:
        found = list(tokens(run))
        return [
            (at, (token.start, last), sought, term)
            for at, token in enumerate(found)
            for sought, term in self._by_letter.get(alike(token.word[:1]), ())
            if (last := _match(run, found, at, sought, self._exact, 1))
        ]

    def _terms_keyed_in(self, text: str) -> list[tuple[int, int, Term]]:
        """Those that its further keys find, and its words do not."""
        found: list[tuple[int, int, Term]] = []
        at = 0
        for run in () if self._exact else text.split():
            at = text.index(run, at)
            for language in self._languages:
                for key, start, end in further_keys(run, language):
                    begun = [term for prefix, term in self._by_prefix if key.startswith(prefix)]
                    found += [(at + start, at + end, term) for term in (*self._by_key.get(key, ()), *begun)]
            at += len(run)
        if not found:
            return []
        typed = [(span, term) for _, span, sought, term in self._beginning_in(text) if len(sought.words) == 1]
        return [
            (start, end, term)
            for start, end, term in dict.fromkeys(found)
            if not any(one is term and first <= start and end <= last for (first, last), one in typed)
        ]

    def _starts_of(self, labels: Iterable[str]) -> set[bytes]:
        return {b"?"}.union(*(self._starts.get(label, ()) for label in labels))


def _suspects(text: str, starts: set[bytes], inner: set[bytes], joined: bool) -> Iterator[Span]:
    """The runs between spaces in which a term could start. Splitting all of a page into tokens is slow."""
    # Each character beyond ASCII becomes "?", and might fold to anything.
    plain, places, end = text.encode("ascii", "replace").translate(_LOWERED) + b" ", [], 0
    starts, closed = starts | inner, plain.translate(None, _JOINERS)
    if joined and any(closed.count(start) > plain.count(start) for start in starts):
        starts |= {bytes([joiner]) for joiner in _JOINERS}
    for start in starts:
        at, anywhere = plain.find(start), start in inner
        while at >= 0:
            # Only a capital starts a word in the middle of letters, and nothing a number in the middle of digits.
            inside = (edge := plain[at - 1 : at + 1]).isalpha() or edge.isdigit()
            if anywhere or not inside or text[at].isupper():
                places.append(at)
                at = plain.find(b" ", at)
            at = plain.find(start, at + 1)
    for at in sorted(places):
        if at >= end:
            end = plain.find(b" ", at)
            yield plain.rfind(b" ", 0, at) + 1, end


def _starts(stem: str) -> set[bytes]:
    """How any word with this stem begins. Stemming rewrites only these last letters, and numbers lose commas."""
    whole = stem.partition(".")[0]
    grouped = re.sub(r"(?<=\d)(?=(\d{3})+$)", ",", whole)
    forms = {whole, grouped} if stem[0].isdigit() else {re.sub("(?:ie|le|[eily])$", "", stem)}
    return {(form or stem[0]).encode("ascii", "replace") for form in forms}


def _match(
    text: str, found: Sequence[Token], at: int, term: Term, exact: bool, words: int | None = None
) -> int:
    """Where the term, or its first `words`, ends if it starts at this token."""
    for index, (word, stemmed) in enumerate(zip(term.words[:words], term.stems, strict=False), 1):
        word, begun = alike(word), term.prefix and index == len(term.words)
        for seen, seen_stem, after in _next_words(text, found, at, index > 1):
            if seen == word or (begun and seen.startswith(word)) or (not exact and seen_stem == stemmed):
                at = after
                break
        else:
            return 0
    return found[at - 1].end


def _next_words(text: str, found: Sequence[Token], at: int, inside: bool) -> Iterator[tuple[str, str, int]]:
    """What the next word may be, with its stem and the token after it. An unseen break may or may not end a word."""
    if at >= len(found):
        return
    end = at + 1
    while end < len(found) and found[end].broken:
        end += 1
    for last in range(end, at + 1, -1):
        joined = "".join(token.word for token in found[at:last])
        yield alike(joined), stem(joined), last
    yield alike(found[at].word), found[at].stem, at + 1
    if inside and _is_aside(text, found[at - 1], found[at]):
        yield from _next_words(text, found, at + 1, inside)


def _is_aside(text: str, before: Token, token: Token) -> bool:
    """A footnote's mark, or the number of a line."""
    if not (token.word.isdecimal() and len(token.word) <= 4):
        return False
    between, number = text[before.end : token.start], int(token.word)
    if between.endswith("[") and text.startswith("]", token.end):
        return True
    ends_line = text[token.end : token.end + 3].lstrip(" ").startswith("\n")
    if "\n" in between or ends_line:
        # Every line is numbered, or every fifth or tenth.
        steps = [step for step in (-10, -5, -1, 1, 5, 10) if number % step == 0]
        others = "|".join(str(number + step) for step in steps)
        if re.search(rf"(?m)^ *0*(?:{others})\b" if "\n" in between else rf"(?m) (?:{others}) ?$", text):
            return True
    if " " in between and "\n" not in between:
        return False
    if not text[token.start].isdecimal() or _MARKED.search(text, max(token.start - 24, 0), token.start):
        return True
    # After a very short word, or on a line of its own, it takes a note with that number to tell.
    return ("\n" not in between or ends_line) and bool(
        re.compile(rf"\n ?{number}[.)]?\s*[^\W\d_]").search(text, token.end + 1)
    )


def densest(matches: Sequence[tuple[Span, Term]], weights: Mapping[str, float], length: int) -> Span | None:
    """The run of at most `length` characters whose distinct terms weigh most."""
    best, best_weight, weight, first = None, 0.0, 0.0, 0
    inside: dict[str, int] = {}
    for last, ((_, end), term) in enumerate(matches):
        inside[term.label] = count = inside.get(term.label, 0) + 1
        if count == 1:
            weight += weights.get(term.label, 0) + 1e-3
        # The run starts as late as it can without losing a term.
        while first < last and (
            inside[label := matches[first][1].label] > 1 or end - matches[first][0][0] > length
        ):
            inside[label] = count = inside[label] - 1
            if count == 0:
                weight -= weights.get(label, 0) + 1e-3
            first += 1
        if weight > best_weight + 1e-9:
            best, best_weight = (matches[first][0][0], end), weight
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
    text: str, matcher: Matcher, weights: Mapping[str, float], meant: Span | None
) -> tuple[int, str, tuple[Span, ...], str]:
    """Where the match is, a snippet with the marks in it, and the passage around it.

    `meant` is the passage that the text model found, which serves where few of the query's words stand together.
    """
    focus = densest(matcher.telling(text, weights), weights, _SNIPPET - 40)
    if meant and not (focus and _weight_of(matcher.occurrences(text, focus), weights) >= 0.5):
        inside = matcher.occurrences(text, meant)
        # Without any of the query's words, the reason may stand anywhere in the passage.
        focus = densest(inside, weights, _SNIPPET - 40) or (meant[0], min(meant[1], meant[0] + _PASSAGE))
    focus = focus or (0, 0)
    start, end = widened(text, focus, max(_SNIPPET, focus[1] - focus[0]))
    snippet, marks, at = "…" if start else "", [], start
    for (first, last), _ in matcher.occurrences(text, (start, end)):
        if first >= at and last <= end:
            snippet += _flat(text[at:first])
            marked = _flat(text[first:last])
            marks.append((len(snippet), len(snippet) + len(marked)))
            snippet, at = snippet + marked, last
    snippet += _flat(text[at:end]).rstrip()
    if text[end:].strip():
        snippet += "…"
    passage = meant if meant and meant[0] <= focus[0] < meant[1] else widened(text, focus, _PASSAGE)
    return focus[0], snippet, tuple(marks), _flat(text[slice(*passage)]).strip()


def _weight_of(matches: Sequence[tuple[Span, Term]], weights: Mapping[str, float]) -> float:
    return sum(weights.get(label, 0) for label in {term.label for _, term in matches})


def _flat(text: str) -> str:
    return _GAPS.sub(" ", text.replace(SOFT_HYPHEN, ""))
