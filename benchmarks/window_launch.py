"""Times `pinleaf` from outside: launching, idling and quitting. It needs an X display and xdotool."""

import os
import subprocess
import time
from pathlib import Path

import psutil
from PySide6.QtWidgets import QApplication

from benchmarks import large_library
from benchmarks.keyword_indexing import PINLEAF
from benchmarks.latency import megabytes
from benchmarks.window_driver import Figures, configured, wait
from desktop import theme

_IDLE_SECONDS = 330


def _xdotool(*arguments: str) -> str:
    return subprocess.run(["xdotool", *arguments], capture_output=True, text=True).stdout.strip()


def _shows_hits(window: str) -> bool:
    """The first hit is selected, which colours the left edge of the window."""
    edge = QApplication.primaryScreen().grabWindow(int(window), 12, 0, 1, 300).toImage()
    return any(edge.pixelColor(0, y) == theme.colour("chosen") for y in range(edge.height()))


def launch(home: Path, idle: bool = False) -> Figures:
    """Types a query as soon as there is a window. With `idle`, leaves it alone for five minutes."""
    QApplication.instance() or QApplication([])
    started, figures = time.monotonic(), {}
    with psutil.Popen([PINLEAF], env=os.environ | {"PINLEAF_HOME": str(home)}) as app:
        try:
            wait(0.02, lambda: _xdotool("search", "--onlyvisible", "--name", "Pinleaf"))
            figures["launch to a window, s"] = time.monotonic() - started
            window = _xdotool("search", "--onlyvisible", "--name", "Pinleaf")
            _xdotool("windowfocus", "--sync", window, "type", "--delay", "1", "net sales")
            wait(0.01, lambda: _shows_hits(window))
            figures["launch to the first hits, s"] = time.monotonic() - started
            if idle:
                time.sleep(_IDLE_SECONDS)
                figures["CPU when idle, %"] = app.cpu_percent(60)
                figures["memory when idle, MB"] = megabytes(app)
            started = time.monotonic()
            _xdotool("key", "ctrl+q")
            app.wait(60)
        except BaseException:
            app.kill()
            raise
    return figures | {"quitting, s": time.monotonic() - started}


def run(data: Path, work: Path, pages: int, idle: bool = False) -> Figures:
    home = large_library.build(data, work, pages)
    with configured(home, {"index.paused": idle}):
        return launch(home, idle)
