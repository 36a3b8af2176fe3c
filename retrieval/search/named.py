"""Finds the files that have no pages, by their names, and gives them a modest place among the hits."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile
from pathlib import Path

from retrieval import stages
from retrieval.paths import found_on_disk
from retrieval.records import Hit, Results
from retrieval.search.scope import KINDS
from retrieval.store.catalog import Catalog
from retrieval.store.pageless import Named
from retrieval.text import reports
from retrieval.text.display import plain
from retrieval.text.query import Query, Term
from retrieval.text.terms import tokens

_CANDIDATES = 300
_LATEST_PLACE, _BEFORE_WEAK = 2, 3
_CAMEL_CASE = re.compile(r"(?<=[a-z])(?=[A-Z])")


class ByName:
    """For one query. A name has to hold all of its words."""

    def __init__(self, catalog: Catalog, query: Query, limit: int | None) -> None:
        self._catalog, self._query, self._limit = catalog, query, limit
        self._terms = (*query.terms, *query.phrases)
        self.found: list[Named] = []

    def seek(self) -> None:
        catalog, query, limit = self._catalog, self._query, self._limit
        asked = {one.name for one in query.filters if not one.negated}
        if self._terms or (query.lists and asked & {"file", "type"}):
            skipped = catalog.pageless.skipped_by_suffix() if "type" in asked else {}
            kinds = {suffix: suffix[1:] for suffix in skipped if suffix} | KINDS
            where, args, _ = catalog.filters.conditions(query.filters, kinds)
            parts = {
                _root(*pair) for term in self._terms for pair in zip(term.words, term.stems, strict=False)
            }
            candidates = catalog.pageless.holding(parts, where, args, limit and max(limit, _CANDIDATES))
            self.found = [one for one in candidates if self._matches(one.path)]

    def among(self, results: Results) -> Results:
        """One whose name is mostly the query is third at the latest. The rest displace only weak hits."""
        if not self.found:
            return results
        pages, named = list(results.hits), [_hit(one) for one in self.found[: self._limit]]
        strong = len(pages) - len([*takewhile(lambda hit: hit.weak, reversed(pages))])
        hits = [*pages[:strong], *named[:_BEFORE_WEAK], *pages[strong:], *named[_BEFORE_WEAK:]]
        typed = {stem for term in self._terms for stem in term.stems}
        if typed and 2 * len(typed) >= len(_stems(named[0].path.stem)):
            better = len([*takewhile(self._holds_all, pages[: min(strong, _LATEST_PLACE)])])
            hits.insert(better, hits.pop(strong))
        for at, hit in enumerate(hits):  # Scores never rise down the list.
            if hit.pageless and pages:
                hits[at] = replace(hit, score=hits[at - 1].score if at else pages[0].score)
        untrue = (reports.NOTHING_MATCHES, reports.NO_FILE_PASSES, "type: takes")
        return replace(
            results,
            hits=tuple(hits[: self._limit]),
            notices=tuple(notice for notice in results.notices if not notice.startswith(untrue)),
            documents=None if results.documents is None else results.documents + len(self.found),
        )

    def _matches(self, path: Path) -> bool:
        """A suffix alone is not enough, or "json" would find thousands."""
        return (
            all(_holds(path.name, term) for term in self._terms)
            and not any(_holds(path.name, term) for term in self._query.excluded)
            and not (self._terms and all(_holds(path.suffix, term) for term in self._terms))
        )

    def _holds_all(self, hit: Hit) -> bool:
        return all(
            term.label in hit.weights or _holds(f"{hit.path.name} {hit.title}", term)
            for term in self._query.terms
        )


def _root(word: str, stem: str) -> str:
    """What its forms start with: "part" for "party", whose stem is "parti"."""
    return "".join(
        own for own, _ in takewhile(lambda pair: pair[0] == pair[1], zip(word, stem, strict=False))
    )


def _stems(name: str) -> Sequence[str]:
    return [token.stem for token in tokens(plain(name))]


def _holds(name: str, term: Term) -> bool:
    sought = f" {' '.join(term.stems)}{'' if term.prefix else ' '}"
    return any(sought in f" {' '.join(_stems(one))} " for one in {name, _CAMEL_CASE.sub(" ", name)})


def _hit(file: Named) -> Hit:
    reason = file.problem or (reports.HOLDS_OTHERS if file.is_container else reports.NOT_READ)
    matched = tuple(stage.name for stage in stages.immediate())
    offline = not found_on_disk(file.path)
    return Hit(
        file.path, 1, 0.0, reason[:1].upper() + reason[1:] + ".", matched, offline=offline, pageless=reason
    )
