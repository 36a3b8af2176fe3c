"""The exchange with a model for one answer: the pages that it is given, and the text that comes back."""

import re
import threading
from collections.abc import Generator, Iterator, Sequence
from contextlib import AbstractContextManager, closing
from typing import Protocol

from retrieval.answer.chat import Ending, Message, Traits
from retrieval.answer.evidence import Exhibit, named
from retrieval.answer.pages import PageSource
from retrieval.errors import Closed, Unreadable
from retrieval.process.child import Child
from retrieval.records import Place

_PATIENCE = 3600
"""Seconds between pieces. A model on a CPU reads for minutes before its first word."""
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


class Backend(Protocol):
    def traits(self) -> Traits: ...
    def reply(self, messages: Sequence[Message], context: int) -> Iterator[str | Ending]: ...


class Sitting:
    def __init__(self, source: PageSource, stop: threading.Event) -> None:
        self._source, self._stop = source, stop
        self.text = ""
        """The answer so far."""
        self.cut_short = False
        self.notices: list[str] = []
        self.pages: list[Place] = []
        """In the order of the numbers that the model cites."""
        self.text_only: list[Place] = []

    def exhibit(self, place: Place, longest: int | None, leaves: bool) -> Exhibit | None:
        """Without `longest`, it has no picture."""
        self._heed()
        text, pixels = "", None
        try:
            text = self._source.text(place, sendable_only=leaves)
            if longest:
                pixels = self._source.image(place, longest, sendable_only=leaves)
        except Unreadable as error:
            outcome = "Only the text was sent of" if text.strip() else "Left out"
            self.notices.append(f"{outcome} {named([place])}, which cannot be read: {error}")
        return Exhibit(place, text, pixels) if text.strip() or pixels is not None else None

    def answer(self, backend: Child[Backend], messages: Sequence[Message], context: int) -> Iterator[str]:
        with closing(self.reply(backend, messages, context)) as pieces:
            for piece in pieces:
                self.text += piece
                yield piece

    def reply(
        self, backend: Child[Backend], messages: Sequence[Message], context: int
    ) -> Generator[str, None, None]:
        begun = False
        with _ending(backend.remote(_PATIENCE).reply(messages, context)) as reply:
            for item in reply:
                if isinstance(item, Ending):
                    self.cut_short = item.cut_short
                elif piece := _CONTROLS.sub("", item if begun else item.lstrip()):
                    begun = True
                    yield piece
                self._heed()

    def _heed(self) -> None:
        if self._stop.is_set():
            raise Closed("Stopped")


def _ending(reply: Iterator[str | Ending]) -> AbstractContextManager[Iterator[str | Ending]]:
    """A reply that is left early must stop its process at once, and not whenever it is collected."""
    assert isinstance(reply, Generator)
    return closing(reply)
