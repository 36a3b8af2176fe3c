"""A question's way from the library's pages to a cited answer."""

import re
import threading
from collections.abc import Generator, Iterator, Sequence
from contextlib import AbstractContextManager, closing
from itertools import takewhile
from typing import Protocol

import numpy as np

from retrieval.answer.address import Address
from retrieval.answer.backends import Backends
from retrieval.answer.chat import Ending, Message, Traits
from retrieval.answer.citations import find_citations
from retrieval.answer.evidence import Exhibit, fit, jpeg, named
from retrieval.encode.hub import Downloader, locate
from retrieval.errors import AnswerFailed, Closed, ModelUnavailable, Refused, Unreadable
from retrieval.process.child import Child, Recipe
from retrieval.records import Answer, Download, Model, Outgoing, Pixels, Place, Results
from retrieval.settings import Settings
from retrieval.text.reports import UNCONFIRMED

BEST_PAGES = 4
MOST_PAGES = 20
_PATIENCE = 3600
"""Seconds between pieces. A model on a CPU reads for minutes before its first word."""
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


class Pages(Protocol):
    def settings(self) -> Settings: ...
    def search(self, query: str, *, limit: int, sendable_only: bool = False) -> Results: ...
    def image(self, place: Place, longest: int, *, sendable_only: bool = False) -> Pixels: ...
    def text(self, place: Place, *, sendable_only: bool = False) -> str: ...
    def may_send(self, place: Place) -> bool: ...


class Backend(Protocol):
    def traits(self) -> Traits: ...
    def reply(self, messages: Sequence[Message], context: int) -> Iterator[str | Ending]: ...


