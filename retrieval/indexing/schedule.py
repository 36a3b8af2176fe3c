"""Decides what the worker thread does next."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from retrieval.indexing.stages import Stages
from retrieval.models import Models
from retrieval.records import STAGES, Stage
from retrieval.related import Related
from retrieval.store.backlog import Input
from retrieval.store.catalog import Catalog
from retrieval.store.documents import FRESH, LOOK_CLOSER


@dataclass(frozen=True)
class Job:
    stage: Stage | None
    run: Callable[[], object] | None
    """None while the stage's model is being made ready."""


class Schedule:
    """`next` changes nothing in the catalog, so any thread may ask whether work is left."""

    def __init__(self, catalog: Catalog, models: Models, stages: Stages, related: Related) -> None:
        self._catalog, self._models, self._stages, self._related = catalog, models, stages, related

    def next(self, until: Stage, backlog_first: bool = False) -> Job | None:
        if chore := self._chore():
            return Job(None, chore)
        stages = STAGES[1 : STAGES.index(until) + 1]
        jobs: list[tuple[int, Job]] = []
        for stage in stages:
            if stage == "visual" and self._related.due():
                jobs.append((0, Job(None, self._related.train)))
            if stage != "ocr" and stage != "keyword" and self._models.failure(stage):
                continue
            urgent = self._waiting(stage, LOOK_CLOSER)
            if urgent and urgent[0].priority >= FRESH:
                # Turn about, so that a note saved without pause cannot hold up everything else.
                rank = urgent[0].priority if urgent[0].priority == LOOK_CLOSER or not backlog_first else -1
                jobs.append((rank, self._job(stage, [one for one in urgent if one.priority >= FRESH])))
                urgent = self._waiting(stage, FRESH - 1)
            if urgent:
                jobs.append((0, self._job(stage, urgent)))
            if (
                stage == "semantic"
                and self._reranker_wanted()
                and not jobs
                and not self._models.ready("rerank")
            ):
                jobs.append((0, Job(None, None)))
        if until == "semantic" and self._related.due():
            jobs.append((0, Job(None, self._related.train)))
        waiting = None
        for _, job in sorted(jobs, key=lambda ranked: -ranked[0]):
            if job.run and (
                job.stage is None or job.stage in ("keyword", "ocr") or self._models.ready(job.stage)
            ):  # type: ignore[arg-type]
                return job
            waiting = waiting or Job(job.stage, None)
        return waiting

    def _job(self, stage: Stage, inputs: list[Input]) -> Job:
        return Job(stage, partial(self._stages.run, stage, inputs))

    def _waiting(self, stage: Stage, up_to: int) -> list[Input]:
        skip = () if stage == "semantic" else self._stages.out_of_reach
        return self._catalog.backlog.next(stage, self._stages.batch_size(stage), up_to, skip)

    def _reranker_wanted(self) -> bool:
        models = self._models
        return bool(models.name("rerank") and not models.failure("rerank") and not models.prepared("rerank"))

    def _chore(self) -> Callable[[], object] | None:
        catalog = self._catalog
        if catalog.backlog.surfaced:
            return catalog.backlog.promote
        for old, document, rendered in catalog.files.replaced():
            page = catalog.backlog.unrendered(document) if rendered else None
            if page is None:
                return partial(catalog.files.settle, old)
            if document not in self._stages.out_of_reach:
                return partial(self._stages.recover, page)
        return catalog.mirror.catch_up if catalog.mirror.behind() else None
