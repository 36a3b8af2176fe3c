"""A question's way from the library's pages to a cited answer."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from retrieval.answer.address import Address
from retrieval.answer.backends import Backends
from retrieval.answer.chat import SMALL, Message, Traits
from retrieval.answer.choosing import Chooser, Question
from retrieval.answer.citations import check
from retrieval.answer.evidence import PICTURED, fit, jpeg, named
from retrieval.answer.pages import PageSource, printout_of
from retrieval.answer.sitting import Backend, Sitting
from retrieval.answer.summary import summarise
from retrieval.encode.hub import Downloader, locate
from retrieval.errors import AnswerFailed, Closed, ModelUnavailable, Refused
from retrieval.process.child import Child, Recipe
from retrieval.records import Answer, Download, Model, Outgoing, Place, Progress, Within
from retrieval.settings import Settings

if TYPE_CHECKING:
    from retrieval.answer.server import Server

_Piece = TypeVar("_Piece")
_INSTEAD = "Or answer with a server such as Ollama or LM Studio, by setting answer.url and answer.model."


class Answerer:
    """Any thread but the window's may call: each method can wait on a model, a server or the keyring."""

    def __init__(self, source: PageSource) -> None:
        self._source = source
        self._backends = Backends()

    def outgoing(
        self,
        question: str,
        pages: Sequence[Place] | None = None,
        history: Sequence[Answer] = (),
        within: Within = "",
        keep: Sequence[Place] = (),
    ) -> Outgoing:
        return self._chooser().for_question(Question(question, pages, history, within, keep))

    def outgoing_summary(self, path: Path) -> Outgoing:
        return self._chooser().for_summary(path, None)

    def ask(
        self,
        question: str,
        pages: Sequence[Place] | None = None,
        history: Sequence[Answer] = (),
        stop: threading.Event | None = None,
        within: Within = "",
        keep: Sequence[Place] = (),
    ) -> Iterator[Download | str | Answer]:
        """Yields a download's progress, the text in pieces, then the `Answer`.

        After `stop` is set, the `Answer` holds the text so far; if there is none, there is no `Answer`.
        """
        if not question.strip():
            raise Refused("The question is empty.")

        def converse(
            sitting: Sitting,
            backend: Child[Backend],
            chooser: Chooser,
            traits: Traits,
            chosen: Sequence[Place],
        ) -> Iterator[str]:
            if len(turns := chooser.sendable_turns(history)) < len(history):
                sitting.notices.append(
                    'Earlier answers that may draw on a "never send" folder were withheld.'
                )
            longest = traits.longest if len(chosen) <= PICTURED else SMALL
            exhibits = [one for place in chosen if (one := sitting.exhibit(place, longest, chooser.leaves))]
            if not exhibits:
                raise AnswerFailed(f"None of the pages can be read. {sitting.notices[-1]}")
            evidence = fit(question, exhibits, turns, chooser.context, longest)
            sitting.notices += evidence.notices
            sitting.pages, sitting.text_only = list(evidence.texts), list(evidence.text_only)
            yield from sitting.answer(backend, evidence.messages, chooser.context)

        asked = Question(question, pages, history, within, keep)
        yield from self._answer(question, lambda chooser: chooser.for_question(asked), converse, stop)

    def summarise(
        self, path: Path, pages: Sequence[Place] | None = None, stop: threading.Event | None = None
    ) -> Iterator[Download | Progress | str | Answer]:
        """As `ask`, with the progress of the steps before the last."""
        return self._answer(
            f"Summarise {path.name}",
            lambda chooser: chooser.for_summary(path, pages),
            lambda sitting, backend, chooser, _, chosen: summarise(
                self._source, sitting, backend, chooser, chosen
            ),
            stop,
        )

    def check(self) -> str:
        """Has the model reply to a blank picture, which tries address, key, model and vision."""
        settings, stop = self._source.settings(), threading.Event()
        if not settings.answer_url and not _located(settings):
            return f"{settings.answer_model} is not on this machine yet. The first question downloads it."
        with self._backend(settings, stop) as backend:
            chooser = Chooser(self._source, settings, backend.remote().traits())
            if settings.answer_url:
                blank = jpeg(np.full((64, 64, 3), 255, np.uint8), 64)
                test = [Message("user", (blank, "Reply with the one word OK."))]
                with closing(Sitting(self._source, stop).reply(backend, test, chooser.context)) as reply:
                    next(reply, "")
        return f"{settings.answer_model} is ready on {chooser.destination}."

    def vision_models(self, url: str) -> list[str]:
        with self._backends.running(Recipe(_server, url, "auto", ""), threading.Event()) as server:
            return server.remote().vision_models()

    def store_key(self, key: str, url: str = "") -> None:
        """Keeps the key in the system keyring, for that server alone. An empty key deletes it."""
        if not (url := url or self._source.settings().answer_url):
            raise Refused("A key belongs to a server. Set answer.url first.")
        Address(url).store_key(key)

    def close(self) -> None:
        self._backends.close()

    @contextmanager
    def _backend(self, settings: Settings, stop: threading.Event) -> Iterator[Child[Backend]]:
        if settings.answer_url:
            server = Recipe(_server, settings.answer_url, settings.answer_api, settings.answer_model)
            with self._backends.running(server, stop, keep=True) as child:
                if child.running:
                    child.remote().renew()
                yield child
        elif model := _located(settings):
            with self._backends.running(
                Recipe(_embedded, model, settings.device), stop, keep=True
            ) as embedded:
                yield embedded
        else:
            raise AnswerFailed(f"{settings.answer_model} is not on this machine.")

    def _chooser(self) -> Chooser:
        """Sends no page. A server on this machine is asked whether it relays, and must be reachable."""
        settings, traits = self._source.settings(), Traits()
        if settings.answer_url and Address(settings.answer_url).local:
            with self._backend(settings, threading.Event()) as backend:
                traits = backend.remote().traits()
        return Chooser(self._source, settings, traits)

    def _answer(
        self,
        question: str,
        choose: Callable[[Chooser], Outgoing],
        converse: Callable[[Sitting, Child[Backend], Chooser, Traits, Sequence[Place]], Iterator[_Piece]],
        stop: threading.Event | None,
    ) -> Iterator[Download | _Piece | Answer]:
        settings, stop = self._source.settings(), stop or threading.Event()
        sitting = Sitting(self._source, stop)
        try:
            if not settings.answer_url and not _located(settings):
                # Chosen first, so that a question with no pages costs no download.
                _some_pages(choose(Chooser(self._source, settings, Traits())))
                yield from self._download(settings, stop)
            with self._backend(settings, stop) as backend:
                chooser = Chooser(self._source, settings, traits := backend.remote().traits())
                outgoing = choose(chooser)
                if outgoing.withheld:
                    sitting.notices.append(f'Withheld by a "never send" mark: {named(outgoing.withheld)}.')
                yield from converse(sitting, backend, chooser, traits, _some_pages(outgoing))
                if backend.notice:
                    sitting.notices.append(backend.notice)
        except Closed:
            if not stop.is_set():
                raise
            if not sitting.text:
                return
            sitting.notices.append("The answer was stopped before its end.")
            sitting.cut_short = False
        yield self._checked(question, sitting, settings.answer_model)

    def _download(self, settings: Settings, stop: threading.Event) -> Iterator[Download]:
        try:
            with self._backends.running(Recipe(Downloader), stop) as downloader:
                yield from downloader.remote().download(settings.answer_model)
        except AnswerFailed as error:
            raise AnswerFailed(f"{error} Ask again to go on with the download. {_INSTEAD}") from error

    def _checked(self, question: str, sitting: Sitting, model: str) -> Answer:
        if sitting.cut_short:
            if not sitting.text:
                raise AnswerFailed(
                    f"{model} reached its length limit before it began to answer, as a model "
                    "that thinks first can. Send fewer pages, or choose a model that does not think."
                )
            sitting.notices.append("The answer reached the model's length limit.")
        if not sitting.text:
            raise AnswerFailed(f"{model} gave an empty answer. Ask again, or in other words.")
        text, pages, notices = sitting.text, tuple(sitting.pages), tuple(sitting.notices)
        citations, uncited = check(question, text, pages, partial(printout_of, self._source))
        return Answer(question, text, pages, citations, notices, uncited, tuple(sitting.text_only))


def _server(url: str, api: str, model: str) -> "Server":
    from retrieval.answer.server import Server

    return Server(url, api, model)


def _embedded(model: Model, device: str) -> Backend:
    from retrieval.answer.embedded import EmbeddedModel

    return EmbeddedModel(model, device)


def _located(settings: Settings) -> Model | None:
    try:
        return locate(settings.answer_model)
    except ModelUnavailable as error:
        raise AnswerFailed(str(error)) from error


def _some_pages(outgoing: Outgoing) -> tuple[Place, ...]:
    if outgoing.pages:
        return outgoing.pages
    if outgoing.withheld:
        raise AnswerFailed(f'Nothing went to {outgoing.destination}: every page is marked "never send".')
    raise AnswerFailed("There is no page to answer from. Ask in other words, or choose pages.")
