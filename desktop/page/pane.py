"""The page with its tool bar: paging, zoom, and what can be done with it."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtGui import QAction, QKeySequence, QResizeEvent
from PySide6.QtWidgets import QFrame, QMenu, QSpinBox, QStackedWidget

from desktop import programs, wording
from desktop.bridge import Bridge
from desktop.messages import Blank
from desktop.page.heat import HeatBar
from desktop.page.loader import PageLoader
from desktop.page.selecting import SelectingCanvas
from desktop.page.selection import Selection
from desktop.page.view import View
from desktop.page.why import Why
from desktop.unlocking import Unlock
from desktop.widgets import Keys, Line, action, column, frame, label, menu_tool, row, tool
from retrieval.errors import Locked
from retrieval.records import Box, FileStatus, Hit, Place
from retrieval.text.display import plain

Key = QKeySequence.StandardKey
_ZOOM_STEP = 1.4


class PagePane(QFrame):
    like_wanted = Signal(Place, object)
    ask_wanted = Signal(Place)
    matches_ended = Signal(int)
    """There is no further match on this page in that direction."""
    used = Signal()

    def __init__(self, bridge: Bridge) -> None:
        super().__init__()
        self._bridge = bridge
        self._hit: Hit | None = None
        self._given: View | None = None
        self._wants_region: Callable[[Selection], object] | None = None
        self.setProperty("role", "desk")
        self.canvas, self.heat, self.why, self.blank = SelectingCanvas(), HeatBar(bridge), Why(), Blank()
        self.canvas.wide = bridge.flag("wide", True)
        self.loader = PageLoader(bridge, self.canvas, self.heat)
        self.title = Line("strong")
        self.number = QSpinBox(minimum=1)
        self.number.setKeyboardTracking(False)
        self.number.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.number.setButtonSymbols(QSpinBox.ButtonSymbols.NoButtons)
        self.number.setProperty("role", "page")
        self.number.setAccessibleName("Page number")
        self.number.setFixedWidth(44)
        self._total = label(role="muted")
        self._stack = QStackedWidget()
        self._stack.addWidget(self.canvas)
        self._stack.addWidget(self.blank)
        self._top = self._tool_bar()
        self._stack.setMinimumHeight(80)
        layout = column(self._top, self.why, self._stack, self.heat, gap=0)
        layout.setStretch(2, 1)
        self.setLayout(layout)
        self.number.valueChanged.connect(self._go_to)
        self.canvas.turned.connect(self.number.stepBy)
        self.canvas.region_chosen.connect(self._take_region)
        self.loader.shown.connect(lambda: self._stack.setCurrentWidget(self.canvas))
        self.loader.failed.connect(self._fail)
        self.show_hit(None)

    @property
    def place(self) -> Place | None:
        return self.loader.view.place if self.loader.view else None

    @property
    def selection(self) -> Selection | None:
        return Selection(self.place, self.canvas.selected_text) if self.place else None

    def offer(
        self, text: str, act: Callable[[Selection], object], *keys: Keys, needs_region: bool = False
    ) -> QAction:
        """Adds an action to the page's menus. One that `needs_region` has the user drag one, if none is selected."""

        def run() -> None:
            if needs_region:
                self._wants_region = act
                self.region.setChecked(True)
                self._offer_region()
            elif selection := self.selection:
                act(selection)

        made = action(self, text, run, *keys)
        made.setEnabled(self.place is not None)
        made.triggered.connect(self.used)
        for menu in self._menus:
            menu.insertAction(self._ask, made)
        return made

    def show_hit(self, view: View | None, hit: Hit | None = None) -> None:
        """Given the same hit again, as a refined search does, it stays on the page the user turned to."""
        before, self._given, self._hit = self._given, view, hit
        if hit and view and before and self.place and view.finding == before.finding:
            self.loader.show(view.turned_to(self.place.page))
            self._explain()
            return
        self.loader.show(view)
        for part in (self._top, self.heat):
            part.setVisible(view is not None)
        for entry in self.actions():
            entry.setEnabled(view is not None)
        self._explain()
        if view is None:
            self._stack.setCurrentWidget(self.canvas)
            return
        self.title.setText(plain(view.place.path.name))
        self.canvas.setAccessibleName(wording.place(view.place))
        self._number_pages(hit.page_count if hit else view.place.page)
        if hit is None:
            self._bridge.run(
                lambda library: library.file_status(view.place.path), self._count_pages, lane="pages"
            )

    def return_to_hit(self) -> None:
        if self._given:
            self.number.setValue(self._given.place.page)

    def resizeEvent(self, event: QResizeEvent) -> None:
        # These are in the menu too, and give way to the file's name.
        self._zoom_tools.setVisible(self.width() >= 680)
        self._hit_tools.setVisible(self.width() >= 560)

    def _tool_bar(self) -> QFrame:
        canvas = self.canvas
        back = action(self, "Previous page", self.number.stepDown, Key.Back, icon="left")
        on = action(self, "Next page", self.number.stepUp, Key.Forward, icon="right")
        zooms = [
            action(
                self, "Zoom out", lambda: canvas.set_zoom(canvas.zoom / _ZOOM_STEP), Key.ZoomOut, icon="minus"
            ),
            action(
                self,
                "Zoom in",
                lambda: canvas.set_zoom(canvas.zoom * _ZOOM_STEP),
                Key.ZoomIn,
                "Ctrl+=",
                icon="plus",
            ),
            action(self, "Fit the page or its width", self._toggle_fit, "Ctrl+0", icon="fit"),
        ]
        self.explain = action(self, "Why this hit", self._explain, "Ctrl+I", icon="why")
        self.region = action(self, "Search for a region", self._offer_region, "Ctrl+Shift+R", icon="region")
        for switch in (self.explain, self.region):
            switch.setCheckable(True)
        self.like = action(self, "More like this", lambda: self._like(None), "Ctrl+R", icon="similar")
        self.open = action(self, "Open at this page", self._open, Key.Open, icon="open")
        self.next_match = action(self, "Next match", lambda: self._step_match(1), Key.FindNext)
        previous_match = action(self, "Previous match", lambda: self._step_match(-1), Key.FindPrevious)
        closer = (
            action(self, "Look closer at this page", self._look_at_page, "Ctrl+Shift+K"),
            action(self, "Look closer at this file", self._look_at_file),
        )
        self._ask = action(self, "Ask about this page", lambda: self.ask_wanted.emit(self.place), "Ctrl+D")
        reveal = action(self, "Show in the file manager", self._reveal, "Ctrl+Shift+O")
        entries = (
            *(self.open, reveal, self._ask, None),
            *(self.explain, self.like, self.region, None),
            *(*closer, None),
            *(self.next_match, previous_match),
            *zooms,
        )
        more = menu_tool("More about this page", "more", *entries)
        context = QMenu(self)
        context.addAction("Copy the selected text", canvas.copy)
        context.addSeparator()
        context.addActions(more.menu().actions())
        self._menus = (more.menu(), context)
        canvas.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        canvas.customContextMenuRequested.connect(lambda point: context.popup(canvas.mapToGlobal(point)))
        for entry in self.actions():
            entry.triggered.connect(self.used)
        self._zoom_tools = frame("", row(*map(tool, zooms), gap=0))
        self._hit_tools = frame("", row(tool(self.explain), tool(self.like), tool(self.region), gap=0))
        paging = row(tool(back), self.number, self._total, tool(on), gap=3)
        parts = (self.title, paging, self._zoom_tools, self._hit_tools, row(tool(self.open), more, gap=0))
        return frame("top", row(*parts, gap=10, margins=(18, 8, 10, 8)))

    def _toggle_fit(self) -> None:
        self.canvas.toggle_fit()
        self._bridge.memory.setValue("wide", self.canvas.wide)

    def _number_pages(self, pages: int) -> None:
        if place := self.place:
            with QSignalBlocker(self.number):
                self.number.setMaximum(max(pages, place.page))
                self.number.setValue(place.page)
            self._total.setText(f" of {self.number.maximum():,}")

    def _count_pages(self, status: FileStatus) -> None:
        if self.place and self.place.path == status.path and status.stages:
            self._number_pages(max(progress.total for progress in status.stages.values()))

    def _go_to(self, page: int) -> None:
        if self._given:
            self.loader.show(self._given.turned_to(page))
            self._explain()
            self.used.emit()

    def _shown_hit(self) -> Hit | None:
        return self._hit if self._hit and self._hit.place == self.place else None

    def _explain(self) -> None:
        wanted = self.explain.isChecked() and self.place is not None
        if wanted:
            self.why.explain(self._shown_hit())
        self.why.setVisible(wanted)

    def _fail(self, reason: str) -> None:
        view, hit = self.loader.view, self._shown_hit()

        def again() -> None:
            self.loader.show(None)
            self.loader.show(view)

        if hit and hit.pageless and not hit.offline:
            locked = hit.pageless == Locked.CAUSE
            offer = (
                ("Unlock…", partial(Unlock, self, self._bridge, hit.path))
                if locked
                else ("Show in folder", self._reveal)
            )
            self.blank.tell("search", "Found by its name", hit.snippet, *offer)
            self.heat.tell("")
            self._stack.setCurrentWidget(self.blank)
            return
        if hit and hit.offline:
            reason = f"Connect its drive to see it. The passage that matched:\n\n{hit.passage or hit.snippet}"
        title = "This page is offline" if hit and hit.offline else "This page cannot be shown"
        self.blank.tell("warning", title, reason, "Try again", again)
        self.heat.tell("")
        self._stack.setCurrentWidget(self.blank)

    def _step_match(self, by: int) -> None:
        if not self.loader.step_match(by):
            self.matches_ended.emit(by)

    def _offer_region(self) -> None:
        self.canvas.set_region_mode(self.region.isChecked())
        if self.region.isChecked():
            self.canvas.setFocus()
            self._bridge.told.emit("Drag over part of the page, or zoom to it and press Enter")
        else:
            self._wants_region = None

    def _take_region(self, region: Box) -> None:
        if (act := self._wants_region) and self.place:
            self.region.trigger()
            act(Selection(self.place, region=region))
        else:
            self._like(region)

    def _like(self, region: Box | None) -> None:
        self.region.setChecked(False)
        self._offer_region()
        if self.place:
            self.like_wanted.emit(self.place, region)

    def _open(self) -> None:
        if place := self.place:
            hit = self._shown_hit()
            programs.open_at(self._bridge, place, hit.line if hit else None)

    def _reveal(self) -> None:
        if place := self.place:
            programs.reveal(self._bridge, place.path)

    def _look_at_page(self) -> None:
        if place := self.place:
            self._bridge.look_closer([place], "This page")

    def _look_at_file(self) -> None:
        if place := self.place:
            self._bridge.look_closer([place.path], "This file")
