"""Makes the pictures in docs/images, from the real window and the sample documents.

python packaging/screenshots.py [--out FOLDER] [--scale 2] [--size 1320x860] [--all]

The answer in the picture of Ask is scripted, by the tests' stand-in for a server.
"""

import argparse
import os
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from unittest.mock import patch

from huggingface_hub import constants
from PySide6.QtCore import QEventLoop, QTimer
from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import QApplication

from desktop import application, samples, theme
from desktop.bridge import Bridge
from desktop.pictures import to_image
from desktop.search.picture import Picture
from desktop.window import MainWindow
from retrieval import Library
from retrieval.records import Place, Status

ROOT = Path(__file__).resolve().parent.parent
IN_DOCS = ("welcome", "appearance", "results", "grid-dark", "picture", "ask", "library")
CLOSE_UPS = {"appearance": (0.373, 0.385, 0.594), "picture": (0.373, 0.28, 0.594), "ask": (0.3, 0.115, 0.7)}
"""For the README: the left, top and width of a part of the window, as shares of it."""
ANSWER = (
    "On hot afternoons, a street under a full canopy of trees was 3.4 degrees cooler than a bare one [1]. "
    "Broad, dense crowns did best, and the plane tree gave the deepest shade [2]."
)


def wait(condition: Callable[[], object] = lambda: True, then: float = 0.0) -> None:
    deadline = time.monotonic() + 1800
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError("The window did not reach the state to be pictured.")
        wait(then=0.05)
    loop = QEventLoop()
    QTimer.singleShot(round(then * 1000), loop.quit)
    loop.exec()


def settle(bridge: Bridge) -> None:
    """Each picture that arrives can ask for the next, so one quiet moment is not enough."""
    quiet = 0
    while quiet < 4:
        wait(then=0.1)
        quiet = quiet + 1 if bridge.jobs.idle else 0


def finished(status: Status) -> bool:
    stages = [progress for stage, progress in status.stages.items() if stage not in status.unavailable]
    return status.pages > 0 and not status.unread and all(stage.done == stage.total for stage in stages)


def search(window: MainWindow, query: str) -> None:
    live = window.workspace.live
    window.box.setText(query)
    wait(lambda: live.listing and live.listing.request.text == query and live.listing.results.final)


def clipping(home: Path) -> Picture:
    """A screenshot of part of a page."""
    with Library(home) as library:
        place = Place(samples.folder(home) / "Street trees and summer heat.pdf", 1)
        return Picture(to_image(library.image(place, 900, (0.08, 0.45, 0.92, 0.8))))


def screens(window: MainWindow) -> Iterator[str]:
    bridge, space = window.bridge, window.workspace
    wait(lambda: bridge.is_open)
    # As on a machine that has no model yet.
    with patch.object(constants, "HF_HUB_CACHE", str(bridge.home / "no models")):
        window.show()
        yield "welcome"
    window.welcome.samples.click()
    wait(lambda: finished(bridge.status))
    yield "start"
    search(window, samples.BY_LOOK)
    yield "appearance"
    window.box.search_with(clipping(bridge.home))
    wait(lambda: space.page.canvas.region)
    yield "picture"
    search(window, samples.BY_MEANING)
    yield "results"
    space.results.grid.trigger()
    space.page.explain.trigger()
    yield "grid"
    space.results.grid.trigger()
    space.page.explain.trigger()
    does = space.page.does
    for name, entry in (("outline", does.contents), ("two-pages", does.spread), ("all-pages", does.grid)):
        entry.trigger()
        yield name
        entry.trigger()
    does.find.trigger()
    space.page.finder.field.setText("tree")
    wait(lambda: space.page.canvas.current)
    yield "find"
    space.page.finder.dismiss()
    window.ask.trigger()
    yield "ask-empty"
    paper = [row.view.place for row in space.results.hits.rows if row.hit.path.name.startswith("Street")]
    space.ask.tray.add(sorted(paper, key=lambda place: place.page))
    space.ask.question.setText("How much do street trees cool, and which are best?")
    space.ask.go.click()
    wait(lambda: space.ask.transcript.turns)
    space.ask.transcript.anchorClicked.emit("#0")
    yield "ask"
    window.ask.trigger()
    window.box.setText("type:book zeppelin")
    yield "nothing"
    window.box.clear()
    (samples.folder(bridge.home) / "Half-copied report.pdf").touch()
    wait(lambda: bridge.status.problems)
    window.library.trigger()
    for number, name in enumerate(("library", "problems", "indexing", "models", "answering", "general")):
        window.panel.sections.setCurrentRow(number)
        yield name


def save(picture: QPixmap, folder: Path, name: str) -> None:
    picture.save(str(folder / f"{name}.png"))
    if name in CLOSE_UPS:
        left, top, share = CLOSE_UPS[name]
        width = picture.width()
        part = (left * width, top * picture.height(), share * width, share * width * 9 / 16)
        picture.copy(*map(round, part)).save(str(folder / f"{name}-close.png"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--out", type=Path, default=ROOT / "docs" / "images")
    parser.add_argument("--scale", default="1.5")
    parser.add_argument("--size", default="1320x860")
    parser.add_argument("--all", action="store_true", help="every screen, in light and dark")
    options = parser.parse_args()
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    os.environ["QT_SCALE_FACTOR"] = options.scale
    sys.path.append(str(ROOT))
    from tests.support.answer_server import AnswerServer

    qt = QApplication([])
    application.prepare(qt)
    options.out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="pinleaf-") as home, AnswerServer(ANSWER) as server:
        with Library(home) as library:
            library.configure("answer.url", server.url)
            library.configure("answer.model", "scripted-example")
        window = MainWindow(bridge := Bridge(Path(home)))
        window.resize(*map(int, options.size.split("x")))
        try:
            for screen in screens(window):
                for dark, name in ((False, screen), (True, f"{screen}-dark")):
                    if options.all or name in IN_DOCS:
                        theme.apply(qt, dark)
                        settle(bridge)
                        save(window.grab(), options.out, name)
        finally:
            bridge.close()


if __name__ == "__main__":
    main()
