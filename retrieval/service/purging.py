"""Erases folders, and what is kept for deleted files, from all that the home holds. It reports what stays."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from retrieval import home, passwords, unpacked
from retrieval.errors import Refused
from retrieval.indexing import moves
from retrieval.indexing.indexer import Indexer
from retrieval.indexing.scan import Rules, Survey, is_watched, scan
from retrieval.keep.keeper import Keeper
from retrieval.records import Holdings, Purge
from retrieval.search.viewer import Viewer
from retrieval.settings import Settings
from retrieval.store.catalog import Catalog
from retrieval.store.paths import real_paths, within
from retrieval.store.settings_file import SettingsFile
from retrieval.text.display import plain


class Purging:
    """Any thread may call."""

    def __init__(
        self,
        own_folder: Path,
        file: SettingsFile,
        catalog: Catalog,
        indexer: Indexer,
        keeper: Keeper,
        viewer: Viewer,
    ) -> None:
        self._home, self._file, self._catalog, self._indexer = own_folder, file, catalog, indexer
        self._keeper, self._viewer = keeper, viewer

    def leftovers(self) -> Purge:
        """Call it once the catalog is up to date, or it cannot know what was deleted."""
        self._catalog.forget()
        self._clear_home()
        unread = self._catalog.meta.recall("unread", {"refused": {}, "offline": []})
        away = [Path(path) for path in (*unread["offline"], *unread["refused"])]
        return Purge(
            quoted=tuple(self._keeper.let_go()),
            out_of_reach=tuple(path for path in away if self._catalog.counts.files_in(path)),
            server_pending=self._catalog.mirror.owes_server,
        )

    def kept_from(self, folder: Path) -> Holdings:
        """Takes a real path."""
        return self._keeper.drawing_on(self._going_with(folder))

    def folder(self, folder: Path) -> Purge:
        """Takes a real path."""
        if self._catalog.files.at(folder) or self._catalog.members.of(str(folder)):
            unpacked.require_whole(folder)  # One that was taken out of its container is a deleted file.
        with self._file.turn, self._keeper.turn:
            before = self._file.current
            roots = [one for one in before.folders if os.path.realpath(one) == str(folder)]

            def is_there(path: str, real: str) -> bool:
                return within(real, [folder]) or within(path, [folder, *roots])

            paths = self._catalog.files.paths()
            there = [
                path for path, real in zip(paths, real_paths(paths), strict=True) if is_there(path, real)
            ]
            known = roots or there or self.kept_from(folder) != Holdings()
            if not (known or within(folder, before.folders)):
                raise Refused(f"{plain(folder)} is not a watched folder, nor in one.")
            if not (known or os.path.lexists(folder) or str(folder) in before.folders_forgotten):
                raise Refused(f"{plain(folder)} does not exist, and nothing from it is stored.")
            survey = self._survey(before)
            self._indexer.marking.review(survey.files, thorough=False)  # A mark may have come along.
            purged = self._going_with(folder)
            former = self._former_paths(survey, purged)
            self._keeper.erase(lambda path: within(path, former) or purged(path))  # First: it may refuse.
            self._file.save(after := self._without(folder, roots))
            inner = [one for one in after.folders if within(one, [folder])]
            self._indexer.forget(purged)
            copies = self._catalog.files.purge([*former, *(one for one in there if not within(one, inner))])
            lifted, kept = self._settle_marks(folder, inner)
            self._catalog.erase_traces()
            for path in home.damaged_settings(self._home):
                path.unlink()
            self._clear_home()
        self._indexer.rescan()
        return Purge(
            folder,
            skipped=str(folder) in after.folders_forgotten,
            still_watched=tuple(map(Path, inner)),
            copies=copies,
            marks_lifted=lifted,
            marks_kept=kept,
            server_pending=self._catalog.mirror.owes_server,
        )

    def files(self, paths: Sequence[str]) -> None:
        """With their members and passwords. They are still watched, so the next scan finds them anew."""
        with self._file.turn, self._keeper.turn:
            self._keeper.erase(lambda path: within(path, paths))
            for container in {above for path in paths for above in Path(path).parents}:
                if file := self._catalog.files.at(container):
                    self._catalog.files.read_again(file.id)
            self._catalog.files.purge([one for one in self._catalog.files.paths() if within(one, paths)])
            self._catalog.erase_traces()
            self._clear_home()
        self._indexer.rescan()

    def _going_with(self, folder: Path) -> Callable[[str], bool]:
        """Whether a path is purged with it. A folder in it that is watched by itself stays."""
        watched = self._file.current.folders
        roots = [one for one in watched if os.path.realpath(one) == str(folder)]
        inner = [one for one in watched if one not in roots and within(one, [folder])]

        def goes(path: str) -> bool:
            there = within(os.path.realpath(path), [folder]) or within(path, [folder, *roots])
            return there and not within(path, inner)

        return goes

    def _clear_home(self) -> None:
        unused = passwords.locks(self._home) - self._catalog.locks.in_use()
        for lock in unused:
            passwords.drop(self._home, lock)
            self._catalog.locks.remove(lock)
        if unused or unpacked.in_use(self._home):
            self._indexer.restart_readers()
            self._viewer.restart()
            unpacked.sweep(self._home, handed_out=True)
        home.clear_log(self._home)

    def _survey(self, settings: Settings) -> Survey:
        rules, anchors = Rules(settings.index_ignore), self._catalog.meta.recall("anchors", {})
        return scan(settings.folders, rules, self._home, anchors, settings.folders_forgotten)

    def _former_paths(self, survey: Survey, purged: Callable[[str], bool]) -> set[str]:
        """Where the catalog still has files that have come into the folder since the last scan."""
        known = self._catalog.files.stats()
        gone = {path: known[path] for path in moves.missing(known, survey)}
        new = {path: stat for path, stat in survey.files.items() if path not in known}
        origins = moves.origins(gone, new)
        # A move from another drive keeps little but the name.
        names = {os.path.basename(path) for path in new.keys() - origins.keys() if purged(path)}
        return {origin for path, origin in origins.items() if purged(path)} | {
            path for path in gone.keys() - origins.values() if os.path.basename(path) in names
        }

    def _without(self, folder: Path, roots: list[str]) -> Settings:
        """The folder is named only where a scan would otherwise come upon it again."""
        settings = self._file.current
        folders = tuple(one for one in settings.folders if one not in roots)
        inner = [one for one in folders if within(one, [folder])]
        others = tuple(
            one for one in settings.folders_forgotten if within(one, inner) or not within(one, [folder])
        )
        settings = replace(settings, folders=folders, folders_forgotten=others)
        if not os.path.lexists(folder):
            return settings
        if not is_watched(str(folder), settings):
            survey = scan(folders, Rules(settings.index_ignore), self._home, {}, others)
            linked = [*survey.files, *survey.skipped]
            if not any(within(real, [folder]) and not within(real, inner) for real in real_paths(linked)):
                return settings
        return replace(settings, folders_forgotten=(*others, str(folder)))

    def _settle_marks(self, folder: Path, inner: list[str]) -> tuple[tuple[Path, ...], tuple[Path, ...]]:
        """Those that were lifted, and those that stay because they have something left to protect."""
        marks, settings = self._catalog.marks, self._file.current
        there = [mark for mark in marks.all if within(mark.path, [folder]) and not within(mark.path, inner)]
        # A skipped folder is read again if it is renamed, and its mark follows it.
        skipped = within(folder, settings.folders_forgotten)
        kept = [mark.path for mark in there if skipped or marks.count(mark) or any(map(mark.covers, inner))]
        lifted = [mark.path for mark in there if mark.path not in kept]
        self._file.change(
            "folders.never_send", [one for one in settings.folders_never_send if one not in lifted]
        )
        self._indexer.marking.apply()
        return tuple(map(Path, lifted)), tuple(map(Path, kept))
