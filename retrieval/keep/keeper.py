"""Keeps everything in the locker tied to its pages, and takes a forgotten folder out of it."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from retrieval.errors import Closed, Damaged, PinleafError, Unreadable
from retrieval.keep import regions
from retrieval.keep.following import Follower
from retrieval.paths import on_disk
from retrieval.records import Holdings, Place
from retrieval.search.viewer import Viewer
from retrieval.store.catalog import Catalog
from retrieval.store.locker import Anchor, Item, Kind, Locker

log = logging.getLogger(__name__)
PathTest = Callable[[str], bool]
"""Whether a path is one of those meant."""
ERASED = "This answer drew on a folder that has been forgotten."


class Keeper:
    """Any thread may call."""

    def __init__(self, home: Path, catalog: Catalog, viewer: Viewer, changed: Callable[[], None]) -> None:
        self.locker, self.follower = Locker(home), Follower(catalog, viewer)
        self.turn = threading.RLock()
        """Held to use the locker or the follower."""
        self.changes = 0
        """Rises when a board, a saved search or a conversation changes."""
        self._catalog, self._viewer, self._changed = catalog, viewer, changed
        self._settled_version = -1
        self._settled_state: tuple[float, ...] = ()

    @contextmanager
    def changing(self) -> Iterator[Locker]:
        """All that is done within it is stored, or none."""
        with self.turn:
            with self.locker.transaction():
                yield self.locker
            self.changes += 1
        self._changed()

    def current(self, *kinds: Kind, parent: int | None = None) -> list[Item]:
        """With their anchors where the pages are now. That is told even if it cannot be stored, as on a full disk."""
        with self.turn:
            return self._followed(self.locker.items(*kinds, parent=parent), all_read=False)

    def settle(self) -> None:
        """Call it whenever every file has been read, so that a run of small edits is followed one by one."""
        version = self._catalog.version
        if version == self._settled_version or not self.locker.path.exists():
            return
        with self.turn, self._faults_logged():
            self._settled_version, whereabouts = version, self._catalog.whereabouts
            if (state := whereabouts.state()) != self._settled_state:
                last_change = whereabouts.last_change()
                self._followed(self.locker.items(), all_read=True)
                self.locker.mark_seen(last_change)
                self._settled_state = state
                self.changes += 1

    def drawing_on(self, within: PathTest) -> Holdings:
        return _counted([item for item in self.current() if _touches(item, within)])

    def erase(self, within: PathTest) -> None:
        """Takes out all that came from those files. Hold `turn` until the catalog has lost them too."""
        items = self.current()
        self.follower.forget()
        if not self.locker.path.exists():
            return
        touched = [item for item in items if _touches(item, within)]
        first_turns = {item.parent: item.id or 0 for item in reversed(touched) if item.kind == "turn"}
        with self.changing() as locker:
            for item in items:
                anchors = _without(item.anchors, within)
                if item.kind == "desk":  # Its filters may name the folder.
                    locker.put(replace(item, anchors=anchors, data=item.data | {"filters": {}}))
                elif item.kind == "pin" and anchors != item.anchors:
                    locker.put(replace(item, anchors=anchors, data=item.data | {"quote": "", "title": ""}))
                elif item.parent in first_turns and (item.id or 0) >= first_turns[item.parent]:
                    # A later answer was given the earlier ones, and may repeat them.
                    left = {"question": item.data["question"], "text": ERASED, "pages": []}
                    locker.put(replace(item, anchors=(), data=left))
                elif item.data.get("notices"):  # They name the files that were withheld or left out.
                    locker.put(replace(item, data=item.data | {"notices": []}))
        self.locker.rewrite()

    def let_go(self) -> list[Path]:
        """Takes deleted files off the desk. Returns those that pins and conversations still draw on."""
        with self.turn, self._faults_logged():
            items = self.current()
            paths = {one.path for item in items for one in item.anchors if not self.follower.holder(one)}
            deleted = {path for path in paths if path and self._is_deleted(Path(path))}
            drawing = [item for item in items if _touches(item, deleted.__contains__)]
            for desk in (item for item in drawing if item.kind == "desk"):
                self.locker.put(replace(desk, anchors=_without(desk.anchors, deleted.__contains__)))
                self.locker.rewrite()
            quoted = {one.path for item in drawing if item.kind != "desk" for one in item.anchors}
            return sorted(map(Path, quoted & deleted))
        return []

    def _is_deleted(self, path: Path) -> bool:
        """A member that was taken out of its container counts."""
        return not (path.exists() or (on_disk(path) != path and self._catalog.files.at(path)))

    def _followed(self, items: list[Item], all_read: bool) -> list[Item]:
        now = [self._follow(item, all_read) for item in items]
        if moved := [new for old, new in zip(items, now, strict=True) if new != old]:
            self.follower.rest()
            with self._faults_logged(), self.locker.transaction():
                for item in moved:
                    self.locker.put(item)
        return now

    def _follow(self, item: Item, all_read: bool) -> Item:
        # Only a pin goes to a file that is merely like its own: what an answer may be sent with depends on its pages.
        quote, is_pin = item.data.get("quote", ""), item.kind == "pin"
        anchors = tuple(self.follower.follow(one, quote, all_read, wander=is_pin) for one in item.anchors)
        if is_pin and quote and item.data["region"] and anchors[0].digest != item.anchors[0].digest:
            with suppress(Unreadable):
                boxes = self._viewer.locate(Place(Path(anchors[0].path), anchors[0].page), quote)
                item = replace(item, data=item.data | {"region": regions.around(item.data["region"], boxes)})
        return replace(item, anchors=anchors)

    @contextmanager
    def _faults_logged(self) -> Iterator[None]:
        """For upkeep that is tried again. The user hears of the fault when they next keep something."""
        try:
            yield
        except (Closed, Damaged):
            raise
        except PinleafError as error:
            log.warning("%s", error)


def _without(anchors: tuple[Anchor, ...], within: PathTest) -> tuple[Anchor, ...]:
    """The digest stays, by which the page is known if its file is added again."""
    return tuple(
        Anchor("", one.page, one.digest) if one.path and within(one.path) else one for one in anchors
    )


def _touches(item: Item, within: PathTest) -> bool:
    return any(anchor.path and within(anchor.path) for anchor in item.anchors)


def _counted(items: list[Item]) -> Holdings:
    conversations = {item.parent for item in items if item.kind == "turn"}
    return Holdings(pins=sum(item.kind == "pin" for item in items), conversations=len(conversations))
