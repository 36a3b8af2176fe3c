"""Draws one hit, as a row of the list or a tile of the grid."""

import re
from collections.abc import Callable
from itertools import pairwise

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QPointF, QRect, QRectF, QSize, Qt
from PySide6.QtGui import QFont, QFontMetrics, QHelpEvent, QPainter, QTextCharFormat, QTextLayout
from PySide6.QtWidgets import (
    QAbstractItemView,
    QListView,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QToolTip,
)

from desktop import theme, wording
from desktop.search.listing import HitRow, flags
from desktop.thumbnails import Thumbnails
from desktop.widgets import tip
from retrieval.records import Hit
from retrieval.text.display import plain
from retrieval.text.reports import HOLDS_OTHERS

Index = QModelIndex | QPersistentModelIndex
_SUFFIX = re.compile(r"\.\w{2,8}$")
_TILE = 200
_PICTURE = 196
_LEAD = 36
"""Characters of a snippet kept before its first marked word."""


class HitPainter(QStyledItemDelegate):
    def __init__(self, view: QListView, row_at: Callable[[int], HitRow], thumbnails: Thumbnails) -> None:
        super().__init__(view)
        self._view, self._row_at, self._thumbnails = view, row_at, thumbnails

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        line = self._view.fontMetrics().height()
        if not self._view.isWrapping():
            return QSize(1, 4 * line + 38)
        width = self._view.viewport().width() - 1
        return QSize(width // max(1, round(width / _TILE)), _PICTURE + 2 * line + 36)

    def helpEvent(
        self, event: QHelpEvent, view: QAbstractItemView, option: QStyleOptionViewItem, index: Index
    ) -> bool:
        if index.isValid():
            QToolTip.showText(event.globalPos(), tip(wording.about(self._row_at(index.row()).hit)), view)
        return index.isValid()

    def fold_area(self, cell: QRect, row: HitRow) -> QRect:
        """Where a grouped row offers its document's other hits."""
        metrics = QFontMetrics(theme.font("small"))
        area = QRect(0, 0, metrics.horizontalAdvance(_fold_text(row)) + 16, metrics.height() + 4)
        area.moveTopRight(cell.adjusted(0, 12, -16, 0).topRight())
        return area

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        row, cell, state = self._row_at(index.row()), option.rect, option.state
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if state & (QStyle.StateFlag.State_Selected | QStyle.StateFlag.State_MouseOver):
            focused = state & QStyle.StateFlag.State_HasFocus
            painter.setPen(theme.colour("accent") if focused else Qt.PenStyle.NoPen)
            painter.setBrush(theme.colour("chosen" if state & QStyle.StateFlag.State_Selected else "hover"))
            painter.drawRoundedRect(QRectF(cell).adjusted(6.5, 1.5, -4.5, -1.5), 9, 9)
        if self._view.isWrapping():
            self._tile(painter, cell.adjusted(16, 12, -14, -10), row)
        else:
            self._line(painter, cell.adjusted(42 if row.nested else 18, 13, -16, -13), row)
        if row.others:
            area = self.fold_area(cell, row)
            painter.setPen(theme.colour("edge"))
            painter.setBrush(theme.colour("surface"))
            painter.drawRoundedRect(QRectF(area).adjusted(0.5, 0.5, -0.5, -0.5), 9, 9)
            write(painter, area, _fold_text(row), theme.font("small"), "accent", centred=True)
        painter.restore()

    def _line(self, painter: QPainter, space: QRect, row: HitRow) -> None:
        side = space.height()
        self._thumbnails.paint(
            painter, QRectF(space.x(), space.y(), side * 0.85, side), row.view, icon=_icon(row.hit)
        )
        text = space.adjusted(round(side * 0.85) + 14, 0, 0, 0)
        line = self._view.fontMetrics().height()
        name = QRect(text.x(), text.y(), text.width(), line)
        if row.others:
            name.setWidth(name.width() - self.fold_area(space, row).width() - 8)
        write(painter, name, _title(row), theme.font(strong=not row.hit.weak), "text")
        path = row.hit.path
        named = plain(path.suffix[1:].upper() if row.hit.title == path.stem else path.name)
        if row.nested or not row.hit.title:
            named = ""
        details = QRect(text.x(), text.y() + line + 1, text.width(), line)
        write(painter, details, _details(row, named, plain(path.parent.name)), theme.font("small"), "muted")
        _snippet(painter, text.adjusted(0, 2 * line + 6, 0, 0), row.hit)

    def _tile(self, painter: QPainter, space: QRect, row: HitRow) -> None:
        picture = QRectF(space.x(), space.y(), space.width(), _PICTURE)
        self._thumbnails.paint(painter, picture, row.view, heated=True, icon=_icon(row.hit))
        line = self._view.fontMetrics().height()
        name = QRect(space.x(), space.y() + _PICTURE + 10, space.width(), line)
        write(painter, name, _title(row), theme.font("small", strong=True), "text", centred=True)
        write(painter, name.translated(0, line), _details(row), theme.font("small"), "muted", centred=True)


def _icon(hit: Hit) -> str:
    return hit.pageless and ("folder" if hit.pageless == HOLDS_OTHERS else "page")


def _fold_text(row: HitRow) -> str:
    return "Fewer" if row.unfolded else f"{row.others:,} more"


def _title(row: HitRow) -> str:
    return wording.position(row.hit) if row.nested else wording.title(row.hit)


def _details(row: HitRow, *more: str) -> str:
    hit = row.hit
    where = wording.position(hit)
    if row.whole and hit.page == 1 and not hit.pageless:
        where = wording.count(hit.page_count, "page")
    first = [wording.title(hit)] if row.nested else [where, wording.dated(hit)]
    return " · ".join(filter(None, (*first, *flags(hit), *more)))


def write(painter: QPainter, space: QRect, text: str, font: QFont, ink: str, centred: bool = False) -> None:
    # A file's name keeps its ending, which tells the type and often the version.
    mode = (
        Qt.TextElideMode.ElideMiddle
        if _SUFFIX.search(text) and ink == "text"
        else Qt.TextElideMode.ElideRight
    )
    painter.setFont(font)
    painter.setPen(theme.colour(ink))
    align = Qt.AlignmentFlag.AlignCenter if centred else Qt.AlignmentFlag.AlignVCenter
    painter.drawText(space, align, painter.fontMetrics().elidedText(text, mode, space.width()))


def _pieces(hit: Hit) -> list[str]:
    """The snippet, cut so that every second piece is a marked word and the first of them is in sight."""
    edges = [0, *(edge for span in sorted(hit.marks) for edge in span), len(hit.snippet)]
    flat = hit.snippet.replace("\n", " ").replace("\t", " ")
    pieces = [plain(flat[start:end]) for start, end in pairwise(edges)]
    if not hit.marks and hit.title:  # It stands just above.
        pieces[0] = pieces[0].removeprefix(f"{plain(hit.title)} ")
    if hit.marks and len(pieces[0]) > _LEAD:
        pieces[0] = "…" + pieces[0][-_LEAD:].split(" ", 1)[-1]
    return pieces


def _snippet(painter: QPainter, space: QRect, hit: Hit) -> None:
    pieces = _pieces(hit)
    marked = QTextCharFormat()
    marked.setFontWeight(QFont.Weight.DemiBold)
    marked.setForeground(theme.colour("text"))
    formats, offset = [], 0
    for number, piece in enumerate(pieces):
        length = len(piece.encode("utf-16-le")) // 2
        if number % 2:
            span = QTextLayout.FormatRange()
            span.start, span.length, span.format = offset, length, marked
            formats.append(span)
        offset += length
    layout = QTextLayout("".join(pieces), theme.font())
    layout.setFormats(formats)
    layout.beginLayout()
    top = 0.0
    for width in (space.width(), space.width() - 12):
        line = layout.createLine()
        if not line.isValid():
            break
        line.setLineWidth(width)
        line.setPosition(QPointF(0, top))
        top += line.height() + 2
    layout.endLayout()
    painter.setPen(theme.colour("muted"))
    layout.draw(painter, space.topLeft())
    if line.isValid() and line.textStart() + line.textLength() < offset:
        painter.setFont(theme.font())
        painter.drawText(
            QPointF(line.naturalTextRect().right(), line.y() + line.ascent()) + space.topLeft(), "…"
        )