class Answerer:
    """Any thread but the window's may call: each method can wait on a model, a server or the keyring."""

    def __init__(self, source: Pages) -> None:
        self._source = source
        self._backends = Backends()

    def outgoing(self, question: str, pages: Sequence[Place] | None = None) -> Outgoing:
        """Sends no page. A server on this machine is asked whether it relays, and must be reachable."""
        settings, traits = self._source.settings(), Traits()
        if settings.answer_url and Address(settings.answer_url).local:
            with self._backend(settings, threading.Event()) as backend:
                traits = backend.remote().traits()
        return self._outgoing(question, pages, settings, traits)

    def ask(
        self,
        question: str,
        pages: Sequence[Place] | None = None,
        history: Sequence[Answer] = (),
        stop: threading.Event | None = None,
    ) -> Iterator[Download | str | Answer]:
        """Yields a download's progress, the text in pieces, then the `Answer`.

        After `stop` is set, the `Answer` holds the text so far; if there is none, there is no `Answer`.
        """
        if not question.strip():
            raise Refused("The question is empty.")
        settings, stop = self._source.settings(), stop or threading.Event()
        if not settings.answer_url:
            # Chosen first, so that a question with no pages costs no download and no loading.
            pages = _some_pages(self._outgoing(question, pages, settings, Traits()))
        text, cut_short = "", False
        notices: list[str] = []
        try:
            if not settings.answer_url and not _located(settings):
                with self._backends.running(Recipe(Downloader), stop) as downloader:
                    yield from downloader.remote().download(settings.answer_model)
            with self._backend(settings, stop) as backend:
                traits = backend.remote().traits()
                context = traits.within(settings.answer_context)
                outgoing = self._outgoing(question, pages, settings, traits)
                turns = self._sendable_turns(history, outgoing, notices)
                exhibits = self._exhibits(outgoing, traits.longest, stop, notices)
                evidence = fit(question, exhibits, turns, context, traits.longest)
                notices += evidence.notices
                with _ending(backend.remote(_PATIENCE).reply(evidence.messages, context)) as reply:
                    for item in reply:
                        if isinstance(item, Ending):
                            cut_short = item.cut_short
                        elif piece := _CONTROLS.sub("", item if text else item.lstrip()):
                            text += piece
                            yield piece
                        _heed(stop)
                if backend.notice:
                    notices.append(backend.notice)
        except Closed:
            if not stop.is_set():
                raise
            if not text:
                return
            notices.append("The answer was stopped before its end.")
        if cut_short:
            if not text:
                raise AnswerFailed(
                    f"{settings.answer_model} reached its length limit before it began to answer, as a model "
                    "that thinks first can. Send fewer pages, or choose a model that does not think."
                )
            notices.append("The answer reached the model's length limit.")
        if not text:
            raise AnswerFailed(f"{settings.answer_model} gave an empty answer. Ask again, or in other words.")
        yield Answer(
            question, text, tuple(evidence.texts), find_citations(text, evidence.texts), tuple(notices)
        )

    def check(self) -> str:
        """Has the model reply to a blank picture, which tries address, key, model and vision."""
        settings = self._source.settings()
        if not settings.answer_url and not _located(settings):
            return f"{settings.answer_model} is not on this machine yet. The first question downloads it."
        with self._backend(settings, threading.Event()) as backend:
            traits = backend.remote().traits()
            if settings.answer_url:
                blank = jpeg(np.full((64, 64, 3), 255, np.uint8), 64)
                test = [Message("user", (blank, "Reply with the one word OK."))]
                context = traits.within(settings.answer_context)
                with _ending(backend.remote(_PATIENCE).reply(test, context)) as reply:
                    next(filter(None, reply))
        return f"{settings.answer_model} is ready on {_destination(settings, traits)[0]}."

    def store_key(self, key: str) -> None:
        """Keeps the key in the system keyring, for the present server alone. An empty key deletes it."""
        if not (url := self._source.settings().answer_url):
            raise Refused("A key belongs to a server. Set answer.url first.")
        Address(url).store_key(key)

    def close(self) -> None:
        self._backends.close()

    def _backend(self, settings: Settings, stop: threading.Event) -> AbstractContextManager[Child[Backend]]:
        if settings.answer_url:
            server = Recipe(_server, settings.answer_url, settings.answer_api, settings.answer_model)
            return self._backends.running(server, stop)
        if not (model := _located(settings)):
            raise AnswerFailed(f"{settings.answer_model} is not on this machine.")
        return self._backends.running(Recipe(_embedded, model, settings.device), stop, keep=True)

    def _outgoing(
        self, question: str, pages: Sequence[Place] | None, settings: Settings, traits: Traits
    ) -> Outgoing:
        destination, leaves = _destination(settings, traits)
        if pages is not None and len(pages) > MOST_PAGES:
            raise Refused(f"A question takes at most {MOST_PAGES} pages, and this one has {len(pages)}.")
        if leaves and settings.folders_unconfirmed:
            raise AnswerFailed(UNCONFIRMED)
        chosen = [*dict.fromkeys(self._best_pages(question, False) if pages is None else pages)]
        withheld = tuple(place for place in chosen if leaves and not self._source.may_send(place))
        if pages is None and leaves and (withheld or settings.folders_never_send):
            chosen = self._best_pages(question, True)  # The first search only told what is withheld.
        return Outgoing(
            tuple(place for place in chosen if place not in withheld), destination, leaves, withheld
        )

    def _best_pages(self, question: str, sendable_only: bool) -> list[Place]:
        results = self._source.search(question, limit=BEST_PAGES, sendable_only=sendable_only)
        return [hit.place for hit in results.hits if not hit.pageless]

    def _sendable_turns(
        self, history: Sequence[Answer], outgoing: Outgoing, notices: list[str]
    ) -> list[Answer]:
        """An answer can quote its pages and every answer before it, so all after a private one stay too."""
        if not outgoing.leaves_machine:
            return list(history)
        turns = list(takewhile(lambda turn: all(map(self._source.may_send, turn.pages)), history))
        if len(turns) < len(history):
            notices.append('Earlier answers that may draw on a "never send" folder were withheld.')
        return turns

    def _exhibits(
        self, outgoing: Outgoing, longest: int, stop: threading.Event, notices: list[str]
    ) -> list[Exhibit]:
        if outgoing.withheld:
            notices.append(f'Withheld by a "never send" mark: {named(outgoing.withheld)}.')
        exhibits = []
        for place in _some_pages(outgoing):
            text, pixels = "", None
            try:
                text = self._source.text(place, sendable_only=outgoing.leaves_machine)
                pixels = self._source.image(place, longest, sendable_only=outgoing.leaves_machine)
            except Unreadable as error:
                outcome = "Only the text was sent of" if text.strip() else "Left out"
                notices.append(f"{outcome} {named([place])}, which cannot be read: {error}")
            if text.strip() or pixels is not None:
                exhibits.append(Exhibit(place, text, pixels))
            _heed(stop)
        if not exhibits:
            raise AnswerFailed(f"None of the pages can be read. {notices[-1]}")
        return exhibits


def _server(url: str, api: str, model: str) -> Backend:
    from retrieval.answer.server import Server

    return Server(url, api, model)


def _embedded(model: Model, device: str) -> Backend:
    from retrieval.answer.embedded import Embedded

    return Embedded(model, device)


def _located(settings: Settings) -> Model | None:
    try:
        return locate(settings.answer_model)
    except ModelUnavailable as error:
        raise AnswerFailed(str(error)) from error


def _destination(settings: Settings, traits: Traits) -> tuple[str, bool]:
    """Where pages go, and whether that is off this machine."""
    if not settings.answer_url:
        return "this machine", False
    address = Address(settings.answer_url)
    if traits.relayed_to:
        return f"{traits.relayed_to}, by way of {address.origin}", True
    return address.origin, not address.local


def _some_pages(outgoing: Outgoing) -> tuple[Place, ...]:
    if outgoing.pages:
        return outgoing.pages
    if outgoing.withheld:
        raise AnswerFailed(f'Nothing went to {outgoing.destination}: every page is marked "never send".')
    raise AnswerFailed("There is no page to answer from. Ask in other words, or choose pages.")


def _ending(reply: Iterator[str | Ending]) -> AbstractContextManager[Iterator[str | Ending]]:
    """A reply that is left early must stop its process at once, and not whenever it is collected."""
    assert isinstance(reply, Generator)
    return closing(reply)


def _heed(stop: threading.Event) -> None:
    if stop.is_set():
        raise Closed("Stopped")
