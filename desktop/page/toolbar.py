"""The bar over the page: its title, its number, and the buttons that there is room for."""

from PySide6.QtCore import QSignalBlocker, Qt, QTimer, Signal
from PySide6.QtGui import QFocusEvent, QKeyEvent, QResizeEvent
from PySide6.QtWidgets import QFrame, QSpinBox, QWidget

from desktop import wording
from desktop.page.actions import PageActions
from desktop.page.taking import Handle
from desktop.widgets import Line, frame, label, row, tip, tool


class PageBox(QSpinBox):
    paged = Signal(QKeyEvent)
    """PageUp and PageDown scroll the document, as they do everywhere else in it."""
    left = Signal()
    """After those keys and Enter, the keyboard is the document's."""
    typed = Signal(int)
    stepped = Signal(int)

    def __init__(self) -> None:
        super().__init__(minimum=1)
        self._stepping = False
        self.setKeyboardTracking(False)
        self.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.setButtonSymbols(QSpinBox.ButtonSymbols.NoButtons)
        self.setProperty("role", "page")
        self.setAccessibleName("Page number")
        self.valueChanged.connect(lambda page: (self.stepped if self._stepping else self.typed).emit(page))

    def show_page(self, page: int, pages: int) -> None:
        if (page, pages) != (self.value(), self.maximum()):
            with QSignalBlocker(self):
                self.setMaximum(pages)
                self.setValue(page)
            self.lineEdit().deselect()
        self.setFixedWidth(max(44, self.fontMetrics().horizontalAdvance("0" * len(str(pages))) + 16))

    def stepBy(self, steps: int) -> None:
        """Qt would select the number, and leave it so when the box has no focus."""
        self._stepping = True
        self.setValue(self.value() + steps * self.singleStep())
        self._stepping = False

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_PageUp, Qt.Key.Key_PageDown):
            self.left.emit()
            self.paged.emit(event)
            return
        super().keyPressEvent(event)
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.left.emit()

    def focusInEvent(self, event: QFocusEvent) -> None:
        """So that typing replaces the number. The click itself comes after this, and would place the cursor."""
        super().focusInEvent(event)
        QTimer.singleShot(0, self, lambda: self.selectAll() if self.hasFocus() else None)


class ToolBar(QFrame):
    def __init__(self, number: PageBox, does: PageActions) -> None:
        super().__init__()
        self.setProperty("role", "top")
        self.title, self.handle, self._number = Line("strong"), Handle(), number
        self._total = label(role="muted")
        self.trail = _group(tool(does.back), tool(does.forward))
        self.trail.hide()
        zooms = _group(*map(tool, does.zooms))
        views = _group(tool(does.find), tool(does.grid))
        about = _group(tool(does.explain), tool(does.like), tool(does.select))
        self._optional = {zooms: 780, about: 660, views: 540}
        """Each with the width that it needs. They are in the menu too, and give way to the file's name."""
        paging = row(tool(does.previous), number, self._total, tool(does.next), gap=3)
        name = row(self.handle, self.title, gap=6)
        parts = (
            tool(does.contents),
            self.trail,
            name,
            paging,
            zooms,
            views,
            about,
            _group(tool(does.open), does.more),
        )
        self.setLayout(row(*parts, gap=8, margins=(10, 8, 10, 8)))
        self.setMinimumWidth(340)

    def show_page(self, page: int, pages: int, printed: str) -> None:
        """`pages` is 0 until it is known."""
        self._number.show_page(page, max(pages, page))
        self._number.setToolTip(tip(wording.sentence(wording.page(page, printed))))
        self._total.setText(f" of {max(pages, page):,}" if pages else "")

    def resizeEvent(self, event: QResizeEvent) -> None:
        for group, least in self._optional.items():
            group.setVisible(self.width() >= least)


def _group(*tools: QWidget) -> QFrame:
    return frame("", row(*tools, gap=0))
