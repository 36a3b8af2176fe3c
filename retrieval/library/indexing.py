"""The part of `Library` that adds folders and brings the index up to date."""

from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress

from retrieval.errors import Closed, ModelUnavailable
from retrieval.library.arguments import (
    AnyPath,
    absolute,
    absolute_place,
    real,
)
from retrieval.library.part import Part
from retrieval.records import (
    Place,
    Purge,
    Status,
)


class IndexingMethods(Part):
    def add_folder(self, folder: AnyPath) -> None:
        self._engine.configuration.add_folder(real(folder))

    def remove_folder(self, folder: AnyPath) -> Purge:
        """Purges its text and vectors at once. Within another watched folder, it is skipped from then on."""
        return self._engine.purging.folder(real(folder))

    def forget(self) -> Purge:
        """Reads what has changed, then purges what is still kept for deleted files and replaced models."""
        return self._engine.forget()

    def index(self, *folders: AnyPath, until: str | None = None) -> Status:
        """Adds the folders and brings all up to date. Raises `ModelUnavailable` only for the stage in `until`."""
        for folder in folders:
            self.add_folder(folder)
        return deque(self.indexing(until), maxlen=1).pop()

    def indexing(self, until: str | None = None) -> Iterator[Status]:
        """As `index`, reporting as it goes."""
        for status in self._engine.run(until, watch=False, window=False):
            yield status
        if until and until in status.unavailable and status.stages[until].done < status.stages[until].total:
            raise ModelUnavailable(status.unavailable[until])

    def watch(self, until: str | None = None, *, window: bool = False) -> Iterator[Status]:
        """Follows the folders for as long as it is consumed, reporting each change. It ends at `close`."""
        with suppress(Closed):
            yield from self._engine.run(until, watch=True, window=window)

    def look_closer(self, targets: Sequence[Place | AnyPath]) -> None:
        """Puts pages or whole files at the front of every stage."""
        self._engine.look_closer(
            [absolute_place(one) if isinstance(one, Place) else absolute(one) for one in targets]
        )

    def accept(self, stage: str) -> None:
        """Lets a stage in `Status.offered` download its model and run, with the offer's preset if it has one."""
        self._engine.configuration.accept(stage)

    def retry(self, path: AnyPath) -> None:
        self._engine.retry(absolute(path))

    def unlock(self, path: AnyPath, password: str) -> None:
        """Indexing then reads a locked PDF. Its text is stored unencrypted, and is never sent."""
        self._engine.unlocking.unlock(absolute(path), password)

    def lock(self, path: AnyPath) -> None:
        """Erases an unlocked PDF's password, and purges its text."""
        self._engine.unlocking.lock(absolute(path))
