"""The document with its bars. It joins the parts, and is the rest of the window's way to them."""

from collections.abc import Callable
from functools import cached_property, partial

from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtGui import QAction, QMouseEvent
from PySide6.QtWidgets import QFrame, QSplitter, QStackedWidget

from desktop import programs, wording
from desktop.bridge import Bridge
from desktop.messages import Blank
from desktop.page import absent
from desktop.page.actions import PageActions
from desktop.page.beside import Beside
from desktop.page.contents import Contents
from desktop.page.document import DocumentView
from desktop.page.finding import FindBar
from desktop.page.heat import HeatBar
from desktop.page.regions import Act, Regions
from desktop.page.relatives import Relatives
from desktop.page.selection import Selection
from desktop.page.taking import Taking
from desktop.page.toolbar import PageBox, ToolBar
from desktop.page.trail import Trail
from desktop.page.view import View
from desktop.page.why import Why
from desktop.widgets import Keys, action, column
from retrieval.records import Hit, Place
from retrieval.text.display import plain

_ZOOM_STEP = 1.4
_CONTENTS_WIDTH = 210


class PagePane(QFrame):
    like_wanted = Signal(Place, object)
    ask_wanted = Signal(Place)
    query_wanted = Signal(str)
    matches_ended = Signal(int)
    """There is no further match on this page in that direction."""
    used = Signal()

    def __init__(self, bridge: Bridge) -> None:
        super().__init__()
        self._bridge = bridge
        self._hit: Hit | None = None
        self._given: View | None = None
        self.setProperty("role", "desk")
        self.document = document = DocumentView(bridge)
        self.canvas, self.loader = document.canvas, document.loader
        self.does = does = PageActions(self)
        self.open, self.explain, self.like, self.next_match = (
            does.open,
            does.explain,
            does.like,
            does.next_match,
        )
        self.number = PageBox()
        self.bar, self.finder, self.contents = (
            ToolBar(self.number, does),
            FindBar(bridge, document),
            Contents(bridge, document),
        )
        self.title = self.bar.title
        self.heat, self.why, self.blank = HeatBar(bridge, document), Why(), Blank()
        self.trail, self._taking = Trail(bridge, document), Taking(bridge, self)
        self.relatives = Relatives(bridge, self.loader)
        self._regions = Regions(bridge, document, does, self._like)
        self._regions.keeping += [self._taking.copy_picture, self._taking.copy_table]
        self._stack = QStackedWidget()
        self._stack.addWidget(document)
        self._stack.addWidget(self.blank)
        self._stack.setMinimumSize(120, 80)
        self._columns = QSplitter(childrenCollapsible=False, handleWidth=1)
        self._columns.addWidget(self.contents)
        self._columns.addWidget(self._stack)
        self._columns.setStretchFactor(1, 1)
        self._columns.setSizes([_CONTENTS_WIDTH, 600])
        layout = column(self.bar, self.finder, self.why, self._columns, self.relatives, self.heat, gap=0)
        layout.setStretch(3, 1)
        self.setLayout(layout)
        self._connect_actions()
        self._connect_parts()
        self.canvas.wide = bridge.flag("wide", True)
        does.spread.setChecked(bridge.flag("spread"))
        does.contents.setChecked(bridge.flag("outline"))
        self.show_hit(None)

    @property
    def place(self) -> Place | None:
        return self.loader.view.place if self.loader.view else None

    @property
    def selection(self) -> Selection | None:
        return self.document.selection

    @property
    def is_being_read(self) -> bool:
        """It shows a page, and has the keyboard."""
        return self.document.isVisible() and self.isAncestorOf(self.window().focusWidget())

    @cached_property
    def beside(self) -> Beside:
        self._columns.addWidget(beside := Beside(self._bridge))
        self._columns.setStretchFactor(2, 1)
        beside.document.canvas.link_clicked.connect(self.trail.click)
        beside.document.canvas.copy_wanted.connect(lambda: self._taking.copy(beside.document.selection))
        self.heat.adjust(beside.document.canvas)
        return beside

    def offer(self, text: str, act: Act, *keys: Keys, needs_region: bool = False) -> QAction:
        """Adds an action to the page's menus. One that `needs_region` has the user drag one, if none is selected."""
        made = action(
            self, text, lambda: self._regions.give(act) if needs_region else self._with_selection(act), *keys
        )
        made.setEnabled(self.place is not None)
        made.triggered.connect(self.used)
        self.does.add(made, needs_region)
        return made

    def show_hit(self, view: View | None, hit: Hit | None = None) -> None:
        """Given the same hit again, as a refined search does, it stays where the user has gone."""
        before, self._given, self._hit = self._given, view, hit
        self.relatives.show_hit(hit)
        if hit and view and before and self.place and view.finding == before.finding:
            self.loader.refine(view)
            return
        paged = view is not None and not (hit and hit.pageless)
        self.bar.setVisible(paged)
        marked = bool(view and (view.cited or view.passage or view.region))
        self.heat.setVisible(marked or bool(paged and view and view.query))
        for entry in self.actions():
            entry.setEnabled(paged or (view is not None and entry in (self.open, self.does.reveal)))
        self.contents.setVisible(paged and self.does.contents.isChecked())
        if marked:
            self.does.grid.setChecked(False)
        if not self.finder.isHidden() and (
            marked or not (paged and view and before and view.query == before.query)
        ):
            self.finder.dismiss()
        self.trail.clear()
        if hit and view and before and view.is_later(before):
            self.loader.reopen(view, hit.page_count)
        else:
            self.loader.show(view)
        self._follow()
        if view is None:
            self._stack.setCurrentWidget(self.document)
            self._regions.cancel()

    def return_to_hit(self) -> None:
        if self._given and self._given.place != self.place:
            self.loader.show(self._given)

    def retreat(self) -> bool:
        """Undoes the last of: choosing a region, finding, and the grid. False if there was none."""
        if self.canvas.region_mode or (self.selection and self.selection.region):
            self._regions.cancel()
            self.canvas.deselect()
        elif self.finder.isVisible():
            self.finder.dismiss()
        elif self.canvas.grid and self.canvas.isVisible():
            self.does.grid.setChecked(False)
        else:
            return False
        return True

    def mousePressEvent(self, event: QMouseEvent) -> None:
        buttons = {Qt.MouseButton.BackButton: self.does.back, Qt.MouseButton.ForwardButton: self.does.forward}
        if entry := buttons.get(event.button()):
            entry.trigger()

    def _connect_actions(self) -> None:
        does, canvas, bridge = self.does, self.canvas, self._bridge

        def on_page(act: Callable[[Place], object]) -> Callable[[], object]:
            return lambda: self.place and act(self.place)

        acts: dict[QAction, Callable[[], object]] = {
            does.previous: self.number.stepDown,
            does.next: self.number.stepUp,
            does.back: self.trail.back,
            does.forward: self.trail.forward,
            does.step_back: lambda: self.trail.step(-1, does.previous.trigger),
            does.step_on: lambda: self.trail.step(1, does.next.trigger),
            does.next_match: lambda: self._step_match(1),
            does.previous_match: lambda: self._step_match(-1),
            does.find: self.finder.begin,
            does.zoom_out: lambda: canvas.set_zoom(canvas.zoom / _ZOOM_STEP),
            does.zoom_in: lambda: canvas.set_zoom(canvas.zoom * _ZOOM_STEP),
            does.fit: self._toggle_fit,
            does.beside: self._keep_beside,
            does.like: on_page(lambda place: self._like(Selection(place))),
            does.copy: lambda: self._taking.copy(self.selection),
            does.copy_picture: lambda: self._regions.give(self._taking.copy_picture),
            does.copy_table: lambda: self._regions.give(self._taking.copy_table),
            does.open: on_page(self._open),
            does.reveal: on_page(lambda place: programs.reveal(bridge, place.path)),
            does.ask: on_page(self.ask_wanted.emit),
            does.page_first: on_page(lambda place: bridge.look_closer([place], "This page")),
            does.file_first: on_page(lambda place: bridge.look_closer([place.path], "This file")),
        }
        for entry, act in acts.items():
            entry.triggered.connect(lambda _=False, act=act: act())
        for entry in self.actions():
            entry.triggered.connect(self.used)
        does.explain.toggled.connect(self._explain)
        does.contents.toggled.connect(self._show_contents)
        does.spread.toggled.connect(self._arrange)
        does.grid.toggled.connect(self.trail.pass_grid)
        does.grid.toggled.connect(self._arrange)

    def _connect_parts(self) -> None:
        canvas, trail = self.canvas, self.trail
        self.number.typed.connect(trail.jump)
        self.number.stepped.connect(self.loader.turn_to)
        self.number.paged.connect(canvas.keyPressEvent)
        self.number.left.connect(canvas.setFocus)
        self.bar.handle.pulled.connect(lambda: self._taking.drag(self.place))
        self.contents.chosen.connect(trail.follow)
        self.relatives.chosen.connect(trail.follow)
        self.relatives.query_wanted.connect(self.query_wanted)
        self.document.strip.chosen.connect(lambda page: trail.jump(page, None))
        canvas.pulled.connect(lambda: self._taking.drag(self.place))
        canvas.link_clicked.connect(trail.click)
        canvas.copy_wanted.connect(lambda: self._taking.copy(self.selection))
        canvas.opened.connect(lambda: self.does.grid.setChecked(False))
        canvas.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        canvas.customContextMenuRequested.connect(self._show_menu)
        for moved in (canvas.turned, trail.moved, self.number.stepped):
            moved.connect(self.used)
        trail.changed.connect(self._show_trail)
        self.loader.shown.connect(lambda: self._stack.setCurrentWidget(self.document))
        self.loader.changed.connect(self._follow)
        self.loader.failed.connect(self._fail)

    def _follow(self) -> None:
        if place := self.place:
            labels = self.loader.labels
            counted = self._hit.page_count if self._hit and self._hit.path == place.path else 0
            printed = labels[place.page - 1] if place.page <= len(labels) else ""
            self.bar.show_page(place.page, len(labels) or counted, printed)
            self.does.previous.setEnabled(place.page > 1)
            self.does.next.setEnabled(place.page < self.number.maximum())
            for zoom in self.does.zooms:
                zoom.setEnabled(not self.canvas.grid)
            self.title.setText(plain(place.path.name))
            self.canvas.setAccessibleName(wording.place(place))
        self._explain()

    def _show_trail(self) -> None:
        self.bar.trail.setVisible(bool(self.trail.behind or self.trail.ahead))
        self.does.back.setEnabled(bool(self.trail.behind))
        self.does.forward.setEnabled(bool(self.trail.ahead))

    def _show_menu(self, point: QPoint) -> None:
        self.does.copy.setEnabled(bool(self.selection and self.selection.text))
        self.does.context.popup(self.canvas.mapToGlobal(point))

    def _show_contents(self, shown: bool) -> None:
        self._bridge.memory.setValue("outline", shown)
        self.contents.setVisible(shown and self.place is not None)

    def _arrange(self) -> None:
        spread, grid = self.does.spread.isChecked(), self.does.grid.isChecked()
        self._bridge.memory.setValue("spread", spread)
        self.number.setSingleStep(2 if spread and not grid else 1)
        self.canvas.arrange(2 if spread else 1, grid)
        self._follow()
        if grid:
            self.canvas.setFocus()

    def _toggle_fit(self) -> None:
        self.canvas.toggle_fit()
        self._bridge.memory.setValue("wide", self.canvas.wide)

    def _keep_beside(self) -> None:
        if self.beside.isHidden():
            self.beside.show()
            side, *pages = self._columns.sizes()
            self._columns.setSizes([side or _CONTENTS_WIDTH, sum(pages) // 2, sum(pages) // 2])
        self.beside.keep(self.loader.view)

    def _with_selection(self, act: Act) -> None:
        if selection := self.selection:
            act(selection)

    def _shown_hit(self) -> Hit | None:
        return self._hit if self._hit and self._hit.place == self.place else None

    def _explain(self) -> None:
        wanted = self.explain.isChecked() and self.place is not None
        if wanted:
            self.why.explain(self._shown_hit())
        self.why.setVisible(wanted)

    def _fail(self, reason: str) -> None:
        again = partial(self.loader.show, self.loader.view, 0.0)
        absent.explain(self.blank, self._bridge, self._shown_hit(), reason, again, self.query_wanted.emit)
        self._stack.setCurrentWidget(self.blank)

    def _step_match(self, by: int) -> None:
        if self.canvas.finding:
            self.finder.step(by)
        elif not self.canvas.step_match(by):
            self.matches_ended.emit(by)

    def _like(self, selection: Selection) -> None:
        self.like_wanted.emit(selection.place, selection.region)

    def _open(self, place: Place) -> None:
        hit = self._shown_hit()
        programs.open_at(self._bridge, place, hit.line if hit else None)
