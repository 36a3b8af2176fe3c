"""What the sections of the library panel share: a heading, and controls tied to a setting."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QShowEvent, QWheelEvent
from PySide6.QtWidgets import QCheckBox, QComboBox, QLayout, QWidget

from desktop import wording
from desktop.bridge import Bridge
from desktop.messages import Question
from desktop.widgets import Part, column, label, row, sheet
from retrieval.records import Cost
from retrieval.text import display


class Picker(QComboBox):
    def __init__(self, options: dict[str, object]) -> None:
        super().__init__()
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(14)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        for text, value in options.items():
            self.addItem(text, value)

    def wheelEvent(self, event: QWheelEvent) -> None:
        """Scrolling past a setting must not change it."""
        event.ignore()


def field(name: str, control: QWidget, *below: Part) -> QLayout:
    control.setAccessibleName(name)
    return column(label(name, "strong"), control, *below, gap=6)


class Section(QWidget):
    title: str
    refreshed = Signal()
    """The section came into sight, or the settings changed under it."""

    def __init__(self, bridge: Bridge, purpose: str, *beside: Part) -> None:
        super().__init__()
        self.bridge = bridge
        self.purpose = label(purpose, "muted", wrap=True)
        heading = column(row(label(self.title, "title"), None, *beside), self.purpose, gap=4)
        self.body = column(gap=14)
        self.setLayout(column(sheet(column(heading, self.body, None, gap=20, margins=(28, 26, 28, 28)), 780)))
        bridge.settings_changed.connect(self.refresh)

    def add(self, *cards: QWidget) -> None:
        for card in cards:
            self.body.addWidget(card)

    def refresh(self) -> None:
        if self.isVisible():
            self.refreshed.emit()

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()

    def value(self, key: str) -> object:
        return self.bridge.settings.by_key()[key]

    def switch(self, text: str, key: str) -> QCheckBox:
        box = QCheckBox(text)
        box.clicked.connect(lambda on: self.bridge.configure(key, on))
        self.refreshed.connect(lambda: box.setChecked(bool(self.value(key))))
        return box

    def picker(self, key: str, options: dict[str, object]) -> Picker:
        box = Picker(options)

        def show() -> None:
            if box.findData(self.value(key)) < 0:
                box.addItem(str(self.value(key)) or "None", self.value(key))
            box.setCurrentIndex(box.findData(self.value(key)))

        box.activated.connect(lambda: self.change(key, box.currentData()))
        self.refreshed.connect(show)
        return box

    def change(self, key: str, value: object) -> None:
        """A change that would encode pages again states its cost first."""

        def weigh(cost: Cost) -> None:
            if not cost.pages:
                self.bridge.configure(key, value)
                return
            detail = f"It should take about {display.duration(cost.seconds)} on this machine."
            title = f"Encode {wording.count(cost.pages, 'page')} again?"
            question = Question(self, title, f"{detail} You can keep searching meanwhile.", "Change")
            question.accepted.connect(lambda: self.bridge.configure(key, value))
            question.rejected.connect(self.refresh)

        def refused(reason: str) -> None:
            self.bridge.failed.emit(reason)
            self.refresh()

        if value != self.value(key):
            self.bridge.run(lambda library: library.cost(key, value), weigh, refused, f"cost of {key}")
