"""The line under the page that leads to its other versions, its attachments and what it is attached to."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from PySide6.QtCore import QPoint, Signal
from PySide6.QtWidgets import QFrame, QMenu, QPushButton, QSizePolicy

from desktop import theme, wording
from desktop.bridge import Bridge
from desktop.page.loader import PageLoader
from desktop.widgets import button, caption, empty, row, tip
from retrieval import Library
from retrieval.errors import Refused
from retrieval.paths import on_disk
from retrieval.records import Hit, Place, Target
from retrieval.text.display import plain
from retrieval.text.query import quoted

_LISTED = 15
_Family = tuple[Place | None, list[Place], int]
"""What a document is attached to, its first attachments, and their number."""


def inside(container: Path) -> str:
    """The query that lists its members."""
    return f"in:{quoted(str(container))} "


def _holder(library: Library, path: Path) -> Place | None:
    """The nearest file around it that has pages. An archive has none, but the message that brought it has."""
    outermost = on_disk(path)
    for parent in path.parents:
        if not parent.is_relative_to(outermost):
            break
        with suppress(Refused):
            library.about(parent)
            return Place(parent, 1)
    return None


def _family(library: Library, path: Path) -> _Family:
    members = library.search(f"{inside(path)}sort:name", limit=_LISTED)
    return _holder(library, path), [hit.place for hit in members.hits], members.documents or 0


class Relatives(QFrame):
    """Hidden for most pages, which have none."""

    chosen = Signal(Target)
    query_wanted = Signal(str)

    def __init__(self, bridge: Bridge, loader: PageLoader) -> None:
        super().__init__()
        self._bridge, self._loader = bridge, loader
        self.setProperty("role", "bottom")
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self._versions: tuple[Place, ...] = ()
        self._others: list[Place] = []
        self._file: object = None
        self._family: _Family = None, [], 0
        self._shown: object = None
        self.links: list[QPushButton] = []
        self.menu = QMenu(self)
        self._row = row(gap=10)
        self.setLayout(row(self._row, None, margins=(11, 3, 11, 3)))
        self.hide()
        loader.changed.connect(self._follow)

    def show_hit(self, hit: Hit | None) -> None:
        self._versions = (hit.place, *hit.other_places) if hit and hit.other_places else ()
        self._follow()

    def _follow(self) -> None:
        view = self._loader.view
        if (view and view.file) != self._file:
            self._file, self._family = None, (None, [], 0)
            self._bridge.jobs.cancel("relatives")
            if view and self._loader.painted:  # The page goes first.
                self._file = view.file
                work = partial(_family, path=view.place.path)
                self._bridge.run(work, self._adopt, lambda _: None, "relatives")
        self._fill()

    def _adopt(self, family: _Family) -> None:
        self._family = family
        self._fill()

    def _fill(self) -> None:
        here = self._loader.view and self._loader.view.place
        if here in self._versions:
            self._others = [place for place in self._versions if place != here]
        elif not (here and any(place.path == here.path for place in self._versions)):
            self._others = []  # Within the document they stay, or the line would come and go on scrolling.
        versions = self._others
        if (versions, self._family) == self._shown:
            return
        self._shown, (holder, members, total) = (versions, self._family), self._family
        empty(self._row)
        self.links = []
        if versions:
            self._link(f"Also in {wording.count(len(versions), 'other place')}", self._list_versions)
        if holder:
            self._link(f"Attached to {plain(holder.path.name)}", partial(self._go, holder))
        if total == 1:
            self._link(f"Attachment: {plain(members[0].path.name)}", partial(self._go, members[0]))
        elif total:
            self._link(wording.count(total, "attachment"), self._list_members)
        self.setVisible(bool(self.links))

    def _link(self, text: str, act: Callable[[], object]) -> None:
        self.links.append(link := button(text, act, "link"))
        link.setFont(theme.font("small"))
        link.setToolTip(tip(text))
        self._row.addWidget(link)

    def _go(self, place: Place) -> None:
        self.chosen.emit(Target(place))

    def _list_versions(self) -> None:
        self._list(self._others, lambda place: f"{plain(place.path.parent.name)}/{wording.place(place)}")
        self._pop_up(self.links[0])

    def _list_members(self) -> None:
        _, members, total = self._family
        self._list(members, lambda place: plain(place.path.name))
        if total > len(members) and (view := self._loader.view):
            self.menu.addSeparator()
            self.menu.addAction(
                f"List all {total:,}", partial(self.query_wanted.emit, inside(view.place.path))
            )
        self._pop_up(self.links[-1])

    def _list(self, places: Sequence[Place], name: Callable[[Place], str]) -> None:
        self.menu.clear()
        for place in places:
            self.menu.addAction(caption(name(place)), partial(self._go, place))

    def _pop_up(self, link: QPushButton) -> None:
        self.menu.popup(link.mapToGlobal(QPoint(0, -self.menu.sizeHint().height())))
