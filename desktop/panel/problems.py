"""The files that could not be read, each with its cause."""

from functools import partial

from PySide6.QtWidgets import QFrame

from desktop import programs, wording
from desktop.bridge import Bridge
from desktop.messages import Blank
from desktop.panel.section import Section
from desktop.unlocking import Unlock
from desktop.widgets import Line, button, column, empty, frame, label, row
from retrieval import Library
from retrieval.records import Problem
from retrieval.text import reports
from retrieval.text.display import plain

_AT_A_TIME = 15


class Problems(Section):
    title = "Problem files"

    def __init__(self, bridge: Bridge) -> None:
        self._retry_all = button("Retry all", lambda: self._retry(*bridge.status.problems))
        purpose = "These stop nothing else. Each is tried again when it changes, and after a time-out also by itself."
        super().__init__(bridge, purpose, self._retry_all)
        self._shown: tuple[Problem, ...] = ()
        self._first = 0
        self._blank = Blank("card")
        self._blank.tell(
            "done", "No file has a problem", "A file that cannot be read is listed here with the cause."
        )
        self._blank.setMinimumHeight(220)
        self._list = column(gap=10)
        self._range = label(role="muted")
        self._back = button("Previous", partial(self._turn, -_AT_A_TIME))
        self._on = button("Next", partial(self._turn, _AT_A_TIME))
        self.skipped = label(role="muted", wrap=True)
        self.add(self.skipped, self._blank)
        self.body.addLayout(self._list)
        self.body.addLayout(row(self._range, None, self._back, self._on))
        self.refreshed.connect(self._update)
        bridge.status_changed.connect(self.refresh)

    def _turn(self, by: int) -> None:
        self._first += by
        self._update()

    def _update(self) -> None:
        problems = self.bridge.status.problems
        self._first = self._first if self._first < len(problems) else 0
        shown = problems[self._first : self._first + _AT_A_TIME]
        last = self._first + len(shown)
        self.skipped.setText(reports.skipped(self.bridge.status.skipped))
        self.skipped.setVisible(bool(self.bridge.status.skipped))
        self._blank.setVisible(not problems)
        self._retry_all.setVisible(len(problems) > 1)
        self._range.setText(f"{self._first + 1:,} to {last:,} of {len(problems):,}")
        self._back.setEnabled(self._first > 0)
        self._on.setEnabled(last < len(problems))
        for part in (self._range, self._back, self._on):
            part.setVisible(len(problems) > _AT_A_TIME)
        if shown != self._shown:
            self._shown = shown
            empty(self._list)
            for problem in shown:
                self._list.addWidget(self._card(problem))

    def _card(self, problem: Problem) -> QFrame:
        name, where = Line("strong"), Line("small")
        name.setText(plain(problem.path.name))
        where.setText(wording.folder(problem.path.parent))
        reason = label(wording.sentence(problem.reason), "warning", wrap=True)
        show = button("Show", partial(programs.reveal, self.bridge, problem.path), "link")
        show.setAccessibleName(f"Show {name.text()} in the file manager")
        mend = button("Unlock…" if problem.locked else "Retry", partial(self._mend, problem))
        mend.setAccessibleName(f"{mend.text().removesuffix('…')} {name.text()}")
        facts = column(name, reason, where, gap=3)
        return frame("card", row(facts, show, mend, gap=10, margins=(20, 14, 16, 14)))

    def _mend(self, problem: Problem) -> None:
        if problem.locked:
            Unlock(self, self.bridge, problem.path)
        else:
            self._retry(problem)

    def _retry(self, *problems: Problem) -> None:
        def retry(library: Library) -> None:
            for problem in problems:
                library.retry(problem.path)

        told = f"Trying {wording.count(len(problems), 'file')} again"
        self.bridge.run(retry, lambda _: self.bridge.told.emit(told))
