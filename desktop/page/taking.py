"""Takes part of a document away: text, a picture or a table to the clipboard, and a page by dragging."""

import csv
import html
import io
import re
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from PySide6.QtCore import QMimeData, QObject, Qt, QTemporaryDir, QUrl, Signal
from PySide6.QtGui import QDrag, QGuiApplication, QImage, QMouseEvent, QPixmap
from PySide6.QtWidgets import QLabel, QWidget

from desktop import theme, wording
from desktop.bridge import Bridge
from desktop.page.selection import Selection
from desktop.pictures import to_image
from retrieval import Library
from retrieval.records import Place
from retrieval.text.display import plain

_PAGE_PIXELS, _LEAST_PIXELS = 2400, 600
_FIGURE = re.compile(r"[-+]?[$€£¥]?[0-9.,]*%?")
_DRAGGED_PIXELS = 120


def as_cell(text: str) -> str:
    """A spreadsheet would run what starts like a formula. A negative figure is to stay a number."""
    text = plain(text).strip()
    return f"'{text}" if text.startswith(("=", "+", "-", "@")) and not _FIGURE.fullmatch(text) else text


def as_cells(rows: Sequence[Sequence[str]]) -> QMimeData:
    """Spreadsheets take the HTML without asking how it is divided, and editors take the text."""
    cells = [[as_cell(text) for text in row] for row in rows]
    csv.writer(text := io.StringIO(), "excel-tab", lineterminator="\n").writerows(cells)
    markup = "".join(f"<tr>{''.join(f'<td>{html.escape(cell)}</td>' for cell in row)}</tr>" for row in cells)
    data = QMimeData()
    data.setText(text.getvalue())
    data.setHtml(f'<meta charset="utf-8"><table>{markup}</table>')
    return data


class Taking(QObject):
    def __init__(self, bridge: Bridge, source: QWidget) -> None:
        super().__init__(source)
        self._bridge, self._source = bridge, source

    def copy(self, selection: Selection | None) -> None:
        if selection and selection.region:
            self.copy_picture(selection)
        elif selection and selection.text:
            QGuiApplication.clipboard().setText(selection.text)

    def copy_picture(self, selection: Selection) -> None:
        """As the page is printed: without heat, and light in any theme."""

        def keep(image: QImage) -> None:
            QGuiApplication.clipboard().setImage(image)
            self._bridge.told.emit("Picture copied")

        left, top, right, bottom = region = selection.region or (0, 0, 1, 1)
        longest = max(round(_PAGE_PIXELS * max(right - left, bottom - top)), _LEAST_PIXELS)
        self._bridge.run(
            lambda library: to_image(library.image(selection.place, longest, region)), keep, lane="copy"
        )

    def copy_table(self, selection: Selection) -> None:
        def keep(rows: list[list[str]]) -> None:
            if rows:
                QGuiApplication.clipboard().setMimeData(as_cells(rows))
                size = f"{wording.count(len(rows), 'row')} and {wording.count(len(rows[0]), 'column')}"
                self._bridge.told.emit(f"Copied {size}")
            else:
                self._bridge.told.emit("Nothing was copied: no text has been read in that region")

        region = selection.region or (0, 0, 1, 1)
        self._bridge.told.emit("Reading the table…")
        self._bridge.run(lambda library: library.table(selection.place, region), keep, lane="copy")

    def drag(self, place: Place | None) -> None:
        """As a PDF of one page, which must exist before the drag starts."""
        if not place:
            return
        name = re.sub(r'[<>:"/\\|?*]', "_", plain(place.path.stem)[:50])
        path = Path(self._folder.path()) / f"{name}, page {place.page}.pdf"

        def write(library: Library) -> QImage:
            path.write_bytes(library.export_pdf([place]))
            return to_image(library.image(place, _DRAGGED_PIXELS))

        def start(picture: QImage) -> None:
            if QGuiApplication.mouseButtons() & Qt.MouseButton.LeftButton:
                drag, data = QDrag(self._source), QMimeData()
                data.setUrls([QUrl.fromLocalFile(path)])
                drag.setMimeData(data)
                drag.setPixmap(QPixmap.fromImage(picture))
                drag.exec(Qt.DropAction.CopyAction)

        if self._folder.isValid():
            self._bridge.run(write, start, lane="drag")
        else:
            self._bridge.failed.emit(f"The page cannot be written out: {self._folder.errorString()}")

    @cached_property
    def _folder(self) -> QTemporaryDir:
        """Only its owner can read it. It lasts until Pinleaf ends, since a mail program reads an attachment late."""
        folder = QTemporaryDir()
        self._source.destroyed.connect(folder.remove)
        QGuiApplication.instance().aboutToQuit.connect(folder.remove)  # type: ignore[union-attr]
        return folder


class Handle(QLabel):
    """The small page beside the title, by which the page is dragged out."""

    pulled = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._held = False
        self.setPixmap(theme.icon("page").pixmap(18, 18))
        self.setCursor(Qt.CursorShape.OpenHandCursor)
        self.setToolTip("Drag this page out, as a PDF")
        self.setAccessibleName(self.toolTip())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._held = event.button() == Qt.MouseButton.LeftButton

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._held and not self.rect().contains(event.position().toPoint()):
            self._held = False
            self.pulled.emit()
