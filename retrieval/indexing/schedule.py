"""Decides what the worker thread does next."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from retrieval.encode.models import AnyRole, Models
from retrieval.indexing.runner import Runner
from retrieval.indexing.suiting import Suiting
from retrieval.search.related import Related
from retrieval.stages.stage import Encoding
from retrieval.store.backlog import Input
from retrieval.store.catalog import Catalog
from retrieval.store.stage import BACKLOG, FRESH, LOOK_CLOSER, Takes

_ASKED_FOR, _JUST_SAVED, _BACKLOG, _GIVING_WAY = range(4)
_PAGES_RECOVERED = 8


@dataclass(frozen=True)
class Job:
    run: Callable[[], object]
    stage: str | None = None
    needs: AnyRole | None = None
    turn: int = _BACKLOG
    priority: int = BACKLOG
    """In the backlog, that of its first input. So the stages take turns, round by round."""


class Schedule:
    """It changes nothing, so any thread may ask whether work is left."""

    def __init__(
        self, catalog: Catalog, models: Models, runner: Runner, related: Related, suiting: Suiting
    ) -> None:
        self._catalog, self._models, self._runner, self._related = catalog, models, runner, related
        self._suiting = suiting

    def jobs(self, wanted: Sequence[Encoding[Any]], backlog_first: bool = False) -> list[Job]:
        """Most pressing first. `backlog_first` every other time keeps a busy note from holding up the rest."""
        if chore := self._chore():
            return [Job(chore)]
        best_first = sorted(wanted, key=lambda stage: stage.seconds / stage.worth)
        jobs = [job for stage in best_first for job in self._of(stage, backlog_first)]
        usable = [job for job in jobs if not (job.needs and self._models.failure(job.needs))]
        # Another thread asks while the worker runs, whose last batch may just have left a chore.
        if not usable and (chore := self._chore()):
            return [Job(chore)]
        return sorted(usable, key=lambda job: (job.turn, -job.priority))

    def _of(self, stage: Encoding[Any], backlog_first: bool) -> Iterator[Job]:
        waiting = self._waiting(stage, LOOK_CLOSER)
        if waiting and self._suiting.due(stage):
            yield Job(partial(self._suiting.adopt, stage), priority=waiting[0].priority)
            return
        if urgent := [one for one in waiting if one.priority >= FRESH]:
            saved = _GIVING_WAY if backlog_first else _JUST_SAVED
            turn = _ASKED_FOR if urgent[0].priority == LOOK_CLOSER else saved
            yield Job(partial(self._runner.run, stage, urgent), stage.name, stage.role, turn)
            waiting = self._waiting(stage, FRESH - 1)
        if waiting:
            priority = waiting[0].priority if stage.keeps_up else BACKLOG
            yield Job(partial(self._runner.run, stage, waiting), stage.name, stage.role, _BACKLOG, priority)
        elif not urgent and self._catalog.results.model(stage.name) and self._models.awaited(stage.role):
            # Searches download nothing, so indexing fetches the model even if all its results were imported.
            yield Job(lambda: None, needs=stage.role)
        if stage.collection and self._catalog.mirror.unchecked():
            yield Job(self._catalog.mirror.warm)
        if stage.takes is Takes.TEXT and self._related.due():
            yield Job(self._related.train)

    def _waiting(self, stage: Encoding[Any], up_to: int) -> list[Input]:
        skip = () if stage.takes is Takes.TEXT else self._runner.out_of_reach
        return self._catalog.backlog.next(stage.name, self._runner.batch_size(stage), up_to, skip)

    def _chore(self) -> Callable[[], object] | None:
        catalog = self._catalog
        if catalog.backlog.surfaced:
            return catalog.backlog.promote
        if catalog.versions.terms_due():
            return catalog.versions.renew_terms
        replaced = catalog.replaced.due(self._runner.out_of_reach)
        for old in replaced:
            # The old version lends its results to the pages of the new one that look the same.
            heir = old.successor if old.rendered else None
            if heir and (pages := catalog.backlog.unrendered(heir, _PAGES_RECOVERED)):
                done = replaced[: replaced.index(old)]
                return (
                    partial(catalog.replaced.let_go, done) if done else partial(self._runner.recover, pages)
                )
        if replaced:
            return partial(catalog.replaced.let_go, replaced)
        if catalog.scrubbing.due():
            return catalog.scrubbing.scrub
        if catalog.fulltext.census.due(total := catalog.counts.pages()):
            return partial(catalog.fulltext.census.take, total)
        return catalog.mirror.catch_up if catalog.mirror.behind() else None
