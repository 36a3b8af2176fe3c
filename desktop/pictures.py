"""Arrays into images, and page fractions into pixels. Safe on any thread."""

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor, QImage, QPainter, QPainterPath, QPen

from retrieval.colours import SHADE, tint
from retrieval.records import Box, Floats

# These lie on the page, which is the same in both themes. Blue stands apart from the heat.
MARK = QColor(20, 90, 200, 190)


def to_image(pixels: NDArray[np.uint8]) -> QImage:
    """From RGB or RGBA, into the format that Qt paints fastest. The result owns its memory."""
    height, width, channels = pixels.shape
    packed = np.ascontiguousarray(pixels)
    source = QImage.Format.Format_RGB888 if channels == 3 else QImage.Format.Format_RGBA8888
    target = QImage.Format.Format_RGB32 if channels == 3 else QImage.Format.Format_ARGB32_Premultiplied
    return QImage(packed.data, width, height, width * channels, source).convertToFormat(target)


def to_pixels(image: QImage) -> NDArray[np.uint8]:
    """RGB. The result owns its memory."""
    packed = image.convertToFormat(QImage.Format.Format_RGBA8888)
    return (
        np.frombuffer(packed.constBits(), np.uint8).reshape(image.height(), image.width(), 4)[..., :3].copy()
    )


def heat_image(grid: Floats) -> QImage:
    return to_image(tint(grid))


def on_page(box: Box, page: QRectF) -> QRectF:
    left, top, right, bottom = box
    corner = page.topLeft() + QPointF(left * page.width(), top * page.height())
    return QRectF(corner.x(), corner.y(), (right - left) * page.width(), (bottom - top) * page.height())


def as_box(area: QRectF, page: QRectF) -> Box:
    """The part of `page` that `area` covers."""
    part = area.normalized().intersected(page).translated(-page.topLeft())
    width, height = page.width(), page.height()
    left, top = max(0.0, part.left() / width), max(0.0, part.top() / height)
    return left, top, min(1.0, part.right() / width), min(1.0, part.bottom() / height)


def spotlight(painter: QPainter, page: QRectF, region: Box, line: float) -> None:
    """Outlines a region, and shades the rest of the page."""
    lit = QPainterPath()
    lit.addRoundedRect(on_page(region, page), 2 * line, 2 * line)
    rest = QPainterPath(lit)
    rest.addRect(page)
    painter.fillPath(rest, QColor(*SHADE))
    painter.strokePath(lit, QPen(MARK, line))
