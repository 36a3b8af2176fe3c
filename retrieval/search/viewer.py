"""Shows indexed pages. It has a process of its own, so that it never queues behind indexing."""

import os
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from functools import lru_cache
from pathlib import Path
from typing import TypeVar

from retrieval.errors import ChildFailed, Refused, Unreadable
from retrieval.paths import found_on_disk, on_disk
from retrieval.process.child import Child, Recipe
from retrieval.read.formats import has_rows
from retrieval.read.reader import Reader
from retrieval.records import Box, Caption, Document, Pixels, Place, Reference, Word
from retrieval.store.catalog import Catalog
from retrieval.store.documents import StoredPage
from retrieval.store.ids import document_of, page_id
from retrieval.store.settings_file import SettingsFile
from retrieval.store.stats import is_placeholder
from retrieval.text import citing
from retrieval.text.dates import named_date
from retrieval.text.display import plain
from retrieval.text.reports import NOT_READ, UNCONFIRMED
from retrieval.text.terms import SOFT_HYPHEN, tokens

_SECONDS = 60
_Read = TypeVar("_Read")


class Viewer:
    def __init__(self, home: Path, catalog: Catalog, settings: SettingsFile) -> None:
        self._home, self._catalog, self._settings = home, catalog, settings
        self._reader = self._new_reader()
        self._own_words = lru_cache(maxsize=32)(self._read_words)

    def page(self, place: Place) -> StoredPage:
        file = self._catalog.files.at(place.path)
        if not file or not file.document:
            absent = f"{plain(place.path)} is not in the library" + (
                f": {file.problem or NOT_READ}." if file else "."
            )
            raise Refused(" ".join([absent, *self._catalog.notices]))
        at = page_id(file.document, place.page) if 0 < place.page < 1_000_000 else 0
        if not (page := self._catalog.documents.pages([at]).get(at)):
            raise Refused(f"{plain(place.path.name)} has no page {place.page}.")
        return page

    def about(self, path: Path) -> Document:
        document = document_of(self.page(Place(path, 1)).id)
        about = self._catalog.documents.described([document]).get(document, Document(0))
        return replace(about, date=named_date(about.date, path.name))

    def text(self, place: Place, sendable_only: bool = False) -> str:
        page = self._sendable(place) if sendable_only else self.page(place)
        return page.text.replace(SOFT_HYPHEN, "")

    def line(self, place: Place) -> int | None:
        page = self.page(place)
        return None if has_rows(place.path) else page.line_at(0)

    def may_send(self, place: Place) -> bool:
        """While there is any mark, a page that is not in the library cannot be vouched for."""
        try:
            if self._catalog.withheld.in_force:
                self._sendable(place)
        except Refused:
            return False
        return True

    def image(
        self, place: Place, longest: int, region: Box | None, sendable_only: bool = False, dark: bool = False
    ) -> Pixels:
        page = self._sendable(place) if sendable_only else self.page(place)
        pixels = self.read(place, lambda reader: reader.show(place.path, place.page, longest, region, dark))
        if sendable_only and self._catalog.withheld.in_force:
            # It is drawn from the file, which may have been overwritten with a withheld one since it was read.
            file = self._catalog.files.at(place.path)
            if not (file and file.document == document_of(page.id) and file.unchanged()):
                raise Unreadable("the file has changed since it was indexed")
        return pixels

    def words(self, place: Place) -> tuple[Word, ...]:
        """The page's own words, and those that OCR found elsewhere on it."""
        page = self.page(place)
        own: tuple[Word, ...] = self._own_words(place, page.id)
        boxes = [box for word in own for box in word.boxes]
        recognised = self._catalog.documents.recognised_words(page.id)
        return (
            *own,
            *(word for word in recognised if not any(_centred_in(word.boxes[0], box) for box in boxes)),
        )

    def has_unread_pictures(self, place: Place) -> bool:
        page = self.page(place)
        return page.pictorial and not self._catalog.documents.recognised_words(page.id)

    def locate(self, place: Place, passage: str) -> tuple[Box, ...]:
        words = self.words(place)
        shown = [(token.word, word) for word in words for token in tokens(word.text.replace(SOFT_HYPHEN, ""))]
        wanted = [token.word for token in tokens(passage.replace(SOFT_HYPHEN, ""))]
        blocks = SequenceMatcher(
            None, [text for text, _ in shown], wanted, autojunk=False
        ).get_matching_blocks()
        runs = [shown[start : start + size] for start, _, size in blocks if size >= min(3, len(wanted))]
        return tuple(dict.fromkeys(box for run in runs for _, word in run for box in word.boxes))

    def reference(self, place: Place, quote: str = "") -> Reference:
        page = self.page(place)
        about = self.about(place.path)
        start = re.search(r"\W+".join(re.findall(r"\w+", quote)[:8]), page.text)
        line = page.line_at(start.start() if start else 0)
        return Reference(
            place, about.title, about.author, about.date[:4], page.label, line, has_rows(place.path)
        )

    def export(self, places: Sequence[Place], captions: Sequence[Caption] = ()) -> bytes:
        captions = captions or [Caption(citing.sheet(self.reference(place))) for place in places]
        for place in places:
            _require_present(place.path)
            self._supply(place.path)
        return self._reader.remote(10 * _SECONDS).export(places, captions)

    def read(self, place: Place, call: Callable[[Reader], _Read]) -> _Read:
        _require_present(place.path)
        try:
            self._supply(place.path)
            return call(self._reader.remote(_SECONDS))
        except ChildFailed as error:
            raise Unreadable(f"showing the page {error}") from error

    def file_to_open(self, path: Path) -> Path:
        if on_disk(path) == path:
            return path
        if not self._catalog.files.at(path):
            raise Refused(f"{plain(path)} is not in the library.")
        return self.read(Place(path, 1), lambda reader: reader.hand_out(path))

    def restart(self) -> None:
        before, self._reader = self._reader, self._new_reader()
        self._own_words.cache_clear()
        before.close()

    def close(self) -> None:
        self._reader.close()

    def require_unmarked(self, path: Path) -> None:
        """A marked folder gives one answer for every path in it, so that names cannot be tried out."""
        marks = self._catalog.marks
        if marks.unconfirmed:
            raise Refused(UNCONFIRMED)
        if any(mark.covers(str(path), os.path.realpath(path)) for mark in marks.all):
            raise Refused('That path lies in a folder marked "never send".')

    def _sendable(self, place: Place) -> StoredPage:
        self.require_unmarked(place.path)
        if self._catalog.withheld.among([(page := self.page(place)).id]):
            raise Refused('That page is withheld by a "never send" mark.')
        return page

    def _supply(self, path: Path) -> None:
        file = self._catalog.files.at(path)
        if file and file.document and self._catalog.embeds.has_any(file.document):
            pictures = self._catalog.embeds.files_of(file.document)
            self._reader.remote(_SECONDS).supply(path, {key: one for key, one in pictures.items() if one})

    def _new_reader(self) -> Child[Reader]:
        return Child(Recipe(Reader, self._settings.current.notes_encoding, self._home), idle=120)

    def _read_words(self, place: Place, page: int) -> tuple[Word, ...]:
        """`page` is the cache's key: it changes when the file does."""
        return self.read(place, lambda reader: reader.words(place.path, place.page))


def _require_present(path: Path) -> None:
    if not (found := found_on_disk(path)):
        raise Unreadable("the file is offline")
    if is_placeholder(found):
        raise Unreadable("the file is online-only; download it to see its pages")


def _centred_in(inner: Box, outer: Box) -> bool:
    return (
        outer[0] <= (inner[0] + inner[2]) / 2 <= outer[2]
        and outer[1] <= (inner[1] + inner[3]) / 2 <= outer[3]
    )
