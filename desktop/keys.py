"""The sheet of keys and search syntax. The keys are read from the window's actions, so none can be missing."""

from collections.abc import Mapping

from PySide6.QtCore import QObject, QSize, Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QDialog, QLayout, QWidget

from desktop.widgets import action, column, label, row, sheet, table

Rows = dict[str, str]
"""What each key or piece of syntax does."""
MOVING, _ANYWHERE = "Moving in a document", "Anywhere"
_SYNTAX = {
    '"a phrase"': "These words, in this order",
    "-word": "Pages without it",
    "prefix*": "Any word that starts so",
    "in:Papers": "In a folder",
    "file:report": "By file name",
    "type:slides": "By kind of file",
    "tag:idea": "By a note’s tag",
    "dated:2023..2024": "By the document’s own date",
    "added:2026-03": "By when it was added",
    "opened:today": "By when you last opened it",
    "after:2026-01-31": "Changed since that day",
    "before:2026": "Changed before that year",
    "sort:date": "Newest first",
}


def _named(keys: QKeySequence) -> str:
    return keys.toString(QKeySequence.SequenceFormat.NativeText)


def _own_keys() -> dict[str, Rows]:
    """Those that the controls handle themselves."""
    return {
        "Search": {
            _named(QKeySequence(QKeySequence.StandardKey.Paste)): "Search with a copied picture",
            "Tab": "Complete a filter",
        },
        "Hits": {"Up, Down": "Choose a hit", "Enter": "Open it", "Space": "Unfold or fold a document"},
        MOVING: {"Space": "Down a screen; with Shift, up", "Left, Right": "Turn the page"},
    }


def _keys_of(window: QWidget, areas: Mapping[QObject, str]) -> dict[str, Rows]:
    groups: dict[str, Rows] = {name: {} for name in (*areas.values(), _ANYWHERE)} | _own_keys()
    for one in window.findChildren(QAction):
        if keys := one.shortcuts():
            owner: QObject | None = one
            while owner and owner not in areas:
                owner = owner.parent()
            groups[areas[owner] if owner else _ANYWHERE][_named(keys[0])] = one.text().rstrip("…")
    return groups


def _in_columns(groups: dict[str, Rows]) -> list[list[str]]:
    """As even in length as they can be, and otherwise in their order."""
    columns: list[list[str]] = [[], [], []]
    for name in sorted(filter(groups.get, groups), key=lambda name: -len(groups[name])):
        min(columns, key=lambda names: sum(len(groups[one]) + 2 for one in names)).append(name)
    position = list(groups).index
    return sorted((sorted(names, key=position) for names in columns), key=lambda names: position(names[0]))


def _group(name: str, rows: Rows) -> QLayout:
    grid = table(14, 5)
    grid.setColumnMinimumWidth(0, 118)
    grid.setColumnStretch(1, 1)
    for number, (keys, meaning) in enumerate(rows.items()):
        grid.addWidget(label(keys), number, 0, Qt.AlignmentFlag.AlignTop)
        grid.addWidget(label(meaning, "muted", wrap=True), number, 1)
    return column(label(name, "strong"), grid)


class KeySheet(QDialog):
    def __init__(self, window: QWidget, areas: Mapping[QObject, str]) -> None:
        """An action is listed under the area that it lies in, unless `areas` names the action itself."""
        super().__init__(window)
        self.setWindowTitle("Keys and search syntax")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.groups = {"Search syntax": _SYNTAX} | _keys_of(window, areas)
        across = row(gap=28, margins=(28, 24, 28, 24))
        for names in _in_columns(self.groups):
            across.addLayout(column(*(_group(name, self.groups[name]) for name in names), None, gap=20), 1)
        self.setLayout(column(area := sheet(across, 1400)))
        area.setFocus()
        action(self, "Close", self.close, "F1")
        wanted = QSize(1120, across.totalHeightForWidth(1120) + 4)
        self.resize(wanted.boundedTo(window.screen().availableSize() - QSize(40, 80)))
        self.open()
