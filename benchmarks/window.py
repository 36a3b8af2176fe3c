"""Times the window in a large library. It needs an X display and xdotool, as under xvfb-run."""

import gc
import os
import subprocess
import time
from contextlib import contextmanager
from itertools import pairwise

import psutil
from PySide6.QtCore import QEventLoop, Qt, QTimer
from PySide6.QtWidgets import QApplication

from benchmarks import large_library
from benchmarks.keyword_indexing import PINLEAF
from benchmarks.latency import megabytes
from desktop import application
from desktop.link import Link
from desktop.window import Window
from retrieval import Library

_IDLE_SECONDS = 330


def wait(seconds, until=lambda: True):
    loop = QEventLoop()
    while True:
        QTimer.singleShot(round(seconds * 1000), loop.quit)
        loop.exec()
        if until():
            return


@contextmanager
def stalls(figures, name):
    """The longest gap between the ticks of a 2 ms timer."""
    ticks, timer = [time.perf_counter()], QTimer(timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(lambda: ticks.append(time.perf_counter()))
    timer.start(2)
    yield
    wait(0.5)
    timer.stop()
    figures[f"longest stall, {name}, ms"] = 1000 * max(after - before for before, after in pairwise(ticks))


def use(home):
    """The page model works through its backlog for the first two parts."""
    qt, figures = QApplication([]), {}
    application.prepare(qt)
    window = Window(link := Link(home))
    window.show()
    gc.freeze()
    wait(0.3, lambda: link.is_open)
    hits = window.workspace.results.hits
    scroll = hits.verticalScrollBar()
    with stalls(figures, "typing"):
        for letter in "how did net sales change":
            window.box.insert(letter)
            wait(0.15)
        wait(0.1, lambda: hits.rows)
    with stalls(figures, "reading hits"):
        for _ in range(15):
            hits.step(1)
            wait(0.3)
    link.configure("index.paused", True)
    window.box.setText("year")
    with stalls(figures, "10,000 hits"):
        wait(0.1, lambda: scroll.setValue(scroll.maximum()) or len(hits.rows) == 10_000)
        for grid in (True, False):
            window.workspace.results.grid.setChecked(grid)
            for position in range(0, 40_000, 400):
                scroll.setValue(position)
                wait(0.016)
    with stalls(figures, "library panel"):
        window.library.trigger()
    window.quit()
    link.close()
    return figures


def launch(home):
    def xdotool(*arguments):
        return subprocess.run(["xdotool", *arguments], capture_output=True, text=True).stdout.strip()

    started, figures = time.monotonic(), {}
    with psutil.Popen([PINLEAF], env=os.environ | {"PINLEAF_HOME": str(home)}) as app:
        while not (window := xdotool("search", "--onlyvisible", "--name", "Pinleaf")):
            time.sleep(0.03)
        figures["launch to a window, s"] = time.monotonic() - started
        xdotool("windowfocus", "--sync", window, "type", "net sales")
        time.sleep(_IDLE_SECONDS)
        figures["CPU when idle, %"] = app.cpu_percent(60)
        figures["memory when idle, MB"] = megabytes(app)
        xdotool("key", "ctrl+q")
        started = time.monotonic()
        app.wait()
    return figures | {"quitting, s": time.monotonic() - started}


def run(data, work, pages):
    home = large_library.build(data, work, pages)
    try:
        return use(home) | launch(home)
    finally:
        with Library(home) as library:
            library.configure("index.paused", False)
