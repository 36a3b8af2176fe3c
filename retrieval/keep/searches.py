"""Searches that are saved under a name."""

from dataclasses import asdict, replace

from retrieval import stages
from retrieval.errors import Refused
from retrieval.keep import names
from retrieval.keep.keeper import Keeper
from retrieval.records import SavedSearch
from retrieval.store.locker import Item
from retrieval.text.query import parse


class Searches:
    """Any thread may call."""

    def __init__(self, keeper: Keeper) -> None:
        self._keeper = keeper

    def all(self) -> list[SavedSearch]:
        saved = [
            SavedSearch(data["name"], data["query"], tuple(data["using"] or ()) or None, data["exhaustive"])
            for data in (item.data for item in self._keeper.current("search"))
        ]
        return sorted(saved, key=lambda search: search.name.casefold())

    def save(self, search: SavedSearch, instead_of: str | None) -> None:
        search = replace(search, name=names.tidy(search.name), query=names.limited(search.query, "A query"))
        if not search.query:
            raise Refused("There is no query to save.")
        parse(search.query)
        stages.ranking(search.using)
        with self._keeper.changing() as locker:
            before = namesake = names.named(saved := locker.items("search"), search.name)
            if instead_of is not None:
                before = names.named(saved, instead_of) if instead_of else None
                if namesake and namesake != before:
                    raise Refused(f"There is a saved search named “{namesake.data['name']}” already.")
            locker.put(Item("search", asdict(search), id=before.id if before else None))

    def delete(self, name: str) -> None:
        with self._keeper.changing() as locker:
            locker.delete([names.required(locker.items("search"), name, "saved search")])
