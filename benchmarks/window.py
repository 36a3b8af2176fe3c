"""Times the window on 10,000 pages. It needs an X display and xdotool: xvfb-run python tests/window/timings.py"""

import gc
import os
import random
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path

import psutil
import pymupdf
from PySide6.QtCore import QEventLoop, Qt, QTimer
from PySide6.QtWidgets import QApplication

from desktop import application
from desktop.link import Link
from desktop.window import Window
from retrieval.settings import Settings, SettingsFile


def write_pages(folder):
    dice, words = random.Random(0), (Path(__file__).parents[2] / "LICENSE").read_text().split()
    folder.mkdir()
    for number in range(100):
        with pymupdf.open() as document:
            for _ in range(100):
                lines = [" ".join(dice.choices(words, k=10)) for _ in range(12)]
                document.new_page().insert_text((60, 70), "\n".join([*lines, "heron"]))
            document.save(folder / f"{number}.pdf")


def wait(seconds, until=lambda: True):
    loop = QEventLoop()
    while True:
        QTimer.singleShot(round(seconds * 1000), loop.quit)
        loop.exec()
        if until():
            return


@contextmanager
def stalls(name):
    """The longest gap between the ticks of a 2 ms timer, by the clock and in the GUI thread's CPU time."""
    ticks, timer = [], QTimer(timerType=Qt.TimerType.PreciseTimer)

    def tick():
        ticks.append((time.perf_counter(), time.thread_time()))

    timer.timeout.connect(tick)
    timer.start(2)
    tick()
    yield
    wait(0.5)
    timer.stop()
    wall, cpu = (1000 * max(b - a for a, b in pairwise(clock)) for clock in zip(*ticks, strict=True))
    print(f"{name}: longest stall {wall:.0f} ms ({cpu:.0f} ms of CPU), load {psutil.getloadavg()[0]:.1f}")


def use(home):
    qt = QApplication([])
    application.prepare(qt)
    window = Window(link := Link(home))
    window.show()
    gc.freeze()
    wait(0.3, lambda: link.is_open)
    hits = window.workspace.results.hits
    scroll = hits.verticalScrollBar()
    with stalls("Typing while 10,000 pages are read"):
        for letter in "the source code of a heron":
            window.box.insert(letter)
            wait(0.1)
        wait(0.1, lambda: link.status.pages == 10_000)
    with stalls("Stepping through hits while indexing"):
        for _ in range(25):
            hits.step(1)
            wait(0.1)
    link.configure("index.paused", True)
    window.box.setText("heron")
    with stalls("Fetching and scrolling 10,000 hits"):
        wait(0.1, lambda: scroll.setValue(scroll.maximum()) or len(hits.rows) == 10_000)
        for grid in (False, True):
            window.workspace.results.grid.setChecked(grid)
            for position in range(0, 40_000, 400):
                scroll.setValue(position)
                wait(0.016)
    with stalls("Opening the library panel"):
        window.library.trigger()
    window.quit()
    link.close()


def launch(home):
    def xdotool(*arguments):
        return subprocess.run(["xdotool", *arguments], capture_output=True, text=True).stdout.strip()

    started = time.monotonic()
    command = Path(sys.executable).with_name("pinleaf")
    with psutil.Popen([command], env=os.environ | {"PINLEAF_HOME": str(home)}) as app:
        while not (window := xdotool("search", "--onlyvisible", "--name", "Pinleaf")):
            time.sleep(0.03)
        print(f"Launch to a window: {time.monotonic() - started:.2f} s")
        xdotool("windowfocus", "--sync", window, "type", "heron", "sleep", "25")
        print(f"CPU when idle: {app.cpu_percent(20):.1f}%")
        xdotool("key", "ctrl+q")
        started = time.monotonic()
        app.wait()
        print(f"Quitting: {time.monotonic() - started:.2f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        home, pages = Path(scratch, "home"), Path(scratch, "pages")
        home.mkdir()
        write_pages(pages)
        models = {
            "semantic_model": "sentence-transformers/all-MiniLM-L6-v2",
            "visual_model": f"{scratch}/none",
        }
        SettingsFile(home).save(Settings(folders=(str(pages),), **models))
        use(home)
        launch(home)
