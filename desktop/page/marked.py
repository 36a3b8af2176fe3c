"""Adds the painting to the canvas: pages, heat, matches and the grid's captions."""

from PySide6.QtCore import QRectF
from PySide6.QtGui import QImage, QPainter, QPaintEvent

from desktop import theme, wording
from desktop.page import painting
from desktop.page.canvas import Canvas
from desktop.page.sheet import Sheet, Tint
from retrieval.records import Box, Word


class MarkedCanvas(Canvas):
    """Its properties are of the current page."""

    def __init__(self) -> None:
        super().__init__()
        self.opacity = 1.0
        self.finding = False
        """What is sought in the document is marked, and the query's heat and matches give way to it."""
        self.current: tuple[int, int] | None = None
        """The match that stands out: its page, and its index there."""

    @property
    def words(self) -> tuple[Word, ...]:
        return self.sheet.words

    @property
    def matches(self) -> tuple[Box, ...]:
        return self.sheet.matches

    @property
    def current_match(self) -> int | None:
        return self.current[1] if self.current and self.current[0] == self.number else None

    @property
    def passage(self) -> tuple[Box, ...]:
        return self.sheet.passage

    @property
    def region(self) -> Box | None:
        return self.sheet.region

    @property
    def heat(self) -> Tint | None:
        return self.sheet.heat

    @property
    def detail(self) -> tuple[Box, QImage] | None:
        return self.sheet.detail

    @property
    def sharp(self) -> bool:
        return self.detail is not None or self.is_sharp(self.number)

    def is_sharp(self, number: int) -> bool:
        """Its whole picture has as many pixels as the screen gives it."""
        drawn = self.sheets[number].drawn if number in self.sheets else None
        return drawn is not None and painting.fits(
            drawn.image, self.rect_of(number), self.devicePixelRatioF()
        )

    def current_boxes(self, number: int) -> tuple[Box, ...]:
        """None until they have been fetched, or if the match is in text that the page does not show."""
        if not (self.current and self.current[0] == number and (sheet := self.sheets.get(number))):
            return ()
        at = self.current[1]
        return sum(sheet.found[at : at + 1], ()) if self.finding else sheet.matches[at : at + 1]

    def step_match(self, by: int) -> bool:
        """Among the query's. False once the page has no further match that way."""
        start = -1 if by > 0 else len(self.matches)
        at = (start if self.current_match is None else self.current_match) + by
        if not 0 <= at < len(self.matches):
            return False
        self.current = self.number, at
        self.reveal(self.matches[at])
        return True

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self.viewport()) as painter:
            painter.setClipRect(event.rect())
            painter.fillRect(event.rect(), theme.colour("desk"))
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            for number in self.numbers():
                page = self.rect_of(number)
                if page.adjusted(-8, -8, 8, 40).intersects(QRectF(event.rect())):
                    painter.save()
                    self.paint_page(painter, number, page, self.sheets.get(number) or Sheet())
                    painter.restore()

    def paint_page(self, painter: QPainter, number: int, page: QRectF, sheet: Sheet) -> None:
        painting.paper(painter, page, sheet, self.blank)
        if sheet.heat and not self.finding:
            painting.heat(painter, page, sheet.heat, self.opacity)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painting.marks(painter, page, sheet)
        current = self.current_boxes(number)
        if self.finding:
            found = [box for match in sheet.found for box in match if box not in current]
            painting.wash(painter, page, sheet, found)
            painting.matches(painter, page, sheet, found)
        elif not (self.grid and sheet.heat):  # At that size the boxes would hide the heat.
            painting.matches(painter, page, sheet, sheet.matches)
        painting.current_match(painter, page, current)
        if self.grid:
            name = wording.page(number, self.labels[number - 1]).removeprefix("page ")
            painting.caption(painter, page, name, number == self.number)
