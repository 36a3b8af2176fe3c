"""Where a document's links lead in the library, and which notes link to it. Nothing is stored for either."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from urllib.parse import quote, unquote

from retrieval.errors import Unreadable
from retrieval.read.formats import FORMATS, MEGABYTE
from retrieval.records import Backlink, Heading, Link, Place, Target
from retrieval.search.viewer import Viewer
from retrieval.store.catalog import Catalog
from retrieval.store.ids import document_of
from retrieval.store.stats import is_placeholder
from retrieval.text.addresses import is_elsewhere, without_file_scheme
from retrieval.text.terms import fold

_NOTES = [suffix for suffix, form in FORMATS.items() if form.kind == "note"]
_LARGEST_NOTE = 4 * MEGABYTE
_PAGE = re.compile(r"page=([0-9]{1,6})\b")


class Links:
    def __init__(self, catalog: Catalog, viewer: Viewer) -> None:
        self._catalog, self._viewer = catalog, viewer

    def outline(self, path: Path) -> tuple[Heading, ...]:
        self._viewer.page(first := Place(path, 1))
        return self._viewer.read(first, lambda reader: reader.outline(path))

    def on(self, place: Place) -> tuple[Link, ...]:
        self._viewer.page(place)
        headings = cache(lambda: {_slug(heading.title) for heading in self.outline(place.path)})

        def target(link: Link) -> Target | None:
            if link.page:
                return Target(Place(place.path, link.page), link.top)
            found = self._target(place.path, link.address)
            if found and (found.place.path != place.path or not found.heading):
                return found
            if is_elsewhere(link.address) or (link.address.startswith("[[") and not found):
                return None
            # A book's or a web page's own anchors are not kept, but a table of contents repeats the headings.
            named = (
                name for name in (found and found.heading, link.label) if name and _slug(name) in headings()
            )
            return next((Target(Place(place.path, 1), heading=name) for name in named), None)

        links = self._viewer.read(place, lambda reader: reader.links(place.path, place.page))
        return tuple(replace(link, target=target(link)) for link in links)

    def follow(self, target: Target) -> Target:
        """Without its heading, which decides the page and the height. One that is gone leads to the page."""
        path, first = target.place.path, target.place.page
        for heading in self.outline(path) if target.heading else ():
            if heading.page >= first and _slug(heading.title) == _slug(target.heading):
                return Target(Place(path, heading.page), self._top(path, heading))
        return replace(target, heading="")

    def to(self, path: Path) -> tuple[Backlink, ...]:
        """One for each page of another note that links here."""
        document = document_of(self._viewer.page(Place(path, 1)).id)
        names = [path.stem, *self._catalog.names.aliases(document)]
        spellings = [re.escape(one) for name in names for one in (name, quote(name, errors="replace"))]
        # Only the notes that hold a name, between the marks that a link puts around it, are worth parsing.
        likely = re.compile(rf"[\[/(<:|] *(?:{'|'.join(spellings)}) *[\]|#)>.]", re.IGNORECASE)
        found: dict[Place, Backlink] = {}
        for note in sorted(self._catalog.names.with_suffix(_NOTES, _LARGEST_NOTE)):
            with suppress(OSError, Unreadable):
                if note != path and not is_placeholder(note.stat()) and likely.search(_typed(note)):
                    for backlink in self._backlinks(note, path, likely):
                        found.setdefault(backlink.place, backlink)
        return tuple(found.values())

    def _backlinks(self, note: Path, path: Path, likely: re.Pattern[str]) -> Iterator[Backlink]:
        for page, address, passage in self._viewer.read(Place(note, 1), lambda reader: reader.mentions(note)):
            target = self._target(note, address) if likely.search(f"({address})") else None
            if target and target.place.path == path:
                yield Backlink(Place(note, page), passage)

    def _top(self, path: Path, heading: Heading) -> float:
        if heading.top is not None:
            return heading.top
        return self._viewer.read(
            Place(path, 1), lambda reader: reader.top_of(path, heading.page, heading.title)
        )

    def _target(self, source: Path, address: str) -> Target | None:
        if address.startswith("[["):
            # Programs disagree on which side of the bar is the label.
            for side in address[2:-2].split("|"):
                name, _, part = side.partition("#")
                if path := self._called(source, name.strip()):
                    return _within(path, part.rpartition("#")[2])
            return None
        if is_elsewhere(address):
            return None
        name, _, part = without_file_scheme(address).replace("::", "#").partition("#")
        name = unquote(name)
        path = self._beside(source, name) or self._called(source, name)
        return _within(path, unquote(part)) if path else None

    def _beside(self, source: Path, name: str) -> Path | None:
        if not name or "\0" in name:
            return None
        path = Path(os.path.normpath(source.parent / name))
        # Looking at a path on another machine would already contact it.
        file = self._catalog.files.at(path) if path.anchor == source.anchor else None
        return file.path if file and file.document else None

    def _called(self, source: Path, name: str) -> Path | None:
        """Of several, the nearest to the `source`, and a note before any other kind."""
        if not name:
            return source

        def distance(path: Path) -> tuple[int, bool, int, Path]:
            shared = len({*path.parents} & {*source.parents})
            return -shared, path.suffix.lower() not in _NOTES, len(path.parts), path

        return min(self._catalog.names.called(name.lstrip("/")), key=distance, default=None)


def _within(path: Path, part: str) -> Target:
    page = _PAGE.match(part)
    return Target(Place(path, max(int(page[1]), 1))) if page else Target(Place(path, 1), heading=part)


def _slug(title: str) -> str:
    return re.sub(r"[\W_]+", "", fold(title)) or title


def _typed(note: Path) -> str:
    return note.read_bytes().decode(errors="replace")
