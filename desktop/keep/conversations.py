"""Keeps each answer as it comes, and offers the earlier conversations."""

import uuid
from dataclasses import replace
from datetime import date
from functools import partial

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QMenu

from desktop import wording
from desktop.ask.pane import AskPane
from desktop.bridge import Bridge
from desktop.messages import Question
from desktop.widgets import caption
from retrieval import Library
from retrieval.records import Answer, KeptConversation
from retrieval.text.display import plain

_LANE = "conversation"
_IN_A_MENU, _QUESTION_WIDTH = 15, 380
Turns = tuple[Answer, ...]


class Conversations(QObject):
    switched = Signal()

    def __init__(self, bridge: Bridge, ask: AskPane) -> None:
        super().__init__(bridge)
        self._bridge, self._ask = bridge, ask
        self.key = ""
        """Of the conversation in sight. Empty until it has an answer."""
        self._shown: Turns = ()
        self._stored: Turns = ()
        """They differ where an answer could not be kept."""
        self._storing = 0
        self._checked_at = 0
        self.earlier = QMenu("Conversations", ask)
        more = ask.more.menu()
        more.insertSeparator(more.actions()[0])
        more.insertMenu(more.actions()[0], self.earlier)
        more.aboutToShow.connect(self._fetch)
        ask.changed.connect(self._keep)
        for chance in (bridge.status_changed, bridge.jobs.freed, ask.asker.ended):
            chance.connect(self._check)

    def open(self, key: str) -> None:
        self._bridge.run(lambda library: library.conversation(key), partial(self.show, key), lane=_LANE)

    def show(self, key: str, turns: Turns) -> None:
        self.key, self._shown, self._stored = key if turns else "", turns, turns
        self._ask.restore(replace(self._ask.conversation, turns=turns))
        self.switched.emit()

    def _keep(self) -> None:
        turns, before = self._ask.conversation.turns, self._shown
        if turns == before:
            return
        self._bridge.jobs.cancel(_LANE)
        if turns[: len(before)] != before:
            self.key, before, self._stored = "", (), ()
        self._shown, new = turns, turns[len(before) :]
        if new:
            self.key = key = self.key or uuid.uuid4().hex

            def store(library: Library) -> Turns:
                for answer in new:
                    library.keep_answer(key, answer)
                return library.conversation(key)

            self._storing += 1
            self._bridge.run(store, partial(self._was_stored, key), self._was_not_stored)
        self.switched.emit()

    def _was_stored(self, key: str, turns: Turns) -> None:
        self._storing -= 1
        if key == self.key:
            self._stored = turns
        self._check()

    def _was_not_stored(self, reason: str) -> None:
        self._storing -= 1
        self._bridge.failed.emit(f"This answer could not be kept. {reason}")

    def _check(self) -> None:
        """Its pages may have moved, or their folder been forgotten. A turn in progress is not cut off for that."""
        bridge, key = self._bridge, self.key
        busy = self._storing or self._ask.asker.busy or bridge.jobs.busy(_LANE)
        if key and bridge.status.kept != self._checked_at and not busy:
            self._checked_at = bridge.status.kept
            compare = partial(self._compare, key)
            bridge.run(lambda library: library.conversation(key), compare, lambda _: None, _LANE)

    def _compare(self, key: str, turns: Turns) -> None:
        if self._ask.asker.busy:
            self._checked_at = -1
        elif turns != self._stored:
            self.show(key, turns)

    def _fetch(self) -> None:
        self._bridge.run(lambda library: library.conversations(), self._offer, lane="conversations")

    def _offer(self, kept: list[KeptConversation]) -> None:
        menu = self.earlier
        menu.clear()
        for older in menu.findChildren(QMenu):
            older.deleteLater()
        for number, one in enumerate(kept):
            if number and number % _IN_A_MENU == 0:
                menu = menu.addMenu("Older")
            question = plain(" ".join(one.turns[0].question.split()))
            shown = menu.fontMetrics().elidedText(question, Qt.TextElideMode.ElideRight, _QUESTION_WIDTH)
            day = wording.day(date.fromtimestamp(one.changed).isoformat())
            entry = menu.addAction(f"{caption(shown)}\t{day}", partial(self.open, one.key))
            entry.setCheckable(True)
            entry.setChecked(one.key == self.key)
        if not kept:
            self.earlier.addAction("None yet").setEnabled(False)
        self.earlier.addSeparator()
        if self.key:
            self.earlier.addAction(
                "Delete this conversation…", partial(self._delete, "this conversation", self.key)
            )
        if len(kept) > 1:
            everything = f"all {wording.count(len(kept), 'conversation')}"
            self.earlier.addAction(
                "Delete all…", partial(self._delete, everything, *(one.key for one in kept))
            )

    def _delete(self, what: str, *keys: str) -> None:
        def deleted(_: None) -> None:
            if self.key in keys:
                self.show("", ())

        detail = "The questions and answers are deleted for good."
        question = Question(self._ask.window(), f"Delete {what}?", detail, "Delete")
        question.accepted.connect(
            lambda: self._bridge.run(lambda one: one.delete_conversations(*keys), deleted)
        )
