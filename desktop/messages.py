"""The ways the window speaks up: an empty state, a notice and a question."""

from collections.abc import Callable

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QDialog, QFrame, QPlainTextEdit, QSizePolicy, QWidget

from desktop import theme, wording
from desktop.widgets import action, button, caption, column, label, picture, row, say, tool
from retrieval.text.display import plain


def readable(text: str) -> str:
    """As `plain`, but keeps the lines."""
    return "\n".join(plain(line) for line in text.split("\n"))


class Blank(QFrame):
    """Fills a place that has nothing to show, and says what to do next."""

    def __init__(self, role: str = "") -> None:
        super().__init__()
        self.setProperty("role", role)
        self._picture = picture("search", 40)
        self.title = label(role="strong", wrap=True, centred=True)
        self.detail = label(role="muted", wrap=True, centred=True)
        self._act: Callable[[], object] | None = None
        self.button = button("", lambda: self._act and self._act())
        self.button.hide()
        parts = (None, self._picture, self.title, self.detail, row(None, self.button, None), None)
        self.setLayout(column(*parts, gap=10, margins=(32, 12, 32, 28)))

    def tell(
        self, icon: str, title: str, detail: str, offer: str = "", act: Callable[[], object] | None = None
    ) -> None:
        self._picture.setPixmap(theme.icon(icon).pixmap(40, 40))
        self.title.setText(title)
        say(self.detail, readable(detail))
        self._act = act
        self.button.setText(caption(offer))
        self.button.setVisible(bool(offer))


class Notice(QFrame):
    """A message that stays until it is dismissed or replaced."""

    dismissed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setProperty("role", "notice")
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)
        self.message = label(wrap=True)
        self.message.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        dismiss = tool(action(self, "Dismiss", self._dismiss, icon="close"))
        layout = row(picture("warning", 18), self.message, dismiss, margins=(12, 6, 6, 6))
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self.hide()

    def tell(self, text: str) -> None:
        self.message.setText("\n".join(map(wording.message, text.split("\n"))))
        self.setAccessibleName(self.message.text())
        self.setVisible(bool(text))

    def _dismiss(self) -> None:
        self.tell("")
        self.dismissed.emit()


class Question(QDialog):
    """Asks before something costly or final. It opens at once, does not block, and defaults to Cancel."""

    def __init__(self, parent: QWidget, title: str, detail: str, yes: str, listing: str = "") -> None:
        super().__init__(parent)
        self.setWindowTitle("Pinleaf")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.title = label(title, "title", wrap=True)
        self.detail = label(detail, "muted", wrap=True)
        self.listing = QPlainTextEdit(listing, readOnly=True, tabChangesFocus=True)
        self.listing.setAccessibleName(title)
        self.listing.setMaximumHeight(150)
        self.listing.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        self.yes = button(yes, self.accept, "primary")
        self.no = button("Cancel", self.reject)
        answers = row(None, self.no, self.yes, margins=(0, 8, 0, 0))
        layout = column(self.title, self.detail, self.listing, answers, gap=12, margins=(24, 22, 24, 20))
        self.setLayout(layout)
        self.listing.setVisible(bool(listing))
        self.no.setDefault(True)
        self.no.setFocus()
        self.resize(540, layout.totalHeightForWidth(540))
        self.open()
