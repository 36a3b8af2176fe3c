"""Paints one page with its heat and marks."""

from collections.abc import Iterable

from PySide6.QtCore import QRectF, QSizeF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPainterPath, QPen

from desktop import theme, wording
from desktop.page.layout import CAPTION
from desktop.page.sheet import Sheet, Tint
from desktop.pictures import MARK, on_page, spotlight
from retrieval.records import Box

_WASH = QColor(40, 120, 240, 56)
_ON_DARK, _WASH_ON_DARK = QColor(120, 180, 255, 230), QColor(90, 160, 255, 80)
_CURRENT, _CURRENT_WASH = QColor(235, 110, 0), QColor(255, 160, 0, 90)
_Blend = QPainter.CompositionMode


def fits(image: QImage, area: QRectF, ratio: float) -> bool:
    """But for the renderer's rounding."""
    gap = area.size() - QSizeF(image.size()) / ratio
    return abs(gap.width()) + abs(gap.height()) < 4


def paper(painter: QPainter, page: QRectF, sheet: Sheet, blank: QColor) -> None:
    """`blank` stands in for a picture that has not come yet."""
    for spread, alpha in ((3, 6), (2, 9), (1, 18)):
        edge = page.adjusted(-spread, 1 - spread, spread, spread + 1)
        for side in (
            QRectF(edge.left(), edge.top(), spread + 3, edge.height()),
            QRectF(page.right() - 3, edge.top(), spread + 3, edge.height()),
            QRectF(page.left() + 3, page.bottom() - 3, page.width() - 6, spread + 4),
            QRectF(page.left() + 3, edge.top(), page.width() - 6, spread + 2),
        ):
            painter.fillRect(side, QColor(0, 0, 0, alpha))
    if not sheet.drawn:
        painter.fillRect(page, blank)
        if failure := sheet.failures.get("page"):
            painter.setPen(QColor(120, 128, 124))
            flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
            painter.drawText(page.adjusted(12, 12, -12, -12), flags, wording.sentence(failure))
        return
    _image(painter, page, sheet.drawn.image)
    if sheet.detail and not fits(sheet.drawn.image, page, painter.device().devicePixelRatioF()):
        box, image = sheet.detail
        _image(painter, on_page(box, page), image)


def heat(painter: QPainter, page: QRectF, tint: Tint, opacity: float) -> None:
    over = _Blend.CompositionMode_Multiply if tint.is_ink else _Blend.CompositionMode_SourceOver
    painter.save()
    painter.setOpacity(opacity)
    for image, blend in ((tint.over, over), (tint.glow, _Blend.CompositionMode_Screen)):
        if image:
            painter.setCompositionMode(blend)
            painter.drawImage(page, image)
    painter.restore()


def wash(painter: QPainter, page: QRectF, sheet: Sheet, boxes: Iterable[Box]) -> None:
    _fill(painter, page, boxes, _WASH_ON_DARK if _is_dark(sheet) else _WASH)


def marks(painter: QPainter, page: QRectF, sheet: Sheet) -> None:
    wash(painter, page, sheet, sheet.passage)
    if cited := sheet.cited:
        wash(painter, page, sheet, (*cited.headings, *cited.figures))
        painter.setPen(QPen((_ON_DARK if _is_dark(sheet) else MARK) if cited.agrees else _CURRENT, 2))
        _outline(painter, page, cited.figures, 0)
    if sheet.region:
        spotlight(painter, page, sheet.region, 2)


def matches(painter: QPainter, page: QRectF, sheet: Sheet, boxes: Iterable[Box]) -> None:
    painter.setPen(QPen(_ON_DARK if _is_dark(sheet) else MARK, 1))
    _outline(painter, page, boxes, 0)


def current_match(painter: QPainter, page: QRectF, boxes: Iterable[Box]) -> None:
    _fill(painter, page, boxes, _CURRENT_WASH)
    painter.setPen(QPen(_CURRENT, 2))
    _outline(painter, page, boxes, 1.5)


def band(painter: QPainter, page: QRectF, sheet: Sheet, box: Box) -> None:
    painter.fillRect(area := on_page(box, page), _WASH)
    painter.setPen(QPen(_ON_DARK if _is_dark(sheet) else MARK, 1.5, Qt.PenStyle.DashLine))
    painter.drawRect(area)


def caption(painter: QPainter, page: QRectF, text: str, is_current: bool) -> None:
    if is_current:
        painter.setPen(QPen(theme.colour("accent"), 2))
        painter.drawRoundedRect(page.adjusted(-3, -3, 3, 3), 4, 4)
    painter.setFont(theme.font("small", strong=is_current))
    painter.setPen(theme.colour("accent" if is_current else "muted"))
    shown = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, int(page.width()))
    painter.drawText(
        QRectF(page.left(), page.bottom(), page.width(), CAPTION), Qt.AlignmentFlag.AlignCenter, shown
    )


def _is_dark(sheet: Sheet) -> bool:
    return sheet.drawn is not None and sheet.drawn.is_dark


def _image(painter: QPainter, area: QRectF, image: QImage) -> None:
    if fits(image, area, ratio := painter.device().devicePixelRatioF()):
        # Stretching by a pixel or two would blur every letter.
        area = QRectF(area.topLeft(), QSizeF(image.size()) / ratio)
    painter.drawImage(area, image)


def _fill(painter: QPainter, page: QRectF, boxes: Iterable[Box], colour: QColor) -> None:
    """As one shape, so that it is no darker where words overlap."""
    shape = QPainterPath()
    shape.setFillRule(Qt.FillRule.WindingFill)
    for box in boxes:
        shape.addRect(on_page(box, page).adjusted(-2, 0, 2, 0))
    painter.fillPath(shape, colour)


def _outline(painter: QPainter, page: QRectF, boxes: Iterable[Box], spread: float) -> None:
    shown = painter.clipBoundingRect().adjusted(-4, -4, 4, 4)
    top, bottom = ((edge - page.top()) / page.height() for edge in (shown.top(), shown.bottom()))
    for box in boxes:
        if box[3] >= top and box[1] <= bottom:
            painter.drawRoundedRect(
                on_page(box, page).adjusted(-1 - spread, -spread, 1 + spread, spread), 2, 2
            )
