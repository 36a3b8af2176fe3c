"""Lets threads sleep until something has changed."""

import threading


class Changes:
    """Read `count`, look for work, then `wait` with it: a change in between is not missed."""

    def __init__(self) -> None:
        self.count = 0
        self._condition = threading.Condition()

    def signal(self) -> None:
        with self._condition:
            self.count += 1
            self._condition.notify_all()

    def wait(self, seen: int, seconds: float) -> None:
        with self._condition:
            self._condition.wait_for(lambda: self.count != seen, seconds)
