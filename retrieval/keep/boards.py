"""Boards and their pins."""

import os
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from retrieval.errors import NotRead, Refused, Unreadable
from retrieval.keep import names, regions
from retrieval.keep.keeper import Keeper
from retrieval.paths import found_on_disk, on_disk
from retrieval.records import Board, Box, Pin, PinState, Place
from retrieval.search.viewer import Viewer
from retrieval.store.catalog import Catalog
from retrieval.store.locker import Item
from retrieval.store.paths import within
from retrieval.store.settings_file import SettingsFile
from retrieval.store.stats import Stat
from retrieval.text.display import plain


class Boards:
    """Any thread may call."""

    def __init__(self, keeper: Keeper, catalog: Catalog, viewer: Viewer, settings: SettingsFile) -> None:
        self._keeper, self._catalog, self._viewer, self._settings = keeper, catalog, viewer, settings

    def all(self, sendable_only: bool = False) -> list[Board]:
        items = self._keeper.current("board", "pin")
        pins: dict[int | None, list[Pin]] = {}
        for item in items:
            if item.kind == "pin":
                pin = self._shown(item)
                if not sendable_only or (pin.place and self._viewer.may_send(pin.place)):
                    pins.setdefault(item.parent, []).append(pin)
        boards = [
            Board(item.data["name"], tuple(pins.get(item.id, ())), item.saved)
            for item in items
            if item.kind == "board" and (item.id in pins or not sendable_only)
        ]
        return sorted(boards, key=lambda board: -board.changed)

    def one(self, name: str, sendable_only: bool = False) -> Board:
        wanted = names.tidy(name).casefold()
        for board in self.all(sendable_only):
            if board.name.casefold() == wanted:
                return board
        raise Refused(f"There is no board named “{names.tidy(name)}”.")

    def pin(self, place: Place, to: str, comment: str, region: Box | None, quote: str) -> Pin:
        comment, quote = names.limited(comment, "A comment"), names.limited(quote, "A quotation")
        names.tidy(to)
        self._require_read(place.path)
        if region is not None:
            region = regions.checked(region)
            with suppress(Unreadable):
                quote = quote or regions.text_in(region, self._viewer.words(place))[: names.LONGEST_TEXT]
        with self._keeper.turn:
            anchor = self._keeper.follower.anchor(place)
            data = {
                "region": region,
                "quote": quote,
                "comment": comment,
                "title": self._viewer.reference(place).title,
            }
            pins = self._keeper.current("pin")
            with self._keeper.changing() as locker:
                new = Item("pin", data, (anchor,), self._taking(to).id)
                if old := next((item for item in pins if same_pin(item, new)), None):
                    new = replace(old, data=data | {"comment": joined(old.data["comment"], comment)})
                return self._shown(locker.put(new))

    def edit(self, pin: int, comment: str | None, to: str | None) -> Pin:
        with self._keeper.turn:
            item = _numbered(self._keeper.current("pin"), pin)
            with self._keeper.changing() as locker:
                if comment is not None:
                    item = replace(item, data=item.data | {"comment": names.limited(comment, "A comment")})
                if to is not None:
                    item = replace(item, parent=self._taking(to).id)
                return self._shown(locker.put(item))

    def unpin(self, pins: list[int]) -> None:
        with self._keeper.changing() as locker:
            items = locker.items("pin")
            locker.delete([_numbered(items, pin) for pin in pins])

    def rename(self, name: str, new: str) -> None:
        with self._keeper.changing() as locker:
            board = names.required(boards := locker.items("board"), name, "board")
            if (other := names.named(boards, new)) and other != board:
                raise Refused(f"There is a board named “{other.data['name']}” already.")
            locker.put(replace(board, data={"name": names.tidy(new)}))

    def delete(self, name: str) -> None:
        with self._keeper.changing() as locker:
            locker.delete([names.required(locker.items("board"), name, "board")])

    def _require_read(self, path: Path) -> None:
        """A page number that was meant for a newer version would pin another page of the old one."""
        file = self._catalog.files.at(path := on_disk(path))
        with suppress(OSError):
            now = Stat.of(path.stat())
            if file and (file.stat.size, file.stat.modified) == (now.size, now.modified):
                return
            if file or (path.is_file() and within(path, self._settings.current.folders)):
                raise NotRead(f"{plain(path)} has not been read as it is now. Pin it once it is indexed.")

    def _taking(self, name: str) -> Item:
        """The board that takes a pin. It is made if there is none."""
        locker = self._keeper.locker
        board = names.named(locker.items("board"), name) or Item("board", {"name": names.tidy(name)})
        return locker.put(replace(board, saved=time.time()))

    def _shown(self, item: Item) -> Pin:
        anchor, data, title = item.anchors[0], item.data, item.data["title"]
        if holder := self._keeper.follower.holder(anchor):
            state = PinState.FOUND if found_on_disk(Path(anchor.path)) else PinState.OFFLINE
            described = self._catalog.documents.described([holder.document]).values()
            title = next((one.title for one in described), title)
        elif not anchor.path:
            state = PinState.FORGOTTEN
        elif self._is_unread(Path(anchor.path)):
            state = PinState.UNREAD
        else:
            state = PinState.GONE
        path = Path(anchor.path) if anchor.path else None
        region = regions.checked(data["region"]) if data["region"] else None
        return Pin(item.id or 0, path, anchor.page, state, data["comment"], data["quote"], region, title)

    def _is_unread(self, path: Path) -> bool:
        if (outer := on_disk(path)) != path:
            return not self._catalog.files.at(outer)
        return os.path.exists(path) and not self._catalog.whereabouts.at(str(path))


def joined(comment: str, later: str) -> str:
    """One comment that holds both."""
    return comment if later in comment else later if comment in later else f"{comment}\n\n{later}"


def same_pin(first: Item, second: Item) -> bool:
    def identity(item: Item) -> tuple[object, ...]:
        anchor, data = item.anchors[0], item.data
        return item.parent, anchor.digest, anchor.page, tuple(data["region"] or ()) or data["quote"] or ()

    return identity(first) == identity(second)


def _numbered(pins: list[Item], number: int) -> Item:
    for item in pins:
        if item.id == number:
            return item
    raise Refused(f"There is no pin {number}. `pinleaf pins` lists them.")
