"""Says when the folders may have changed. Events are only hints: a scan finds out what happened."""

import logging
import os
import sys
from collections.abc import Callable, Collection
from contextlib import suppress
from itertools import filterfalse
from pathlib import Path

from watchdog import events
from watchdog.observers import Observer

from retrieval.drives import hangs
from retrieval.indexing.scan import Rules
from retrieval.read.formats import FORMATS, suffix

log = logging.getLogger(__name__)
# Without a filter, every read is an event.
_CHANGES: list[type[events.FileSystemEvent]] = [
    events.FileCreatedEvent,
    events.FileModifiedEvent,
    events.FileAttribEvent,
    events.FileMovedEvent,
    events.FileDeletedEvent,
    events.DirCreatedEvent,
    events.DirAttribEvent,
    events.DirMovedEvent,
    events.DirDeletedEvent,
    events.EventsLostEvent,
]
_RECURSION_LIMIT = 3000
"""Room for the deepest path that Linux allows, of 2,048 folders."""


def identities(folders: Collection[str]) -> dict[str, tuple[int, int]]:
    found = {}
    for folder in filterfalse(hangs, folders):
        with suppress(OSError):
            stat = os.stat(folder)
            found[folder] = stat.st_dev, stat.st_ino
    return found


class Watcher:
    def __init__(
        self, folders: Collection[str], rules: Rules, own_folder: Path, hint: Callable[[], None]
    ) -> None:
        if sys.version_info < (3, 12):  # watchdog uses os.walk, which until then recursed for each folder.
            sys.setrecursionlimit(max(sys.getrecursionlimit(), _RECURSION_LIMIT))
        self.folders, self.rules = set(folders), rules
        self._identities = identities(folders)
        self._observer = Observer()
        self._observer.start()
        self._refused = False
        for folder in self._identities:
            try:
                handler = _Hints(folder, rules, own_folder, hint)
                self._observer.schedule(handler, folder, recursive=True, event_filter=_CHANGES)
            except OSError as error:
                log.warning("Polling %s, which cannot be watched: %s", folder, error)
                self._refused = True

    @property
    def deaf(self) -> bool:
        """Some folder sends no events, and has to be polled."""
        return self._refused or not all(emitter.is_alive() for emitter in self._observer.emitters)

    def outdated(self) -> bool:
        """A root was deleted, replaced, unmounted or mounted, which sends no event."""
        return identities(self.folders) != self._identities

    def close(self) -> None:
        self._observer.stop()
        self._observer.join(1)


class _Hints(events.FileSystemEventHandler):
    def __init__(self, root: str, rules: Rules, own_folder: Path, hint: Callable[[], None]) -> None:
        self._root, self._rules, self._hint = os.path.join(root, ""), rules, hint
        self._own = None if Path(root).is_relative_to(own_folder) else os.path.join(own_folder, "")

    def on_events_lost(self, event: events.FileSystemEvent) -> None:
        self._hint()

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        for path in map(os.fsdecode, filter(None, (event.src_path, event.dest_path))):
            if self._own and path.startswith(self._own):
                continue
            in_place = isinstance(event, events.FileModifiedEvent | events.FileAttribEvent)
            relevant = not in_place or suffix(path) in FORMATS
            relative = path.removeprefix(self._root)
            if event.is_directory:
                relative += "/"
            if relevant and not self._rules.ignores(relative):
                self._hint()
