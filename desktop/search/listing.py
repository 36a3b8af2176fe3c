"""What is asked of the library, and its results as rows. No widgets: this runs in jobs."""

from collections.abc import Iterable, Set
from dataclasses import dataclass
from pathlib import Path

from desktop import wording
from desktop.page.view import BY_WORDS, View
from desktop.search.picture import Picture
from retrieval import Library, stages
from retrieval.paths import found_on_disk
from retrieval.records import Box, Hit, Place, Results
from retrieval.text.display import plain


@dataclass(frozen=True)
class SearchRequest:
    text: str = ""
    filters: str = ""
    using: tuple[str, ...] | None = None
    exhaustive: bool = False
    as_typed: bool = False
    like: Place | None = None
    """Look for pages like this one, or like `region` of it, instead of for `text`."""
    region: Box | None = None
    picture: Picture | None = None
    """Look for the page that this shows, instead of for `text`."""

    @property
    def by_example(self) -> bool:
        return bool(self.like or self.picture)

    @property
    def query(self) -> str:
        # The text goes last, where a half-typed word counts as a prefix and an open quote takes no filter.
        return f"{self.filters} {self.text}" if self.filters else self.text

    @property
    def starts_with_keywords(self) -> bool:
        """Its first step is quick, since it waits for no model."""
        quick = any(stage in stages.immediate() for stage in stages.ranking(self.using))
        return quick and not (self.by_example or self.exhaustive)

    def final(self, library: Library, limit: int) -> Results:
        if self.picture:
            return library.search_picture(self.picture.file, limit=limit)
        if self.like:
            return library.similar(self.like, self.region, limit)
        return library.search(
            self.query, using=self.using, limit=limit, exhaustive=self.exhaustive, as_typed=self.as_typed
        )

    def steps(self, library: Library, limit: int) -> Iterable[Results]:
        if self.by_example:
            return [self.final(library, limit)]
        return library.search_steps(
            self.query, using=self.using, limit=limit, exhaustive=self.exhaustive, as_typed=self.as_typed
        )


@dataclass(frozen=True)
class HitRow:
    hit: Hit
    view: View
    others: int = 0
    """How many more hits its document has, where hits are grouped."""
    unfolded: bool = False
    nested: bool = False
    whole: bool = False
    """It stands for its document, in a list of documents."""


@dataclass(frozen=True)
class Listing:
    request: SearchRequest
    results: Results
    rows: list[HitRow]
    names: list[str]
    """What a screen reader says for each row."""
    positions: dict[Place, int]


def flags(hit: Hit) -> list[str]:
    named = {
        "offline": hit.offline,
        "closest match": hit.closest,
        "weak match": hit.weak and not hit.closest,
        f"in {len(hit.other_places) + 1} places": bool(hit.other_places),
    }
    return [name for name, applies in named.items() if applies]


def arrange(request: SearchRequest, results: Results, unfolded: Set[Path] | None) -> Listing:
    """With `unfolded`, each document is its best hit, followed by its others only if it is in that set."""
    documents: dict[Path, list[Hit]] = {}
    for hit in results.hits:
        documents.setdefault(hit.path, []).append(hit)
    saved = {path: 0 if hits[0].offline else _saved(path) for path, hits in documents.items()}
    reached = [stage for stage in stages.ranking() if results.coverage.get(stage.name)]
    # A model's heatmap of a passing hit would hold up the query, which needs the same model.
    using = request.using if results.final else BY_WORDS

    def view(hit: Hit) -> View:
        rankers = tuple(stage.name for stage in reached if stage.keeps_up or stage.name in hit.matched)
        return View(
            hit.place, results.query, using, saved[hit.path], rankers, region=hit.region, weak=hit.weak
        )

    rows: list[HitRow] = []
    if results.documents is not None:
        rows += plain_rows(results.hits)
    elif unfolded is None:
        rows += [HitRow(hit, view(hit)) for hit in results.hits]
    else:
        for path, (best, *others) in documents.items():
            rows.append(HitRow(best, view(best), len(others), path in unfolded))
            if path in unfolded:
                rows += [HitRow(hit, view(hit), nested=True) for hit in others]
    positions = {row.view.place: position for position, row in enumerate(rows)}
    return Listing(request, results, rows, [_name(row) for row in rows], positions)


def plain_rows(hits: Iterable[Hit]) -> list[HitRow]:
    """For documents that were listed, and so have no heat."""
    return [
        HitRow(hit, View(hit.place, saved=0 if hit.offline else _saved(hit.path)), whole=True) for hit in hits
    ]


def _name(row: HitRow) -> str:
    others = [wording.count(row.others, "more page")] if row.others else []
    about = (
        plain(row.hit.title),
        wording.place(row.view.place),
        wording.dated(row.hit),
        *flags(row.hit),
        *others,
    )
    return ", ".join(filter(None, about)) + f". {row.hit.snippet}"


def _saved(path: Path) -> int:
    return found.st_mtime_ns if (found := found_on_disk(path)) else 0
