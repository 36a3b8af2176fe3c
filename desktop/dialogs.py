"""The system's file dialogs, opened without blocking."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QStandardPaths, Qt
from PySide6.QtWidgets import QFileDialog, QWidget

from desktop.bridge import Bridge


def _dialog(parent: QWidget, title: str, start: str, chosen: Callable[[Path], object]) -> QFileDialog:
    documents = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.DocumentsLocation)
    dialog = QFileDialog(
        parent.window(), title, start or (documents if Path(documents).is_dir() else str(Path.home()))
    )
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.accepted.connect(lambda: chosen(Path(dialog.selectedFiles()[0])))
    return dialog


def pick_folder(parent: QWidget, title: str, chosen: Callable[[Path], object], start: str = "") -> None:
    dialog = _dialog(parent, title, start, chosen)
    dialog.setFileMode(QFileDialog.FileMode.Directory)
    dialog.setOption(QFileDialog.Option.ShowDirsOnly)
    dialog.open()


def pick_picture(parent: QWidget, chosen: Callable[[Path], object]) -> None:
    pictures = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.PicturesLocation)
    dialog = _dialog(parent, "Search with a picture", pictures if Path(pictures).is_dir() else "", chosen)
    dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
    kinds = "*.png *.jpg *.jpeg *.heic *.heif *.webp *.tif *.tiff *.bmp *.gif"
    dialog.setNameFilters([f"Pictures ({kinds})", "All files (*)"])
    dialog.open()


def pick_file(parent: QWidget, title: str, pattern: str, chosen: Callable[[Path], object]) -> None:
    dialog = _dialog(parent, title, "", chosen)
    dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
    dialog.setNameFilter(pattern)
    dialog.open()


def save_as(parent: QWidget, bridge: Bridge, name: str, chosen: Callable[[Path], object]) -> None:
    """It starts in a usual folder that is not watched."""
    outside = bridge.settings.folders
    kind = QStandardPaths.StandardLocation
    usual = (kind.DocumentsLocation, kind.DownloadLocation, kind.DesktopLocation, kind.HomeLocation)
    folders = (Path(QStandardPaths.writableLocation(one)) for one in usual)
    free = (str(one) for one in folders if one.is_dir() and not any(map(one.is_relative_to, outside)))
    dialog = _dialog(parent, "Export", next(free, ""), chosen)
    suffix = Path(name).suffix
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(suffix)
    dialog.setNameFilter(f"*{suffix}")
    dialog.selectFile(name)
    dialog.open()


def add_folder(parent: QWidget, bridge: Bridge) -> None:
    pick_folder(parent, "Add a folder", bridge.add_folder)
