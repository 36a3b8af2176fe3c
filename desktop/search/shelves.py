"""The parts of the first screen: a row of pages, and a list of names with their counts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import QRect, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QPushButton, QSizePolicy, QWidget

from desktop import theme, wording
from desktop.search.listing import HitRow
from desktop.search.painting import write
from desktop.thumbnails import Thumbnails
from desktop.widgets import button, caption, column, empty, label, row, tip
from retrieval.records import Place

_TILE, _PICTURE = 136, 112
_INSET = 10


@dataclass(frozen=True)
class Entry:
    name: str
    act: Callable[[], object]
    count: int | None = None


class _Plain(QPushButton):
    """Has no frame until it is pointed at, and paints its own face."""

    def __init__(self, name: str) -> None:
        super().__init__(caption(name))
        self.setProperty("role", "link")
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.setAccessibleName(name)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if self.hasFocus() or self.underMouse():
                painter.setPen(theme.colour("accent") if self.hasFocus() else Qt.PenStyle.NoPen)
                painter.setBrush(theme.colour("chosen"))
                painter.drawRoundedRect(QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5), 8, 8)
            self._face(painter, self.rect().adjusted(_INSET, 0, -_INSET, 0))

    def _face(self, painter: QPainter, space: QRect) -> None:
        raise NotImplementedError


class _Named(_Plain):
    def __init__(self, entry: Entry) -> None:
        super().__init__(entry.name)
        self.entry = entry
        self.setToolTip(tip(entry.name))
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.clicked.connect(lambda: self.entry.act())

    def _face(self, painter: QPainter, space: QRect) -> None:
        if self.entry.count is not None:
            painter.setFont(theme.font("small"))
            painter.setPen(theme.colour("muted"))
            right = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
            painter.drawText(space, right, count := f"{self.entry.count:,}")
            space.setWidth(space.width() - painter.fontMetrics().horizontalAdvance(count) - _INSET)
        write(painter, space, self.entry.name, theme.font(), "text")


class _Tile(_Plain):
    def __init__(self, shown: HitRow, detail: str, thumbnails: Thumbnails) -> None:
        super().__init__(wording.title(shown.hit))
        self.shown, self._detail, self._thumbnails = shown, detail, thumbnails
        self.setAccessibleDescription(detail)
        self.setToolTip(tip(wording.about(shown.hit)))
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def sizeHint(self) -> QSize:
        return QSize(_TILE, _PICTURE + 2 * self.fontMetrics().height() + 3 * _INSET)

    def _face(self, painter: QPainter, space: QRect) -> None:
        picture = QRectF(space.x(), _INSET, space.width(), _PICTURE)
        self._thumbnails.paint(painter, picture, self.shown.view, leftmost=True)
        line = QRect(space.x(), _PICTURE + 2 * _INSET, space.width(), self.fontMetrics().height())
        write(painter, line, wording.title(self.shown.hit), theme.font("small", strong=True), "text")
        write(painter, line.translated(0, line.height()), self._detail, theme.font("small"), "muted")


class _Shelf(QWidget):
    """Hidden while it is empty."""

    def __init__(self, name: str, body: QWidget, links: Sequence[Entry]) -> None:
        super().__init__()
        self.links = {link.name: button(link.name, link.act, "link") for link in links}
        for text, link in self.links.items():
            link.setFont(theme.font("small"))
            link.setAccessibleName(f"{name}: {text}")
        heading = row(label(name, "strong"), None, *self.links.values(), gap=0, margins=(_INSET, 0, 3, 0))
        heading.addStrut(self.fontMetrics().height() + 8)  # With links or without.
        self.setLayout(column(heading, body, gap=4))
        self.hide()


class Names(_Shelf):
    def __init__(self, name: str, *links: Entry) -> None:
        super().__init__(name, body := QWidget(), links)
        self.buttons: list[_Named] = []
        body.setLayout(layout := column(gap=0))
        self._entries = layout

    def offer(self, entries: Sequence[Entry]) -> None:
        """The buttons stay, and one of them keeps the focus, if only the counts have changed."""
        if [entry.name for entry in entries] != [one.entry.name for one in self.buttons]:
            empty(self._entries)
            self.buttons = [_Named(entry) for entry in entries]
            for one in self.buttons:
                self._entries.addWidget(one)
        for one, entry in zip(self.buttons, entries, strict=True):
            one.entry = entry
        self.setVisible(bool(entries))
        self.update()


class Pages(_Shelf):
    """As many as fit side by side."""

    chosen = Signal(Place)

    def __init__(self, name: str, thumbnails: Thumbnails, *links: Entry) -> None:
        super().__init__(name, body := QWidget(), links)
        self._thumbnails, self._body = thumbnails, body
        self._offered: Sequence[tuple[HitRow, str]] = ()
        self.tiles: list[_Tile] = []
        thumbnails.arrived.connect(self.update)

    def offer(self, pages: Sequence[tuple[HitRow, str]]) -> None:
        """Each with a line to stand under its title."""
        if pages != self._offered:
            self._offered = pages
            for tile in self.tiles:
                tile.hide()
                tile.deleteLater()
            self.tiles = [_Tile(shown, detail, self._thumbnails) for shown, detail in pages]
            for tile in self.tiles:
                tile.setParent(self._body)
                tile.clicked.connect(partial(self._choose, tile.shown.hit.place))
                self._body.setFixedHeight(tile.sizeHint().height())
            self._fit()
        self.setVisible(bool(pages))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()

    def _choose(self, place: Place) -> None:
        self.chosen.emit(place)

    def _fit(self) -> None:
        fitting = max(self.width() // _TILE, 1)
        width = self.width() // fitting
        for position, tile in enumerate(self.tiles):
            tile.setGeometry(position * width, 0, width, tile.sizeHint().height())
            tile.setVisible(position < fitting)
