"""Conversations and the open desk, which come back after a restart with their pages where those are now."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import fields, is_dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from retrieval.errors import Refused
from retrieval.keep.keeper import Keeper
from retrieval.records import Answer, Desk, KeptConversation, Place
from retrieval.store.locker import Anchor, Item, Kind

_Record = TypeVar("_Record", Answer, Desk)
_NUMBERED = "anchor"
"""In stored data, a place is `{"anchor": position}`."""


class Resuming:
    """Any thread may call."""

    def __init__(self, keeper: Keeper) -> None:
        self._keeper = keeper

    def desk(self) -> Desk:
        """Without the pages that are gone."""
        for item in self._keeper.current("desk"):
            return _with_only(self._read(Desk, item), lambda place: place.page > 0)
        return Desk()

    def keep_desk(self, desk: Desk) -> None:
        with self._keeper.turn:
            before = self._keeper.current("desk")
            known = {_place(one): one for item in before for one in item.anchors if self._holds(one)}
            for place in {*filter(None, [desk.place, desk.document]), *desk.tray} - known.keys():
                with suppress(Refused):
                    known[place] = self._keeper.follower.anchor(place)
            desk = _with_only(desk, known.__contains__)
            if before or desk != Desk():
                item = _item("desk", desk, known.__getitem__)
                self._keeper.locker.put(replace(item, id=before[0].id if before else None))

    def conversations(self) -> list[KeptConversation]:
        """The latest first."""
        items = self._keeper.current("conversation", "turn")
        turns: dict[int | None, list[Answer]] = {}
        for item in items:
            if item.kind == "turn":
                turns.setdefault(item.parent, []).append(self._read(Answer, item))
        kept = [
            KeptConversation(one.data["key"], tuple(turns[one.id]), one.saved)
            for one in items
            if one.id in turns
        ]
        return sorted(kept, key=lambda conversation: -conversation.changed)

    def conversation(self, key: str) -> tuple[Answer, ...]:
        """Empty if there is none."""
        with self._keeper.turn:
            heads = [one for one in self._keeper.current("conversation") if one.data["key"] == key]
            turns = [turn for head in heads for turn in self._keeper.current("turn", parent=head.id)]
            return tuple(self._read(Answer, turn) for turn in turns)

    def keep_answer(self, conversation: str, answer: Answer) -> None:
        """Refuses one whose pages have left the library, since their folder may just have been forgotten."""
        with self._keeper.turn:
            turn = _item("turn", answer, self._keeper.follower.anchor)
            with self._keeper.changing() as locker:
                keyed = [one for one in locker.items("conversation") if one.data["key"] == conversation]
                head = keyed[0] if keyed else Item("conversation", {"key": conversation})
                head = locker.put(replace(head, saved=time.time()))
                locker.put(replace(turn, parent=head.id))

    def delete(self, keys: list[str]) -> None:
        with self._keeper.changing() as locker:
            locker.delete([one for one in locker.items("conversation") if one.data["key"] in keys])

    def _holds(self, anchor: Anchor) -> bool:
        return self._keeper.follower.holder(anchor) is not None

    def _read(self, kind: type[_Record], item: Item) -> _Record:
        # Another file may have taken the path of a page that is gone, and must not vouch for it when it is sent.
        places = [_place(one) if self._holds(one) else Place(Path(one.path), 0) for one in item.anchors]
        return record(kind, item.data, places)


def _with_only(desk: Desk, is_there: Callable[[Place], bool]) -> Desk:
    place, document = (one if one and is_there(one) else None for one in (desk.place, desk.document))
    return replace(desk, place=place, document=document, tray=tuple(filter(is_there, desk.tray)))


def record(kind: type[_Record], data: dict[str, Any], places: list[Place]) -> _Record:
    """Raises ValueError or LookupError if the data is not of that kind."""

    def filled(value: Any) -> Any:
        if isinstance(value, dict) and value.keys() == {_NUMBERED}:
            return places[value[_NUMBERED]]
        if isinstance(value, dict):
            return {key: filled(one) for key, one in value.items()}
        return [filled(one) for one in value] if isinstance(value, list) else value

    return _adapters()[kind].validate_python(filled(data))


@cache
def _adapters() -> dict[type, Any]:
    from pydantic import TypeAdapter

    return {Answer: TypeAdapter(Answer), Desk: TypeAdapter(Desk)}


def _item(kind: Kind, kept: Answer | Desk, anchor: Callable[[Place], Anchor]) -> Item:
    positions: dict[Place, int] = {}

    def stored(value: Any) -> Any:
        if isinstance(value, Place):
            return {_NUMBERED: positions.setdefault(value, len(positions))}
        if is_dataclass(value):
            return {one.name: stored(getattr(value, one.name)) for one in fields(value)}
        return [stored(one) for one in value] if isinstance(value, tuple | list) else value

    data = stored(kept)
    return Item(kind, data, tuple(map(anchor, positions)))


def _place(anchor: Anchor) -> Place:
    return Place(Path(anchor.path), anchor.page)
