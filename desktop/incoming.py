"""Takes folders and pictures that are dropped or pasted anywhere on a window."""

from pathlib import Path

from PySide6.QtCore import QEvent, QMimeData, QMimeDatabase, QObject, Qt, Signal
from PySide6.QtGui import QDragMoveEvent, QDropEvent, QGuiApplication, QImage, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QWidget

from desktop.search.picture import Picture


def _paths(data: QMimeData) -> list[Path]:
    return [Path(url.toLocalFile()) for url in data.urls() if url.isLocalFile()]


def _is_picture(path: Path) -> bool:
    return QMimeDatabase().mimeTypeForFile(str(path)).name().startswith("image/")


def _has_image(data: QMimeData) -> bool:
    """Office programs add a picture to copied text. The text that a browser adds to a picture is its address."""
    return data.hasImage() and (data.hasUrls() or not data.text().strip())


def _picture(data: QMimeData) -> Picture | None:
    if path := next(filter(_is_picture, _paths(data)), None):
        return Picture(path)
    return Picture(QImage(data.imageData())) if _has_image(data) else None


class Incoming(QObject):
    folder_given = Signal(Path)
    picture_given = Signal(Picture)

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        window.setAcceptDrops(True)
        # The native window sees them first. A text box would take a file's address as text.
        window.winId()
        window.windowHandle().installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QDropEvent):
            return self._drag(event)
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress:
            return event.matches(QKeySequence.StandardKey.Paste) and self._paste()
        return False

    def _paste(self) -> bool:
        data = QGuiApplication.clipboard().mimeData()
        if picture := _picture(data) if data else None:
            self.picture_given.emit(picture)
        return picture is not None

    def _drag(self, event: QDropEvent) -> bool:
        data = event.mimeData()
        if not (_paths(data) or _has_image(data)):
            return False
        if event.source():  # A page on its way out.
            event.ignore()
            return True
        # Anything else could tell the file manager to move the file.
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()
        if not isinstance(event, QDragMoveEvent):
            for path in _paths(data):
                if not _is_picture(path):
                    self.folder_given.emit(path)
            if picture := _picture(data):
                self.picture_given.emit(picture)
        return True
