"""Lets readers that have nothing to do take pages of another's long document."""

from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from pathlib import Path
from typing import NamedTuple

from retrieval.errors import ChildFailed, Unreadable
from retrieval.indexing.extract import Extractor
from retrieval.process.child import Child

Task = Callable[[Child[Extractor]], bytes]
_Tasks = deque[tuple[Task, Future[bytes]]]


class _Offer(NamedTuple):
    path: Path
    seconds: float
    left: _Tasks


class Sharing:
    """Any thread may call, with a reader that no other is using."""

    def __init__(self, signal: Callable[[], None]) -> None:
        self._signal = signal
        self._offers: dict[Path, _Offer] = {}

    def run(self, reader: Child[Extractor], path: Path, seconds: float, tasks: Sequence[Task]) -> list[bytes]:
        """The tasks read this file, which takes up to `seconds` to open. The first that fails ends them."""
        futures = [Future[bytes]() for _ in tasks]
        self._offers[path] = offer = _Offer(path, seconds, deque(zip(tasks, futures, strict=True)))
        self._signal()
        try:
            _work(reader, offer.left)
        finally:
            self._offers.pop(path, None)
        return [future.result() for future in futures]

    def offered(self) -> bool:
        return self._longest() is not None

    def help(self, reader: Child[Extractor], needed_elsewhere: Callable[[], bool]) -> None:
        if not (offer := self._longest()):
            return
        try:
            # No task is taken before the process has started, so that no one waits for that.
            reader.remote(offer.seconds).open(offer.path)
            _work(reader, offer.left, needed_elsewhere)
            reader.remote(offer.seconds).release(offer.path)
        except (ChildFailed, Unreadable):  # Its own reader goes on alone, and reports what it meets.
            self._offers.pop(offer.path, None)

    def _longest(self) -> _Offer | None:
        offers = [offer for offer in [*self._offers.values()] if offer.left]
        return max(offers, key=lambda offer: len(offer.left), default=None)


def _work(reader: Child[Extractor], left: _Tasks, enough: Callable[[], bool] = lambda: False) -> None:
    while not enough():
        try:
            task, future = left.popleft()
        except IndexError:
            return
        try:
            future.set_result(task(reader))
        except Exception as error:
            left.clear()
            future.set_exception(error)
