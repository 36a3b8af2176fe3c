"""The part of `Library` that asks a model. It runs in the caller's process, which has the caller's keys."""

import threading
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, cast

from retrieval.library.arguments import AnyPath, absolute
from retrieval.records import Answer, Download, Outgoing, Place, Progress, Speed, Within

if TYPE_CHECKING:
    from retrieval.answer.asking import Answerer
    from retrieval.answer.pages import PageSource


class AskingMethods:
    def outgoing(
        self,
        question: str,
        pages: Sequence[Place] | None = None,
        history: Sequence[Answer] = (),
        *,
        within: Within = "",
        keep: Sequence[Place] = (),
    ) -> Outgoing:
        """What `ask` would send, and to where."""
        return self._answerer.outgoing(question, pages, history, _within(within), keep)

    def ask(
        self,
        question: str,
        pages: Sequence[Place] | None = None,
        history: Sequence[Answer] = (),
        stop: threading.Event | None = None,
        *,
        within: Within = "",
        keep: Sequence[Place] = (),
    ) -> Iterator[Download | str | Answer]:
        """The answer piece by piece, and then whole. Given `pages`, no others are sent.

        Otherwise `keep` goes, with what earlier answers cited and what is found `within` some filters, a
        document's `Path` or a list of pages.
        """
        return self._answerer.ask(question, pages, history, stop, _within(within), keep)

    def outgoing_summary(self, document: AnyPath) -> Outgoing:
        """What `summarise` would send, and to where."""
        return self._answerer.outgoing_summary(absolute(document))

    def summarise(
        self, document: AnyPath, pages: Sequence[Place] | None = None, stop: threading.Event | None = None
    ) -> Iterator[Download | Progress | str | Answer]:
        """As `ask`, in steps that fit the context. Given `pages`, no others are sent."""
        return self._answerer.summarise(absolute(document), pages, stop)

    def check_answering(self) -> str:
        return self._answerer.check()

    def vision_models(self, url: str) -> list[str]:
        """The names of those that a server offers."""
        return self._answerer.vision_models(url)

    def answering_speed(self) -> Speed:
        from retrieval.answer.speed import estimate

        return estimate()

    def store_key(self, key: str, url: str = "") -> None:
        """For the server at `url`, or else at `answer.url`."""
        self._answerer.store_key(key, url)

    @cached_property
    def _answerer(self) -> "Answerer":
        from retrieval.answer.asking import Answerer

        return Answerer(cast("PageSource", self))


def _within(within: Within) -> Within:
    return absolute(within) if isinstance(within, Path) else within
