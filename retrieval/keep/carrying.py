"""Carries boards, saved searches and conversations to another library, as JSON."""

import json
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from retrieval.errors import Refused
from retrieval.keep import names, regions
from retrieval.keep.boards import joined, same_pin
from retrieval.keep.keeper import Keeper
from retrieval.keep.likeness import Clues
from retrieval.keep.resuming import record
from retrieval.records import Answer, Holdings, Place, SavedSearch
from retrieval.store.locker import FORMAT, Item, Locker, require_format

_SIGN = "pinleaf-kept"
_PARENTS = {"pin": "board", "turn": "conversation"}


class Carrying:
    """Any thread may call."""

    def __init__(self, keeper: Keeper) -> None:
        self._keeper = keeper

    def export(self) -> tuple[bytes, Holdings]:
        items = self._keeper.current("board", "pin", "search", "conversation", "turn")
        whole = {"type": _SIGN, "format": FORMAT, "items": [asdict(item) for item in items]}
        # The bytes of a name that is not Unicode become JSON's own escapes.
        return json.dumps(whole, indent=1, ensure_ascii=False).encode(errors="backslashreplace"), _counted(
            items
        )

    def take_in(self, exported: bytes, name: str) -> Holdings:
        """Adds what is new here, and loses nothing that was here. All of it is checked before any is stored."""
        try:
            items = _items(json.loads(exported), name)
        except (ValueError, LookupError, TypeError, RecursionError, Refused) as error:
            raise Refused(
                f"{name} is cut short, damaged or no export of pins. Nothing was imported."
            ) from error
        with self._keeper.turn:
            present, added = self._keeper.current(), []
            items = [self._at_home(item) for item in items]
            with self._keeper.changing() as locker:
                ids: dict[int | None, int | None] = {None: None}
                for item in sorted(items, key=lambda one: one.kind in _PARENTS):
                    new = replace(item, id=None, parent=ids[item.parent])
                    if not (stored := _merged(locker, present, new)):
                        added.append(stored := locker.put(new))
                    ids[item.id] = stored.id
        return _counted(added)

    def _at_home(self, item: Item) -> Item:
        """Inodes and times belong to the machine that they came from."""
        follow = self._keeper.follower.follow
        return replace(item, anchors=tuple(follow(replace(one, inode="", seen=None)) for one in item.anchors))


def _merged(locker: Locker, present: list[Item], new: Item) -> Item | None:
    """The item that was here already, if one was."""
    peers = [item for item in present if item.kind == new.kind and item.parent == new.parent]
    if new.kind == "board":
        return names.named(peers, new.data["name"])
    if new.kind == "pin":
        old = next((item for item in peers if same_pin(item, new)), None)
        if old:
            fuller = new if new.data["quote"] and not old.data["quote"] else old  # Its folder was forgotten.
            data = fuller.data | {"comment": joined(old.data["comment"], new.data["comment"])}
            locker.put(replace(old, data=data, anchors=fuller.anchors))
        return old
    if new.kind == "search":
        while (old := names.named(peers, new.data["name"])) and old.data["query"] != new.data["query"]:
            new.data["name"] = names.tidy(f"{new.data['name']} (imported)")
        return old
    if new.kind == "turn":
        return next((item for item in peers if item.saved == new.saved), None)
    return next((item for item in peers if item.data == new.data), None)


def _items(whole: Any, name: str) -> list[Item]:
    from pydantic import TypeAdapter

    if whole["type"] != _SIGN:
        raise ValueError("another kind of file")
    require_format(whole["format"], name)
    items = TypeAdapter(list[Item]).validate_python(whole["items"])
    kinds = {item.id: item.kind for item in items if item.id}
    if len(kinds) != len(items) or any(kinds.get(one.parent or 0) != _PARENTS.get(one.kind) for one in items):
        raise ValueError("an item is out of place")
    for anchor in (anchor for item in items for anchor in item.anchors):
        if anchor.clues:
            TypeAdapter(Clues).validate_json(anchor.clues, strict=True)
        if not (bytes.fromhex(anchor.digest) and 0 < anchor.page < 1_000_000 and "\0" not in anchor.path):
            raise ValueError("an anchor leads nowhere")
    return [replace(item, data=_checked(item)) for item in items]


def _checked(item: Item) -> dict[str, Any]:
    from pydantic import TypeAdapter

    data, text = item.data, TypeAdapter(str).validate_python
    if item.kind == "board":
        return {"name": names.tidy(text(data["name"]))}
    if item.kind == "pin" and len(item.anchors) == 1:
        region = regions.checked(data["region"]) if data["region"] else None
        return {"region": region} | {key: text(data[key]) for key in ("quote", "comment", "title")}
    if item.kind == "search":
        search = TypeAdapter(SavedSearch).validate_python(data)
        return asdict(search) | {"name": names.tidy(search.name)}
    if item.kind == "conversation":
        return {"key": text(data["key"])}
    if item.kind == "turn":
        record(Answer, data, [Place(Path(one.path), one.page) for one in item.anchors])
        return data
    raise ValueError("an item is of no known kind")


def _counted(items: list[Item]) -> Holdings:
    kinds = [item.kind for item in items]
    return Holdings(kinds.count("pin"), kinds.count("search"), kinds.count("conversation"))
