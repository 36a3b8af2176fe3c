"""What answering needs of the library, and a page as the model and the checker get it."""

from typing import Protocol

from retrieval.answer.checking.printout import Printout
from retrieval.errors import Refused, Unreadable
from retrieval.records import Pixels, Place, Results, Word
from retrieval.settings import Settings


class PageSource(Protocol):
    def settings(self) -> Settings: ...
    def search(
        self, query: str, *, limit: int, exhaustive: bool = False, sendable_only: bool = False
    ) -> Results: ...
    def image(self, place: Place, longest: int, *, sendable_only: bool = False) -> Pixels: ...
    def text(self, place: Place, *, sendable_only: bool = False) -> str: ...
    def words(self, place: Place) -> tuple[Word, ...]: ...
    def has_unread_pictures(self, place: Place) -> bool: ...
    def may_send(self, place: Place) -> bool: ...


def printout_of(source: PageSource, place: Place) -> Printout:
    """A page that cannot be drawn is checked by its text, and one that has left the library not at all."""
    text, unread = "", True
    try:
        text, unread = source.text(place), source.has_unread_pictures(place)
        return Printout(place, text, source.words(place), unread)
    except (Unreadable, Refused):
        return Printout(place, text, (), unread)
