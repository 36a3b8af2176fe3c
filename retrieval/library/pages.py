"""The part of `Library` that shows a page, and moves about in a document."""

from collections.abc import Sequence
from pathlib import Path

from retrieval.library.arguments import AnyPath, absolute, absolute_place
from retrieval.library.part import Part
from retrieval.read.formats import format_of
from retrieval.records import (
    Backlink,
    Box,
    Document,
    Heading,
    Heatmap,
    Link,
    Pixels,
    Place,
    Profile,
    Target,
    Word,
)


class PageMethods(Part):
    def about(self, path: AnyPath) -> Document:
        """An indexed file's title, author, own date and number of pages. It may be offline."""
        return self._engine.viewer.about(absolute(path))

    def image(
        self,
        place: Place,
        longest: int = 1500,
        region: Box | None = None,
        *,
        sendable_only: bool = False,
        dark: bool = False,
    ) -> Pixels:
        """With `dark`, a note is light on dark. Indexing never sees those pixels."""
        return self._engine.viewer.image(absolute_place(place), longest, region, sendable_only, dark)

    def words(self, place: Place) -> tuple[Word, ...]:
        return self._engine.viewer.words(absolute_place(place))

    def text(self, place: Place, *, sendable_only: bool = False) -> str:
        return self._engine.viewer.text(absolute_place(place), sendable_only)

    def has_unread_pictures(self, place: Place) -> bool:
        """Whether the page may say more than its text does."""
        return self._engine.viewer.has_unread_pictures(absolute_place(place))

    def line(self, place: Place) -> int | None:
        """The line of the source file at which a note's page starts."""
        return self._engine.viewer.line(absolute_place(place))

    def heatmap(
        self, place: Place, query: str, using: Sequence[str] | None = None, *, rough: bool = False
    ) -> Heatmap:
        """A `rough` one is quicker and does for a thumbnail. It may lack the heat for each word."""
        return self._engine.heatmaps.of(absolute_place(place), query, using, rough)

    def locate(self, place: Place, passage: str) -> tuple[Box, ...]:
        return self._engine.viewer.locate(absolute_place(place), passage)

    def export_pdf(self, places: Sequence[Place]) -> bytes:
        return self._engine.viewer.export([absolute_place(place) for place in places])

    def file_to_open(self, path: AnyPath) -> Path:
        """The file itself, or for one that lies inside another, a read-only copy in the index folder.

        One whose type is not `is_read` may be a program.
        """
        return self._engine.viewer.file_to_open(absolute(path))

    @staticmethod
    def is_read(path: AnyPath) -> bool:
        """Whether files of its type are read. Any other is found by its name alone."""
        return format_of(absolute(path)) is not None

    # Reading a document

    def labels(self, path: AnyPath) -> tuple[str, ...]:
        """For each page, its printed number where that differs, and else ""."""
        return self._engine.navigator.labels(absolute(path))

    def profile(self, path: AnyPath, query: str, using: Sequence[str] | None = None) -> Profile:
        return self._engine.navigator.profile(absolute(path), query, using)

    def occurrences(self, path: AnyPath, text: str) -> tuple[int, ...]:
        """For each page, how often it holds `text`, whatever the case and the accents."""
        return self._engine.navigator.count(absolute(path), text)

    def find(self, place: Place, text: str) -> tuple[tuple[Box, ...], ...]:
        return self._engine.navigator.find(absolute_place(place), text)

    def table(self, place: Place, region: Box) -> list[list[str]]:
        return self._engine.navigator.table(absolute_place(place), region)

    def outline(self, path: AnyPath) -> tuple[Heading, ...]:
        return self._engine.navigator.links.outline(absolute(path))

    def links(self, place: Place) -> tuple[Link, ...]:
        return self._engine.navigator.links.on(absolute_place(place))

    def follow(self, target: Target) -> Target:
        return self._engine.navigator.links.follow(target)

    def backlinks(self, path: AnyPath) -> tuple[Backlink, ...]:
        return self._engine.navigator.links.to(absolute(path))
