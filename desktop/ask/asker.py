"""One question's course: which model, which pages, the user's consent if they would leave, then the stream."""

import threading
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from desktop import wording
from desktop.ask.first import FirstChoice
from desktop.bridge import Bridge
from desktop.messages import Question
from retrieval import Library
from retrieval.records import Answer, Download, ModelInfo, Outgoing, Place, Progress
from retrieval.text.display import by_document, plain

_LANE = "ask"


_Item = Download | Progress | str | Answer


@dataclass(frozen=True)
class _Request:
    question: str
    history: Sequence[Answer]
    outgoing: Callable[[Library], Outgoing]
    send: Callable[[Library, Sequence[Place], threading.Event | None], Iterable[_Item]]


class Asker(QObject):
    progressed = Signal(str)
    sent = Signal(str)
    piece = Signal(str)
    answered = Signal(Answer)
    failed = Signal(str)
    ended = Signal()
    """Comes last, however the question went."""

    def __init__(self, bridge: Bridge, owner: QWidget) -> None:
        super().__init__(owner)
        self._bridge, self._owner = bridge, owner
        self._stop: threading.Event | None = None
        self._agreed: set[tuple[str, Place]] = set()
        bridge.jobs.freed.connect(lambda lane: self._end() if lane == _LANE else None)

    @property
    def busy(self) -> bool:
        return self._stop is not None

    def ask(
        self,
        question: str,
        keep: Sequence[Place],
        history: Sequence[Answer],
        within: Callable[[Library], str | Path | Sequence[Place]],
    ) -> None:
        self._begin(
            _Request(
                question,
                history,
                lambda library: library.outgoing(question, None, history, within=within(library), keep=keep),
                lambda library, pages, stop: library.ask(question, pages, history, stop),
            )
        )

    def summarise(self, document: Path) -> None:
        self._begin(
            _Request(
                f"Summarise {document.name}",
                (),
                lambda library: library.outgoing_summary(document),
                lambda library, pages, stop: library.summarise(document, pages, stop),
            )
        )

    def stop(self) -> None:
        if self._stop:
            self._stop.set()
            self._bridge.jobs.cancel("outgoing")
            if not self._bridge.jobs.busy(_LANE):
                self._end()

    def abandon(self) -> None:
        """Drops the question in flight with what it has brought, and the consent given so far."""
        self._bridge.jobs.cancel(_LANE)
        self.stop()
        self._agreed.clear()

    def _begin(self, request: _Request) -> None:
        def offer(models: list[ModelInfo]) -> None:
            if absent := [model for model in models if model.role == "answer" and not model.present]:
                choice = FirstChoice(self._bridge, self._owner, absent[0])
                choice.accepted.connect(lambda: self._choose_pages(request))
                choice.rejected.connect(self._end)
            else:
                self._choose_pages(request)

        self._stop = threading.Event()
        self.progressed.emit("Choosing pages…")
        self._bridge.run(lambda library: library.models(), offer, self._refuse, "outgoing")

    def _choose_pages(self, request: _Request) -> None:
        self._bridge.run(
            request.outgoing, lambda outgoing: self._confirm(request, outgoing), self._refuse, "outgoing"
        )

    def _confirm(self, request: _Request, outgoing: Outgoing) -> None:
        history = request.history
        # Earlier answers quote their pages, so those count as leaving too.
        quoted = [place for answer in history for place in answer.pages if place not in outgoing.pages]
        leaving = {(outgoing.destination, place) for place in (*outgoing.pages, *quoted)}
        if not (outgoing.leaves_machine and outgoing.pages) or leaving <= self._agreed:
            self._send(request, outgoing)
            return
        detail = (
            f"Your question and these pages, as pictures and text, will go to {plain(outgoing.destination)}."
        )
        if history:
            detail += " So will the earlier questions and answers of this conversation."
        if outgoing.withheld:
            kept = wording.count(len(outgoing.withheld), "page")
            detail += f" Kept back, from folders marked “never send”: {kept}."
        listing = "\n".join(
            f"{plain(path.name)}, {pages}, in {wording.folder(path.parent)}"
            for path, pages in by_document(outgoing.pages)
        )
        title = f"Send {wording.count(len(outgoing.pages), 'page')} off this machine?"
        consent = Question(self._owner, title, detail, "Send", listing)
        consent.accepted.connect(lambda: self._agreed.update(leaving))
        consent.accepted.connect(lambda: self._send(request, outgoing))
        consent.rejected.connect(self._end)

    def _send(self, request: _Request, outgoing: Outgoing) -> None:
        # Exactly the pages that the user saw. With none, the withheld ones let the library say why.
        pages, stop = outgoing.pages or outgoing.withheld[:1], self._stop
        self.sent.emit(request.question)
        self.progressed.emit(f"Reading {wording.count(len(outgoing.pages), 'page')}…")
        self._bridge.stream(
            lambda library: request.send(library, pages, stop),
            self._receive,
            self.failed.emit,
            _LANE,
        )

    def _receive(self, item: _Item) -> None:
        if isinstance(item, Download):
            self.progressed.emit(wording.download(item) if item.done != item.total else "Loading the model…")
        elif isinstance(item, Progress):
            self.progressed.emit(f"Summarising, step {item.done + 1} of {item.total}…")
        elif isinstance(item, Answer):
            self.answered.emit(item)
        else:
            self.progressed.emit("Answering…")
            self.piece.emit(item)

    def _refuse(self, reason: str) -> None:
        self.failed.emit(reason)
        self._end()

    def _end(self) -> None:
        self._stop = None
        self.ended.emit()
