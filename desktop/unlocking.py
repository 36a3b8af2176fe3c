"""Asks for a locked PDF's password, after saying what becomes of its text."""

from pathlib import Path
from typing import cast

from PySide6.QtWidgets import QLineEdit, QVBoxLayout, QWidget
from shiboken6 import isValid

from desktop.bridge import Bridge
from desktop.messages import Question
from desktop.widgets import label
from retrieval.text.display import plain
from retrieval.text.reports import UNLOCKING


class Unlock(Question):
    """It stays open until the password is right."""

    def __init__(self, parent: QWidget, bridge: Bridge, path: Path) -> None:
        super().__init__(parent.window(), f"Unlock {plain(path.name)}?", UNLOCKING, "Unlock")
        self._bridge, self._path = bridge, path
        self.password = QLineEdit(echoMode=QLineEdit.EchoMode.Password, placeholderText="Password")
        self.password.setAccessibleName("Password")
        self.refusal = label(role="warning", wrap=True)
        layout = cast(QVBoxLayout, self.layout())
        layout.insertWidget(2, self.password)
        layout.insertWidget(3, self.refusal)
        self.refusal.hide()
        self.yes.setDefault(True)
        self.yes.setEnabled(False)
        self.password.textChanged.connect(lambda text: self.yes.setEnabled(bool(text)))
        self.password.setFocus()
        self.resize(self.width(), layout.totalHeightForWidth(self.width()))

    def accept(self) -> None:
        password, path = self.password.text(), self._path
        self.yes.setEnabled(False)
        self._bridge.run(lambda library: library.unlock(path, password), self._unlocked, self._refused)

    def _unlocked(self, _: None) -> None:
        self._bridge.told.emit(f"Unlocked {plain(self._path.name)}")
        if isValid(self):
            super().accept()

    def _refused(self, reason: str) -> None:
        if isValid(self):  # It may have been cancelled meanwhile.
            self.refusal.setText(reason)
            self.refusal.show()
            self.yes.setEnabled(True)
            self.password.selectAll()
