"""Joins the search box, the hits, the page and Ask."""

from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QByteArray, QTimer, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QSplitter, QStackedWidget, QWidget

from desktop.ask.pane import AskPane
from desktop.ask.scope import Scope
from desktop.bridge import Bridge
from desktop.page.pane import PagePane
from desktop.page.view import BY_WORDS, View
from desktop.search.box import SearchBox
from desktop.search.filters import FilterBar
from desktop.search.listing import Listing, SearchRequest
from desktop.search.live import LiveSearch
from desktop.search.opened import Opened
from desktop.search.results import ResultsPane
from desktop.search.start import Start
from desktop.search.suggestions import Suggestions
from desktop.thumbnails import Thumbnails
from desktop.widgets import action
from retrieval.records import Box, Place
from retrieval.text.query import MAX_LENGTH, parse, without_filters

_BEST = 4
_THREE_COLUMNS = 1080
"""In a narrower window, Ask takes the place of the hits."""


class Workspace(QSplitter):
    library_wanted = Signal()
    ask_wanted = Signal()
    searched = Signal()
    aside_closed = Signal()
    stepped_aside = Signal(int)
    """Up or Down was pressed in the search box, while another list has the place of the hits."""

    def __init__(self, bridge: Bridge, box: SearchBox) -> None:
        super().__init__(childrenCollapsible=False, handleWidth=1)
        self._bridge, self._box = bridge, box
        self._cited = False
        """The page in sight is no hit's, and stays until the user picks a hit or searches."""
        self._wanted: Path | None = None
        """Chosen on the first screen, and to be selected once its list is there."""
        self._resumed: Place | None = None
        """In sight since the start, and to be selected if it turns out to be a hit."""
        self._stand_in: QWidget | None = None
        self.thumbnails = thumbnails = Thumbnails(bridge)
        self.live = LiveSearch(bridge)
        self.start = Start(bridge, box, thumbnails)
        self.filters, self.suggestions = FilterBar(bridge), Suggestions(bridge)
        self.results = ResultsPane(bridge, self.live, self.filters, thumbnails)
        self.page = PagePane(bridge)
        self._left, self._middle = QStackedWidget(), QStackedWidget()
        scope = Scope(bridge, self._filters_in_force, lambda: self.in_sight)
        self.ask = AskPane(bridge, thumbnails, self._best, self._chosen, scope)
        self._left.addWidget(self.results)
        self._middle.addWidget(self.start)
        self._middle.addWidget(self.page)
        for part in (self._left, self._middle, self.ask):
            self.addWidget(part)
        self.setSizes([440, 780, 440])
        if isinstance(layout := bridge.memory.value("columns"), QByteArray):
            self.restoreState(layout)
        self.splitterMoved.connect(lambda: bridge.memory.setValue("columns", self.saveState()))
        self.ask.hide()

        # Short enough to feel immediate, long enough to pass over a held key.
        self._typing = QTimer(self, singleShot=True, interval=35)
        self._typing.timeout.connect(self._search)
        box.changed.connect(self._typing.start)
        box.returnPressed.connect(self._go_to_hits)
        hits = self.results.hits
        box.stepped.connect(lambda by: self.stepped_aside.emit(by) if self._aside else hits.step(by))
        self.filters.changed.connect(self._typing.start)
        self.suggestions.chosen.connect(box.search_for)
        self.suggestions.as_typed.connect(lambda: self._begin(replace(self.live.request, as_typed=True)))
        self.live.listed.connect(self.suggestions.show_for)
        self.results.library_wanted.connect(self.library_wanted)
        self.start.library_wanted.connect(self.library_wanted)
        hits.picked.connect(self._picked)
        hits.current_changed.connect(self._show_hit)
        hits.clicked.connect(self.page.return_to_hit)
        hits.entered_hit.connect(self.page.open.trigger)
        self.results.offer("Ask about the chosen pages", lambda: self.ask_about(*self._chosen()))
        self.page.used.connect(box.remember)
        self.page.used.connect(self.results.hold)
        self.page.like_wanted.connect(self._search_like)
        self.page.query_wanted.connect(self._search_unfiltered)
        self.page.ask_wanted.connect(self.ask_about)
        self.page.matches_ended.connect(lambda by: None if self._aside else hits.step(by))
        self.page.offer("Ask about this document", lambda one: self.ask_within(one.place.path))
        action(box, "Ask this question", self._ask_typed, "Ctrl+Return", "Ctrl+Enter")
        self.searched.connect(scope.describe)
        self.ask.opened.connect(self.show_page)
        self.results.unfiltered.connect(self._drop_filters)
        self.start.page_wanted.connect(self._browse_to)
        self.live.listed.connect(self._select_wanted)
        self.live.listed.connect(self._select_resumed)
        self._opened = Opened(bridge, lambda: self.page.place)
        self._opened.noted.connect(self.start.refresh)
        for arrival in (hits.picked, self.page.used, self.ask.opened):
            arrival.connect(self._opened.arrive)
        self._arrange()

    @property
    def in_sight(self) -> Place | None:
        return self.page.place if self._middle.currentWidget() is self.page else None

    @property
    def _aside(self) -> bool:
        return self._left.currentWidget() is not self.results

    def show_aside(self, pane: QWidget | None) -> None:
        """Puts it in the place of the hits until the next search. None brings them back."""
        if pane:
            self._left.addWidget(pane)
            self._left.setCurrentWidget(pane)
            self.show_page(None)
        elif self._aside:
            self._left.setCurrentWidget(self.results)
            self._cited = False
            self._show_hit()
            self._arrange()
            self._box.setFocus()
            self.aside_closed.emit()

    def show_page(self, view: View | None, stand_in: QWidget | None = None) -> None:
        """A page that is no hit's, or what stands in for it."""
        self._cited, self._resumed, self._stand_in = True, None, stand_in
        if stand_in:
            self._middle.addWidget(stand_in)
        self.page.show_hit(view, None)
        self._arrange()

    def resume(self, place: Place | None) -> None:
        """Searches at once, and shows the page without waiting for the hits."""
        self._typing.stop()
        self._search()
        if place:
            self.show_page(View(place, self.live.request.query, BY_WORDS))
            self._resumed = place

    def show_ask(self, shown: bool) -> None:
        self.ask.setVisible(shown)
        self._arrange()

    def retreat(self) -> None:
        """Undoes the last of: a page's mode, a board, a search for like pages, the query or picture, the filters."""
        if self.page.retreat():
            return
        if self._aside:
            self.show_aside(None)
        elif self.live.request.like:
            self._search()
        elif self._box.hasFocus() and self.filters.any_set and not (self._box.text() or self._box.picture):
            self.filters.clear()
        elif self._box.hasFocus() or self._box.picture:
            self._box.reset()
            self._box.setFocus()
        else:
            self._box.take_focus()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._arrange()

    def _search(self) -> None:
        picture, text, before = self._box.picture, self._box.text(), self.live.request
        self.filters.setEnabled(picture is None)
        typed = replace(self.filters.request(text), as_typed=before.as_typed and text == before.text)
        self._begin(SearchRequest(picture=picture) if picture else typed)

    def _search_like(self, place: Place, region: Box | None) -> None:
        self._begin(SearchRequest(like=place, region=region))

    def _begin(self, request: SearchRequest) -> None:
        self._opened.leave()
        self.show_aside(None)
        self._cited, self._resumed = False, None
        was_idle = self.live.idle
        self.live.start(request)
        if self.live.idle and (self.results.hits.hasFocus() or self.page.canvas.hasFocus()):
            self._box.setFocus()  # Else Qt hands it to a board on the first screen.
        if was_idle or self.live.idle or request.picture:
            self.results.wait()
            self.suggestions.clear()
        elif request.like:
            self._bridge.told.emit("Looking for like pages. Escape goes back")
        self._arrange()
        self.searched.emit()

    def _go_to_hits(self) -> None:
        self._box.remember()
        if self.results.hits.rows and not self._aside:
            self.results.hits.setFocus()
            self._opened.arrive()

    def _drop_filters(self) -> None:
        self._search_unfiltered(without_filters(self._box.text()))

    def _search_unfiltered(self, query: str) -> None:
        self.filters.clear()
        self._box.search_for(query)

    def _browse_to(self, query: str, place: Place) -> None:
        self._box.search_for(query)
        self._wanted = place.path

    def _select_wanted(self) -> None:
        if path := self._wanted:
            self._wanted = None
            self.results.hits.go_to(path)
            self._opened.arrive()

    def _select_resumed(self, listing: Listing) -> None:
        if (place := self._resumed) and listing.results.final:
            self._resumed, hits = None, self.results.hits
            if place == self.page.place and place in listing.positions:
                hits.step(listing.positions[place] - hits.currentIndex().row())
                hits.picked.emit()

    def _picked(self) -> None:
        self._box.remember()
        if self._cited:
            self._cited = False
            self._show_hit()

    def _show_hit(self) -> None:
        if not self._cited:
            row = self.results.hits.current
            self.page.show_hit(row.view if row else None, row.hit if row else None)

    def ask_about(self, *places: Place) -> None:
        self.ask.tray.add(places)
        self.ask_wanted.emit()

    def ask_within(self, document_or_board: Path | str) -> None:
        self.ask.scope.keep_to(document_or_board)
        self.ask_wanted.emit()

    def _ask_typed(self) -> None:
        """The key works everywhere, so in Ask's own field it asks what stands there."""
        typed = self.ask.question.text() if self.ask.question.hasFocus() else ""
        self.ask_wanted.emit()
        self.ask.put(typed or without_filters(self._box.text()))

    def _filters_in_force(self) -> str:
        query = self.filters.request(self._box.text()).query
        return "" if self._box.picture else " ".join(map(str, parse(query[:MAX_LENGTH]).filters))

    def _best(self) -> list[Place]:
        listing = self.live.listing
        if not (listing and listing.results.hits):
            self._bridge.told.emit("Search first, and the best hits can be added")
        return [hit.place for hit in listing.results.hits if not hit.pageless][:_BEST] if listing else []

    def _chosen(self) -> list[Place]:
        chosen = [] if self._aside else [hit.place for hit in self.results.hits.chosen if not hit.pageless]
        return [self.page.place] if self.page.place and len(chosen) < 2 else chosen

    def _arrange(self) -> None:
        idle = self.live.idle
        crowded = not self.ask.isHidden() and self.width() < _THREE_COLUMNS
        self._left.setVisible((self._aside or not idle) and not crowded)
        if self._cited:
            self._middle.setCurrentWidget(self._stand_in or self.page)
        else:
            self._middle.setCurrentWidget(self.start if idle else self.page)
