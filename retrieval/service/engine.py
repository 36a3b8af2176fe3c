"""The parts that the owner of an index runs, wired together."""

import time
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from retrieval import stages, unpacked
from retrieval.encode.models import Models
from retrieval.errors import Closed, Damaged, Refused
from retrieval.indexing.demands import Demand
from retrieval.indexing.indexer import Indexer
from retrieval.keep.exports import Exports
from retrieval.keep.keeping import Keeping
from retrieval.process.signals import Changes
from retrieval.records import Finding, Place, Purge, Status
from retrieval.search.browsing import Browser
from retrieval.search.heatmap import Heatmaps
from retrieval.search.navigator import Navigator
from retrieval.search.picture import PictureSearch
from retrieval.search.searcher import Searcher
from retrieval.search.similar import Similar
from retrieval.search.viewer import Viewer
from retrieval.service import doctor, transfer
from retrieval.service.configuration import Configuration
from retrieval.service.purging import Purging
from retrieval.service.status import Reporter
from retrieval.service.unlocking import Unlocking
from retrieval.stages.queries import QueryModels
from retrieval.store.catalog import Catalog
from retrieval.store.ids import page_range
from retrieval.store.settings_file import SettingsFile
from retrieval.text import reports
from retrieval.text.display import plain
from retrieval.text.query import parse

_REPORT_SECONDS, _HEARTBEAT_SECONDS = 0.25, 3
_REST = 50
"""Between two reports, in times the cost of one, which grows with the library."""


class Engine:
    def __init__(self, home: Path) -> None:
        self.home, self._changes = home, Changes()
        file = SettingsFile(home, stages.default_settings())
        self.catalog = catalog = Catalog(
            home, file.current.chroma_url, stages.STAGES, bool(file.current.folders)
        )
        self.models = models = Models(lambda: file.current, catalog.meta, self._changes.signal)
        self.indexer = Indexer(home, catalog, file, models, self._changes)
        self.viewer = Viewer(home, catalog, file)
        queries = QueryModels(catalog, models)
        self.searcher = Searcher(catalog, models, queries)
        self.browser = Browser(catalog, file, self.viewer)
        self.similar = Similar(catalog, self.viewer, queries)
        self.pictures = PictureSearch(catalog, self.viewer, queries)
        self.heatmaps = Heatmaps(catalog, self.viewer, queries)
        self.navigator = Navigator(catalog, self.viewer, queries)
        self.reporter = Reporter(catalog, file, models, self.indexer)
        self.configuration = Configuration(file, catalog, models, self.indexer, self.viewer, self._changes)
        self.keeping = Keeping(home, catalog, self.viewer, file, self._changes.signal)
        self.exports = Exports(self.keeping, self.viewer, file, home)
        self.purging = Purging(home, file, catalog, self.indexer, self.keeping.keeper, self.viewer)
        self.unlocking = Unlocking(home, catalog, self.indexer, self.viewer, self.purging)
        self._windows: set[Demand] = set()
        self._summons = 0
        self._closed = False
        unpacked.sweep(home, handed_out=True)

    def close(self) -> None:
        self._closed = True
        for part in (self.indexer, self.models, self.pictures, self.viewer, self.catalog):
            part.close()
        self.indexer.join()
        unpacked.sweep(self.home, handed_out=True)

    def run(self, until: str | None, watch: bool, window: bool) -> Iterator[Status]:
        """Indexing goes on for as long as this is consumed. Unless it watches, it ends when nothing is left."""
        demand, before = Demand(stages.encoding(until), watch), self.indexer.activity().computed
        damage = self.catalog.damage
        if until:
            self.configuration.let_run(until)
        if window:
            self._windows.add(demand)
        try:
            with self.indexer.wanted(demand):
                for status in self._reports(demand):
                    now = self.indexer.activity().computed
                    computed = {one.name: now[one.name] - before[one.name] for one in stages.encoding()}
                    if damage and not status.damage:  # The run that has mended it still tells of it.
                        status = replace(status, notices=(reports.mended(damage), *status.notices))
                    yield replace(status, computed=computed)
        finally:
            self._windows.discard(demand)

    def _reports(self, demand: Demand) -> Iterator[Status]:
        last, reported, interval = None, 0.0, _REPORT_SECONDS
        while not self._closed:
            seen, fault = self._changes.count, self.indexer.activity().fault
            if fault and (isinstance(fault, Damaged) or not demand.watch):
                raise fault
            done = not demand.watch and self.indexer.finished(demand)
            if done and self.catalog.scrubbing.required():
                self.catalog.scrubbing.scrub()
            if self.catalog.damage and self._has_read_everything():
                self.catalog.mended()
            if done or self.indexer.finished(Demand((), watch=False)):
                self.catalog.note_lacking(False)
                self.keeping.keeper.settle()
            since = time.monotonic() - reported
            if done or since >= interval:
                started = time.thread_time()
                status = replace(
                    self.reporter.status(), summons=self._summons, kept=self.keeping.keeper.changes
                )
                interval = min(
                    max(_REST * (time.thread_time() - started), _REPORT_SECONDS), _HEARTBEAT_SECONDS
                )
                if done or status != last or since >= _HEARTBEAT_SECONDS:
                    last, reported = status, time.monotonic()
                    yield status
            if done:
                return
            time.sleep(0.02)
            self._changes.wait(seen, _HEARTBEAT_SECONDS if since >= interval else interval - since)
        raise Closed("Pinleaf is closing")

    def _has_read_everything(self) -> bool:
        read = self.indexer.finished(Demand((), watch=False))
        return read and not any(folder.offline for folder in self.reporter.status().folders)

    def forget(self) -> Purge:
        """Files may have been deleted or edited while nothing watched, so they are looked at first."""
        deque(self.run(stages.STAGES[0].name, watch=False, window=False), maxlen=0)
        return self.purging.leftovers()

    def summon(self) -> bool:
        if self._windows:
            self._summons += 1
        self._changes.signal()
        return bool(self._windows)

    def retry(self, path: Path) -> None:
        if file := self.catalog.files.at(path):
            self.catalog.files.read_again(file.id)
            if file.document:
                self.catalog.backlog.retry(file.document)
        self.models.try_again()
        self.indexer.rescan()

    def look_closer(self, targets: Sequence[Place | Path]) -> None:
        for target in targets:
            if isinstance(target, Place):
                page = self.viewer.page(target).id
                self.catalog.backlog.look_closer(page, page)
            elif (file := self.catalog.files.at(target)) and file.document:
                self.catalog.backlog.look_closer(*page_range(file.document))
            else:
                raise Refused(f"{plain(target)} is not in the library.")
        self._changes.signal()

    def related_words(self, query: str) -> list[str]:
        return self.indexer.related.words(word for term in parse(query).terms for word in term.words)

    def doctor(self, thorough: bool) -> list[Finding]:
        settings = self.configuration.settings()
        findings = doctor.examine(self.catalog, self.models, self.home, settings, thorough)
        self.indexer.rescan()
        return findings

    def export_results(self, archive: Path) -> int:
        return transfer.export_results(self.catalog, self.models, archive)

    def import_results(self, archive: Path) -> int:
        added = transfer.import_results(self.catalog, self.models, archive)
        self.indexer.rescan()
        return added
