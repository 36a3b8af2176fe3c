"""Keeps Python's full garbage collections for when nobody is using the window.

One stops every thread while it walks every object, which with 10,000 hits takes a fifth of a second.
Young cycles are still collected as usual, and all else is freed as its last reference goes.
"""

import gc

from PySide6.QtCore import QEvent, QObject, QTimer
from PySide6.QtWidgets import QWidget

from desktop.jobs import Jobs

_NEVER = 2**31 - 1


class Collector(QObject):
    def __init__(self, window: QWidget, jobs: Jobs) -> None:
        super().__init__(window)
        self._jobs = jobs
        young, middle, self._due_after = gc.get_threshold()
        gc.set_threshold(young, middle, _NEVER)
        # What start-up made lives to the end, and need not be walked.
        gc.freeze()
        self.unattended = QTimer(self, interval=60_000)
        self.unattended.timeout.connect(self._collect)
        self.unattended.start()
        # All input passes through the native window, which `winId` makes.
        window.winId()
        window.windowHandle().installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.isInputEvent():
            self.unattended.start()
        return False

    def _collect(self) -> None:
        if self._jobs.idle and gc.get_count()[2] > self._due_after:
            gc.collect()
