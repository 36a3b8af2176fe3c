"""The right of the window: where to look, the tray of pages, the conversation and the question."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path

from PySide6.QtCore import Qt, QUrl, Signal
from PySide6.QtGui import QGuiApplication, QHideEvent, QShowEvent
from PySide6.QtWidgets import QFrame, QStackedWidget

from desktop import dialogs
from desktop.ask.asker import Asker
from desktop.ask.clipping import Hover, view_of
from desktop.ask.field import QuestionField
from desktop.ask.rendering import Lead
from desktop.ask.scope import Scope
from desktop.ask.transcript import Transcript
from desktop.ask.tray import Tray
from desktop.bridge import Bridge
from desktop.messages import Blank, Notice
from desktop.page.view import View
from desktop.thumbnails import Thumbnails
from desktop.widgets import Line, action, button, caption, column, frame, label, menu_tool, row, say
from retrieval.records import Answer, Conversation, ModelInfo, Place
from retrieval.text import answers
from retrieval.text.display import plain

Pages = Callable[[], list[Place]]
_SUMMARY = re.compile(
    r"(?i)(?:please )?(?:summari[sz]e|give me a summary of)"
    r"(?: it| this| (?:this|the) (?:whole )?(?:document|file|pdf|report|paper))?(?:,? please)?\W*"
)


class AskPane(QFrame):
    opened = Signal(View)
    settings_wanted = Signal()
    changed = Signal()
    """Its `conversation` has."""

    def __init__(
        self, bridge: Bridge, thumbnails: Thumbnails, best: Pages, chosen: Pages, scope: Scope
    ) -> None:
        super().__init__()
        self._bridge, self.scope = bridge, scope
        self.setProperty("role", "surface")
        self.setMinimumWidth(290)
        self.asker, self.tray, self.transcript = Asker(bridge, self), Tray(thumbnails), Transcript()
        self.notice = Notice()
        self.question, self.hover = QuestionField(), Hover(bridge, self.transcript)
        self._typed = False
        """What is being answered came from the field."""
        self.go = button("Ask", self._ask_or_stop, "primary")
        self.fresh = button("New", self._start_afresh, "link")
        self.fresh.setAccessibleName("New conversation")
        self.summarise = action(self, "Summarise the document", self._summarise)
        self.copy = action(self, "Copy the conversation", lambda: self._copy(self.transcript.turns))
        self.export = action(self, "Export the conversation…", lambda: self._export(self.transcript.turns))
        tray_actions = (
            action(self, "Choose the best hits", lambda: self.tray.set_pages(best())),
            action(self, "Add the selected pages", lambda: self.tray.add(chosen())),
            action(self, "Clear the chosen pages", lambda: self.tray.set_pages([])),
        )
        self.more = menu_tool(
            "More", "more", self.summarise, None, *tray_actions, None, self.copy, self.export
        )
        self.more.menu().aboutToShow.connect(self._update)
        self.add_best, self.add_chosen, self._clear = (
            button(text, entry.trigger, "chip")
            for text, entry in zip(("Best hits", "Add selected", "Clear"), tray_actions, strict=True)
        )
        self.progress = Line("small")
        self._backend = label(role="small", wrap=True)
        blank = Blank()
        blank.tell(
            "ask",
            "Ask about your pages",
            "Pages are found for each question, beside any that you add. "
            "Every figure in the answer is checked against its page.",
        )
        self._stack = QStackedWidget()
        self._stack.setMinimumHeight(60)
        self._stack.addWidget(blank)
        self._stack.addWidget(self.transcript)

        change = button("Change", self.settings_wanted.emit, "link")
        change.setAccessibleName("Change the answering model")
        heading = row(label("Ask", "strong"), scope, None, self.fresh, self.more, gap=6, margins=(6, 0, 0, 0))
        heading.insertSpacing(1, 4)
        chips = row(self.add_best, self.add_chosen, self._clear, None, gap=6, margins=(4, 4, 0, 2))
        self._filling = frame("", chips)
        top = column(heading, self._filling, self.tray, gap=2, margins=(12, 8, 10, 7))
        asking = row(self.question, column(None, self.go, margins=(0, 0, 0, 2)))
        backend = row(self._backend, change)
        backend.setAlignment(change, Qt.AlignmentFlag.AlignTop)
        bottom = column(self.notice, self.progress, asking, backend, gap=6, margins=(16, 10, 14, 4))
        layout = column(frame("top", top), self._stack, frame("bottom", bottom), gap=0)
        layout.setStretch(1, 1)
        self.setLayout(layout)

        self.question.submitted.connect(lambda: None if self.asker.busy else self._ask_or_stop())
        self.tray.changed.connect(self._update)
        self.tray.changed.connect(self.changed)
        self.tray.opened.connect(self.opened)
        self.transcript.followed.connect(self._follow)
        self.transcript.pointed.connect(self.hover.point_at)
        self.transcript.copy_wanted.connect(lambda answer: self._copy([answer]))
        self.transcript.export_wanted.connect(lambda answer: self._export([answer]))
        scope.changed.connect(self.changed)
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
        return Conversation(tuple(self.transcript.turns), tuple(self.tray.pages), self.scope.value)

    def restore(self, conversation: Conversation) -> None:
        """Consent is not part of a conversation, so it is asked for anew."""
        self.asker.abandon()
        self.notice.tell("")
        self.transcript.reset(conversation.turns)
        self.tray.set_pages(conversation.chosen)
        self.scope.choose(conversation.scope)

    def put(self, question: str) -> None:
        """Asks at once, unless an answer is under way."""
        if question.strip() and not self.asker.busy:
            self.question.setText(question.strip())
            self._ask_or_stop()

    def showEvent(self, event: QShowEvent) -> None:
        self._describe_backend()

    def hideEvent(self, event: QHideEvent) -> None:
        self.hover.point_at(None)

    def _ask_or_stop(self) -> None:
        if self.asker.busy:
            self.asker.stop()
        elif question := self.question.text().strip():
            self.notice.tell("")
            self._typed = True
            if _SUMMARY.fullmatch(question) and (document := self.scope.document):
                self.asker.summarise(document)
            else:
                self.asker.ask(
                    question, list(self.tray.pages), list(self.transcript.turns), self.scope.within()
                )
            self._update()

    def _summarise(self) -> None:
        if not self.asker.busy and (document := self.scope.document):
            self.notice.tell("")
            self._typed = False
            self.asker.summarise(document)
            self._update()

    def _follow(self, lead: Lead) -> None:
        if place := lead.place:
            self._bridge.run(lambda library: view_of(library, place, lead), self.opened.emit, lane="citation")

    def _copy(self, turns: Sequence[Answer]) -> None:
        QGuiApplication.clipboard().setText(answers.as_markdown(turns))
        self._bridge.told.emit("Copied, with the citations")

    def _export(self, turns: Sequence[Answer]) -> None:
        def write(path: Path) -> None:
            self._bridge.run(
                lambda library: library.export_answers(exported, path),
                lambda _: self._bridge.told.emit(f"Saved {plain(path.name)}"),
            )

        exported = tuple(turns)
        dialogs.save_as(self, self._bridge, "Answer.md", write)

    def _answered(self, answer: Answer) -> None:
        self.transcript.finish(answer)
        # The question stays in its box until now, so that no failure can lose it.
        if self._typed:
            self.question.clear()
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
        self._filling.setVisible(not self.transcript.has_text)  # The answer needs the room.
        document = self.scope.document
        self.summarise.setText(caption(f"Summarise {plain(document.name) if document else 'a document'}"))
        self.summarise.setEnabled(bool(document) and not busy)
        for entry in (self.copy, self.export):
            entry.setEnabled(bool(self.transcript.turns))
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
                    self._backend.setText("The first question lets you choose a model.")

        self._bridge.jobs.cancel("answering model")
        if not settings.answer_url and not self.isHidden():
            self._bridge.run(lambda library: library.models(), warn, lane="answering model")
