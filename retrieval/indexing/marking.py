"""Keeps each "never send" mark on its folder, wherever that goes, and the catalog's marks in line with the settings."""

import hashlib
import os
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

from retrieval.drives import hangs
from retrieval.indexing.digest import digest_of
from retrieval.indexing.scan import Rules, scan
from retrieval.read.formats import suffix
from retrieval.records import Standing
from retrieval.store.catalog import Catalog
from retrieval.store.marks import StoredMark
from retrieval.store.settings_file import SettingsFile
from retrieval.store.stats import Stat

_REST = 100
"""Between two walks of the marked folders, in times the length of one."""
_MOST_TRAITS = 50
_Hashed = tuple[str, Stat, str]


class Marking:
    """Any thread may call, while it holds the settings' turn. `holding_copy` needs none."""

    def __init__(self, home: Path, catalog: Catalog, settings: SettingsFile) -> None:
        self._home, self._catalog, self._marks, self._settings = home, catalog, catalog.marks, settings
        self._digests: dict[_Hashed, bytes] = {}
        self._unread: dict[int, dict[int, list[tuple[str, Stat]]]] = {}
        """For each mark, by their size, those of its files that the catalog lacked at the last walk."""
        self._next_walk = 0.0
        if not settings.found and (self._marks.all or catalog.counts.files()):
            settings.doubt("settings")
        if catalog.damage and settings.current.folders_never_send and not self._marks.all:
            settings.doubt("catalog")
        remembered = () if settings.intact else [mark.path for mark in self._marks.all]
        self._set([*settings.current.folders_never_send, *remembered])
        self._follow_links()

    def apply(self) -> None:
        """After the settings have changed."""
        marks, settings = self._marks, self._settings.current
        known = {mark.path for mark in marks.all}
        try:
            for path in settings.folders_never_send:
                if path not in known:
                    marks.add(path)
        except BaseException:  # A mark that cannot be stored, as on a full disk, must still hold.
            marks.require_confirming(True)
            raise
        if new := [mark for mark in marks.all if mark.path not in known]:
            for mark in new:
                self._note(mark)
            self._walk(new, {})
        # What lets pages go comes last, so that none is free for a moment between two marks.
        for mark in marks.all:
            if mark.path not in settings.folders_never_send:
                marks.remove(mark)
        marks.require_confirming(bool(settings.folders_unconfirmed))

    def review(self, files: Mapping[str, Stat], thorough: bool) -> None:
        """Takes what a scan has found, before the catalog learns of it."""
        self.apply()
        self._follow_links()
        above = cache(lambda: _folders_above(files))
        folders = cache(lambda: _by_inode(above()))
        for mark in self._marks.all:
            if mark.inode and not hangs(mark.path) and _inode(mark.path) != mark.inode:
                beside = _by_inode(_folders_in(os.path.dirname(mark.path)))
                candidates = [*beside.get(mark.inode, ()), *folders().get(mark.inode, ())]
                candidates += [path for path, stat in files.items() if stat.inode == mark.inode]
                if moved := next((path for path in candidates if self._is_same(mark, path)), None):
                    self._follow(mark, moved)
        for mark in self._marks.all:
            if former := self._marks.recall(mark, "former paths"):
                taken = [path for path in (*above(), *files) if _hash(path) in former]
                self._set([*self._settings.current.folders_never_send, *taken])
                self._marks.remember(mark, "former paths", former - set(map(_hash, taken)))
        for mark in self._marks.all:
            self._note(mark)
        if self._marks.all and (thorough or time.monotonic() >= self._next_walk):
            self._walk(self._marks.all, files)

    def holding_copy(self, member: str, size: int, digest: bytes) -> list[StoredMark]:
        """The marks with an unread file of this content. No scan sees a member, so no walk has allowed for it."""
        return [
            mark
            for mark in self._marks.all
            if any(
                self._digest(path, stat, suffix(member), self._digests) == digest
                for path, stat in self._unread.get(mark.id, {}).get(size, ())
            )
        ]

    def move(self, mark: StoredMark, path: str, leave: bool = False) -> None:
        """What it has caught goes with it."""
        self._set([*self._settings.current.folders_never_send, path])
        self._marks.pass_on(mark, path)
        if not leave and path != mark.path:
            self._set(other for other in self._settings.current.folders_never_send if other != mark.path)

    def _follow(self, mark: StoredMark, path: str) -> None:
        """A folder that takes its place, now or later, is marked too."""
        replaced = os.path.exists(mark.path)
        former = self._marks.recall(mark, "former paths") | (set() if replaced else {_hash(mark.path)})
        self.move(mark, path, leave=replaced)
        moved = next(one for one in self._marks.all if one.path == path)
        self._marks.remember(moved, "former paths", former | self._marks.recall(moved, "former paths"))

    def _set(self, paths: Iterable[str]) -> None:
        tidy = tuple(dict.fromkeys(os.path.normpath(os.path.expanduser(path)) for path in paths))
        if tidy != self._settings.current.folders_never_send:
            self._settings.save(replace(self._settings.current, folders_never_send=tidy))
        self.apply()

    def _note(self, mark: StoredMark) -> None:
        if inode := _inode(mark.path):
            drive = next(filter(os.path.ismount, (Path(mark.path), *Path(mark.path).parents)), "")
            self._marks.see(mark, inode, str(drive))
            self._marks.remember(mark, "traits", set(sorted(_traits(mark.path))[:_MOST_TRAITS]))
        elif standing(mark) is Standing.LOST:
            self._marks.lose(mark)

    def _is_same(self, mark: StoredMark, path: str) -> bool:
        """An inode alone would not do: that of a deleted folder soon goes to a new one."""
        known = self._marks.recall(mark, "traits")
        return bool(known & _traits(path)) if known else os.path.isdir(path)

    def _follow_links(self) -> None:
        for mark in self._marks.all:
            reachable = os.path.isabs(mark.path) and not hangs(mark.path)
            if reachable and (real := os.path.realpath(mark.path)) != mark.path:
                self.move(mark, real)

    def _walk(self, marks: Iterable[StoredMark], found: Mapping[str, Stat]) -> None:
        """Catches the copies that the catalog cannot know for such.

        Their marked file is unwatched, ignored or still unread, or has another suffix. It is opened only if a
        watched file has its very size.
        """
        started, indexed = time.monotonic(), self._catalog.files.stats(with_members=True)
        watched, before, self._digests = {**indexed, **found}, self._digests, {}
        sizes: dict[int, Counter[str]] = defaultdict(Counter)
        for path, stat in watched.items():
            sizes[stat.size][suffix(path)] += 1
        for mark in marks:
            roots = [mark.path] if os.path.isabs(mark.path) else []
            digests, unread = [], defaultdict(list)
            for path, stat in scan(roots, Rules((".git/",)), self._home, {}).files.items():
                read = path in indexed and stat.same(indexed[path])
                itself = path in watched and watched[path].size == stat.size
                for kind, count in sizes[stat.size].items():
                    if kind != suffix(path) or (not read and count > itself):
                        digests.append(self._digest(path, stat, kind, before))
                if not read:
                    unread[stat.size].append((path, stat))
            self._marks.catch_contents(mark, filter(None, digests))
            self._unread[mark.id] = unread
        self._next_walk = time.monotonic() + _REST * (time.monotonic() - started)

    def _digest(self, path: str, stat: Stat, kind: str, known: Mapping[_Hashed, bytes]) -> bytes:
        """As a file with the suffix `kind`. Empty if it cannot be opened."""
        key, encoding = (path, stat, kind), self._settings.current.notes_encoding
        with suppress(OSError):
            digest = self._digests[key] = known.get(key) or digest_of(path, stat, encoding, kind)
            return digest
        return b""


