"""The main window: its header, its screens, and how it comes and goes."""

from collections.abc import Callable
from functools import cached_property

from PySide6.QtCore import QByteArray, QObject, QSize, Qt, Signal
from PySide6.QtGui import QCloseEvent, QHideEvent, QKeySequence
from PySide6.QtWidgets import QFrame, QMenu, QStackedWidget, QSystemTrayIcon, QWidget

from desktop import dialogs, theme
from desktop.bridge import Bridge
from desktop.footer import Footer
from desktop.incoming import Incoming
from desktop.keep.keeping import Keeping
from desktop.keys import MOVING, KeySheet
from desktop.messages import Blank, Notice
from desktop.offer import OfferBar
from desktop.panel.answering import Answering
from desktop.panel.folders import Folders
from desktop.panel.general import STAY_IN_TRAY
from desktop.panel.models import ModelSettings
from desktop.panel.pane import Panel
from desktop.panel.problems import Problems
from desktop.panel.section import Section
from desktop.search.box import SearchBox
from desktop.search.completion import Completions
from desktop.search.picture import Picture
from desktop.welcome import Welcome
from desktop.widgets import action, column, frame, picture, row, tool
from desktop.workspace import Workspace

Key = QKeySequence.StandardKey
_FRAME = QSize(16, 48)
"""Room for what a window manager adds."""


