"""A board's pins as a list: each with its picture, its quotation and its comment."""

from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtCore import QRect, QRectF, QSize, QStringListModel, Qt, Signal
from PySide6.QtGui import QFont, QFontMetrics, QKeyEvent, QPainter, QTextLayout, QTextOption
from PySide6.QtWidgets import QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from desktop import theme, wording
from desktop.page.view import View
from desktop.search.painting import Index, write
from desktop.thumbnails import Thumbnails
from retrieval.records import Pin
from retrieval.text import citing
from retrieval.text.display import plain

_PICTURE = QSize(68, 80)
_LEFT, _RIGHT, _ABOVE, _GAP = 18, 16, 13, 14
_QUOTE_LINES, _COMMENT_LINES = 3, 6


class PinRow(NamedTuple):
    pin: Pin
    view: View | None
    """None unless the library holds its page."""


class _Line(NamedTuple):
    text: str
    font: QFont
    ink: str
    above: int = 0


def _wrapped(text: str, width: int, most: int) -> list[str]:
    """The last line takes the rest, and is cut short when it is drawn."""
    lines: list[str] = []
    for paragraph in filter(None, (plain(one).strip() for one in text[:2000].splitlines())):
        layout, units = QTextLayout(paragraph, theme.font()), paragraph.encode("utf-16-le")
        option = QTextOption()
        option.setWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
        layout.setTextOption(option)
        layout.beginLayout()
        while (line := layout.createLine()).isValid():
            line.setLineWidth(width)
            start = 2 * line.textStart()
            lines.append(units[start : start + 2 * line.textLength()].decode("utf-16-le", "replace").rstrip())
        layout.endLayout()
    return lines if len(lines) <= most else [*lines[: most - 1], f"{' '.join(lines[most - 1 : most + 1])}…"]


def _lines(pin: Pin, width: int) -> list[_Line]:
    name = plain(pin.path.name) if pin.path else "A forgotten page"
    lines = [_Line(plain(pin.title) or name, theme.font(strong=True), "text")]
    if pin.path:
        where = f"{'Region of page' if pin.region else 'Page'} {pin.page}"
        beside = name if citing.adds_to_name(pin.title, pin.path) else plain(pin.path.parent.name)
        lines.append(_Line(f"{where} · {beside}", theme.font("small"), "muted", 1))
    if absence := citing.ABSENCES.get(pin.state):
        lines.append(_Line(absence, theme.font("small"), "warning", 2))
    quote = pin.quote and f"“{' '.join(pin.quote.split())}”"
    for text, most, ink in ((quote, _QUOTE_LINES, "muted"), (pin.comment, _COMMENT_LINES, "text")):
        for number, line in enumerate(_wrapped(text, width, most)):
            lines.append(_Line(line, theme.font(), ink, 2 if number else 6))
    return lines


class _Painter(QStyledItemDelegate):
    def __init__(self, view: "PinList", thumbnails: Thumbnails) -> None:
        super().__init__(view)
        self._view, self._thumbnails = view, thumbnails

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        lines = _lines(self._view.rows[index.row()].pin, self._text_width())
        height = sum(line.above + QFontMetrics(line.font).height() for line in lines)
        return QSize(1, max(height, _PICTURE.height()) + 2 * _ABOVE)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        (pin, view), cell, state = self._view.rows[index.row()], option.rect, option.state
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if state & (QStyle.StateFlag.State_Selected | QStyle.StateFlag.State_MouseOver):
            painter.setPen(
                theme.colour("accent") if state & QStyle.StateFlag.State_HasFocus else Qt.PenStyle.NoPen
            )
            painter.setBrush(theme.colour("chosen" if state & QStyle.StateFlag.State_Selected else "hover"))
            painter.drawRoundedRect(QRectF(cell).adjusted(6.5, 1.5, -4.5, -1.5), 9, 9)
        picture = QRect(cell.x() + _LEFT, top := cell.y() + _ABOVE, _PICTURE.width(), _PICTURE.height())
        if view:
            self._thumbnails.paint(painter, QRectF(picture), view)
        else:
            painter.setPen(theme.colour("edge"))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawRoundedRect(QRectF(picture).adjusted(3.5, 0.5, -3.5, -0.5), 4, 4)
            theme.icon("pin").paint(painter, picture.adjusted(22, 22, -22, -22))
        for line in _lines(pin, width := self._text_width()):
            space = QRect(
                picture.right() + _GAP, top + line.above, width + 2, QFontMetrics(line.font).height()
            )
            write(painter, space, line.text, line.font, line.ink)
            top = space.bottom() + 1
        painter.restore()

    def _text_width(self) -> int:
        return max(self._view.viewport().width() - _LEFT - _PICTURE.width() - _GAP - _RIGHT, 40)


class PinList(QListView):
    current_changed = Signal()
    entered_pin = Signal()
    removal_wanted = Signal()

    def __init__(self, thumbnails: Thumbnails) -> None:
        super().__init__()
        self.rows: Sequence[PinRow] = ()
        self._replacing = False
        self._names = QStringListModel(self)
        self.setModel(self._names)
        self.setItemDelegate(_Painter(self, thumbnails))
        self.setAccessibleName("Pins")
        self.setMouseTracking(True)
        self.setResizeMode(QListView.ResizeMode.Adjust)
        self.setLayoutMode(QListView.LayoutMode.Batched)
        self.setBatchSize(30)
        self.setWordWrap(True)  # Makes Qt measure the rows again when the width changes.
        self.setEditTriggers(QListView.EditTrigger.NoEditTriggers)
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        thumbnails.arrived.connect(self.viewport().update)
        self.selectionModel().currentChanged.connect(self._moved)
        self.doubleClicked.connect(self.entered_pin)

    @property
    def current(self) -> PinRow | None:
        position = self.currentIndex().row()
        return self.rows[position] if position >= 0 else None

    def replace(self, rows: Sequence[PinRow]) -> None:
        """The selection stays on its pin, or goes to the one that takes its place."""
        before, position, self._replacing = self.current, max(self.currentIndex().row(), 0), True
        self._names.setStringList([])
        self.rows = rows
        self._names.setStringList([_spoken(row.pin) for row in rows])
        positions = {row.pin.id: at for at, row in enumerate(rows)}
        self.go_to(positions.get(before.pin.id, position) if before else 0)
        self._replacing = False
        if _shows(before) != _shows(self.current):
            self.current_changed.emit()

    def go_to(self, position: int) -> None:
        self.setCurrentIndex(self._names.index(min(max(position, 0), len(self.rows) - 1)))

    def step(self, by: int) -> None:
        self.go_to(self.currentIndex().row() + by)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.entered_pin.emit()
        elif event.key() in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace):
            self.removal_wanted.emit()
        else:
            super().keyPressEvent(event)

    def _moved(self) -> None:
        if not self._replacing:
            self.current_changed.emit()


def _shows(row: PinRow | None) -> object:
    return row and (row.view, row.pin.state)


def _spoken(pin: Pin) -> str:
    parts = (citing.pin_name(pin), citing.ABSENCES.get(pin.state, ""), pin.quote, pin.comment)
    return ". ".join(wording.sentence(part).removesuffix(".") for part in parts if part)
