"""Keeps the canvas supplied. Each layer has a lane, which fetches it for the nearest page that lacks it."""

from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, Signal

from desktop.bridge import Bridge
from desktop.page import layers
from desktop.page.layers import Fetch, Wishes
from desktop.page.marked import MarkedCanvas
from desktop.page.sheet import Drawn, Sheet
from desktop.page.view import View
from retrieval import Library
from retrieval.records import Box, Profile

_ROWS_AHEAD, _ROWS_KEPT = 1, 2


class PageLoader(QObject):
    shown = Signal()
    failed = Signal(str)
    changed = Signal()
    """Another page is the current one, or more is known of it."""

    def __init__(self, bridge: Bridge, canvas: MarkedCanvas, lanes: str = "") -> None:
        """`lanes` sets the names of its lanes apart from another loader's."""
        super().__init__(canvas)
        self._bridge, self._canvas, self._lanes = bridge, canvas, lanes
        self.view: View | None = None
        """Of the current page."""
        self.painted: View | None = None
        """The same, once it is on the canvas. Until then the last page stays, which avoids a flash."""
        self.profile: Profile | None = None
        self.wishes = Wishes(canvas)
        self._given: View | None = None
        """The view whose marks stay on its own page while others are read."""
        self._open: View | None = None
        """One of the document and the query that the sheets are of."""
        self._profiled: object = None
        self._top: float | None = None
        canvas.moved.connect(self.advance)
        canvas.turned.connect(self._turned)
        bridge.jobs.freed.connect(self.advance)

    @property
    def labels(self) -> tuple[str, ...]:
        """Of the view's document, once it is open."""
        is_open = self.view and self._open and self.view.file == self._open.file
        return self._canvas.labels if is_open else ()

    def show(self, view: View | None, top: float | None = None) -> None:
        """Without `top`, the page's best place comes into sight."""
        if view != self.view or top is not None:
            self._given, self._canvas.current = view, None
            self._go(view, top)

    def refine(self, view: View) -> None:
        """Takes a better view of the same hit, and stays where the user is."""
        if self.view and self.view.file == view.file:
            self._given, self.view = view, view.turned_to(self.view.place.page)
            self.painted = self.painted and self.view
            self.advance()
            self.changed.emit()

    def reopen(self, view: View, pages: int) -> None:
        """Takes the view of a file that has been saved again, and stays where the user is in it."""
        now, canvas = self.painted, self._canvas
        self._given, canvas.current = view, None
        if now and now.place.path == view.place.path and now.place.page <= pages:
            self._go(view.turned_to(now.place.page), 0.0 if canvas.grid else canvas.top)
        else:
            self._go(view, None)

    def turn_to(self, page: int, top: float | None = 0.0) -> None:
        if self._given:
            self._go(self._given.turned_to(page), top)

    def is_heated(self, view: View) -> bool | None:
        """None until it is known. Heat is scaled to each page's best, so on a poor page it would only mislead."""
        if self.wishes.insisted or view.weak is not None:
            return self.wishes.insisted or not view.weak
        if self._profiled != _profiling(view):
            return None
        return self.profile is None or view.place.page in self.profile.strong

    def advance(self) -> None:
        canvas, given = self._canvas, self._given
        if not (given and self.painted):
            return
        kept, in_sight = canvas.numbers(_ROWS_KEPT), canvas.numbers()
        canvas.sheets = {number: canvas.sheets.get(number) or Sheet() for number in kept}
        shown = sorted(in_sight, key=lambda number: number != canvas.number)
        near = [
            *shown,
            *(number for number in reversed(canvas.numbers(_ROWS_AHEAD)) if number not in in_sight),
        ]
        for number, sheet in canvas.sheets.items():
            own = given.turned_to(number)
            sheet.region, sheet.cited = own.region, own.cited
        for name, layer in layers.LAYERS.items():
            if not self._busy(name):
                self._fetch_next(
                    name, layer, [given.turned_to(one) for one in (near if name == "page" else shown)]
                )
        if canvas.at_rest and not (self._busy("profile") or self._bridge.jobs.busy("search")):
            self._fetch_profile(given)

    def _go(self, view: View | None, top: float | None) -> None:
        self.view, self._top = view, top
        if view and self.labels and (sheet := self._canvas.sheets.get(view.place.page)) and sheet.drawn:
            self._cancel("page")
            self._arrive(stay=top is None and view.place.page == self._canvas.number)
            return
        self.painted = None
        self._cancel(*layers.LAYERS, "profile")
        if view:
            self._fetch_first(view, self.labels)
        else:
            self._open = self.profile = self._profiled = None
            self._canvas.open((), 11 / 8.5)
        self.changed.emit()

    def _fetch_first(self, view: View, known: tuple[str, ...]) -> None:
        canvas, number = self._canvas, view.place.page
        picture = layers.picture(self.wishes, view)

        def arrive(fetched: tuple[Drawn, tuple[str, ...]]) -> None:
            drawn, labels = fetched
            if not known:
                self._open = self.profile = self._profiled = None
                canvas.open(labels, drawn.image.height() / drawn.image.width())
            canvas.take(number, drawn)
            canvas.sheets[number].made["page"] = picture.key
            self._arrive(stay=False)

        self._run(
            "page",
            lambda library: (picture.work(library), known or library.labels(view.place.path)),
            arrive,
            self.failed.emit,
        )

    def _arrive(self, stay: bool) -> None:
        canvas, view = self._canvas, self.view
        assert view
        if not self._open or self._open.query != view.query:
            self._forget_query(spare=canvas.sheet if stay and view.query and not view.weak else None)
        self._open = self.painted = view
        canvas.go_to(view.place.page, canvas.top if stay else self._top or 0.0)
        self.shown.emit()
        self.advance()
        self._aim()
        self.changed.emit()

    def _forget_query(self, spare: Sheet | None) -> None:
        """The heat of the `spare` sheet stays until the new is there, or it would blink at each key."""
        self._cancel("matches", "heatmap", "profile")
        self.wishes.insisted, self.profile, self._profiled = False, None, None
        for sheet in self._canvas.sheets.values():
            sheet.heatmap, sheet.matches = None, ()
            sheet.heat = sheet.heat if sheet is spare else None
            for layer in ("matches", "heatmap"):
                sheet.made.pop(layer, None)

    def _turned(self, page: int) -> None:
        if self._given and self.painted:
            self.view = self.painted = self._given.turned_to(page)
            self._top = 0.0
            self.advance()
            self.changed.emit()

    def _fetch_next(self, name: str, layer: layers.Layer, views: list[View]) -> None:
        canvas = self._canvas
        for view in views:
            sheet = canvas.sheets[number := view.place.page]
            # Heat shares its models with the search, which goes first, and may yet show another page.
            waits = self._bridge.jobs.busy("search") or not (canvas.at_rest or number == canvas.number)
            fetch = layer(self.wishes, view, sheet, None if waits else self.is_heated(view))
            if fetch and sheet.made.get(name) != fetch.key:
                done = partial(self._keep, name, number, sheet, fetch)
                self._run(name, fetch.work, done, partial(done, None))
                return

    def _keep(
        self, name: str, number: int, sheet: Sheet, fetch: Fetch, result: Any, failure: str = ""
    ) -> None:
        if self._canvas.sheets.get(number) is not sheet:
            return
        sheet.made[name], sheet.failures[name] = fetch.key, failure
        if not failure:
            fetch.keep(result)
        if name not in ("words", "links"):
            self._canvas.refresh(number)
        if number == self._canvas.number:
            self._aim()
            self.changed.emit()

    def _aim(self) -> None:
        if self._top is None and not self._canvas.steered and (box := self._best_place()):
            self._canvas.reveal(box)

    def _best_place(self) -> Box | None:
        canvas, sheet = self._canvas, self._canvas.sheet
        if canvas.finding or canvas.current_match is not None:
            return next(iter(canvas.current_boxes(canvas.number)), None)
        if sheet.cited and sheet.cited.figures:
            return sheet.cited.figures[0]
        if sheet.region or sheet.passage:
            return sheet.region or sheet.passage[0]
        if sheet.heatmap and sheet.heatmap.heat.any():
            return *sheet.heatmap.peak, *sheet.heatmap.peak
        awaits_heat = self.view and self.view.weak is False and not sheet.heatmap
        return sheet.matches[0] if sheet.matches and not awaits_heat else None

    def _fetch_profile(self, view: View) -> None:
        def keep(profile: Profile | None) -> None:
            self.profile, self._profiled = profile, _profiling(view)
            self.changed.emit()

        if view.query and self._profiled != _profiling(view):
            path = view.place.path
            self._run(
                "profile",
                lambda library: library.profile(path, view.query, view.using),
                keep,
                lambda _: keep(None),
            )

    def _run(
        self,
        lane: str,
        work: Callable[[Library], Any],
        done: Callable[[Any], object],
        failed: Callable[[str], object],
    ) -> None:
        self._bridge.run(work, done, failed, self._lanes + lane)

    def _busy(self, lane: str) -> bool:
        return self._bridge.jobs.busy(self._lanes + lane)

    def _cancel(self, *lanes: str) -> None:
        for lane in lanes:
            self._bridge.jobs.cancel(self._lanes + lane)


def _profiling(view: View) -> object:
    return view.file, view.query, view.using, view.rankers
