"""Says how far the library has come, as a whole and for one file."""

import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from retrieval import stages
from retrieval.drives import hangs
from retrieval.encode import hub
from retrieval.encode.models import Models
from retrieval.indexing.indexer import Indexer
from retrieval.indexing.marking import standing
from retrieval.indexing.scan import Rules, is_watched
from retrieval.paths import found_on_disk, on_disk
from retrieval.read.formats import FORMATS, suffix
from retrieval.records import FileStatus, Folder, Mark, Offer, Problem, Progress, Standing, Status
from retrieval.stages.stage import Encoding
from retrieval.store.catalog import Catalog
from retrieval.store.counts import Tally
from retrieval.store.ids import document_of
from retrieval.store.paths import within
from retrieval.store.settings_file import SettingsFile
from retrieval.store.stage import Takes
from retrieval.store.stats import is_placeholder
from retrieval.text import reports


class Reporter:
    def __init__(self, catalog: Catalog, settings: SettingsFile, models: Models, indexer: Indexer) -> None:
        self._catalog, self._settings, self._models, self._indexer = catalog, settings, models, indexer
        self._stored: tuple[object, Status] | None = None

    def status(self) -> Status:
        catalog, models, indexer = self._catalog, self._models, self._indexer
        settings = self._settings.current
        offline = {folder for folder in settings.folders if hangs(folder) or not os.path.isdir(folder)}
        standings = {mark: standing(mark) for mark in catalog.marks.all}
        version = catalog.version, settings, offline, standings
        if not self._stored or self._stored[0] != version:
            marks = [
                Mark(Path(one.path), how, *catalog.marks.files_of(one)) for one, how in standings.items()
            ]
            self._stored = version, replace(self._from_catalog(offline), marks=tuple(marks))
        activity = indexer.activity()
        notices = [*self._settings.notices, *catalog.notices, catalog.mirror.trouble]
        notices.append(reports.unconfirmed(settings.folders_unconfirmed))
        lost = [mark for mark in self._stored[1].marks if mark.standing is Standing.LOST]
        notices += [reports.lost(mark) for mark in lost if mark.elsewhere]
        notices += [notice for role in stages.roles() for notice in models.notices(role)]
        if catalog.lacks_files and settings.folders and not indexer.is_wanted():
            notices.append(f"{reports.FILES_UNREAD} `pinleaf index` reads them.")
        if activity.fault:
            notices.append(f"Indexing stopped: {activity.fault}")
        failures = {stage.name: models.failure(stage.role) for stage in stages.encoding()}
        return replace(
            self._stored[1],
            damage=catalog.damage,
            unread=activity.unread,
            working=activity.working,
            paused=activity.hold.value,
            download=models.download(),
            unavailable={stage: reason for stage, reason in failures.items() if reason},
            notices=tuple(filter(None, notices)),
            offered={one.name: offer for one in stages.encoding() if (offer := self._offer(one))},
        )

    def file_status(self, path: Path) -> FileStatus:
        file = self._catalog.files.at(path)
        if not (file and file.document):
            return FileStatus(
                path, False, (file.problem or reports.NOT_READ) if file else self._why_absent(path)
            )
        remarks = [problem.reason for problem in self._catalog.counts.problems() if problem.path == file.path]
        if not found_on_disk(file.path):
            remarks.append("it is offline, so its pages are found but cannot be shown")
        elif not file.unchanged():
            remarks.append("it has changed since it was read, or is online-only now")
        if self._catalog.members.of(str(file.path)):
            remarks.append("the files inside it are documents of their own")
        remarks += self._withholding(file.path, file.document)
        tally = self._catalog.counts.of_document(file.document)
        reached = tally.stages
        scans = [reached[stage.name] for stage in stages.STAGES if stage.takes is Takes.SCAN]
        if waiting := sum(progress.total - progress.done for progress in scans):
            remarks.append(
                f"{waiting} of its pages wait for OCR, and are not yet found by the words in their pictures"
            )
        searchable = self._catalog.documents.scans.unread(file.document) < max(tally.pages, 1)
        return FileStatus(file.path, searchable, "; ".join(remarks), reached)

    def disk_use(self, home: Path) -> int:
        total = 0
        for path in home.rglob("*"):
            with suppress(OSError):
                total += path.stat().st_size
        return total

    def _withholding(self, path: Path, document: int) -> list[str]:
        marks, withheld = self._catalog.marks, self._catalog.withheld
        if not withheld.in_force:
            return []
        if self._catalog.locks.withhold(document):
            return ["it is never sent, since it took a password to read"]
        if own := next((mark for mark in marks.all if mark.covers(str(path), os.path.realpath(path))), None):
            return [f"it is never sent, by the mark on {own.path}"]
        if catchers := marks.holding(document):
            return [
                f"it is never sent, since it is a copy of a file in {catchers[0].path} or came from there; "
                "`pinleaf never-send --off FILE` lets it go once no marked folder holds the same"
            ]
        if document in withheld.division().withheld:
            return ["it is not sent until you have settled the marks, which `pinleaf never-send` lists"]
        twins = sum(document_of(page) == document for page in withheld.division().twins.tolist())
        return [f"{twins} of its pages are never sent, since they repeat a marked file"] if twins else []

    def _from_catalog(self, missing: set[str]) -> Status:
        counts, settings = self._catalog.counts, self._settings.current
        unread = self._catalog.meta.recall("unread", {"online_only": 0, "refused": {}, "offline": []})
        offline = missing | {path for path in unread["offline"] if within(path, settings.folders)}
        folders = []
        for folder in settings.folders:
            path, tally = Path(folder), counts.in_folder(Path(folder))
            private = within(path, settings.folders_never_send)
            folders.append(
                Folder(
                    path, counts.files_in(path), tally.pages, self._timed(tally), folder in offline, private
                )
            )
        problems = [
            Problem(Path(path), reason)
            for path, reason in unread["refused"].items()
            if within(path, settings.folders)
        ]
        problems += [
            Problem(Path(path), "the folder is offline; its pages are still found")
            for path in sorted(offline)
        ]
        return Status(
            counts.files(),
            counts.pages(),
            self._timed(counts.whole()),
            tuple(folders),
            (*problems, *counts.problems()),
            online_only=unread["online_only"],
            skipped=self._catalog.pageless.skipped_by_suffix(),
        )

    def _offer(self, stage: Encoding[Any]) -> Offer | None:
        settings, preset = self._settings.current, self._indexer.suiting.offered(stage)
        if not preset and stage.name not in settings.index_offered:
            return None
        progress = self._catalog.counts.whole().stages[stage.name]
        name, pages = self._models.name(stage.role), progress.total - progress.done
        if preset:
            name, pages = settings.changed(f"{stage.name}.model", preset).model(stage.name), progress.total
        model, seconds = hub.info(stage.name, name), pages * self._indexer.pace.estimates()[stage.name]
        return Offer(0 if model.present else model.size, pages, seconds, preset)

    def _timed(self, tally: Tally) -> dict[str, Progress]:
        timed = dict(tally.stages)
        for stage, progress in tally.stages.items():
            if seconds := self._indexer.pace.measured(stage):
                timed[stage] = replace(progress, seconds_left=tally.efforts.get(stage, 0) * seconds)
        return timed

    def _why_absent(self, path: Path) -> str:
        settings = self._settings.current
        if not os.path.lexists(path):
            return "there is no such file" if on_disk(path) == path else "no such member has been read"
        path = path.parent.resolve() / path.name
        roots = sorted(
            (Path(folder) for folder in settings.folders if path.is_relative_to(folder)), reverse=True
        )
        if not roots:
            return "it is not in a watched folder"
        if not is_watched(str(path), settings):
            return "it or its folder was forgotten; `pinleaf index` with that path adds it again"
        if path.is_dir():
            return "it is a folder"
        if Rules(settings.index_ignore).ignores(path.relative_to(roots[0]).as_posix()):
            return "a rule in the setting index.ignore skips it"
        if suffix(path) not in FORMATS:
            return f"Pinleaf does not read this kind of file; it reads {' '.join(FORMATS)}"
        for problem in self.status().problems:
            if path.is_relative_to(problem.path):
                return problem.reason
        if path.exists() and is_placeholder(path.stat()):
            return "it is online-only; download it to make it searchable"
        return "it has not been read yet" + (" since the catalog was damaged" if self._catalog.damage else "")
