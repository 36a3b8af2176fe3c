"""The right of the window: the tray of pages, the conversation and the question."""

from collections.abc import Callable

from PySide6.QtCore import Qt, QUrl, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFrame, QLineEdit, QStackedWidget

from desktop.ask.asker import Asker
from desktop.ask.transcript import Transcript
from desktop.ask.tray import Tray
from desktop.bridge import Bridge
from desktop.messages import Blank, Notice
from desktop.page.view import View
from desktop.thumbnails import Thumbnails
from desktop.widgets import Line, button, column, frame, label, row, say
from retrieval.records import Answer, Conversation, ModelInfo, Place
from retrieval.text import display
from retrieval.text.display import plain

Pages = Callable[[], list[Place]]


class AskPane(QFrame):
    opened = Signal(View)
    settings_wanted = Signal()
    changed = Signal()
    """Its `conversation` has."""

    def __init__(self, bridge: Bridge, thumbnails: Thumbnails, best: Pages, chosen: Pages) -> None:
        super().__init__()
        self._bridge = bridge
        self.setProperty("role", "surface")
        self.setMinimumWidth(290)
        self.asker, self.tray, self.transcript = Asker(bridge, self), Tray(thumbnails), Transcript()
        self.notice = Notice()
        self.question = QLineEdit(placeholderText="Ask a question")
        self.question.setAccessibleName("Question")
        self.go = button("Ask", self._ask_or_stop, "primary")
        self.fresh = button("New conversation", self._start_afresh, "link")
        self.add_best = button("Best hits", lambda: self.tray.set_pages(best()), "chip")
        self.add_chosen = button("Add selected", lambda: self.tray.add(chosen()), "chip")
        self._clear = button("Clear", lambda: self.tray.set_pages([]), "chip")
        self._hint = label(
            "With no pages here, the best ones for your question are found for you.", "small", True
        )
        self.progress = Line("small")
        self._backend = label(role="small", wrap=True)
        blank = Blank()
        blank.tell(
            "ask", "Ask about your pages", "Each citation opens its page, so that you can check the answer."
        )
        self._stack = QStackedWidget()
        self._stack.setMinimumHeight(60)
        self._stack.addWidget(blank)
        self._stack.addWidget(self.transcript)

        change = button("Change", self.settings_wanted.emit, "link")
        change.setAccessibleName("Change the answering model")
        heading = row(label("Ask", "strong"), None, self.fresh, margins=(6, 0, 0, 0))
        heading.addStrut(self.fresh.sizeHint().height())
        filling = row(self.add_best, self.add_chosen, self._clear, None, gap=6, margins=(4, 0, 0, 0))
        top = column(
            heading, filling, self.tray, row(self._hint, margins=(6, 2, 0, 8)), margins=(12, 10, 10, 0)
        )
        backend = row(self._backend, change)
        backend.setAlignment(change, Qt.AlignmentFlag.AlignTop)
        bottom = column(
            self.notice, self.progress, row(self.question, self.go), backend, margins=(16, 12, 14, 8)
        )
        layout = column(frame("top", top), self._stack, frame("bottom", bottom), gap=0)
        layout.setStretch(1, 1)
        self.setLayout(layout)

        self.question.returnPressed.connect(lambda: None if self.asker.busy else self._ask_or_stop())
        self.tray.changed.connect(self._update)
        self.tray.changed.connect(self.changed)
        self.tray.opened.connect(self.opened)
        self.transcript.opened.connect(self.opened)
        self.asker.progressed.connect(lambda text: say(self.progress, text))
        self.asker.sent.connect(self.transcript.begin)
        self.asker.sent.connect(self._update)
        self.asker.piece.connect(self.transcript.add)
        self.asker.answered.connect(self._answered)
        self.asker.failed.connect(self.notice.tell)
        self.asker.ended.connect(self.transcript.abandon)
        self.asker.ended.connect(self._update)
        bridge.settings_changed.connect(self._describe_backend)
        self._update()

    @property
    def conversation(self) -> Conversation:
        return Conversation(tuple(self.transcript.turns), tuple(self.tray.pages))

    def restore(self, conversation: Conversation) -> None:
        """Consent is not part of a conversation, so it is asked for anew."""
        self.asker.abandon()
        self.notice.tell("")
        self.transcript.reset(conversation.turns)
        self.tray.set_pages(conversation.chosen)

    def showEvent(self, event: QShowEvent) -> None:
        self._describe_backend()

    def _ask_or_stop(self) -> None:
        if self.asker.busy:
            self.asker.stop()
        elif question := self.question.text().strip():
            self.notice.tell("")
            self.asker.ask(question, list(self.tray.pages), list(self.transcript.turns))
            self._update()

    def _answered(self, answer: Answer) -> None:
        self.transcript.finish(answer)
        # The question stays in its box until now, so that no failure can lose it.
        self.question.clear()
        if not self.tray.pages:
            self.tray.set_pages(answer.pages)
        self._describe_backend()
        self.changed.emit()

    def _start_afresh(self) -> None:
        self.restore(Conversation())
        self.question.setFocus()

    def _update(self) -> None:
        busy, filled = self.asker.busy, bool(self.tray.pages)
        self.go.setText("Stop" if busy else "Ask")
        self.question.setReadOnly(busy)
        self.question.setPlaceholderText("Ask a follow-up" if self.transcript.turns else "Ask a question")
        self.progress.setVisible(busy)
        self.fresh.setVisible(self.transcript.has_text and not busy)
        self.tray.setVisible(filled)
        self._clear.setVisible(filled)
        self._hint.setVisible(not filled)
        self._stack.setCurrentIndex(1 if self.transcript.has_text else 0)

    def _describe_backend(self) -> None:
        settings = self._bridge.settings
        name = plain(settings.answer_model.rstrip("/").rsplit("/", 1)[-1])
        server = plain(QUrl(settings.answer_url).host() or settings.answer_url)
        text = f"{name}, at {server}" if server else f"{name}, on this machine"
        self._backend.setText(text)

        def warn(models: list[ModelInfo]) -> None:
            for model in models:
                if model.role == "answer" and not model.present:
                    size = display.size(model.size) if model.size else "it"
                    self._backend.setText(f"{text}. The first question downloads {size}.")

        self._bridge.jobs.cancel("answering model")
        if not settings.answer_url and not self.isHidden():
            self._bridge.run(lambda library: library.models(), warn, lane="answering model")
