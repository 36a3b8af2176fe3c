"""Questions and answers, with a link on each citation and each checked figure."""

from collections.abc import Sequence

from PySide6.QtCore import QEvent, QTimer, QUrl, Signal
from PySide6.QtWidgets import QTextBrowser

from desktop.ask.rendering import Command, Lead, Renderer, style_sheet
from retrieval.records import Answer

_REDRAW_MS = 80
_ABOVE = 14


class Transcript(QTextBrowser):
    followed = Signal(Lead)
    pointed = Signal(object)
    """The `Lead` under the pointer or the keyboard's focus, or None."""
    copy_wanted = Signal(Answer)
    export_wanted = Signal(Answer)

    def __init__(self) -> None:
        self.turns: list[Answer] = []
        self._draft: tuple[str, str] | None = None
        """The question being answered, and the text so far."""
        super().__init__(openLinks=False)
        self._incomplete = False
        self._unfolded: set[int] = set()
        self._renderer = Renderer()
        self._rendered: list[str] = []
        self._soon = QTimer(self, singleShot=True, interval=_REDRAW_MS)
        self._soon.timeout.connect(self._show)
        self.setTabChangesFocus(True)
        self.setAccessibleName("Answers")
        self.document().setDocumentMargin(18)
        self.document().setIndentWidth(20)
        self.anchorClicked.connect(self._follow)
        self.highlighted.connect(self._point)

    @property
    def has_text(self) -> bool:
        return bool(self.turns or self._draft)

    def begin(self, question: str) -> None:
        self._draft, self._incomplete = (question, ""), False
        self._show()
        self.verticalScrollBar().setValue(self.verticalScrollBar().maximum())

    def add(self, piece: str) -> None:
        if self._draft:
            self._draft = (self._draft[0], self._draft[1] + piece)
            if not self._soon.isActive():
                self._soon.start()

    def finish(self, answer: Answer) -> None:
        self.turns.append(answer)
        self._draft = None
        self._show_latest()

    def abandon(self) -> None:
        """What had arrived stays readable until the next question, but is no part of the history."""
        if self._draft:
            self._draft, self._incomplete = self._draft if self._draft[1] else None, True
            self._show()

    def reset(self, turns: Sequence[Answer] = ()) -> None:
        self.turns, self._draft, self._unfolded = list(turns), None, set()
        self._show_latest()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange and self.has_text:
            self._render()

    def leaveEvent(self, event: QEvent) -> None:
        super().leaveEvent(event)
        self.pointed.emit(None)

    def _show_latest(self) -> None:
        self._render()
        self.scrollToAnchor("latest")
        if (scroll := self.verticalScrollBar()).value() < scroll.maximum():
            scroll.setValue(scroll.value() - _ABOVE)

    def _render(self) -> None:
        self._renderer = Renderer()
        self._rendered = [
            self._renderer.turn(answer, at, at in self._unfolded) for at, answer in enumerate(self.turns)
        ]
        if self._rendered:
            self._rendered[-1] = self._rendered[-1].replace(">", '><a name="latest"></a>', 1)
        self._show()

    def _show(self) -> None:
        """A reader who is at the end stays there."""
        self._soon.stop()
        self.pointed.emit(None)
        scroll = self.verticalScrollBar()
        position, following = scroll.value(), scroll.value() >= scroll.maximum() - 4
        draft = self._renderer.draft(*self._draft, self._incomplete) if self._draft else ""
        self.document().setDefaultStyleSheet(style_sheet())
        self.setHtml("".join([*self._rendered, draft]))
        self.document().size()  # Lays it all out, so that the scroll bar has its range.
        scroll.setValue(scroll.maximum() if following and draft else position)

    def _target(self, link: QUrl) -> Lead | Command | None:
        return self._renderer.links[int(link.fragment())] if link.fragment().isdecimal() else None

    def _point(self, link: QUrl) -> None:
        target = self._target(link)
        self.pointed.emit(target if isinstance(target, Lead) and target.told else None)

    def _follow(self, link: QUrl) -> None:
        self.pointed.emit(None)
        if isinstance(target := self._target(link), Lead):
            self.followed.emit(target)
        elif target and target.name == "unfold":
            self._unfolded.add(target.turn)
            self._render()
        elif target:
            (self.copy_wanted if target.name == "copy" else self.export_wanted).emit(self.turns[target.turn])
