"""What fills the window while nothing is searched for: recent pages, and the ways to browse the rest."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from desktop import abilities, samples, wording
from desktop.bridge import Bridge
from desktop.search.box import SearchBox
from desktop.search.listing import HitRow, plain_rows
from desktop.search.shelves import Entry, Names, Pages
from desktop.thumbnails import Thumbnails
from desktop.widgets import button, card, column, empty, frame, label, row, sheet
from retrieval import Library
from retrieval.records import Hit, Overview, Place, Shelf
from retrieval.text.display import plain

_OPENED, _ADDED = "opened:any ", "added:any "
_SEARCHES, _NAMES = 4, 6
_SIDE = 230
_Loaded = tuple[Overview, list[HitRow], list[HitRow]]


def _load(library: Library) -> _Loaded:
    overview = library.overview()
    return overview, plain_rows(overview.opened), plain_rows(overview.added)


def _day(hit: Hit) -> str:
    """A tile has no room to say which kind of date it is. Its tool tip does."""
    return wording.day(date) if (date := hit.date or hit.changed) else ""


def _left_at(hit: Hit) -> str:
    return f"Page {hit.page:,} of {hit.page_count:,}" if hit.page_count > 1 else _day(hit)


class Start(QWidget):
    library_wanted = Signal()
    models_wanted = Signal()
    keys_wanted = Signal()
    page_wanted = Signal(str, Place)
    """The query that lists it, and the page."""

    def __init__(self, bridge: Bridge, box: SearchBox, thumbnails: Thumbnails) -> None:
        super().__init__()
        self._bridge, self._box = bridge, box
        self._offered: list[str] = []
        self.title, self.detail = label(role="title", wrap=True), label(role="muted", wrap=True)
        self._library = button("Open the library", self.library_wanted.emit)
        self._queries = column(gap=0)
        hint = row(label("Try with the sample documents", "small"), margins=(7, 0, 0, 0))
        self._offers = card(hint, self._queries, gap=6)
        self._lost, self.reason = label(role="strong", wrap=True), label(wrap=True)
        self.reason.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.mend = button("Open Models", self.models_wanted.emit)
        trouble = column(self._lost, self.reason, row(self.mend, None), margins=(26, 16, 20, 18))
        self._trouble = frame("notice", trouble)

        def everything(query: str) -> Entry:
            return Entry("Show all", partial(box.search_for, query))

        self.opened = Pages("Recently opened", thumbnails, Entry("Clear", self._forget), everything(_OPENED))
        self.added = Pages("Recently added", thumbnails, everything(_ADDED))
        self.boards, self.saved = Names("Pinboards"), Names("Saved searches")
        self.folders, self.tags = Names("Folders", everything("in:")), Names("Tags", everything("tag:"))
        self.searches = Names("Recent searches", Entry("Clear", box.clear_history))
        self.keys = button("Keys and search syntax (F1)", self.keys_wanted.emit, "link")
        heading = column(self.title, self.detail, row(self._library, None), gap=4)
        lead = column(heading, self._trouble, self._offers, gap=18, margins=(10, 0, 10, 0))
        main = column(lead, self.opened, self.added, row(self.keys, None, margins=(3, 0, 0, 0)), None, gap=20)
        lists = (self.boards, self.saved, self.folders, self.tags, self.searches)
        side = frame("", column(*lists, None, gap=18))
        side.setFixedWidth(_SIDE)
        self.setLayout(column(sheet(row(frame("", main), side, gap=36, margins=(24, 28, 24, 16)), 1180)))

        self._soon = QTimer(self, singleShot=True, interval=1000)
        self._soon.timeout.connect(self.refresh)
        self.opened.chosen.connect(partial(self.page_wanted.emit, _OPENED))
        self.added.chosen.connect(partial(self.page_wanted.emit, _ADDED))
        bridge.opened.connect(self.refresh)
        bridge.status_changed.connect(self._library_changed)
        box.history_changed.connect(self._update)
        self._update()

    def refresh(self) -> None:
        if self.isVisible() and self._bridge.is_open and not self._bridge.broken:
            self._bridge.run(_load, self._show, lane="overview")

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()

    def _library_changed(self) -> None:
        self._update()
        if self.isVisible() and not self._soon.isActive():
            self._soon.start()

    def _forget(self) -> None:
        self._bridge.run(lambda library: library.forget_opened(), lambda _: self.refresh())

    def _show(self, loaded: _Loaded) -> None:
        overview, opened, added = loaded
        self.opened.offer([(one, _left_at(one.hit)) for one in opened])
        self.added.offer([(one, _day(one.hit)) for one in added])
        self._fill(self.folders, overview.folders)
        self._fill(self.tags, overview.tags)

    def _fill(self, names: Names, shelves: Sequence[Shelf]) -> None:
        search = self._box.search_for
        names.offer([Entry(one.name, partial(search, one.query), one.documents) for one in shelves[:_NAMES]])
        names.links["Show all"].setVisible(len(shelves) > _NAMES)

    def _update(self) -> None:
        status = self._bridge.status
        barren = self._bridge.is_open and not (status.pages or status.unread or status.working)
        self._library.setVisible(barren)
        if status.pages:
            self.title.setText(f"Search {wording.count(status.pages, 'page')}")
            ways = [one.invitation for ability in abilities.searchable(status) for one in ability.rankers]
            self.detail.setText(f"Type {wording.listed(filter(None, ways), 'or')}.")
        elif barren:
            self.title.setText("No pages yet")
            self.detail.setText("Pinleaf is watching your folders, and has found nothing that it can read.")
        else:
            self.title.setText("Reading your folders" if self._bridge.is_open else "Opening your library")
            self.detail.setText("You can start typing. Hits appear as soon as there are any.")
        self._explain_losses()
        recent = self._box.history[:_SEARCHES]
        self.searches.offer([Entry(plain(query), partial(self._box.search_for, query)) for query in recent])
        sampled = any(folder.path == samples.folder(self._bridge.home) for folder in status.folders)
        queries = samples.queries(status) if sampled and not recent else []
        self._offers.setVisible(bool(queries))
        if queries != self._offered:
            self._offered = queries
            empty(self._queries)
            for query in queries:
                self._queries.addWidget(button(query, partial(self._box.search_for, query), "link"))

    def _explain_losses(self) -> None:
        status = self._bridge.status
        if lost := [one for one in abilities.lost(status) if not one.is_declined(self._bridge.settings)]:
            self._lost.setText(f"{wording.listed(ability.label for ability in lost)} unavailable")
            # An ability's first stage is the quickest way to get it back.
            reasons = [status.unavailable[ability.stages[0].name] for ability in lost]
            self.reason.setText("\n".join(map(wording.message, dict.fromkeys(reasons))))
        self._trouble.setVisible(bool(lost))
