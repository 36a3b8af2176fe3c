"""The small parts that every screen is made of. None of them takes its text as markup."""

import html
from collections.abc import Callable

from PySide6.QtCore import QEvent, QSize, Qt
from PySide6.QtGui import QAction, QKeySequence, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QFrame,
    QGraphicsOpacityEffect,
    QGridLayout,
    QHBoxLayout,
    QLabel,
    QLayout,
    QMenu,
    QProgressBar,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from desktop import theme
from retrieval.records import Download, Progress

Margins = tuple[int, int, int, int]
Part = QWidget | QLayout | None
"""None is a stretch."""
Keys = str | QKeySequence.StandardKey


def _filled(layout: QBoxLayout, parts: tuple[Part, ...], gap: int, margins: Margins) -> QBoxLayout:
    layout.setSpacing(gap)
    layout.setContentsMargins(*margins)
    for part in parts:
        if part is None:
            layout.addStretch(1)
        elif isinstance(part, QLayout):
            layout.addLayout(part)
        else:
            layout.addWidget(part)
    return layout


def row(*parts: Part, gap: int = 8, margins: Margins = (0, 0, 0, 0)) -> QBoxLayout:
    return _filled(QHBoxLayout(), parts, gap, margins)


def column(*parts: Part, gap: int = 8, margins: Margins = (0, 0, 0, 0)) -> QBoxLayout:
    return _filled(QVBoxLayout(), parts, gap, margins)


def table(across: int, down: int) -> QGridLayout:
    made = QGridLayout()
    made.setHorizontalSpacing(across)
    made.setVerticalSpacing(down)
    return made


def frame(role: str, layout: QLayout) -> QFrame:
    made = QFrame()
    made.setProperty("role", role)
    made.setLayout(layout)
    return made


def card(*parts: Part, gap: int = 12) -> QFrame:
    return frame("card", column(*parts, gap=gap, margins=(20, 16, 20, 18)))


def sheet(layout: QLayout, width: int) -> QScrollArea:
    """A centred column, at most `width` wide, that scrolls in a small window."""
    content = frame("", layout)
    content.setMaximumWidth(width)
    centred = row(None, content, None, gap=0)
    centred.setStretch(1, 1000)
    area = QScrollArea(widgetResizable=True)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setWidget(frame("", centred))
    return area


def label(text: str = "", role: str = "", wrap: bool = False, centred: bool = False) -> QLabel:
    made = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    made.setProperty("role", role)
    if wrap:
        # A long unbroken name must not widen the window.
        made.setMinimumWidth(40)
    if centred:
        made.setAlignment(Qt.AlignmentFlag.AlignCenter)
    return made


def say(target: QLabel, text: str) -> None:
    target.setText(text)
    target.setVisible(bool(text))


def picture(name: str, side: int) -> QLabel:
    made = label(centred=True)
    made.setPixmap(theme.icon(name).pixmap(side, side))
    return made


def tip(text: str) -> str:
    """Qt guesses whether a tool tip is markup, so it is made markup that shows the text."""
    return text and f"<p style='white-space: pre-wrap'>{html.escape(text)}</p>"


def caption(text: str) -> str:
    """For buttons and menus, which would read an ampersand as a shortcut."""
    return (text if len(text) <= 64 else f"{text[:30]}…{text[-32:]}").replace("&", "&&")


def button(text: str, act: Callable[[], object] | None = None, role: str = "") -> QPushButton:
    made = QPushButton(caption(text))
    made.setProperty("role", role)
    made.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    made.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
    if act:
        made.clicked.connect(lambda: act())
    return made


def action(owner: QWidget, text: str, act: Callable[[], object], *keys: Keys, icon: str = "") -> QAction:
    """Its keys work whenever `owner` is showing. Qt turns Ctrl into Command on macOS."""
    made = QAction(text, owner)
    sequences = [
        sequence
        for key in keys
        for sequence in ([QKeySequence(key)] if isinstance(key, str) else QKeySequence.keyBindings(key))
    ]
    # A sequence given twice would be ambiguous, and do nothing.
    made.setShortcuts(list({sequence.toString(): sequence for sequence in sequences}.values()))
    if sequences:
        made.setToolTip(f"{text}  ({sequences[0].toString(QKeySequence.SequenceFormat.NativeText)})")
    if icon:
        made.setIcon(theme.icon(icon))
        made.setIconVisibleInMenu(False)
    made.triggered.connect(lambda: act())
    owner.addAction(made)
    return made


class _Tool(QToolButton):
    def changeEvent(self, event: QEvent) -> None:
        """Qt greys a disabled icon, and these are grey already."""
        super().changeEvent(event)
        if event.type() == QEvent.Type.EnabledChange:
            fade = self.graphicsEffect() or QGraphicsOpacityEffect(self, opacity=0.5)
            fade.setEnabled(not self.isEnabled())
            self.setGraphicsEffect(fade)


def tool(source: QAction, named: bool = False) -> QToolButton:
    made = _Tool()
    made.setDefaultAction(source)
    made.setAccessibleName(source.text())
    made.setIconSize(QSize(18, 18))
    made.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    if named:
        # The style sheet has no setting for the gap after an icon.
        source.setIconText(f" {source.text()}")
        made.setProperty("role", "named")
        made.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    return made


def menu_tool(name: str, icon: str, *entries: QAction | None) -> QToolButton:
    made = QToolButton(popupMode=QToolButton.ToolButtonPopupMode.InstantPopup)
    made.setIcon(theme.icon(icon))
    made.setIconSize(QSize(18, 18))
    made.setAccessibleName(name)
    made.setToolTip(tip(name))
    menu = QMenu(made)
    for entry in entries:
        if entry:
            menu.addAction(entry)
        else:
            menu.addSeparator()
    made.setMenu(menu)
    return made


def bar(name: str) -> QProgressBar:
    made = QProgressBar(textVisible=False, maximum=1000)
    made.setAccessibleName(name)
    return made


def fill(meter: QProgressBar, progress: Progress | Download) -> None:
    meter.setValue(meter.maximum() * progress.done // max(progress.total, 1))


def empty(layout: QLayout) -> None:
    while item := layout.takeAt(0):
        if widget := item.widget():
            widget.hide()
            widget.deleteLater()


class Line(QLabel):
    """One line that gives way in the middle when there is no room, and is whole in its tool tip."""

    def __init__(self, role: str = "", elide: Qt.TextElideMode = Qt.TextElideMode.ElideMiddle) -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText)
        self._elide = elide
        self.setProperty("role", role)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.setMinimumWidth(24)

    def setText(self, text: str) -> None:
        super().setText(text)
        self.setToolTip(tip(text))

    def paintEvent(self, event: QPaintEvent) -> None:
        shown = self.fontMetrics().elidedText(self.text(), self._elide, self.width())
        with QPainter(self) as painter:
            painter.drawText(self.rect(), self.alignment(), shown)
