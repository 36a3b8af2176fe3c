"""Questions and answers. A model's words are inserted as plain text, so they load and run nothing."""

from collections.abc import Sequence

from PySide6.QtCore import QEvent, QUrl, Signal
from PySide6.QtGui import QTextBlockFormat, QTextCharFormat, QTextCursor
from PySide6.QtWidgets import QTextBrowser

from desktop import theme, wording
from desktop.messages import readable
from desktop.page.view import View
from desktop.widgets import tip
from retrieval.records import Answer, Citation


def _style(ink: str = "text", size: str = "", strong: bool = False) -> QTextCharFormat:
    style = QTextCharFormat()
    style.setFont(theme.font(size, strong))
    style.setForeground(theme.colour(ink))
    return style


class Transcript(QTextBrowser):
    opened = Signal(View)

    def __init__(self) -> None:
        self.turns: list[Answer] = []
        self._draft: tuple[str, str] | None = None
        """The question being answered, and the text so far."""
        super().__init__(openLinks=False)
        self.setTabChangesFocus(True)
        self._cited: list[View] = []
        self.setAccessibleName("Answers")
        self.document().setDocumentMargin(18)
        self.anchorClicked.connect(self._follow)

    @property
    def has_text(self) -> bool:
        return bool(self.turns or self._draft)

    def begin(self, question: str) -> None:
        self._draft = (question, "")
        self._redraw()

    def add(self, piece: str) -> None:
        if self._draft:
            self._draft = (self._draft[0], self._draft[1] + piece)
            scroll = self.verticalScrollBar()
            following = scroll.value() >= scroll.maximum() - 4
            self._end().insertText(readable(piece), _style())
            if following:
                scroll.setValue(scroll.maximum())

    def finish(self, answer: Answer) -> None:
        self.turns.append(answer)
        self._draft = None
        self._redraw()

    def abandon(self) -> None:
        """What had arrived stays readable until the next question, but is no part of the history."""
        if self._draft:
            self._draft = self._draft if self._draft[1] else None
            self._redraw()
        if self._draft:
            self._paragraph(8).insertText("This answer is incomplete.", _style("warning", "small"))

    def reset(self, turns: Sequence[Answer] = ()) -> None:
        self.turns, self._draft = list(turns), None
        self._redraw()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange and self.has_text:
            self._redraw()

    def _redraw(self) -> None:
        self.clear()
        self._cited, last_words = [], 0
        for answer in self.turns:
            cursor, done = self._question(answer.question), 0
            for citation in answer.citations:
                start, end = citation.span
                cursor.insertText(readable(answer.text[done:start]), _style())
                self._citation(cursor, readable(answer.text[start:end]), citation)
                done = end
            cursor.insertText(readable(answer.text[done:]), _style())
            last_words = self.cursorRect(cursor).bottom() + self.verticalScrollBar().value()
            self._footnotes(answer)
        if self._draft:
            self._question(self._draft[0]).insertText(readable(self._draft[1]), _style())
        # In a short pane, the list of pages must not push the answer out of sight.
        scroll = self.verticalScrollBar()
        scroll.setValue(scroll.maximum() if self._draft else last_words - scroll.pageStep() * 4 // 5)

    def _question(self, text: str) -> QTextCursor:
        self._paragraph(22).insertText(readable(text), _style(strong=True))
        return self._paragraph(4)

    def _citation(self, cursor: QTextCursor, text: str, citation: Citation) -> None:
        if citation.place:
            cursor.insertText(text, self._bridge(View(citation.place, passage=citation.passage)))
        else:
            style = _style("warning")
            style.setToolTip("The model cited a page that it was not given.")
            cursor.insertText(f"{text} (unsupported)", style)

    def _footnotes(self, answer: Answer) -> None:
        for number, place in enumerate(answer.pages, 1):
            cursor = self._paragraph(10 if number == 1 else 0)
            cursor.insertText(f"[{number}]  ", _style("muted", "small"))
            passage = next((cited.passage for cited in answer.citations if cited.place == place), "")
            cursor.insertText(wording.place(place), self._bridge(View(place, passage=passage), "small"))
        for notice in answer.notices:
            self._paragraph(6).insertText(readable(notice), _style("warning", "small"))

    def _bridge(self, view: View, size: str = "") -> QTextCharFormat:
        style = _style("accent", size, strong=not size)
        style.setAnchor(True)
        style.setAnchorHref(f"#{len(self._cited)}")
        style.setToolTip(tip(wording.place(view.place)))
        self._cited.append(view)
        return style

    def _end(self) -> QTextCursor:
        cursor = QTextCursor(self.document())
        cursor.movePosition(QTextCursor.MoveOperation.End)
        return cursor

    def _paragraph(self, above: int) -> QTextCursor:
        cursor, block = self._end(), QTextBlockFormat()
        block.setLineHeight(125, QTextBlockFormat.LineHeightTypes.ProportionalHeight.value)
        if self.document().isEmpty():
            cursor.setBlockFormat(block)
        else:
            block.setTopMargin(above)
            cursor.insertBlock(block)
        return cursor

    def _follow(self, bridge: QUrl) -> None:
        self.opened.emit(self._cited[int(bridge.fragment())])
