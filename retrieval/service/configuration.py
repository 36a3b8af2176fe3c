"""Changes the settings and the folders, and tells the running parts."""

import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from retrieval import stages, unpacked
from retrieval.encode import hub
from retrieval.encode.models import AnyRole, Models
from retrieval.errors import ModelUnavailable, Refused
from retrieval.indexing.indexer import Indexer
from retrieval.process.signals import Changes
from retrieval.records import Cost
from retrieval.search.viewer import Viewer
from retrieval.settings import ModelChoice, Settings
from retrieval.store.catalog import Catalog
from retrieval.store.settings_file import SettingsFile
from retrieval.text.display import plain


class Configuration:
    """Any thread may call."""

    def __init__(
        self,
        file: SettingsFile,
        catalog: Catalog,
        models: Models,
        indexer: Indexer,
        viewer: Viewer,
        changes: Changes,
    ) -> None:
        self._file, self._catalog, self._models = file, catalog, models
        self._indexer, self._viewer, self._changes = indexer, viewer, changes
        self._turn = file.turn

    def settings(self) -> Settings:
        return self._file.current

    def configure(self, key: str, value: object) -> None:
        if key in ("folders", "folders.forgotten"):
            raise Refused(
                "Folders are added with `pinleaf index FOLDER` and removed with `pinleaf forget FOLDER`."
            )
        with self._turn:
            before = self._file.current
            for path in {*before.changed(key, value).folders_never_send} - {*before.folders_never_send}:
                unpacked.require_whole(Path(path))
                if not (os.path.exists(path) or self._catalog.counts.files_in(Path(path))):
                    raise Refused(f"{plain(path)} does not exist, so marking it would protect nothing.")
            self._file.change(key, value)
            if self._file.current != before:
                self._apply(key, self._file.current)
            # Even if nothing has changed: the last try may have failed halfway.
            if key in ("folders.never_send", "folders.unconfirmed"):
                self._indexer.marking.apply()
                self._catalog.mirror.withdraw()
            if role := _role_of(key):  # Whoever chooses a stage's model has answered its offer.
                self._indexer.suiting.leave(role.name)
                self.let_run(role.name)
        self._changes.signal()

    def accept(self, stage: str) -> None:
        with self._turn:
            for one in stages.encoding():
                if one.name == stage and (preset := self._indexer.suiting.offered(one)):
                    self.configure(f"{stage}.model", preset)
            self.let_run(stage)

    def let_run(self, stage: str) -> None:
        with self._turn:
            self.configure("index.offered", [one for one in self._file.current.index_offered if one != stage])

    def cost(self, key: str, value: object) -> Cost:
        before, after = self._file.current, self._file.current.changed(key, value)
        if after == before or not (role := _role_of(key)):
            return Cost(0, 0)
        pages = self._catalog.results.lacking(role.name, _fingerprint(after.model(role.name)))
        return Cost(pages, pages * self._indexer.pace.estimates()[role.name])

    def add_folder(self, folder: Path) -> None:
        with self._turn:
            settings = self._file.current
            if str(folder) not in settings.folders:
                is_folder = folder.is_dir()
                if not (is_folder or (folder.is_file() and str(folder) in settings.folders_forgotten)):
                    raise Refused(f"{plain(folder)} is not a folder.")
                forgotten = tuple(one for one in settings.folders_forgotten if one != str(folder))
                folders = (*settings.folders, str(folder)) if is_folder else settings.folders
                self._file.save(replace(settings, folders=folders, folders_forgotten=forgotten))
        self._indexer.rescan()

    def never_send(self, path: Path, on: bool) -> None:
        with self._turn:
            marks = self._file.current.folders_never_send
            if on:
                self.configure("folders.never_send", [*dict.fromkeys((*marks, str(path)))])
            elif str(path) in marks:
                self.configure("folders.never_send", [other for other in marks if other != str(path)])
            else:
                self._release(path)

    def move_mark(self, old: Path, new: Path) -> None:
        with self._turn:
            if not (mark := next((one for one in self._catalog.marks.all if one.path == str(old)), None)):
                raise Refused(f"{plain(old)} has no mark.")
            self.never_send(new, True)
            self._indexer.marking.move(mark, str(new))
        self._changes.signal()

    def _release(self, path: Path) -> None:
        """The user says that what came here from a marked folder may be sent."""
        marks = self._catalog.marks
        if outer := next((mark for mark in marks.all if mark.covers(str(path))), None):
            raise Refused(f"{plain(path)} lies in {plain(outer.path)}. Lift the mark on that.")
        if not (documents := marks.documents_at(path)) and not path.exists():
            raise Refused(f"{plain(path)} has no mark.")
        marks.release(documents)
        self._changes.signal()
        if held := {*self._catalog.withheld.division().withheld.tolist()} & documents:
            raise Refused(
                f"{len(held):,} of the documents there stay withheld: a marked folder holds them too, "
                "they took a password, or a mark waits for your decision."
            )

    def _apply(self, key: str, settings: Settings) -> None:
        if role := _role_of(key):
            self._models.reset([role])
            self._catalog.use_model(role.name, _fingerprint(settings.model(role.name)))
            self._indexer.pace.forget()
        if key in ("device", "index.cores"):
            self._models.reset(stages.roles())
            self._indexer.pace.forget()
        if key in ("index.cores", "notes.encoding"):
            self._indexer.restart_readers()
        if key == "notes.encoding":
            self._viewer.restart()
            self._catalog.files.read_again_all()
        if key == "chroma.url":
            self._catalog.mirror.move(settings.chroma_url)
        if key == "index.ignore":
            self._catalog.members.list_again()
        if key in ("index.ignore", "notes.encoding"):
            self._indexer.rescan()


def _role_of(key: str) -> AnyRole | None:
    """The one whose model this setting chooses."""
    for role in stages.roles():
        if isinstance(role.source, ModelChoice) and role.source.key == key:
            return role
    return None


def _fingerprint(name: str) -> str:
    with suppress(ModelUnavailable):
        if name and (model := hub.locate(name)):
            return model.fingerprint
    return ""
