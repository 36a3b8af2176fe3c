"""Small dialogs that take what the user writes. Each stays open until that is stored, so that none of it is lost."""

from collections.abc import Callable

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QComboBox, QDialog, QLineEdit, QPlainTextEdit, QWidget

from desktop.keep.collection import Collection
from desktop.messages import readable
from desktop.widgets import Line, Part, button, column, label, row, say
from retrieval import Library
from retrieval.text.display import plain

_WIDTH, _QUOTED = 480, 220
Work = Callable[[Library], object]


class _Form(QDialog):
    def __init__(self, parent: QWidget, collection: Collection, title: str, yes: str) -> None:
        super().__init__(parent.window())
        self._collection = collection
        self.setWindowTitle("Pinleaf")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.title, self.trouble = label(title, "title"), label(role="warning", wrap=True)
        self.yes = button(yes, self._submit, "primary")
        self._storing = False

    def reject(self) -> None:
        if not self._storing:
            super().reject()

    def _present(self, about: str, *parts: Part) -> None:
        subject = Line("muted")
        subject.setText(about)
        answers = row(None, button("Cancel", self.reject), self.yes, margins=(0, 6, 0, 0))
        heading = column(self.title, subject, gap=2)
        self.setLayout(
            layout := column(heading, *parts, self.trouble, answers, gap=14, margins=(24, 22, 24, 20))
        )
        self.trouble.hide()
        self.yes.setDefault(True)
        self.resize(_WIDTH, max(layout.totalHeightForWidth(_WIDTH), 0))
        self.open()

    def _work(self) -> Work:
        raise NotImplementedError

    def _submit(self) -> None:
        if not self._storing and self.yes.isEnabled():
            self._storing = True
            self._collection.change(self._work(), lambda _: self.accept(), self._fail)

    def _fail(self, reason: str) -> None:
        self._storing = False
        say(self.trouble, readable(reason))


class NameForm(_Form):
    def __init__(
        self,
        parent: QWidget,
        collection: Collection,
        title: str,
        about: str,
        name: str,
        work: Callable[[str], Work],
    ) -> None:
        super().__init__(parent, collection, title, "Save")
        self._make = work
        self.name = QLineEdit(name)
        self.name.setAccessibleName("Name")
        self.name.textChanged.connect(lambda text: self.yes.setEnabled(bool(text.strip())))
        self._present(about, self.name)
        self.name.selectAll()
        self.name.setFocus()

    def _work(self) -> Work:
        return self._make(self.name.text())


class _Comment(QPlainTextEdit):
    entered = Signal()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() not in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            super().keyPressEvent(event)
        elif event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self.insertPlainText("\n")
        else:
            self.entered.emit()


class PinForm(_Form):
    """Takes a board and a comment. It offers the board that was last pinned to."""

    def __init__(
        self,
        parent: QWidget,
        collection: Collection,
        about: str,
        work: Callable[[str, str], Work],
        quote: str = "",
        editing: tuple[str, str] | None = None,
    ) -> None:
        """`editing` is the board and the comment of a pin that exists."""
        super().__init__(
            parent, collection, "Edit pin" if editing else "Pin to a board", "Save" if editing else "Pin"
        )
        self._make = work
        self.board = QComboBox(editable=True, insertPolicy=QComboBox.InsertPolicy.NoInsert)
        self.board.setAccessibleName("Board")
        self.board.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        # It would turn a new name into an old one that starts the same way.
        self.board.setCompleter(None)  # type: ignore[arg-type]
        self.board.addItems([board.name for board in collection.boards] or ["My pins"])
        self.board.editTextChanged.connect(lambda text: self.yes.setEnabled(bool(text.strip())))
        self.comment = _Comment(
            placeholderText="Why it matters. Shift+Enter starts a new line.", tabChangesFocus=True
        )
        self.comment.setAccessibleName("Comment")
        self.comment.setMinimumHeight(5 * self.fontMetrics().height())
        self.comment.setMaximumHeight(7 * self.fontMetrics().height())
        self.comment.entered.connect(self._submit)
        if editing:
            self.board.setCurrentText(editing[0])
            self.comment.insertPlainText(editing[1])
        quote = plain(" ".join(quote.split()))
        quoted = [label(f"“{quote[:_QUOTED]}{'…' if quote[_QUOTED:] else ''}”", wrap=True)] if quote else []
        boards = column(label("Board: choose one, or type a new name", "small"), self.board, gap=4)
        self._present(about, *quoted, boards, column(label("Comment", "small"), self.comment, gap=4))
        self.comment.setFocus()

    def _work(self) -> Work:
        return self._make(self.board.currentText(), self.comment.toPlainText())
