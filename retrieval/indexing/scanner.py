"""The scanner thread: surveys the folders when asked, when they send events, and now and then."""

import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from retrieval import unpacked
from retrieval.indexing.demands import Demands
from retrieval.indexing.intake import Intake
from retrieval.indexing.loop import TICK_SECONDS
from retrieval.indexing.marking import Marking
from retrieval.indexing.scan import Rules, Survey, scan
from retrieval.process.signals import Changes
from retrieval.store.catalog import Catalog
from retrieval.store.settings_file import SettingsFile

if TYPE_CHECKING:
    from retrieval.indexing.watch import Watcher

_QUIET_SECONDS = 0.2
_EXPIRY_SECONDS, _RETRY_SECONDS = 6 * 3600, 600


class Requests:
    """Asks for scans, from any thread. Each request has a number, and the scanner notes the last that it met."""

    def __init__(self, changes: Changes) -> None:
        self._changes, self._lock = changes, threading.Lock()
        self.latest = self.met = self._asked = 0
        self.hinted_at = 0.0

    def pending(self) -> bool:
        return self.latest != self.met

    def owed(self) -> bool:
        """As `pending`, but for hints, which a file that keeps changing never stops giving."""
        return self.met < self._asked

    def rescan(self) -> None:
        with self._lock:
            self._asked = self.latest = self.latest + 1
        self._changes.signal()

    def hint(self) -> None:
        """For events, which come in bursts: only the first wakes anyone."""
        with self._lock:
            first = not self.pending()
            self.hinted_at, self.latest = time.monotonic(), self.latest + 1
        if first:
            self._changes.signal()


class Scanner:
    """`step` is for one thread. Others may read `scans`."""

    def __init__(
        self,
        home: Path,
        catalog: Catalog,
        settings: SettingsFile,
        demands: Demands,
        requests: Requests,
        intake: Intake,
        marking: Marking,
    ) -> None:
        self._home, self._catalog, self._settings = home, catalog, settings
        self._demands, self._requests, self._intake = demands, requests, intake
        self._marking = marking
        self._survey = Survey()
        self._watcher: Watcher | None = None
        self._rules = Rules(settings.current.index_ignore)
        self._ended = self._seconds = 0.0
        self._expired_for = self._retried_for = (0, 0.0)
        self.scans = 0

    def step(self) -> float:
        now = time.monotonic()
        in_a_burst = now - self._requests.hinted_at < _QUIET_SECONDS
        if in_a_burst and now - self._ended < 5 * _QUIET_SECONDS + 4 * self._seconds:
            return _QUIET_SECONDS / 2
        if self._rules.lines != (lines := self._settings.current.index_ignore):
            self._rules = Rules(lines)
        if not self._requests.pending() and not self._poll_due():
            return TICK_SECONDS
        self._listen()
        self._scan()
        return 0

    def forget(self, purged: Callable[[str], bool]) -> None:
        """Drops these paths from its notes. Any thread may call, while it holds the settings' turn."""
        meta = self._catalog.meta
        meta.remember(
            "anchors", {path: one for path, one in meta.recall("anchors", {}).items() if not purged(path)}
        )
        if unread := meta.recall("unread"):
            refused = {path: cause for path, cause in unread["refused"].items() if not purged(path)}
            offline = [path for path in unread["offline"] if not purged(path)]
            meta.remember("unread", unread | {"refused": refused, "offline": offline})

    def close(self) -> None:
        if self._watcher:
            self._watcher.close()

    def _scan(self) -> None:
        asked, started = self._requests.latest, time.monotonic()
        meta, settings = self._catalog.meta, self._settings.current
        anchors = meta.recall("anchors", {})
        survey = scan(settings.folders, self._rules, self._home, anchors, settings.folders_forgotten)
        occasion = self._demands.made, time.time() // _EXPIRY_SECONDS
        with self._settings.turn:  # Else it could write down a folder that has just been purged.
            now = self._settings.current
            if (settings.folders, settings.folders_forgotten) != (now.folders, now.folders_forgotten):
                return
            meta.remember("anchors", survey.anchors)
            self._marking.review(survey.files, thorough=occasion != self._expired_for)
            self._retry_setbacks()
            self._intake.reconcile(survey, self._demands.end_awaited())
            meta.remember(
                "unread",
                {
                    "online_only": len(survey.online_only),
                    "refused": survey.refused,
                    "offline": sorted(survey.offline),
                },
            )
        self._seconds = time.monotonic() - started
        unpacked.sweep(self._home)
        if occasion != self._expired_for:
            self._expired_for = occasion
            self._catalog.expire()
        self._survey, self._ended = survey, time.monotonic()
        self.scans += 1
        self._requests.met = asked

    def _retry_setbacks(self) -> None:
        """Each time that indexing is asked for, and now and then while it lasts."""
        if (occasion := (self._demands.made, time.time() // _RETRY_SECONDS)) != self._retried_for:
            self._catalog.setbacks.retry_due()
            self._retried_for = occasion

    def _poll_due(self) -> bool:
        """Network drives, among others, send no events: a scan now and then catches what they miss."""
        if not self._demands.watching():
            return False
        if not self._watcher or self._watcher.outdated() or self._watcher.folders != self._to_watch():
            return True
        blind = self._watcher.deaf or self._survey.offline
        interval = max(TICK_SECONDS, 100 * self._seconds) if blind else max(60, 2000 * self._seconds)
        return time.monotonic() - self._ended >= interval

    def _to_watch(self) -> set[str]:
        return {*self._settings.current.folders, *sorted(self._survey.linked)[:20]}

    def _listen(self) -> None:
        watcher, folders = self._watcher, self._to_watch()
        if not self._demands.watching():
            return
        if not watcher or watcher.outdated() or (watcher.folders, watcher.rules) != (folders, self._rules):
            from retrieval.indexing.watch import Watcher

            self._watcher = Watcher(folders, self._rules, self._home, self._requests.hint)
            if watcher:
                watcher.close()
