"""Finds the pages for a question, with the conversation in mind."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, zip_longest
from pathlib import Path

from retrieval.answer.pages import PageSource
from retrieval.errors import Refused
from retrieval.records import Answer, Hit, Place, Within
from retrieval.text.query import MAX_LENGTH, Filter, parse
from retrieval.text.terms import STOP_WORDS, tokens

_DEPTH = 30
_LONGEST_QUESTION = 1000
_MOST_FACETS = 6
_LEAD, _NEIGHBOUR = 1.0, 0.35
"""A page's worth from its rank in the leading document, and from the page beside it, as shares of a hit's."""
_YEAR = re.compile(r"(?i)\b(?:FY ?)?((?:19|20)\d\d)\b")
_YEARS = re.compile(rf"{_YEAR.pattern} ?(?:[-–]|to|through|until) ?{_YEAR.pattern[4:]}")
_NAME = re.compile(r"(?<=[\s(])[A-Z][\w&]+(?: [A-Z][\w&]+)*")
_SEVERAL = re.compile(r"(?i)\b(?:and|or|vs|versus|compar\w+|than|between|both)\b")
_EACH = re.compile(r"(?i)\b(?:each|every|across|all (?:of )?(?:my|our))\b")


class Gatherer:
    """For one question."""

    def __init__(
        self, source: PageSource, question: str, turns: Sequence[Answer], within: Within, sendable_only: bool
    ) -> None:
        self._source, self._turns, self._sendable_only = source, turns, sendable_only
        asked = [
            parse(text[:_LONGEST_QUESTION])
            for text in (question, *(turn.question for turn in reversed(turns)))
        ]
        self._question, self._earlier = asked[0], [query.plain for query in asked[1:3]]
        self._only = None if isinstance(within, str | Path) else list(within)
        self._filters = _filters(within)
        # Filters typed into a question hold until another question has its own.
        typed = next((query.filters for query in asked if query.filters), ())
        given = {one.name for one in self._filters if not one.negated}
        self._filters += [one for one in typed if one.negated or one.name not in given]

    def best(self, count: int) -> list[Place]:
        """The plain best hits."""
        return [hit.place for hit in self._search(self._question.plain)[:count]]

    def cited(self) -> list[Place]:
        """What earlier answers drew on, the latest first, as far as it is still within reach."""
        places = [one.place for turn in reversed(self._turns) for one in turn.citations if one.place]
        if self._turns and not places:
            places = list(self._turns[-1].pages[:1])
        places = [place for place in dict.fromkeys(places) if self._only is None or place in self._only]
        if not (places and self._filters):
            return places
        passing = self._search("", [place.path for place in places], exhaustive=True)
        paths = {place.path for hit in passing for place in (hit.place, *hit.other_places)}
        return [place for place in places if place.path in paths]

    def found(self) -> tuple[list[Place], list[Place]]:
        """The pages that no answer should lack, and then all that may help, the best first."""
        plain = self._question.plain
        lists: list[list[Place]] = []
        needed: list[Place] = []
        if not self._turns or any(token.word not in STOP_WORDS for token in tokens(plain)):
            hits = self._search(plain)
            if not self._turns or not all(hit.weak for hit in hits[:3]):
                lists.append(self._ranked(plain, hits))
                needed += self._facets(plain, hits)
        if self._turns:
            text = self._in_context()
            lists.append(self._ranked(text, hits := self._search(text)))
            needed += self._facets(text, hits) if _YEAR.search(plain) and not needed else []
        ranked = [place for place in chain.from_iterable(zip_longest(*lists)) if place]
        if self._only is not None:
            ranked = [place for place in (*ranked, *self._only) if place in self._only]
        return [*ranked[: len(lists)], *needed], ranked

    def _in_context(self) -> str:
        """The question with those before it. "And in 2020?" asks the last one again, for another year."""
        plain, answer = self._question.plain, parse(self._turns[-1].text[:200]).plain
        earlier = " ".join([*self._earlier, re.sub(r"\[[^\]]*\]|[$€£]?[\d.,]{2,}|[*#|]", " ", answer)])
        return f"{plain} {_YEAR.sub('', earlier) if _YEAR.search(plain) else earlier}"

    def _ranked(self, text: str, hits: Sequence[Hit]) -> list[Place]:
        """What a question needs mostly lies in one document, and often on adjacent pages."""
        worth = defaultdict[Place, float](float)
        documents = defaultdict[Path, float](float)
        for rank, hit in enumerate(hits):
            documents[hit.path] += _worth(rank) ** 2
            if not hit.weak or rank < 4:
                worth[hit.place] += _worth(rank)
        if not hits:
            return []
        lead = max(documents, key=documents.__getitem__)
        inside = self._search(text, [lead]) if len(documents) > 1 else hits
        for rank, hit in enumerate(inside):
            worth[hit.place] += _LEAD * _worth(rank)
        for place, value in sorted(worth.items(), key=lambda item: -item[1])[:5]:
            last = next(hit.page_count for hit in (*hits, *inside) if hit.path == place.path)
            for page in (place.page + 1, place.page - 1):
                if 1 <= page <= last:
                    worth[Place(place.path, page)] += _NEIGHBOUR * value
        ranked = [hits[0].place, *sorted(worth, key=lambda place: -worth[place])]
        return list(dict.fromkeys(ranked))

    def _facets(self, text: str, hits: Sequence[Hit]) -> Iterator[Place]:
        """A page for each year and for each document that the question names."""
        spans = [range(int(first), int(last) + 1) for first, last in _YEARS.findall(text)]
        between = [str(year) for span in spans if len(span) <= _MOST_FACETS for year in span]
        years = sorted({*_YEAR.findall(text), *between})
        if len(years) > 1:
            for year in years[:_MOST_FACETS]:
                yield from self._page_for(_YEAR.sub("", text), year, hits[:1])
        if _SEVERAL.search(text):
            stems = [{token.word for token in tokens(hit.path.stem)} for hit in hits]
            filed = [token.word for token in tokens(text) if any(token.word in stem for stem in stems)]
            named = [name for name in _NAME.findall(text) if not _YEAR.search(name)]
            named += [word for word in filed if word.isalpha() and word not in " ".join(named).casefold()]
            named = [
                name for name in dict.fromkeys(named) if name.casefold() not in STOP_WORDS and len(name) > 2
            ]
            if len(named) > 1:
                rest = re.sub(
                    "|".join(rf"\b{re.escape(name)}\b" for name in named), "", text, flags=re.IGNORECASE
                )
                for name in named[:_MOST_FACETS]:
                    yield from self._page_for(rest, name, ())
        if _EACH.search(text):
            firsts = {hit.path: hit.place for hit in reversed(hits[: _DEPTH // 2]) if not hit.weak}
            yield from [hit.place for hit in hits if firsts.get(hit.path) == hit.place][:_MOST_FACETS]

    def _page_for(self, text: str, facet: str, like: Sequence[Hit]) -> list[Place]:
        """From a file that is named after it, if there is one that fits, or else a page that mentions it."""
        hits = [
            hit for hit in self._search(f"{facet} {text}") if self._only is None or hit.place in self._only
        ]
        wanted = _squeezed(facet)
        named = [hit for hit in hits if wanted in _squeezed(f"{hit.path.stem} {hit.title}")]
        series = [hit for hit in named for one in like if _series(hit.path) == _series(one.path)]
        if like and not series:
            # Another firm's report of that year is worth less than this firm's page that mentions the year.
            named = [hit for hit in named if hit in hits[:3]]
        mentioning = (hit for hit in hits[:8] if wanted in _squeezed(self._source.text(hit.place)))
        best = next(chain(series, named, mentioning), None)
        return [best.place] if best else []

    def _search(self, text: str, paths: Sequence[Path] = (), exhaustive: bool = False) -> Sequence[Hit]:
        filters = list(self._filters)
        if paths and not (exhaustive and any(map(_names_files, filters))):
            filters = [one for one in filters if not _names_files(one)] + _of_files(paths)
        if not (text.strip() or filters) or self._only == []:
            return ()
        excluded = [f'-"{term.label}"' for term in self._question.excluded]
        # The text is plain already, but the words that were cut out of it may have left an operator behind.
        words = re.sub(r'["“”]|(?<!\S)-(?=\S)', " ", text)
        query = " ".join([*map(str, filters), *excluded, words])[:MAX_LENGTH]
        limit = _DEPTH if self._only is None else 10 * _DEPTH
        results = self._source.search(
            query, limit=limit, exhaustive=exhaustive, sendable_only=self._sendable_only
        )
        return [hit for hit in results.hits if not hit.pageless]


def _worth(rank: int) -> float:
    return 1 / (rank + 2)


def _filters(within: Within) -> list[Filter]:
    if isinstance(within, Path):
        return _of_files([within])
    if not isinstance(within, str):
        return _of_files([place.path for place in within])
    if (query := parse(within)).plain:
        raise Refused(f"A question keeps to filters such as type:pdf, and {query.plain!r} is none.")
    return list(query.filters)


def _of_files(paths: Sequence[Path]) -> list[Filter]:
    """As many as leave room in a query for the question."""
    filters: list[Filter] = []
    room = MAX_LENGTH - 2 * _LONGEST_QUESTION
    for path in dict.fromkeys(paths):
        room -= len(str(one := Filter("file", str(path)))) + 1
        if room > 0 or not filters:
            filters.append(one)
    return filters


def _names_files(one: Filter) -> bool:
    return one.name == "file" and not one.negated


def _squeezed(text: str) -> str:
    return re.sub(r"[\W_]", "", text.casefold())


def _series(path: Path) -> str:
    return re.sub(r"\d", "", path.stem)
