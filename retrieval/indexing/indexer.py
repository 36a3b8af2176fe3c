"""The background threads, which run while some caller wants indexing done.

One scans, several read files, and the worker runs the models. So a saved note is searchable at once, however
long a model takes. Each thread owns its state: the others send it requests, and read what it publishes.
"""

import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from retrieval import stages
from retrieval.encode.models import Models
from retrieval.indexing.demands import Demand, Demands, Hold
from retrieval.indexing.intake import Intake
from retrieval.indexing.loop import UNTIL_CHANGED, Loop
from retrieval.indexing.marking import Marking
from retrieval.indexing.pace import Pace
from retrieval.indexing.runner import Runner
from retrieval.indexing.scanner import Requests, Scanner
from retrieval.indexing.schedule import Schedule
from retrieval.indexing.suiting import Suiting
from retrieval.indexing.worker import Worker
from retrieval.process.signals import Changes
from retrieval.read.formats import FORMATS
from retrieval.search.related import Related
from retrieval.store.catalog import Catalog
from retrieval.store.settings_file import SettingsFile
from retrieval.text import keys


@dataclass(frozen=True)
class Activity:
    unread: int
    working: str | None
    hold: Hold
    computed: Counter[str]
    fault: Exception | None
    """What has stopped a thread's work. It tries again after a while."""


class Indexer:
    """Any thread may call."""

    def __init__(
        self, home: Path, catalog: Catalog, settings: SettingsFile, models: Models, changes: Changes
    ) -> None:
        self._catalog, self._settings, self._models, self._changes = catalog, settings, models, changes
        self._demands, self._requests = Demands(settings), Requests(changes)
        self.pace, self.related = Pace(catalog.meta), Related(catalog)
        self.marking = Marking(home, catalog, settings)
        self._intake = Intake(home, catalog, settings, self.marking, self.rescan, changes.signal)
        self._scanner = Scanner(
            home, catalog, settings, self._demands, self._requests, self._intake, self.marking
        )
        self._runner = Runner(home, catalog, settings, models, self.pace)
        self.suiting = Suiting(catalog, settings, models)
        self._schedule = Schedule(catalog, models, self._runner, self.related, self.suiting)
        self._worker = Worker(
            self._demands, self._scanner, self._intake, self._schedule, self._runner, models
        )
        steps = {"scanner": self._scanner.step, "worker": self._worker.step}
        steps |= {f"reader-{n}": partial(self._read_step, n) for n in range(self._intake.threads)}
        self._loops = [Loop(name, step, self._demands, changes, self.rescan) for name, step in steps.items()]
        self._starting = threading.Lock()

    @contextmanager
    def wanted(self, demand: Demand) -> Iterator[None]:
        self._start()
        self._models.try_again()
        self._intake.restless.forget()
        try:
            with self._demands.holding(demand):
                self.rescan()
                yield
        finally:
            if self._demands.watching():  # Files that were left to rest get their turn.
                self.rescan()

    def rescan(self) -> None:
        self._requests.rescan()

    def finished(self, demand: Demand) -> bool:
        wanted = self._demands.accepted(demand.stages)
        return self._all_read() and not self._schedule.jobs(wanted) and self._all_read()

    def is_wanted(self) -> bool:
        return bool(self._demands.current)

    def activity(self) -> Activity:
        unread, working = self._intake.unread, self._worker.working if self._demands.current else None
        fault = next(filter(None, (loop.fault() for loop in self._loops)), None)
        reading = stages.STAGES[0].name
        return Activity(
            unread, reading if unread else working, self._demands.hold(), self._runner.computed, fault
        )

    def forget(self, purged: Callable[[str], bool]) -> None:
        self._scanner.forget(purged)
        self._intake.forget_queue()

    def restart_readers(self) -> None:
        """After a setting changed that they were started with."""
        self._intake.restart()
        self._runner.restart()

    def close(self) -> None:
        for loop in self._loops:
            loop.ending.set()
        self._changes.signal()
        for reader in self._intake.readers:
            reader.close()
        self._runner.close()
        self.related.close()

    def join(self) -> None:
        deadline = time.monotonic() + 0.7
        for loop in self._loops:
            if loop.is_alive():
                loop.join(max(0, deadline - time.monotonic()))
        self._scanner.close()

    def _start(self) -> None:
        with self._starting:
            if not self._loops[0].ident:
                readers = {suffix: form.version for suffix, form in FORMATS.items()}
                self._catalog.versions.require(readers, keys.VERSION)
                for loop in self._loops:
                    loop.start()

    def _read_step(self, thread: int) -> float:
        cores = self._settings.current.index_cores
        if not self._intake.queued() or self._demands.hold() is Hold.PAUSED or 0 < cores <= thread:
            return UNTIL_CHANGED
        self._intake.read_next(thread, self._is_wanted)
        return 0

    def _is_wanted(self) -> bool:
        return bool(self._demands.current) and self._demands.hold() is not Hold.PAUSED

    def _all_read(self) -> bool:
        # A scan fills the queue before it counts as done, and a reader asks for one before it lets its file go.
        return (
            not self._requests.owed()
            and not self._intake.unread
            and not self._requests.owed()
            and self._worker.scans_seen == self._scanner.scans
        )
