"""Opens the real window on a library, and waits on it. It needs an X display, as under xvfb-run."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path

from PySide6.QtCore import QEventLoop, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from desktop import application
from desktop.bridge import Bridge
from desktop.collector import Collector
from desktop.window import MainWindow
from retrieval import Library

Figures = dict[str, float]
_PATIENCE_SECONDS = 600


def wait(seconds: float, until: Callable[[], object] = lambda: True) -> None:
    """Runs Qt's loop, `seconds` at a time."""
    loop, deadline = QEventLoop(), time.monotonic() + _PATIENCE_SECONDS
    while time.monotonic() < deadline:
        QTimer.singleShot(round(seconds * 1000), loop.quit)
        loop.exec()
        if until():
            return
    raise TimeoutError("The window did not reach the state to be timed.")


@contextmanager
def stalls(figures: Figures, name: str) -> Iterator[None]:
    """The longest gap between the ticks of a 2 ms timer, by the clock and in the window thread's CPU time.

    The second leaves out waiting, for a core or for the GIL, and so holds on a busy machine.
    """
    ticks, timer = [(time.perf_counter(), time.thread_time())], QTimer(timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(lambda: ticks.append((time.perf_counter(), time.thread_time())))
    timer.start(2)
    yield
    wait(0.5)
    timer.stop()
    for unit, times in zip(("ms", "CPU ms"), zip(*ticks, strict=True), strict=True):
        longest = max(after - before for before, after in pairwise(times))
        figures[f"longest stall, {name}, {unit}"] = 1000 * longest


@contextmanager
def configured(home: Path, settings: Mapping[str, object]) -> Iterator[None]:
    """The window starts from its first layout and with nothing kept, and the settings are put back afterwards."""
    for path in (home / "window.ini", *home.glob("kept.sqlite*")):
        path.unlink(missing_ok=True)

    def configure(values: Mapping[str, object]) -> Mapping[str, object]:
        with Library(home) as library:
            before = library.settings().by_key()
            for key in settings:
                library.configure(key, values[key])
        return before

    before = configure(settings)
    try:
        yield
    finally:
        configure(before)


@contextmanager
def opened(home: Path) -> Iterator[MainWindow]:
    if not QApplication.instance():
        application.prepare(QApplication([]))
    window = MainWindow(bridge := Bridge(home))
    Collector(window, bridge.jobs)
    window.show()
    # The benchmarks call the widgets directly, where a user's keys would show that somebody is there.
    present = QTimer(window, interval=10_000)
    present.timeout.connect(lambda: QTest.keyClick(window.windowHandle(), Qt.Key.Key_Shift))
    present.start()
    try:
        wait(0.3, lambda: bridge.is_open)
        yield window
    finally:
        window.quit()
        bridge.close()
