"""Saved searches: in the menu above the hits, behind the clock in the search box, and on the first screen."""

from functools import partial

from PySide6.QtWidgets import QMenu

from desktop.keep.collection import Collection
from desktop.keep.forms import NameForm, Work
from desktop.search.box import SearchBox
from desktop.search.shelves import Entry
from desktop.widgets import action, caption
from desktop.workspace import Workspace
from retrieval.records import SavedSearch
from retrieval.text.display import plain


class SavedSearches:
    def __init__(self, collection: Collection, box: SearchBox, space: Workspace) -> None:
        self._collection, self._box, self._space = collection, box, space
        self.save = action(space.results, "Save this search…", self._save, "Ctrl+S")
        self.delete = action(space.results, "Delete this saved search", self._delete)
        menu = space.results.more.menu()
        first = menu.actions()[0]
        menu.insertActions(first, [self.save, self.delete])
        menu.insertSeparator(first)
        space.searched.connect(self._enable)
        box.offering.connect(self._offer)
        collection.changed.connect(self._list)

    @property
    def _shown(self) -> SavedSearch | None:
        query = self._space.live.request.query.strip()
        return next((one for one in self._collection.searches if one.query == query), None)

    def _run(self, search: SavedSearch) -> None:
        self._space.filters.match_as(search.using, search.exhaustive)
        self._box.search_for(search.query)

    def _enable(self) -> None:
        self.save.setEnabled(not self._space.live.request.by_example)
        self.save.setText("Rename this saved search…" if self._shown else "Save this search…")
        self.delete.setVisible(self._shown is not None)

    def _list(self) -> None:
        self._space.start.saved.offer(
            [Entry(one.name, partial(self._run, one)) for one in self._collection.searches]
        )
        self._enable()

    def _offer(self, menu: QMenu) -> None:
        for search in self._collection.searches:
            menu.addAction(caption(f"Saved: {search.name}"), partial(self._run, search))
        menu.addSeparator()

    def _save(self) -> None:
        request, before = self._space.live.request, self._shown

        def work(name: str) -> Work:
            return lambda library: library.save_search(
                name, request.query, using=request.using, exhaustive=request.exhaustive, instead_of=old
            )

        old = before.name if before else ""
        title, name = "Rename search" if before else "Save this search", old or request.text.strip()[:60]
        NameForm(self._box, self._collection, title, plain(request.query), name, work)

    def _delete(self) -> None:
        if search := self._shown:
            self._collection.change(
                lambda library: library.delete_search(search.name), "Saved search deleted"
            )
