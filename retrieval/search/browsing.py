"""The library without a query: what is recent, its folders and tags, and the values that a filter can take."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path

from retrieval.records import Hit, Overview, Place, Shelf
from retrieval.search.hits import documents_of
from retrieval.search.scope import KINDS
from retrieval.search.viewer import Viewer
from retrieval.store.catalog import Catalog
from retrieval.store.ids import page_id
from retrieval.store.paths import folded, within
from retrieval.store.scope import Scope
from retrieval.store.settings_file import SettingsFile
from retrieval.text.display import plain
from retrieval.text.periods import ANY, DAYS_BACK, RANGE
from retrieval.text.query import SORTS, Filter, half_typed

_RECENT, _OFFERED = 6, 200
_CODE = re.compile(r"[\d\W_]{8,}")
"""PDFs carry filing numbers among their keywords, and nobody browses by those."""
_Values = Iterable[tuple[str, int | None]]
"""Each with its number of documents, where it has one."""


class Browser:
    """Any thread may call."""

    def __init__(self, catalog: Catalog, settings: SettingsFile, viewer: Viewer) -> None:
        self._catalog, self._shelves, self._settings, self._viewer = (
            catalog,
            catalog.shelves,
            settings,
            viewer,
        )

    def overview(self) -> Overview:
        shelves = self._shelves
        opened = shelves.last_pages(shelves.latest("opened", _RECENT))
        added = [page_id(document, 1) for document in shelves.latest("added", _RECENT)]
        named = {tag: count for tag, count in shelves.tags().items() if not _CODE.fullmatch(tag)}
        tags = tuple(_shelf(Filter("tag", tag), count) for tag, count in _commonest(named))
        return Overview(self._hits(opened), self._hits(added), self._top_folders(), tags)

    def complete(self, query: str) -> tuple[Shelf, ...]:
        if not (typed := half_typed(query)):
            return ()
        before, last = typed
        part = folded(last.value)
        fitting = [(value, count) for value, count in self._values(last.name, part) if part in folded(value)]
        fitting.sort(key=lambda one: not folded(one[0]).startswith(part))
        return tuple(
            _shelf(Filter(last.name, value, last.negated), count, before)
            for value, count in fitting[:_OFFERED]
        )

    def note_opened(self, place: Place) -> None:
        self._viewer.page(place)  # Refuses a page that the library lacks.
        if file := self._catalog.files.at(place.path):
            self._shelves.note_opened(file.id, place.page)

    def forget_opened(self) -> None:
        self._shelves.forget_opened()
        self._catalog.scrubbing.require()

    def _hits(self, pages: list[int]) -> tuple[Hit, ...]:
        return documents_of(self._catalog, pages, Scope())

    def _folders(self) -> dict[str, set[int]]:
        """Each watched folder and all that are in it, with their documents at any depth."""
        roots, held = self._settings.current.folders, defaultdict[str, set[int]](set)
        for folder, documents in self._shelves.tally().folders.items():
            while within(folder, roots):
                held[folder].update(documents)
                if folder == (folder := os.path.dirname(folder)):
                    break
        return held

    def _top_folders(self) -> tuple[Shelf, ...]:
        """The watched ones, and then those directly in them."""
        roots = self._settings.current.folders
        counts = {path: len(documents) for path, documents in self._folders().items()}
        inner = {path: counts[path] for path in counts.keys() - roots if os.path.dirname(path) in roots}
        names = {path: Path(path).name or path for path in (*roots, *inner)}
        if len(roots) > 1:
            names |= {path: os.path.join(names[os.path.dirname(path)], names[path]) for path in inner}
        return tuple(
            Shelf(plain(names[path]), f"{Filter('in', _short(path))} ", count)
            for path, count in [
                *((root, counts[root]) for root in roots if root in counts),
                *_commonest(inner),
            ]
        )

    def _values(self, name: str, part: str) -> _Values:
        match name:
            case "tag":
                return _commonest(self._shelves.tags())
            case "in":
                return self._folder_names(as_paths="/" in part or part.startswith("~"))
            case "type":
                return self._types(with_suffixes=bool(part))
            case "file":
                return dict.fromkeys(self._shelves.names(part, _OFFERED)).items()
            case "sort":
                return dict.fromkeys(SORTS).items()
            case "after" | "before":
                return [(period, None) for period, _ in self._periods("changed", part)]
        start, ranged, end = part.rpartition(RANGE)
        if ranged:
            return [(f"{start}{RANGE}{one}", None) for one, _ in self._periods(name, end) if one > start]
        words = [] if name == "dated" else [*DAYS_BACK, ANY]
        return [*dict.fromkeys(words).items(), *self._periods(name, part)]

    def _folder_names(self, as_paths: bool) -> _Values:
        named = defaultdict[str, set[int]](set)
        for path, documents in self._folders().items():
            named[_short(path) if as_paths else os.path.basename(path)] |= documents
        return _commonest({name: len(documents) for name, documents in named.items() if name})

    def _types(self, with_suffixes: bool) -> _Values:
        tally = self._shelves.tally()
        named = defaultdict(set, slides=set(tally.decks))
        for suffix in tally.suffixes.keys() & KINDS.keys():
            for name in (KINDS[suffix], suffix[1:]) if with_suffixes else (KINDS[suffix],):
                named[name].update(tally.suffixes[suffix])
        return _commonest({name: len(documents) for name, documents in named.items() if documents})

    def _periods(self, event: str, part: str) -> list[tuple[str, int]]:
        """Years, latest first. Once one is typed, its months too."""
        months, counts = self._shelves.months(event), Counter[str]()
        for month, documents in months.items():
            for period in {month[:4], month} if month[:4] == part[:4] else {month[:4]}:
                counts[period] += documents
        return sorted(counts.items(), key=lambda one: (-len(one[0]), one[0]), reverse=True)


def _commonest(counts: dict[str, int]) -> list[tuple[str, int]]:
    return sorted(counts.items(), key=lambda one: (-one[1], one[0]))


def _shelf(chosen: Filter, documents: int | None, before: str = "") -> Shelf:
    return Shelf(plain(chosen.value), f"{before}{chosen} ", documents)


def _short(folder: str) -> str:
    home = str(Path.home())
    return f"~{folder[len(home) :]}" if within(folder, [home]) and len(home) > 1 else folder
