"""Runs the current request: in steps as it is typed, further on scrolling, again as the library changes."""

import threading
import time
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal

from desktop.bridge import Bridge
from desktop.search.listing import Listing, SearchRequest, arrange
from retrieval import Library
from retrieval.records import Hit, Results

_FIRST, _GROWTH, _MOST = 40, 4, 10_000
_SOON_MS, _LATER_MS = 700, 20_000
_TYPING_SECONDS = 0.15
"""The models are asked only once no key has come for this long."""
_REFRESHED_UP_TO = 200
"""A longer list is costly to fetch, and is left alone while the user works through it."""


class LiveSearch(QObject):
    listed = Signal(Listing, bool)
    """The hits, and whether the selection should stay on its page."""
    failed = Signal(str)

    def __init__(self, bridge: Bridge) -> None:
        super().__init__(bridge)
        self._bridge = bridge
        self.request = SearchRequest()
        self.listing: Listing | None = None
        self.held: Hit | None = None
        """The hit that the user chose, which no refinement may take away."""
        self._limit = _FIRST
        self._unfolded: frozenset[Path] | None = None
        # Where keys outrun a step, as while models load, searches would pile up and starve the GUI thread.
        self._keyword_turn, self._model_turn = threading.Lock(), threading.Lock()
        self._refresh = QTimer(self, singleShot=True)
        self._refresh.timeout.connect(self._refresh_hits)
        bridge.status_changed.connect(self._library_changed)

    @property
    def idle(self) -> bool:
        return not (self.request.query.strip() or self.request.by_example)

    @property
    def has_more(self) -> bool:
        shown = 0 if self.request.exhaustive or not self.listing else len(self.listing.results.hits)
        return self._limit <= shown < _MOST

    def start(self, request: SearchRequest) -> None:
        typed = request.text != self.request.text
        self.request, self.held, self._limit = request, None, _FIRST
        if self._unfolded:
            self._unfolded = frozenset()
        self._refresh.stop()
        self._bridge.jobs.cancel("arrange")
        if self.idle:
            self.listing = None
            self._bridge.jobs.cancel("search")
        else:
            self._search(typed)

    def more(self) -> None:
        if self.has_more and not self._bridge.jobs.busy("search"):
            self._limit = min(self._limit * _GROWTH, _MOST)
            self._repeat()

    def set_grouped(self, grouped: bool) -> None:
        self._unfolded = frozenset() if grouped else None
        self._rearrange()

    def toggle_fold(self, path: Path) -> None:
        if self._unfolded is not None:
            self._unfolded ^= {path}
            self._rearrange()

    def _library_changed(self) -> None:
        if self.idle:
            return
        status, shown = self._bridge.status, self.listing.results if self.listing else None
        if shown and self.request.picture and not self._may_improve(shown):
            return
        # A model stage reports each page for hours, and searching again that often would slow it.
        pressing = not (shown and shown.hits and status.working and status.pages == shown.pages)
        delay = _SOON_MS if pressing else _LATER_MS
        if not self._refresh.isActive() or self._refresh.remainingTime() > delay:
            self._refresh.start(delay)

    def _may_improve(self, shown: Results) -> bool:
        """A picture takes seconds to search with, so it is tried again only while its page may yet arrive."""
        found = any(hit.region for hit in shown.hits)
        return not found and self._bridge.status.coverage != shown.coverage

    def _refresh_hits(self) -> None:
        if self._bridge.jobs.busy("search"):
            self._refresh.start(_SOON_MS)
        elif not self.listing or len(self.listing.results.hits) <= _REFRESHED_UP_TO:
            self._repeat()

    def _search(self, typed: bool) -> None:
        request, models_at = self.request, time.monotonic()
        if typed:
            models_at += _TYPING_SECONDS

        def steps(library: Library) -> Iterator[Listing]:
            with self._keyword_turn if request.starts_with_keywords else self._model_turn:
                if self.request is not request:
                    return
                rankings = iter(request.steps(library, _FIRST))
                first = next(rankings)
            yield arrange(request, first, self._unfolded)
            if not first.final:
                time.sleep(max(0, models_at - time.monotonic()))
                with self._model_turn:
                    if self.request is request:
                        yield from (arrange(request, results, self._unfolded) for results in rankings)

        self._bridge.stream(steps, partial(self._show, fresh=True), self.failed.emit, "search", overtake=True)

    def _repeat(self) -> None:
        """Asks for the final ranking alone, since going back to keyword hits would flicker."""
        request, limit = self.request, self._limit
        self._bridge.stream(
            lambda library: [arrange(request, request.final(library, limit), self._unfolded)],
            self._show,
            self.failed.emit,
            "search",
            overtake=True,
        )

    def _show(self, listing: Listing, fresh: bool = False) -> None:
        if fresh and (kept := self._with_held(listing.results)):
            listing = arrange(listing.request, kept, self._unfolded)
        self._bridge.jobs.cancel("arrange")
        self.listing = listing
        self.listed.emit(listing, not fresh or self.held is not None)

    def _with_held(self, results: Results) -> Results | None:
        held, shown = self.held, self.listing
        if not (held and shown) or any(hit.place == held.place for hit in results.hits):
            return None
        position = shown.positions.get(held.place, len(results.hits))
        return replace(results, hits=(*results.hits[:position], held, *results.hits[position:]))

    def _rearrange(self) -> None:
        if shown := self.listing:
            unfolded = self._unfolded
            self._bridge.run(
                lambda _: arrange(shown.request, shown.results, unfolded), self._show, lane="arrange"
            )
