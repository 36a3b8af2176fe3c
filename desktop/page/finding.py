"""The bar that finds text in the open document."""

from bisect import bisect_right
from itertools import accumulate

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QFrame, QLineEdit

from desktop.bridge import Bridge
from desktop.page.document import DocumentView
from desktop.widgets import Line, action, row, tool


class FindBar(QFrame):
    def __init__(self, bridge: Bridge, document: DocumentView) -> None:
        super().__init__()
        self._bridge, self._document, self._canvas, self._loader = (
            bridge,
            document,
            document.canvas,
            document.loader,
        )
        self.setProperty("role", "top")
        self.field = QLineEdit(placeholderText="Find in this document", maxLength=300)
        self.field.setAccessibleName("Find in this document")
        self.field.setProperty("role", "find")
        self.field.setMaximumWidth(320)
        self.count = Line("muted", Qt.TextElideMode.ElideRight)
        self._before = [0]
        """For each page, and then for the end, the number of matches before it."""
        self._at = 0
        self._file: object = None
        self._typing = QTimer(self, singleShot=True, interval=120)
        self._steps = (
            action(self, "Previous match", lambda: self.step(-1), icon="up"),
            action(self, "Next match", lambda: self.step(1), icon="down"),
        )
        close = tool(action(self, "Close", self.dismiss, icon="close"))
        steps = row(*map(tool, self._steps), gap=0)
        self.setLayout(row(self.field, steps, self.count, close, gap=10, margins=(16, 6, 10, 6)))
        self.hide()
        self.field.textChanged.connect(lambda: self._typing.start())
        self._typing.timeout.connect(lambda: self._seek(go=True))
        self._loader.changed.connect(self._follow)

    def begin(self) -> None:
        """With the selected words, if there are few."""
        self.show()
        if 0 < len(selected := " ".join(self._canvas.selected_text.split())) < 80:
            self.field.setText(selected)
            self._canvas.deselect()
        self.field.setFocus()
        self.field.selectAll()
        if not self._canvas.finding:
            self._seek(go=False)

    def dismiss(self) -> None:
        if self.isAncestorOf(self.window().focusWidget()):
            self._canvas.setFocus()
        self.hide()
        self._seek(go=False)

    def step(self, by: int) -> None:
        if (total := self._before[-1]) and (view := self._loader.view) and view.file == self._file:
            page, current = min(view.place.page, len(self._before) - 1), self._canvas.current
            if not current or current[0] != page:  # The user has moved on, so it starts from there.
                self._at = self._before[page - 1] - 1 if by > 0 else self._before[page]
            self._go((self._at + by) % total)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.step(-1 if event.modifiers() & Qt.KeyboardModifier.ShiftModifier else 1)
        else:
            super().keyPressEvent(event)

    def _seek(self, go: bool) -> None:
        view, canvas = self._loader.view, self._canvas
        sought = self.field.text().strip() if view and not self.isHidden() else ""
        self._typing.stop()
        for lane in ("find", "found"):
            self._bridge.jobs.cancel(lane)
        self._file, self._before = view and view.file, [0]
        self._loader.wishes.sought, canvas.finding, canvas.current = sought, bool(sought), None
        for sheet in canvas.sheets.values():
            sheet.found = ()
            sheet.made.pop("found", None)
        if view and sought:
            self._bridge.run(
                lambda library: library.occurrences(view.place.path, sought),
                lambda counts: self._counted(counts, go),
                self.count.setText,
                "find",
            )
        else:
            self._document.show_profile()
        self._tell()
        canvas.viewport().update()
        self._loader.advance()
        self._loader.changed.emit()

    def _counted(self, counts: tuple[int, ...], go: bool) -> None:
        self._before = [0, *accumulate(counts)]
        self._document.strip.show_counts(counts)
        if go:
            self.step(1)
        self._tell()

    def _go(self, at: int) -> None:
        page = bisect_right(self._before, at)
        self._at, self._canvas.current = at, (page, at - self._before[page - 1])
        self._loader.turn_to(page, None)

    def _follow(self) -> None:
        """In another document it counts anew, and leaves the page where the user put it."""
        painted = self._loader.painted
        if self._canvas.finding and painted and painted.file != self._file:
            self._seek(go=False)
        elif self._before[-1]:
            self._tell()

    def _tell(self) -> None:
        canvas, total = self._canvas, self._before[-1]
        for entry in self._steps:
            entry.setEnabled(total > 0)
        if not total:
            self.count.setText("Not found" if len(self._before) > 1 else "")
        elif not canvas.current:
            self.count.setText(f"{total:,} found")
        else:
            page = canvas.current[0]
            unseen = (
                page in canvas.sheets
                and "found" in canvas.sheets[page].made
                and not canvas.current_boxes(page)
            )
            self.count.setText(
                f"{self._at + 1:,} of {total:,}{', in text that is not drawn' if unseen else ''}"
            )
