"""What can be done with the page: each action's name, keys and place in the menus. The pane connects them."""

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMenu, QWidget

from desktop.widgets import Keys, action, menu_tool

Key = QKeySequence.StandardKey


class PageActions:
    def __init__(self, owner: QWidget) -> None:
        def plain(text: str, *keys: Keys, icon: str = "") -> QAction:
            return action(owner, text, lambda: None, *keys, icon=icon)

        def switch(text: str, *keys: Keys, icon: str = "") -> QAction:
            made = plain(text, *keys, icon=icon)
            made.setCheckable(True)
            return made

        self.previous = plain("Previous page", "Ctrl+PgUp", icon="left")
        self.next = plain("Next page", "Ctrl+PgDown", icon="right")
        self.back = plain("Back", "Alt+Shift+Left", icon="back")
        self.forward = plain("Forward", "Alt+Shift+Right", icon="forward")
        self.step_back = plain("Back, or else previous page", Key.Back)
        self.step_on = plain("Forward, or else next page", Key.Forward)
        self.next_match = plain("Next match", Key.FindNext)
        self.previous_match = plain("Previous match", Key.FindPrevious)
        self.moves = (
            self.previous,
            self.next,
            self.back,
            self.forward,
            self.step_back,
            self.step_on,
            self.next_match,
            self.previous_match,
        )
        self.find = plain("Find in this document", "Ctrl+Alt+F", "/", icon="find")
        self.zoom_out = plain("Zoom out", Key.ZoomOut, icon="minus")
        self.zoom_in = plain("Zoom in", Key.ZoomIn, "Ctrl+=", icon="plus")
        self.fit = plain("Fit the page or its width", "Ctrl+0", icon="fit")
        self.zooms = (self.zoom_out, self.zoom_in, self.fit)
        self.contents = switch("Outline and backlinks", "Ctrl+1", icon="outline")
        self.spread = switch("Two pages side by side", "Ctrl+2")
        self.grid = switch("All pages as a grid", "Ctrl+3", icon="pages")
        self.beside = plain("Keep this page beside", "Ctrl+\\")
        self.explain = switch("Why this hit", "Ctrl+I", icon="why")
        self.like = plain("More like this", "Ctrl+R", icon="similar")
        self.region = switch("Search for a region", "Ctrl+Shift+R")
        self.select = switch("Select a region", icon="region")
        self.copy = plain("Copy the selected text")
        self.copy_picture = plain("Copy a region as a picture")
        self.copy_table = plain("Copy a table as cells")
        self.open = plain("Open at this page", Key.Open, icon="open")
        self.reveal = plain("Show in folder", "Ctrl+Shift+O")
        self.ask = plain("Ask about this page", "Ctrl+D")
        self.page_first = plain("Index this page first", "Ctrl+Shift+K")
        self.file_first = plain("Index this file first")

        def group(name: str, *entries: QAction) -> QAction:
            menu = QMenu(name, owner)
            menu.addActions(entries)
            return menu.menuAction()

        self.more = menu_tool(
            "More about this page",
            "more",
            *(self.open, self.reveal, None),
            *(self.ask, self.copy_picture, self.copy_table, None),
            *(self.find, self.explain, self.like, self.region, None),
            group("View", self.contents, self.spread, self.grid, self.beside, *self.zooms),
            group("Go", self.back, self.forward, self.next_match, self.previous_match),
            group("Indexing", self.page_first, self.file_first),
        )
        self.context = QMenu(owner)
        self.context.addAction(self.copy)
        self.context.addSeparator()
        self.context.addActions(self.more.menu().actions())
        self.for_region = QMenu(owner)
        """Opens on a region that has just been selected."""
        self.for_region.addActions([self.copy_picture, self.copy_table, self.region])

    def add(self, entry: QAction, for_region: bool) -> None:
        """By the alphabet, which keeps "Ask", "Copy" and "Pin" each together."""
        entries = self.more.menu().actions()
        group = entries[entries.index(self.reveal) + 2 :]
        after = next(one for one in group if one.isSeparator() or _name(one) > _name(entry))
        for menu in (self.more.menu(), self.context):
            menu.insertAction(after, entry)
        if for_region:
            self.for_region.addAction(entry)


def _name(entry: QAction) -> str:
    return entry.text().rstrip("…")
