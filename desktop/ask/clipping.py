"""The piece of a page that a claim rests on: marked on the page, or shown beside the pointer."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress

from PySide6.QtCore import QPoint, QRect, Qt, QTimer
from PySide6.QtGui import QColor, QCursor, QImage, QPainter, QPen, QPixmap
from PySide6.QtWidgets import QFrame, QLayout, QWidget

from desktop import wording
from desktop.ask.rendering import Lead
from desktop.bridge import Bridge
from desktop.page.view import Cited, View
from desktop.pictures import MARK, on_page, to_image
from desktop.widgets import column, label, say
from retrieval import Library
from retrieval.errors import Refused, Unreadable
from retrieval.records import Box, Check, Place, Printed
from retrieval.text.display import plain

_LANE = "clipping"
_PAGE_PIXELS, _WIDTH = 1250, 460
_WASH, _CUT = QColor(20, 90, 200, 28), QColor(200, 204, 200)
_GUTTER = 7


def view_of(library: Library, place: Place, lead: Lead) -> View:
    printed = _standing(library, place, lead.printed)
    if not printed:
        # Without a figure, the passage only says where to look.
        closest = lead.passage and lead.check is not Check.NOT_FOUND
        remark = "The passage closest to the claim is marked" if closest else lead.told
        return View(place, passage=lead.passage, cited=Cited(remark))
    found, texts = lead.check is Check.FOUND, wording.listed(plain(one.text[:40]) for one in printed[:4])
    figures = tuple(box for one in printed for box in one.boxes)
    headings = tuple(box for one in printed for box in one.headings)
    return View(
        place, cited=Cited(f"Found on this page: {texts}" if found else lead.told, figures, headings, found)
    )


def clip(library: Library, place: Place, lead: Lead, ratio: float) -> QImage:
    """The figures with their row and column headings, and the paper between those cut away."""
    cited = view_of(library, place, lead).cited or Cited()
    figures, headings = cited.figures, cited.headings
    washed = headings or (library.locate(place, lead.passage) if lead.passage else ())
    if not (boxes := [*figures, *washed]):
        return QImage()
    page = to_image(library.image(place, round(_PAGE_PIXELS * ratio)))
    whole = page.rect().toRectF()
    with QPainter(page) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for box in headings if figures else washed:
            painter.fillRect(on_page(box, whole).adjusted(-2, 0, 2, 0), _WASH)
        painter.setPen(QPen(MARK, 2 * ratio))
        for box in figures:
            painter.drawRoundedRect(on_page(box, whole).adjusted(-3 * ratio, -ratio, 3 * ratio, ratio), 3, 3)
    areas = [on_page(box, whole).toRect() for box in boxes]
    across = _bands(((area.left(), area.right()) for area in areas), round(14 * ratio), page.width(), 6)
    down = _bands(((area.top(), area.bottom()) for area in areas), round(5 * ratio), page.height(), 5)
    return _joined(page, across, down, round(_GUTTER * ratio))


class Hover(QFrame):
    def __init__(self, bridge: Bridge, owner: QWidget) -> None:
        super().__init__(owner, Qt.WindowType.ToolTip)
        self._bridge, self._owner = bridge, owner
        self._lead: Lead | None = None
        self.setProperty("role", "hover")
        self.picture, self.told, self._source = label(), label(wrap=True), label(role="small", wrap=True)
        layout = column(self.told, self.picture, self._source, gap=8, margins=(12, 10, 12, 10))
        layout.setSizeConstraint(QLayout.SizeConstraint.SetFixedSize)
        self.setLayout(layout)
        self._resting = QTimer(self, singleShot=True, interval=200)
        self._resting.timeout.connect(self._fetch)

    def point_at(self, lead: Lead | None) -> None:
        if lead != self._lead:
            self._lead = lead
            self._bridge.jobs.cancel(_LANE)
            self.hide()
            self._resting.start() if lead else self._resting.stop()

    def _fetch(self) -> None:
        lead, ratio = self._lead, self._owner.devicePixelRatioF()
        if lead and (place := lead.place):
            self._bridge.run(
                lambda library: clip(library, place, lead, ratio),
                lambda image: self._show(lead, image),
                lambda _: self._show(lead, QImage()),
                _LANE,
            )
        elif lead:
            self._show(lead, QImage())

    def _show(self, lead: Lead, image: QImage) -> None:
        ratio = self._owner.devicePixelRatioF()
        if image.width() > _WIDTH * ratio:
            image = image.scaledToWidth(round(_WIDTH * ratio), Qt.TransformationMode.SmoothTransformation)
        image.setDevicePixelRatio(ratio)
        self.picture.setPixmap(QPixmap.fromImage(image))
        self.picture.setVisible(not image.isNull())
        say(self.told, lead.told)
        say(self._source, wording.place(lead.place) if lead.place else "")
        for text in (self.told, self._source):
            text.setFixedWidth(max(round(image.width() / ratio), 280))
        self.adjustSize()
        self.move(self._beside_pointer())
        self.show()

    def _beside_pointer(self) -> QPoint:
        pointer, owner = QCursor.pos(), self._owner
        if not owner.rect().contains(owner.mapFromGlobal(pointer)):  # The keyboard led here.
            pointer = owner.mapToGlobal(owner.rect().center())
        room = owner.screen().availableGeometry()
        below = pointer.y() + 20 + self.height() < room.bottom()
        left = max(room.left(), min(pointer.x() - 30, room.right() - self.width() - 8))
        return QPoint(left, pointer.y() + 20 if below else pointer.y() - 14 - self.height())


def _standing(library: Library, place: Place, printed: Sequence[Printed]) -> list[Printed]:
    """Those that are still where they were, since the file may have changed after the answer."""

    def letters(text: str) -> str:
        return re.sub(r"[\W_]", "", text)

    def under(box: Box) -> str:
        inside = (
            word.text
            for word in words
            for left, top, right, bottom in word.boxes[:1]
            if box[0] <= (left + right) / 2 <= box[2] and box[1] <= (top + bottom) / 2 <= box[3]
        )
        return "".join(inside)

    if printed := [one for one in printed if one.place == place and one.boxes]:
        with suppress(Refused, Unreadable):
            words = library.words(place)
            return [one for one in printed if letters(one.text) in letters("".join(map(under, one.boxes)))]
    return []


def _bands(spans: Iterable[tuple[int, int]], margin: int, limit: int, bridged: int) -> list[range]:
    """Spans that lie within `bridged` margins of each other become one band."""
    bands: list[range] = []
    for start, end in sorted(spans):
        band = range(max(start - margin, 0), min(end + margin, limit))
        if bands and band.start - bands[-1].stop < bridged * margin:
            bands[-1] = range(bands[-1].start, max(band.stop, bands[-1].stop))
        else:
            bands.append(band)
    return bands


def _joined(page: QImage, across: Sequence[range], down: Sequence[range], gutter: int) -> QImage:
    width, height = (sum(len(band) + gutter for band in bands) - gutter for bands in (across, down))
    joined = QImage(width, height, QImage.Format.Format_RGB32)
    joined.fill(Qt.GlobalColor.white)
    with QPainter(joined) as painter:
        painter.setPen(QPen(_CUT, 1, Qt.PenStyle.DashLine))
        top = 0
        for rows in down:
            left = 0
            for columns in across:
                painter.drawImage(
                    QPoint(left, top), page, QRect(columns.start, rows.start, len(columns), len(rows))
                )
                left += len(columns) + gutter
                painter.drawLine(left - gutter // 2, top, left - gutter // 2, top + len(rows))
            top += len(rows) + gutter
            painter.drawLine(0, top - gutter // 2, width, top - gutter // 2)
    return joined