class MainWindow(QWidget):
    finished = Signal()

    def __init__(self, bridge: Bridge) -> None:
        super().__init__(windowTitle="Pinleaf")
        self.bridge = bridge
        theme.choose(str(bridge.memory.value(theme.KEY, "")))
        self._noticed: set[str] = set()
        self.box = SearchBox(bridge)
        self.workspace, self.footer = Workspace(bridge, self.box), Footer(bridge)
        self.keeping = Keeping(bridge, self.box, self.workspace)
        self.notice, self.offer, self.broken = Notice(), OfferBar(bridge), Blank()
        self._screens = QStackedWidget()
        self._screens.addWidget(self.workspace)
        self._screens.addWidget(self.broken)
        self.ask = action(self, "Ask", self._toggle_ask, "Ctrl+J", icon="ask")
        self.library = action(
            self, "Library", self._toggle_library, "Ctrl+,", Key.Preferences, icon="library"
        )
        for switch in (self.ask, self.library):
            switch.setCheckable(True)
        action(self, "Search", self._find, "Ctrl+K", "Ctrl+L")
        action(self, "Search; from the page, find in it", self._find_here, Key.Find)
        action(self, "Leave, or clear the search", self._retreat, Key.Cancel)
        action(self, "Add a folder", lambda: dialogs.add_folder(self, bridge), Key.New)
        action(self, "Keys and search syntax", self._list_keys, "F1", Key.HelpContents)
        action(self, "Close", self.close, Key.Close)
        self._quit = action(self, "Quit", self.quit, "Ctrl+Q")
        self._header = self._header_bar()
        self._notices = frame("", column(self.notice, margins=(12, 8, 12, 8)))
        self._notices.hide()
        layout = column(self._header, self.offer, self._notices, self._screens, self.footer, gap=0)
        layout.setStretchFactor(self._screens, 1)
        self.setLayout(layout)
        self.setMinimumSize(760, 500)
        self.resize((self.screen().availableSize() - _FRAME).boundedTo(QSize(1320, 860)))
        if isinstance(geometry := bridge.memory.value("geometry"), QByteArray):
            self.restoreGeometry(geometry)
        self.ask.setChecked(bridge.flag("ask"))
        self.workspace.show_ask(self.ask.isChecked())
        self.tray = self._tray_icon()
        self.completions = Completions(bridge, self.box, self)

        incoming = Incoming(self)
        incoming.folder_given.connect(bridge.add_folder)
        incoming.picture_given.connect(self._search_with)
        self.notice.dismissed.connect(self._notices.hide)
        self.box.changed.connect(lambda: self._show_library(None))
        self.workspace.searched.connect(lambda: self.footer.show_coverage(None))
        self.workspace.live.listed.connect(lambda listing: self.footer.show_coverage(listing.results))
        self.workspace.library_wanted.connect(lambda: self._show_library(Folders))
        self.workspace.ask_wanted.connect(lambda: self._show_ask(True))
        self.workspace.ask.settings_wanted.connect(lambda: self._show_library(Answering))
        self.footer.problems_wanted.connect(lambda: self._show_library(Problems))
        self.footer.models_wanted.connect(lambda: self._show_library(ModelSettings))
        self.workspace.start.models_wanted.connect(lambda: self._show_library(ModelSettings))
        self.workspace.start.keys_wanted.connect(self._list_keys)
        self.footer.offer_wanted.connect(self.offer.ask_again)
        self.offer.changed.connect(self._offer_changed)
        bridge.failed.connect(self._warn)
        bridge.summoned.connect(self.come_forward)
        bridge.status_changed.connect(self._status_changed)
        self.box.setFocus()
        # The first painting of a page sets up much in PySide, which would hold up the first hits.
        self.workspace.page.grab()

    # Most launches never show these two, so they are built when first needed.
    @cached_property
    def panel(self) -> Panel:
        self._screens.addWidget(panel := Panel(self.bridge))
        return panel

    @cached_property
    def welcome(self) -> Welcome:
        self._screens.addWidget(welcome := Welcome(self.bridge))
        return welcome

    def come_forward(self) -> None:
        self.setWindowState(self.windowState() & ~Qt.WindowState.WindowMinimized)
        self.show()
        self.raise_()
        self.activateWindow()
        self._find()

    def quit(self) -> None:
        self.workspace.ask.asker.stop()
        self.tray.hide()
        self.hide()
        self.finished.emit()

    def hideEvent(self, event: QHideEvent) -> None:
        self.bridge.memory.setValue("geometry", self.saveGeometry())

    def closeEvent(self, event: QCloseEvent) -> None:
        # At login the desktop's tray may have come later than Pinleaf.
        if self.bridge.flag(STAY_IN_TRAY) and QSystemTrayIcon.isSystemTrayAvailable():
            self.tray.show()
        else:
            self.quit()

    def _header_bar(self) -> QFrame:
        switches = row(tool(self.ask, named=True), tool(self.library, named=True), gap=2)
        refinements = row(self.workspace.filters, self.workspace.suggestions, gap=18, margins=(42, 0, 0, 0))
        refinements.setStretch(1, 1)
        self._refinements = frame("", refinements)
        search = row(picture("pinleaf", 30), self.box, switches, gap=12)
        return frame("header", column(search, self._refinements, margins=(16, 10, 12, 9)))

    def _tray_icon(self) -> QSystemTrayIcon:
        tray, menu = QSystemTrayIcon(theme.icon("pinleaf"), self), QMenu(self)
        menu.addAction("Search", self.come_forward)
        menu.addActions([self.footer.pause, self._quit])
        tray.setContextMenu(menu)
        tray.setToolTip("Pinleaf")
        tray.activated.connect(
            lambda why: self.come_forward() if why == QSystemTrayIcon.ActivationReason.Trigger else None
        )
        self.bridge.opened.connect(lambda: tray.setVisible(QSystemTrayIcon.isSystemTrayAvailable()))
        return tray

    def _find(self) -> None:
        self._show_library(None)
        self.box.take_focus()

    def _find_here(self) -> None:
        """From the page's own field it goes on to the search box, so twice always gets there."""
        page = self.workspace.page
        if page.is_being_read and not page.finder.field.hasFocus():
            page.does.find.trigger()
        else:
            self._find()

    def _list_keys(self) -> None:
        space = self.workspace
        areas: dict[QObject, str] = {
            self.box: "Search",
            space.results: "Hits",
            **dict.fromkeys(space.page.does.moves, MOVING),
            space.page: "The page",
            space.ask: "Ask",
        }
        KeySheet(self, areas)

    def _search_with(self, picture: Picture) -> None:
        if self.bridge.is_open and not self.bridge.status.folders:
            self._warn("There are no pages to search with that picture yet. Add a folder first.")
        elif not self.bridge.broken:
            self.box.search_with(picture)

    def _retreat(self) -> None:
        if self.library.isChecked():
            self._find()
        elif self.workspace.ask.asker.busy:
            self.workspace.ask.asker.stop()
        else:
            self.workspace.retreat()

    def _toggle_ask(self) -> None:
        self._show_ask(self.ask.isChecked() or self.library.isChecked())

    def _show_ask(self, shown: bool) -> None:
        self.ask.setChecked(shown)
        self.bridge.memory.setValue("ask", shown)
        self._show_library(None)
        self.workspace.show_ask(shown)
        (self.workspace.ask.question if shown else self.box).setFocus()

    def _toggle_library(self) -> None:
        if self.library.isChecked():
            self._show_library(Folders)
        else:
            self._find()

    def _show_library(self, section: Callable[[Bridge], Section] | None) -> None:
        self.library.setChecked(section is not None)
        if section:
            self.panel.show_section(section)
        self._choose_screen()
        if section:
            self.panel.sections.setFocus()

    def _warn(self, text: str) -> None:
        self.notice.tell(text)
        self._notices.show()

    def _offer_changed(self) -> None:
        self.footer.show_offer(None if self.offer.stage else next(iter(self.bridge.status.offered), None))

    def _status_changed(self) -> None:
        if fresh := [notice for notice in self.bridge.status.notices if notice not in self._noticed]:
            self._noticed.update(fresh)
            self._warn("\n".join(fresh))
        self._choose_screen()

    def _choose_screen(self) -> None:
        bridge, before = self.bridge, self._screens.currentWidget()
        screen: QWidget = self.workspace
        if bridge.broken:
            screen = self.broken
            self.broken.tell("warning", "Pinleaf cannot use its library", bridge.broken, "Quit", self.quit)
        elif self.library.isChecked():
            screen = self.panel
        elif bridge.is_open and not bridge.status.folders:
            screen = self.welcome
        if screen is not before:
            self._screens.setCurrentWidget(screen)
            working = screen is self.workspace or (self.library.isChecked() and not bridge.broken)
            self._header.setVisible(working)
            self._refinements.setVisible(screen is self.workspace)
            self.footer.setVisible(working)
            (self.box if working else screen).setFocus()
