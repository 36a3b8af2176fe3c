"""Turns ranked page ids into hits: places, snippets and explanations, with twins folded into one."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from typing import NamedTuple

from retrieval.paths import found_on_disk
from retrieval.read.formats import has_rows
from retrieval.records import Document, Hit, Place
from retrieval.search.ranking import Ranked
from retrieval.search.twins import Twins
from retrieval.store.catalog import Catalog
from retrieval.store.documents import StoredPage
from retrieval.store.files import File
from retrieval.store.ids import document_of, number_of
from retrieval.store.scope import Scope
from retrieval.text.dates import named_date
from retrieval.text.matching import Matcher, excerpt
from retrieval.text.query import Term

_PATIENCE, _BATCH = 12, 40
"""Twins score alike. So once the list is full, so many pages in a row without one end the search for more."""


class _Found(NamedTuple):
    ranked: Ranked
    page: StoredPage
    files: list[File]
    document: Document

    def places(self) -> list[Place]:
        return [Place(file.path, number_of(self.page.id)) for file in self.files]


def hits_of(
    catalog: Catalog,
    ranking: Sequence[Ranked],
    terms: Sequence[Term],
    scope: Scope,
    limit: int,
    closest: bool = False,
    versions: bool = True,
) -> tuple[Hit, ...]:
    """Without `versions`, only identical pages fold."""
    twins, groups = Twins(limit if versions else 0), dict[int, list[_Found]]()
    passed = 0
    for found in _loaded(catalog, ranking, scope):
        group = twins.group(found.page, found.ranked.held)
        if group in groups or len(groups) < limit:
            groups.setdefault(group, []).append(found)
            passed = 0
        elif (passed := passed + 1) > _PATIENCE:
            break
    matcher = Matcher(terms)
    return tuple(_hit(group, matcher, closest, versions) for group in groups.values())


def documents_of(
    catalog: Catalog, pages: Sequence[int], scope: Scope, matched: tuple[str, ...] = ()
) -> tuple[Hit, ...]:
    """Each page stands for its document. None folds, since two documents may have the same cover."""
    found = _loaded(catalog, [Ranked(page, 0.0, matched) for page in pages], scope)
    matcher = Matcher(())
    return tuple(_hit([one], matcher, closest=False, newest=False) for one in found)


def _hit(group: Sequence[_Found], matcher: Matcher, closest: bool, newest: bool) -> Hit:
    """It has the best page's score. It shows the newest of those that the query does not tell from that one."""
    best = group[0].ranked
    told = best.held, best.respelt
    equals = [one for one in group if (one.ranked.held, one.ranked.respelt) == told] if newest else group[:1]
    ranked, page, _, document = chosen = max(
        equals, key=lambda one: max(file.stat.modified for file in one.files)
    )
    offset, snippet, marks, passage = excerpt(page.text, matcher, ranked.weights, ranked.meant)
    place = next((place for place in chosen.places() if found_on_disk(place.path)), None)
    shown = place or chosen.places()[0]
    file = next(file for file in chosen.files if file.path == shown.path)
    in_sheet = has_rows(shown.path)
    return Hit(
        shown.path,
        shown.page,
        best.score,
        snippet,
        best.matched,
        marks=marks,
        passage=passage,
        weights=dict(ranked.weights),
        title=document.title,
        label="" if in_sheet else page.label,
        line=None if in_sheet else page.line_at(offset),
        sheet=page.label if in_sheet else "",
        row=(_best_row(page, matcher, ranked.weights) or page.line_at(offset)) if in_sheet else None,
        page_count=document.page_count,
        other_places=tuple(other for found in group for other in found.places() if other != shown),
        offline=place is None,
        weak=best.weak,
        closest=closest,
        author=document.author,
        date=named_date(document.date, shown.path.name),
        changed=_day(file.stat.modified),
    )


def _best_row(page: StoredPage, matcher: Matcher, weights: Mapping[str, float]) -> int | None:
    """The row that holds most of the query. The first is the header, which gives way to any other."""
    rows: dict[int | None, set[str]] = {}
    for (start, _), term in matcher.occurrences(page.text):
        rows.setdefault(page.line_at(start), set()).add(term.label)
    first = page.line_at(0)
    return max(
        rows, key=lambda row: (row != first, sum(weights.get(one, 0) for one in rows[row])), default=None
    )


def _day(nanoseconds: float) -> str:
    try:
        return date.fromtimestamp(nanoseconds / 1e9).isoformat()
    except (ValueError, OverflowError, OSError):
        return ""


def _loaded(catalog: Catalog, ranking: Sequence[Ranked], scope: Scope) -> Iterator[_Found]:
    for at in range(0, len(ranking), _BATCH):
        batch = ranking[at : at + _BATCH]
        pages = catalog.documents.pages(ranked.page for ranked in batch)
        documents = {document_of(page) for page in pages}
        holding = catalog.files.holding(documents)
        about = catalog.documents.described(documents)
        for ranked in batch:
            document = document_of(ranked.page)
            files = [
                file for file in holding.get(document, ()) if scope.files is None or file.id in scope.files
            ]
            if files and ranked.page in pages and document in about:
                yield _Found(ranked, pages[ranked.page], files, about[document])
