"""A second page, kept beside the first while other hits and documents are read."""

from PySide6.QtWidgets import QFrame

from desktop import wording
from desktop.bridge import Bridge
from desktop.page.document import DocumentView
from desktop.page.view import View
from desktop.widgets import Line, action, column, frame, row, tool


class Beside(QFrame):
    def __init__(self, bridge: Bridge) -> None:
        super().__init__()
        self._bridge = bridge
        self.document, self.title = DocumentView(bridge, "beside "), Line("small")
        self.dismiss = action(self, "Close the page beside", lambda: self.keep(None), icon="close")
        top = frame("top", row(self.title, tool(self.dismiss), margins=(14, 2, 10, 2)))
        self.setLayout(column(top, self.document, gap=0))
        self.hide()
        loader = self.document.loader
        loader.changed.connect(
            lambda: self.title.setText(wording.place(loader.view.place) if loader.view else "")
        )
        loader.failed.connect(self._fail)
        self.document.strip.chosen.connect(lambda page: loader.turn_to(page, None))

    def keep(self, view: View | None, top: float = 0.0) -> None:
        self.setVisible(view is not None)
        self.document.loader.show(view, top)

    def _fail(self, reason: str) -> None:
        self.keep(None)
        self._bridge.failed.emit(f"The page beside cannot be shown: {reason}")
