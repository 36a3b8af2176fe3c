"""The left of the window: the hits, or the reason that there are none."""

from collections.abc import Callable

from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QFrame, QMenu, QStackedWidget

from desktop import programs, wording
from desktop.bridge import Bridge
from desktop.messages import Blank
from desktop.search.exporting import Exporting
from desktop.search.filters import FilterBar
from desktop.search.hits import HitList
from desktop.search.listing import Listing, SearchRequest
from desktop.search.live import LiveSearch
from desktop.thumbnails import Thumbnails
from desktop.widgets import Keys, Line, action, column, frame, label, menu_tool, row, say, tool
from retrieval.text.query import parse


class ResultsPane(QFrame):
    library_wanted = Signal()
    unfiltered = Signal()
    """The user wants the search without its filters."""

    def __init__(self, bridge: Bridge, live: LiveSearch, filters: FilterBar, thumbnails: Thumbnails) -> None:
        super().__init__()
        self._bridge, self._live = bridge, live
        self.setProperty("role", "surface")
        self._sort = filters.sort
        self.hits = HitList(thumbnails)
        self.summary = Line("muted")
        self.remark = label(role="small", wrap=True)
        self.remark.setContentsMargins(18, 4, 16, 6)
        self.blank = Blank()
        self._stack = QStackedWidget()
        self._stack.addWidget(self.blank)
        self._stack.addWidget(self.hits)
        self.grid = self._switch("Grid of thumbnails", "grid", "Ctrl+Shift+T")
        self.grouped = self._switch("Group by document", "group", "Ctrl+Shift+D")
        self.exporting = Exporting(bridge, live, self.hits)
        closer = action(self, "Index these hits first", self._look_closer)
        self.more = menu_tool("More about the hits", "more", closer, None, *self.exporting.actions)
        views = row(tool(self.grouped), tool(self.grid), self.more, gap=0)
        top = row(self.summary, self._sort, views, margins=(18, 8, 10, 8))
        self.setLayout(column(frame("top", top), self.remark, self._stack, gap=4))
        self.setMinimumWidth(290)
        self.hits.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.hits.customContextMenuRequested.connect(self._show_menu)
        self.menu = QMenu(self)
        self.menu.addActions([action(self, "Open", self._open), action(self, "Show in folder", self._reveal)])
        self.menu.addSeparator()
        self._for_pages = [self.menu.addSeparator()]
        self.menu.addAction(self.exporting.pdf)

        self.grid.toggled.connect(self.hits.set_grid)
        self.grouped.toggled.connect(live.set_grouped)
        self.grid.setChecked(bridge.flag("grid"))
        self.grouped.setChecked(bridge.flag("group"))
        live.listed.connect(self._show)
        live.failed.connect(self._fail)
        bridge.jobs.freed.connect(lambda lane: self.hits.check_for_end() if lane == "search" else None)
        self.hits.more_wanted.connect(live.more)
        self.hits.fold_toggled.connect(live.toggle_fold)
        self.hits.picked.connect(self.hold)
        self.hits.current_changed.connect(
            lambda: self._stack.setCurrentWidget(self.hits if self.hits.rows else self.blank)
        )

    def offer(self, text: str, act: Callable[[], object]) -> QAction:
        """Adds to a hit's menu something that needs its page, above those added before."""
        made = action(self, text, act)
        self.menu.insertAction(self._for_pages[-1], made)
        self._for_pages.append(made)
        return made

    def wait(self) -> None:
        self.summary.setText("")
        self.remark.hide()
        self.hits.clear()
        if self._live.request.picture:
            self.blank.tell("picture", "Looking for its page…", "Pinleaf is reading the picture.")
        else:
            self.blank.tell("search", "Searching…", "")

    def _switch(self, name: str, icon: str, key: Keys) -> QAction:
        switch = action(
            self, name, lambda: self._bridge.memory.setValue(icon, switch.isChecked()), key, icon=icon
        )
        switch.setCheckable(True)
        return switch

    def hold(self) -> None:
        current, listing = self.hits.current, self._live.listing
        if current and listing and listing.request == self._live.request:
            self._live.held = current.hit

    def _show(self, listing: Listing, keep: bool) -> None:
        if not listing.rows and not listing.results.final:
            return
        request, results = listing.request, listing.results
        found = (
            f"Best {len(results.hits):,} hits"
            if self._live.has_more
            else wording.count(len(results.hits), "hit")
        )
        self._sort.setVisible(bool(listing.rows) and not request.by_example)
        if results.documents is not None:
            found = wording.count(results.documents, "document")
        if request.like:
            found = f"Like {'a region of ' if request.region else ''}{wording.place(request.like)}"
        if request.picture:
            sources = sum(1 for hit in results.hits if hit.region)
            found = f"Found on {wording.count(sources, 'page')}" if sources else "Closest to the picture"
        self.summary.setText(found)
        remarks = " ".join(wording.message(notice) for notice in results.notices)
        if results.final:
            say(self.remark, remarks if listing.rows else "")
        if not listing.rows:
            self._explain_nothing(request, remarks)
        self.hits.replace(listing, keep)

    def _explain_nothing(self, request: SearchRequest, remarks: str) -> None:
        status, query = self._bridge.status, parse(request.query)
        if query.filters:
            reason = remarks or "No page that passes them matches."
            unread = f" Still to be read: {wording.count(status.unread, 'file')}." if status.unread else ""
            self.blank.tell(
                "search",
                "Nothing with these filters",
                reason + unread,
                "Clear the filters",
                self.unfiltered.emit,
            )
        elif not (query.plain or query.lists or request.by_example):
            self.blank.tell("search", "Nothing to look for yet", "Add a word, or give the filter a value.")
        elif status.unread and status.paused:
            detail = f"{wording.sentence(status.paused)}, with {wording.count(status.unread, 'file')} still to be read."
            self.blank.tell("history", "Nothing yet", f"{remarks} {detail}".strip())
        elif status.unread or (status.working and not status.paused):
            detail = f"{remarks} {wording.activity(status)}. More may be found as indexing goes on."
            self.blank.tell("history", "Nothing yet", detail.strip())
        else:
            advice = "Try a sharper or a larger picture." if request.picture else "Try other words."
            detail = f"{remarks} {advice} If a file seems to be missing, the library says why.".strip()
            self.blank.tell("search", "No hits", detail, "Open the library", self.library_wanted.emit)

    def _show_menu(self, point: QPoint) -> None:
        if row := self.hits.current:
            for entry in self._for_pages:
                entry.setEnabled(not row.hit.pageless)
            self.menu.popup(self.hits.viewport().mapToGlobal(point))

    def _open(self) -> None:
        if row := self.hits.current:
            programs.open_at(self._bridge, row.hit.place, row.hit.line)

    def _reveal(self) -> None:
        if row := self.hits.current:
            programs.reveal(self._bridge, row.hit.path)

    def _fail(self, reason: str) -> None:
        self.wait()
        live = self._live
        self.blank.tell(
            "warning", "The search did not run", reason, "Try again", lambda: live.start(live.request)
        )

    def _look_closer(self) -> None:
        places = [row.view.place for row in self.hits.rows]
        self._bridge.look_closer(places, wording.count(len(places), "page"))
