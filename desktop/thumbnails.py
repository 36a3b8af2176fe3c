"""Small pictures of pages, and their heat. Painting asks for them, so only what is in sight is made."""

from collections import OrderedDict
from collections.abc import Callable, Hashable

from PySide6.QtCore import QObject, QRectF, QSizeF, Qt, Signal
from PySide6.QtGui import QColor, QImage, QPainter

from desktop import theme
from desktop.bridge import Bridge
from desktop.page import painting
from desktop.page.sheet import Drawn, Tint
from desktop.page.view import View
from desktop.pictures import spotlight, to_image, to_pixels
from retrieval import Library

_BYTES = 32_000_000
# Heatmaps share a model with the search and the open page, which both go first.
_AHEAD = ("search", "heatmap")


class _Store:
    """Makes one image at a time, and forgets the least recently painted. A failure is a null image."""

    def __init__(self, bridge: Bridge, lane: str, arrived: Callable[[], None]) -> None:
        self._bridge, self._lane, self._arrived = bridge, lane, arrived
        self._images: OrderedDict[Hashable, QImage] = OrderedDict()
        self._bytes = 0
        self._busy = False

    def get(self, key: Hashable, make: Callable[[Library], QImage] | None) -> QImage | None:
        if key in self._images:
            self._images.move_to_end(key)
        elif make and not self._busy:
            self._busy = True
            self._bridge.run(
                make, lambda image: self._keep(key, image), lambda _: self._keep(key, QImage()), self._lane
            )
        return self._images.get(key)

    def _keep(self, key: Hashable, image: QImage) -> None:
        self._images[key] = image
        self._bytes += image.sizeInBytes()
        while self._bytes > _BYTES:
            self._bytes -= self._images.popitem(last=False)[1].sizeInBytes()
        self._busy = False
        self._arrived()


class Thumbnails(QObject):
    arrived = Signal()

    def __init__(self, bridge: Bridge) -> None:
        super().__init__(bridge)
        self._bridge = bridge
        self._pictures = _Store(bridge, "thumbnail", self.arrived.emit)
        self._heat = _Store(bridge, "thumbnail heat", self.arrived.emit)
        bridge.jobs.freed.connect(lambda lane: self.arrived.emit() if lane in _AHEAD else None)

    def paint(
        self,
        painter: QPainter,
        space: QRectF,
        view: View,
        heated: bool = False,
        leftmost: bool = False,
        icon: str = "",
    ) -> None:
        """`icon` stands for a file that has no page."""
        longest = round(max(space.width(), space.height()) * painter.device().devicePixelRatioF())
        dark = theme.is_dark()
        picture = (
            QImage()
            if icon
            else self._pictures.get(
                (view.sheet, longest, dark),
                lambda library: to_image(library.image(view.place, longest, dark=dark)),
            )
        )
        shape = QSizeF(picture.size()) if picture and not picture.isNull() else QSizeF(8.5, 11)
        page = QRectF(space.topLeft(), shape.scaled(space.size(), Qt.AspectRatioMode.KeepAspectRatio))
        page.moveCenter(space.center())
        if heated or leftmost:
            # In a grid a slide stands on its caption.
            page.moveBottom(space.bottom())
        if leftmost:
            page.moveLeft(space.left())
        page = QRectF(page.toRect())
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        painter.fillRect(page.adjusted(-1, -1, 1, 1), QColor(110, 120, 115, 70))
        if picture is None or picture.isNull():
            painter.fillRect(page, theme.colour("hover"))
            if picture is not None:
                theme.icon(icon or "warning").paint(painter, page.adjusted(16, 16, -16, -16).toRect())
        else:
            warm = self._heated(view, picture, dark) if heated and view.query and not view.weak else None
            painter.drawImage(page, warm if warm and not warm.isNull() else picture)
            if view.region:
                spotlight(painter, page, view.region, 1)
        painter.restore()

    def _heated(self, view: View, picture: QImage, dark: bool) -> QImage | None:
        """The picture under its heat, whose colours depend on the paper."""

        def make(library: Library) -> QImage:
            drawn = Drawn.of(to_pixels(picture))
            tint = Tint.of(library.heatmap(view.place, view.query, view.using, rough=True), drawn, "")
            with QPainter(drawn.image) as painter:
                painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
                painting.heat(painter, QRectF(drawn.image.rect()), tint, 1)
            return drawn.image

        waiting = any(self._bridge.jobs.busy(lane) for lane in _AHEAD)
        return self._heat.get((view, picture.width(), dark), None if waiting else make)
