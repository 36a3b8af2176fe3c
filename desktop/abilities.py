"""What Pinleaf can do, as a user sees it. Stages that share a label are one ability."""

from dataclasses import dataclass

from retrieval import stages
from retrieval.records import Status
from retrieval.settings import Settings
from retrieval.stages.stage import Ranking, Stage


@dataclass(frozen=True)
class Ability:
    label: str
    stages: tuple[Stage, ...]

    @property
    def rankers(self) -> list[Ranking]:
        return [stage for stage in self.stages if isinstance(stage, Ranking)]

    def works(self, status: Status) -> bool:
        """One stage that runs is enough."""
        return any(runs(stage, status) for stage in self.stages)

    def is_lost(self, status: Status) -> bool:
        """No stage of it can run, or could once it was accepted."""
        return all(stage.name in status.unavailable for stage in self.stages)

    def is_declined(self, settings: Settings) -> bool:
        """The user has set each of its models to none."""
        return all(settings.by_key().get(f"{stage.name}.model") == "" for stage in self.stages)


def runs(stage: Stage, status: Status) -> bool:
    return stage.name not in status.unavailable and not waits(stage, status)


def waits(stage: Stage, status: Status) -> bool:
    """To be accepted. One that is offered another model runs meanwhile."""
    return stage.name in status.offered and not status.offered[stage.name].preset


def every() -> list[Ability]:
    labels = dict.fromkeys(stage.label for stage in stages.STAGES)
    return [Ability(label, tuple(one for one in stages.STAGES if one.label == label)) for label in labels]


def searchable(status: Status) -> list[Ability]:
    """Those that a search can go by."""
    return [ability for ability in every() if ability.rankers and ability.works(status)]


def lost(status: Status) -> list[Ability]:
    return [ability for ability in every() if ability.is_lost(status)]
