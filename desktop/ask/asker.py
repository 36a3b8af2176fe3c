"""One question's course: which pages, the user's consent if they would leave, then the stream."""

import threading

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from desktop import wording
from desktop.bridge import Bridge
from desktop.messages import Question
from retrieval.records import Answer, Download, Outgoing, Place
from retrieval.text.display import plain

_LANE = "ask"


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

    def ask(self, question: str, pages: list[Place], history: list[Answer]) -> None:
        self._stop = threading.Event()
        self.progressed.emit("Choosing pages…")
        self._bridge.run(
            lambda library: library.outgoing(question, pages or None),
            lambda outgoing: self._confirm(question, outgoing, history),
            self._refuse,
            "outgoing",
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

    def _confirm(self, question: str, outgoing: Outgoing, history: list[Answer]) -> None:
        # Earlier answers quote their pages, so those count as leaving too.
        quoted = [place for answer in history for place in answer.pages if place not in outgoing.pages]
        leaving = {(outgoing.destination, place) for place in (*outgoing.pages, *quoted)}
        if not (outgoing.leaves_machine and outgoing.pages) or leaving <= self._agreed:
            self._send(question, outgoing, history)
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
            f"{wording.place(sent)}, in {wording.folder(sent.path.parent)}" for sent in outgoing.pages
        )
        title = f"Send {wording.count(len(outgoing.pages), 'page')} off this machine?"
        consent = Question(self._owner, title, detail, "Send", listing)
        consent.accepted.connect(lambda: self._agreed.update(leaving))
        consent.accepted.connect(lambda: self._send(question, outgoing, history))
        consent.rejected.connect(self._end)

    def _send(self, question: str, outgoing: Outgoing, history: list[Answer]) -> None:
        # Exactly the pages that the user saw. With none, the withheld ones let the library say why.
        pages, stop = outgoing.pages or outgoing.withheld[:1], self._stop
        self.sent.emit(question)
        self.progressed.emit(f"Reading {wording.count(len(outgoing.pages), 'page')}…")
        self._bridge.stream(
            lambda library: library.ask(question, pages, history, stop),
            self._receive,
            self.failed.emit,
            _LANE,
        )

    def _receive(self, item: Download | str | Answer) -> None:
        if isinstance(item, Download):
            self.progressed.emit(wording.download(item) if item.done != item.total else "Loading the model…")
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
