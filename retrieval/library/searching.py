"""The part of `Library` that finds pages."""

from collections import deque
from collections.abc import Iterator, Sequence

from retrieval.errors import Refused
from retrieval.library.arguments import (
    AnyPath,
    absolute,
    absolute_place,
    checked_limit,
    file_content,
)
from retrieval.library.part import Part
from retrieval.records import (
    Box,
    Overview,
    Place,
    Results,
    Shelf,
)

MAX_PICTURE_BYTES = 100 * 2**20


class SearchingMethods(Part):
    def search(
        self,
        query: str,
        *,
        using: Sequence[str] | None = None,
        limit: int = 20,
        exhaustive: bool = False,
        sendable_only: bool = False,
        as_typed: bool = False,
    ) -> Results:
        """With `exhaustive`, every page that holds all the query's words, whatever `limit` says.

        Misspelt words are searched as they were meant, unless `exhaustive` or `as_typed` is set.
        """
        steps = self._engine.searcher.search(
            query, using, checked_limit(limit), exhaustive, sendable_only, as_typed=as_typed
        )
        return deque(steps, maxlen=1).pop()

    def search_steps(
        self,
        query: str,
        *,
        using: Sequence[str] | None = None,
        limit: int = 20,
        exhaustive: bool = False,
        as_typed: bool = False,
    ) -> Iterator[Results]:
        """Keyword hits at once, then each better ranking."""
        return self._engine.searcher.search(
            query, using, checked_limit(limit), exhaustive, in_steps=True, as_typed=as_typed
        )

    def search_picture(
        self, picture: AnyPath | bytes, *, limit: int = 20, sendable_only: bool = False
    ) -> Results:
        """The page that a screenshot or photo shows, given as a path or as the bytes of an image file."""
        if sendable_only and not isinstance(picture, bytes):
            self._engine.viewer.require_unmarked(absolute(picture))
        data = picture if isinstance(picture, bytes) else file_content(absolute(picture), MAX_PICTURE_BYTES)
        if len(data) > MAX_PICTURE_BYTES:
            raise Refused(f"The picture is too large: the limit is {MAX_PICTURE_BYTES // 2**20} MB.")
        return self._engine.pictures.search(data, checked_limit(limit), sendable_only)

    def similar(self, place: Place, region: Box | None = None, limit: int = 20) -> Results:
        return self._engine.similar.to(absolute_place(place), region, checked_limit(limit))

    def related_words(self, query: str) -> list[str]:
        return self._engine.related_words(query)

    # Browsing

    def overview(self) -> Overview:
        return self._engine.browser.overview()

    def complete(self, query: str) -> tuple[Shelf, ...]:
        """The ways to finish the filter that the query ends in."""
        return self._engine.browser.complete(query)

    def note_opened(self, place: Place) -> None:
        self._engine.browser.note_opened(absolute_place(place))

    def forget_opened(self) -> None:
        self._engine.browser.forget_opened()
