"""The bar under the page: what the heat shows, its legend and its opacity."""

import numpy as np
from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QFrame, QSlider, QWidget

from desktop import theme
from desktop.bridge import Bridge
from desktop.choice import Choice
from desktop.page.document import DocumentView
from desktop.page.marked import MarkedCanvas
from desktop.page.sheet import Tint
from desktop.page.view import View
from desktop.pictures import heat_image
from desktop.widgets import Line, button, frame, label, row
from retrieval import stages
from retrieval.records import Heatmap
from retrieval.text.display import plain


class Scale(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._ramp = heat_image(np.linspace(0, 1, 64, dtype=np.float32)[None])
        self.setFixedSize(QSize(64, 8))
        self.setAccessibleName("Heat legend, from weak to strong")

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(110, 120, 115, 90))
            inside = QRectF(self.rect()).adjusted(1, 1, -1, -1)
            painter.fillRect(inside, Qt.GlobalColor.white)
            painter.drawImage(inside, self._ramp)


class HeatBar(QFrame):
    def __init__(self, bridge: Bridge, document: DocumentView) -> None:
        super().__init__()
        self.setProperty("role", "bottom")
        self.heatmap: Heatmap | None = None
        self._canvas, self._loader, self._query = document.canvas, document.loader, ""
        self.source = Line("small", Qt.TextElideMode.ElideRight)
        self.word = Choice("Whole query", self._words)
        self.word.hide()
        self.word.changed.connect(self._choose_word)
        self.insist = button("Show heat anyway", self._insist, "link")
        self.insist.setFont(theme.font("small"))
        self.insist.hide()
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setMaximum(100)
        self.slider.setSingleStep(5)
        self.slider.setValue(int(str(bridge.memory.value("opacity", 90, int))))
        self.slider.setFixedWidth(72)
        self.slider.setAccessibleName("Heatmap opacity")
        self.slider.setToolTip("Heatmap opacity")
        self.slider.valueChanged.connect(lambda value: bridge.memory.setValue("opacity", value))
        self._captions = (label("Weak", "small"), label("Strong", "small"), label("Opacity", "small"))
        weak, strong, opacity = self._captions
        self._legend = frame(
            "", row(weak, Scale(), strong, row(opacity, self.slider, margins=(14, 0, 0, 0)), gap=6)
        )
        layout = row(self.source, self.insist, self.word, self._legend, gap=14, margins=(18, 6, 16, 6))
        layout.setStretch(0, 1)
        layout.addStrut(max(self.word.sizeHint().height(), self.insist.sizeHint().height()))
        self.setLayout(layout)
        self.setMinimumWidth(300)
        self.adjust(document.canvas)
        document.loader.changed.connect(self._follow)

    def adjust(self, canvas: MarkedCanvas) -> None:
        """Has a canvas follow the slider."""

        def follow() -> None:
            canvas.opacity = self.slider.value() / 100
            canvas.viewport().update()

        self.slider.valueChanged.connect(follow)
        follow()

    def resizeEvent(self, event: QResizeEvent) -> None:
        for caption in self._captions:
            caption.setVisible(self.width() > 600)

    def _follow(self) -> None:
        loader, view = self._loader, self._loader.painted
        if not view:
            self.heatmap = None
            self.source.setText("")
            return
        sheet, shown = self._canvas.sheet, bool(view.query) and not self._canvas.finding
        if view.query != self._query:
            self._query = view.query
            self.word.choose("", "")
        self.heatmap = sheet.heatmap
        hidden = "Heat is hidden while you find" if view.query else ""
        self.source.setText(self._state(view) if shown else _marked(view) or hidden)
        self.insist.setVisible(shown and loader.is_heated(view) is False)
        self.word.setVisible(shown and bool(self.word.value or (self.heatmap and self.heatmap.by_word)))
        self._legend.setVisible(shown)

    def _state(self, view: View) -> str:
        if self._loader.is_heated(view) is False:
            return (
                "No heat: this page is a weak match"
                if view.weak or self._canvas.matches
                else "No match on this page"
            )
        if failure := self._canvas.sheet.failures.get("heatmap"):
            return f"No heatmap: {failure}"
        if self.heatmap:
            return stages.ranking([self.heatmap.source])[0].heat_label
        return "Looking for where this page matches…"

    def _insist(self) -> None:
        self._loader.wishes.insisted = True
        self._loader.advance()
        self._follow()

    def _choose_word(self) -> None:
        self._loader.wishes.word, sheet = self.word.value, self._canvas.sheet
        if sheet.heatmap and sheet.drawn:  # At once, since the lane may be busy with the next page.
            sheet.heat = Tint.of(sheet.heatmap, sheet.drawn, self.word.value)
            self._canvas.viewport().update()
        self._loader.advance()

    def _words(self) -> dict[str, str]:
        words = self.heatmap.by_word if self.heatmap else ()
        return {"": "Whole query", **{word: plain(word) for word in words}}


def _marked(view: View) -> str:
    if view.cited:
        return view.cited.remark
    if view.region:  # A hit has one only when it was found by a picture.
        return "The region is marked" if view.weak is None else "What the picture shows is marked"
    return "The quoted passage is marked" if view.passage else ""
