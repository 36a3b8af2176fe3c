"""The side of the page: the document's outline, and the notes that link to it."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QModelIndex, QStringListModel, Qt, Signal
from PySide6.QtGui import QHelpEvent, QKeyEvent, QShowEvent
from PySide6.QtWidgets import QFrame, QListView, QToolTip

from desktop import wording
from desktop.bridge import Bridge
from desktop.page.document import DocumentView
from desktop.widgets import column, label, say, tip
from retrieval import Library
from retrieval.records import Backlink, Heading, Place, Target
from retrieval.text.display import plain

_DEEPEST = 5


class Entries(QListView):
    """Qt's own model of strings, since an outline may have thousands."""

    def __init__(self, name: str, chosen: Callable[[int], object]) -> None:
        super().__init__()
        self._chosen = chosen
        self.names = QStringListModel(self)
        self.setModel(self.names)
        self.setAccessibleName(name)
        self.setProperty("role", "entries")
        self.setUniformItemSizes(True)
        self.setEditTriggers(QListView.EditTrigger.NoEditTriggers)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.clicked.connect(self._choose)

    def fill(self, names: list[str]) -> None:
        self.names.setStringList(names)
        self.setVisible(bool(names))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._choose(self.currentIndex())
        else:
            super().keyPressEvent(event)

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent):  # The column is narrow, and cuts most names short.
            QToolTip.showText(event.globalPos(), tip((self.indexAt(event.pos()).data() or "").strip()), self)
            return True
        return super().viewportEvent(event)

    def _choose(self, index: QModelIndex) -> None:
        if index.isValid():
            self._chosen(index.row())


class Contents(QFrame):
    chosen = Signal(Target)

    def __init__(self, bridge: Bridge, document: DocumentView) -> None:
        super().__init__()
        self._bridge, self._loader = bridge, document.loader
        self.setProperty("role", "surface")
        self._file: object = None
        self._page = 0
        self._headings: tuple[Heading, ...] = ()
        self._backlinks: tuple[Backlink, ...] = ()
        self.outline = Entries("Outline", self._go_to_heading)
        self.backlinks = Entries(
            "Linked from", lambda at: self.chosen.emit(Target(self._backlinks[at].place))
        )
        heading, self._linked, self.remark = (
            label("Outline", "small"),
            label(role="small"),
            label(role="muted", wrap=True),
        )
        for one in (heading, self._linked, self.remark):
            one.setContentsMargins(10, 8, 8, 2)
        layout = column(
            heading, self.remark, self.outline, self._linked, self.backlinks, gap=2, margins=(6, 4, 2, 6)
        )
        layout.addStretch(0)
        layout.setStretchFactor(self.outline, 2)
        layout.setStretchFactor(self.backlinks, 1)
        self.setLayout(layout)
        self.setMinimumWidth(150)
        self._loader.changed.connect(self._follow)

    def showEvent(self, event: QShowEvent) -> None:
        self._file = None
        self._follow()

    def _follow(self) -> None:
        view = self._loader.view
        if not self.isVisible():
            return
        if (view and view.file) != self._file:
            self._file = view and view.file
            self._fetch(view.place if view else None)
        elif view and view.place.page != self._page:
            self._mark(view.place.page)

    def _fetch(self, place: Place | None) -> None:
        def outline(library: Library) -> tuple[tuple[Heading, ...], list[str]]:
            assert place
            headings = library.outline(place.path)
            least = min((one.level for one in headings), default=1)
            return headings, [
                "\u2003" * min(one.level - least, _DEEPEST) + plain(one.title) for one in headings
            ]

        for lane in ("outline", "backlinks"):
            self._bridge.jobs.cancel(lane)
        self._headings = ()
        self.outline.fill([])
        self._show_backlinks(())
        say(self.remark, "")
        if place:
            self._bridge.run(
                outline, self._show_outline, lambda why: say(self.remark, wording.sentence(why)), "outline"
            )
            self._bridge.run(
                lambda library: library.backlinks(place.path),
                self._show_backlinks,
                lambda _: None,
                "backlinks",
            )

    def _show_outline(self, fetched: tuple[tuple[Heading, ...], list[str]]) -> None:
        self._headings, names = fetched
        self.outline.fill(names)
        say(self.remark, "" if names else "This document has none.")
        if view := self._loader.view:
            self._mark(view.place.page)

    def _show_backlinks(self, backlinks: tuple[Backlink, ...]) -> None:
        self._backlinks = backlinks
        self.backlinks.fill([plain(f"{one.place.path.stem}: {one.passage}") for one in backlinks])
        say(self._linked, f"Linked from {wording.count(len(backlinks), 'page')}" if backlinks else "")

    def _mark(self, page: int) -> None:
        """The first heading on the page, or else the last before it. One that was chosen there stays."""
        self._page, pages = page, [heading.page for heading in self._headings]
        chosen = self.outline.currentIndex().row()
        if chosen < 0 or pages[chosen] != page:
            before = max((at for at, one in enumerate(pages) if one < page), default=-1)
            self.outline.setCurrentIndex(
                self.outline.names.index(pages.index(page) if page in pages else before)
            )

    def _go_to_heading(self, at: int) -> None:
        if view := self._loader.view:
            heading = self._headings[at]
            place = Place(view.place.path, heading.page)
            self.chosen.emit(
                Target(place, heading=heading.title) if heading.top is None else Target(place, heading.top)
            )
