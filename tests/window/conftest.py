"""The real window on a real library. A Qt warning or a leaked thread fails the test."""

import os
import threading
import time
from pathlib import Path

import pytest
from PySide6.QtCore import QEvent, QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDragMoveEvent, QDropEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QLineEdit

from desktop import application
from desktop.bridge import Bridge
from desktop.messages import Question
from desktop.window import MainWindow
from retrieval import stages
from retrieval.store.settings_file import SettingsFile

os.environ["QT_QPA_PLATFORM"] = "offscreen"
PATIENCE = 300_000


def pytest_itemcollected(item):
    # The offscreen platform has no window manager to raise a window or give it the keyboard.
    item.add_marker(pytest.mark.qt_log_ignore("^This plugin does not support ", extend=True))


class User:
    """Works the window by key and pointer, and waits for what it shows."""

    def __init__(self, qtbot, home):
        self.qtbot = qtbot
        self.bridge = Bridge(home)
        self.window = MainWindow(self.bridge)
        self.window.resize(1320, 860)
        self.window.show()
        self.window.activateWindow()
        space = self.window.workspace
        self.results, self.hits, self.page, self.ask = (
            space.results,
            space.results.hits,
            space.page,
            space.ask,
        )
        self.live, self.canvas = space.live, space.page.canvas
        self.until(lambda: self.bridge.is_open or self.bridge.broken)

    def until(self, condition):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=PATIENCE)

    def until_indexed(self, stage, pages):
        self.until(lambda: self.bridge.status.coverage.get(stage) == pages)

    def click(self, widget):
        assert widget.isVisible()
        self.qtbot.mouseClick(widget, Qt.MouseButton.LeftButton)

    def press(self, keys):
        self.window.activateWindow()
        self.until(self.window.isActiveWindow)
        self.qtbot.keySequence(QApplication.focusWidget() or self.window, keys)

    def press_in(self, control, keys):
        control.setFocus()
        self.press(keys)

    def type(self, field, text):
        field.setFocus()
        field.selectAll()
        self.qtbot.keyClicks(field, text)

    def search(self, text):
        self.type(self.window.box, text)
        return self.settled(lambda request: request.text == text)

    def settled(self, wanted=lambda request: True):
        self.until(lambda: (shown := self.live.listing) and wanted(shown.request) and shown.results.final)
        return [(row.hit.path.name, row.hit.page) for row in self.hits.rows]

    def choose(self, choice, text):
        choice.choices.aboutToShow.emit()
        next(entry for entry in choice.choices.actions() if text in entry.text()).trigger()

    def heatmap(self):
        loader = self.page.loader
        self.until(lambda: loader.painted == loader.view and self.page.heat.heatmap and self.idle("heatmap"))
        return self.page.heat.heatmap

    def idle(self, lane):
        return not self.bridge.jobs.busy(lane)

    def dialog(self, kind=Question):
        self.until(lambda: any(dialog.isVisible() for dialog in self.window.findChildren(kind)))
        return next(dialog for dialog in self.window.findChildren(kind) if dialog.isVisible())

    def give_path(self, path):
        dialog = self.dialog(QFileDialog)
        dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path))
        assert list(map(Path, dialog.selectedFiles())) == [path]
        dialog.accept()

    def drag(self, start, end, keys=Qt.KeyboardModifier.NoModifier):
        """Between two points given as fractions of the page."""
        page, viewport = self.canvas.page, self.canvas.viewport()
        first, last = (
            page.topLeft().toPoint() + QPoint(round(x * page.width()), round(y * page.height()))
            for x, y in (start, end)
        )
        self.qtbot.mousePress(viewport, Qt.MouseButton.LeftButton, keys, first)
        self.qtbot.mouseMove(viewport, last)
        self.qtbot.mouseRelease(viewport, Qt.MouseButton.LeftButton, keys, last)

    def drop(self, data, on):
        """As the system does, through the native window."""
        where = on.mapTo(self.window, on.rect().center())
        both = Qt.DropAction.CopyAction | Qt.DropAction.MoveAction
        how = (both, data, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier)
        for kind in (QDragEnterEvent, QDragMoveEvent, QDropEvent):
            QApplication.sendEvent(self.window.windowHandle(), event := kind(QPointF(where), *how))
            assert event.isAccepted() and event.dropAction() == Qt.DropAction.CopyAction

    def drop_files(self, *paths, on):
        data = QMimeData()
        data.setUrls([QUrl.fromLocalFile(path) for path in paths])
        self.drop(data, on)

    def paste(self):
        self.window.activateWindow()
        self.until(self.window.isActiveWindow)
        QTest.keyClick(self.window.windowHandle(), Qt.Key.Key_V, Qt.KeyboardModifier.ControlModifier)

    def quit(self):
        if self.window:
            self.window.quit()
            self.bridge.close()
            self.window.deleteLater()
            self.bridge.deleteLater()
            QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
            self.window = None


@pytest.fixture(scope="session")
def prepared(qapp):
    application.prepare(qapp)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "Papers").mkdir()
    return tmp_path / "Papers"


@pytest.fixture
def configure(tmp_path):
    """Writes settings. A model that a test does not name is absent, which keeps the test quick."""

    def write(*folders, **settings):
        home, absent = tmp_path / "home", str(tmp_path / "no-model")
        home.mkdir(exist_ok=True)
        chosen = {
            "semantic_model": absent,
            "glance_model": absent,
            "visual_model": absent,
            "index_on_battery": True,
        }
        file = SettingsFile(home, stages.default_settings())
        written = file.current.changed("folders", [*map(str, folders)])
        for name, value in (chosen | settings).items():
            written = written.changed(name.replace("_", ".", 1), value)
        file.save(written)
        return home

    return write


@pytest.fixture
def launch(qtbot, prepared, configure):
    before, users = set(threading.enumerate()), []

    def start(*folders, home=None, **settings):
        users.append(User(qtbot, home or configure(*folders, **settings)))
        return users[-1]

    yield start
    for user in users:
        user.quit()

    def leaked():
        # The one thread that starts child processes lasts as long as the process.
        return [t.name for t in set(threading.enumerate()) - before if not t.name.startswith("child-starter")]

    deadline = time.monotonic() + 30
    while leaked() and time.monotonic() < deadline:
        time.sleep(0.02)
    assert leaked() == []
