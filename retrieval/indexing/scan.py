"""Walks the watched folders. It opens no file, so that online-only files stay online."""

import logging
import os
import re
import stat
from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from pathspec import GitIgnoreSpec

from retrieval import drives
from retrieval.read.formats import FORMATS, own_suffix, suffix
from retrieval.settings import Settings
from retrieval.store.paths import within
from retrieval.store.stats import Stat, is_placeholder
from retrieval.text.display import plain

log = logging.getLogger(__name__)
_PASSING = ("~", ".tmp", ".swp", ".part", ".crdownload", ".msf")
"""What programs leave beside a file while they save, fetch or index it."""


@dataclass
class Survey:
    files: dict[str, Stat] = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)
    """Files of the types that are not read, each with its suffix. Only their names are looked at."""
    online_only: set[str] = field(default_factory=set)
    refused: dict[str, str] = field(default_factory=dict)
    """Paths that cannot be listed or are no regular file, with the cause."""
    offline: set[str] = field(default_factory=set)
    anchors: dict[str, list[int]] = field(default_factory=dict)
    """The places that can go offline, each with its device, its inode and whether it is an inner mount."""
    linked: set[str] = field(default_factory=set)
    """Real places outside the roots that links lead to."""

    def out_of_reach(self, path: str) -> bool:
        """It was not found, yet nothing says that it was deleted."""
        folders = tuple(os.path.join(folder, "") for folder in (*self.offline, *self.refused))
        return path in self.online_only or path in self.offline or path.startswith(folders)


class Rules:
    def __init__(self, lines: Sequence[str]) -> None:
        self.lines = lines
        spec = GitIgnoreSpec.from_lines(filter(_is_rule, lines))
        self.ignores = lru_cache(maxsize=200_000)(spec.match_file)
        """Takes a path relative to its root. A folder's ends in a slash."""


def _is_rule(line: str) -> bool:
    """To git a malformed rule matches nothing, where pathspec raises."""
    try:
        GitIgnoreSpec.from_lines([line])
    except (ValueError, re.error) as error:
        log.warning("The rule %r in index.ignore is left out: %s", line, error)
        return False
    return True


def scan(
    roots: Sequence[str],
    rules: Rules,
    own_folder: Path,
    anchors: Mapping[str, list[int]],
    forgotten: Sequence[str] = (),
) -> Survey:
    return _Walk(roots, rules, [os.path.realpath(own_folder), *forgotten], anchors).survey


def is_watched(path: str, settings: Settings) -> bool:
    """A folder that was added within a forgotten one counts."""
    forgotten = [one for one in settings.folders_forgotten if within(os.path.realpath(path), [one])]
    return within(path, (root for root in settings.folders if all(within(root, [one]) for one in forgotten)))


class _Walk:
    """Links are followed last, so that a file is listed under its real path where that is watched too."""

    def __init__(
        self, roots: Sequence[str], rules: Rules, skipped: Sequence[str], anchors: Mapping[str, list[int]]
    ) -> None:
        self.survey = Survey()
        self._rules, self._anchors = rules, anchors
        self._skipped, self._seen = skipped, set(skipped)
        self._links: deque[tuple[str, str]] = deque()
        # Inner roots go first: a folder the user added counts even where the outer one's rules skip it.
        for root in sorted(roots, key=len, reverse=True):
            if not self._hangs(root):
                self._tree(root, os.path.realpath(root), "")
        while self._links:
            self._follow(*self._links.popleft())
        for anchor, identity in anchors.items():
            gone = drives.hangs(anchor) or (
                not os.path.exists(anchor) and (anchor in roots or identity[2] or os.path.islink(anchor))
            )
            if gone and any(Path(anchor).is_relative_to(root) for root in roots):
                self.survey.offline.add(anchor)
                self.survey.anchors[anchor] = identity

    def _tree(self, top: str, real_top: str, relative_top: str) -> None:
        folders = [(top, real_top, relative_top, -1)]
        while folders:
            folder, real, relative, parent_device = folders.pop()
            if real in self._seen or (real in drives.remote() and self._hangs(folder)):
                continue
            self._seen.add(real)
            try:
                found, entries = os.stat(folder), sorted(os.scandir(folder), key=lambda entry: entry.name)
            except (FileNotFoundError, NotADirectoryError):
                if folder == top:
                    self.survey.offline.add(folder)
                continue
            except OSError as error:
                self.survey.refused[folder] = f"the folder cannot be listed: {error.strerror}"
                continue
            if found.st_dev != parent_device or folder in self._anchors:
                self._anchor(folder, [found.st_dev, found.st_ino, folder != top], empty=not entries)
            summaries = {entry.name[:-4] for entry in entries if entry.name.endswith(".msf")}
            for entry in entries:
                name = entry.name
                if entry.is_symlink():
                    self._links.append((entry.path, relative + name))
                elif entry.is_dir():
                    if not self._rules.ignores(f"{relative}{name}/"):
                        folders.append(
                            (entry.path, os.path.join(real, name), f"{relative}{name}/", found.st_dev)
                        )
                elif (path := real + os.sep + name) in self._seen:
                    continue
                elif (kind := own_suffix(name)) in FORMATS or name in summaries:
                    self._file(entry.path, path, relative + name)
                elif name.endswith(".icloud") and own_suffix(name[:-7]) in FORMATS:
                    self.survey.online_only.add(os.path.join(folder, name[1:-7]))
                elif (
                    entry.is_file()
                    and not name.endswith(_PASSING)
                    and not self._rules.ignores(relative + name)
                ):
                    self.survey.skipped[entry.path] = plain(kind)

    def _hangs(self, path: str) -> bool:
        """A network drive that does not answer counts as unplugged."""
        if hangs := drives.hangs(path):
            self.survey.offline.add(path)
        return hangs

    def _anchor(self, folder: str, identity: list[int], empty: bool) -> None:
        # An emptied folder is the same folder still. An empty mount point is another one.
        before = self._anchors.get(folder, identity)
        if empty and before[:2] != identity[:2]:
            self.survey.offline.add(folder)
            identity = before
        self.survey.anchors[folder] = identity

    def _follow(self, link: str, relative: str) -> None:
        if self._hangs(link):
            return
        real = os.path.realpath(link)
        if real in self._seen or within(real, self._skipped):
            return
        if os.path.isdir(real):
            # A link to a folder above would bring in everything beside the watched one.
            if not self._rules.ignores(relative + "/") and not Path(link).is_relative_to(real):
                self.survey.linked.add(real)
                self._tree(link, real, relative + "/")
        elif suffix(link) in FORMATS:
            self.survey.linked.add(os.path.dirname(real))
            self._file(link, real, relative)

    def _file(self, path: str, real: str, relative: str) -> None:
        if self._rules.ignores(relative):
            return
        self._seen.add(real)
        try:
            found = os.stat(path)
        except OSError as error:
            if os.path.lexists(path):
                self.survey.refused[path] = f"it cannot be reached: {error.strerror}"
            return
        if not stat.S_ISREG(found.st_mode):
            self.survey.refused[path] = "not a regular file"
        elif is_placeholder(found):
            self.survey.online_only.add(path)
        else:
            self.survey.files[path] = Stat.of(found)
