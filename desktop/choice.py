"""A small button that opens a menu of values, and shows the chosen one."""

from collections.abc import Callable

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QMenu, QPushButton

from desktop.widgets import caption

Options = dict[str, str]
"""Captions by value. The empty value, first, is no choice."""


class Choice(QPushButton):
    changed = Signal()

    def __init__(self, name: str, options: Callable[[], Options]) -> None:
        super().__init__()
        self._name, self._options = name, options
        self.value = self.chosen_text = ""
        self.setProperty("role", "chip")
        self.setProperty("choice", True)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.choices = QMenu(self)
        self.choices.aboutToShow.connect(self._fill)
        self.setMenu(self.choices)
        self.choose("", "")

    def choose(self, value: str, text: str) -> None:
        self.value, self.chosen_text = value, text
        shown = self.fontMetrics().elidedText(text, Qt.TextElideMode.ElideLeft, 200)
        self.setText(caption(shown) if value else self._name)
        self.setAccessibleName(f"{self._name}: {text}" if value else self._name)
        self.setProperty("set", bool(value))
        self.style().polish(self)
        self.changed.emit()

    def _fill(self) -> None:
        self.choices.clear()
        for value, text in self._options().items():
            entry = self.choices.addAction(caption(text))
            entry.setCheckable(True)
            entry.setChecked(value == self.value)
            entry.triggered.connect(lambda _=False, value=value, text=text: self.choose(value, text))