def standing(mark: StoredMark) -> Standing:
    if _inode(mark.path):
        return Standing.FOUND
    unplugged = hangs(mark.path) or (
        mark.drive and not (os.path.exists(mark.drive) and os.path.ismount(mark.drive))
    )
    return Standing.OFFLINE if unplugged and mark.lost_after is None else Standing.LOST


def _inode(path: str) -> str:
    with suppress(OSError, ValueError):
        if os.path.isabs(path) and not hangs(path):
            return str(os.stat(path).st_ino)
    return ""


def _traits(path: str) -> set[int]:
    """What survives a move: the names in a folder; a file's name, and its size and time."""
    with suppress(OSError):
        if os.path.isdir(path):
            return {_hash(f"/{name}") for name in os.listdir(path) if not name.startswith(".")}
        found = os.stat(path)
        return {_hash(os.path.basename(path)), _hash(f"{found.st_size} {found.st_mtime_ns}")}
    return set()


def _hash(text: str) -> int:
    return int.from_bytes(hashlib.sha256(os.fsencode(text)).digest()[:6])


def _by_inode(folders: Iterable[str]) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for folder in folders:
        found.setdefault(_inode(folder), []).append(folder)
    return found


def _folders_above(files: Iterable[str]) -> set[str]:
    holding = {os.path.dirname(path) for path in files}
    return holding | {str(above) for folder in holding for above in Path(folder).parents}


def _folders_in(folder: str) -> Iterator[str]:
    with suppress(OSError), os.scandir(folder) as entries:
        yield from (entry.path for entry in entries if entry.is_dir(follow_symlinks=False))
