"""One document to read: its canvas, the strip beside it, and where the link under the pointer goes."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame

from desktop.bridge import Bridge
from desktop.page import addresses
from desktop.page.loader import PageLoader
from desktop.page.selecting import SelectingCanvas
from desktop.page.selection import Selection
from desktop.page.strip import Strip
from desktop.pictures import on_page
from desktop.widgets import label, row
from retrieval.records import Link, Place


class DocumentView(QFrame):
    def __init__(self, bridge: Bridge, lanes: str = "") -> None:
        super().__init__()
        self.canvas, self.strip = SelectingCanvas(), Strip()
        self.loader = PageLoader(bridge, self.canvas, lanes)
        self.address = label(role="address")
        self.address.setParent(self)
        self.address.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.address.hide()
        self.setLayout(row(self.canvas, self.strip, gap=0))
        self.canvas.hovered.connect(self._show_address)
        self.loader.changed.connect(self.show_profile)

    @property
    def selection(self) -> Selection | None:
        """What has been scrolled out of sight no longer counts."""
        canvas, view = self.canvas, self.loader.view
        if not view:
            return None
        shown = canvas.numbers() if self.loader.painted else ()
        if canvas.band and canvas.band[0] in shown:
            number, region = canvas.band
            if on_page(region, canvas.rect_of(number)).intersects(canvas.viewport().rect()):
                return Selection(Place(view.place.path, number), region=region)
        if any(number in shown for number in canvas.selected):
            return Selection(Place(view.place.path, min(canvas.selected)), canvas.selected_text)
        return Selection(view.place)

    def show_profile(self) -> None:
        if not self.canvas.finding:
            self.strip.show_strengths(self.loader.profile.strengths if self.loader.profile else None)

    def _show_address(self, link: Link | None) -> None:
        if link:
            self.address.setText(addresses.fitted(link, self.address.fontMetrics(), self.canvas.width() - 40))
            self.address.adjustSize()
            self.address.move(8, self.height() - self.address.height() - 8)
            self.address.raise_()
        self.address.setVisible(link is not None)
