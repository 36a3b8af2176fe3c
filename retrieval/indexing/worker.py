"""The worker thread: runs the schedule's jobs, one at a time."""

import time

from retrieval.encode.models import Models
from retrieval.indexing.demands import Demands, Hold
from retrieval.indexing.intake import Intake
from retrieval.indexing.loop import TICK_SECONDS, UNTIL_CHANGED
from retrieval.indexing.runner import Runner
from retrieval.indexing.scanner import Scanner
from retrieval.indexing.schedule import Schedule


class Worker:
    """`step` is for one thread. Others may read `working` and `scans_seen`."""

    def __init__(
        self,
        demands: Demands,
        scanner: Scanner,
        intake: Intake,
        schedule: Schedule,
        runner: Runner,
        models: Models,
    ) -> None:
        self._demands, self._scanner, self._intake = demands, scanner, intake
        self._schedule, self._runner, self._models = schedule, runner, models
        self._backlog_first = False
        self.scans_seen = 0
        self.working: str | None = None

    def step(self) -> float:
        if (scans := self._scanner.scans) != self.scans_seen:
            self._runner.look_again()
            self.scans_seen = scans
            return 0
        hold = self._demands.hold()
        if hold is Hold.PAUSED or not scans:
            self.working = None
            return UNTIL_CHANGED
        if self._intake.busy():  # Reading files is cheapest, and gets every core.
            time.sleep(0.1)
            return UNTIL_CHANGED
        jobs = self._schedule.jobs(self._demands.stages() if hold is Hold.NONE else (), self._backlog_first)
        job = next((job for job in jobs if not job.needs or self._models.ready(job.needs)), None)
        if not job:
            self.working = jobs[0].stage if jobs else None
            return 5 * TICK_SECONDS
        if job.stage:  # A chore between two batches belongs to their stage.
            self.working = job.stage
            self._backlog_first = not self._backlog_first
        job.run()
        return 0
