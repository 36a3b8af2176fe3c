"""The names of boards and saved searches, which match whatever their case."""

import unicodedata
from collections.abc import Iterable

from retrieval.errors import Refused
from retrieval.store.locker import Item
from retrieval.text.display import plain

LONGEST_NAME, LONGEST_TEXT = 200, 20_000


def tidy(name: str) -> str:
    name = unicodedata.normalize("NFC", plain(" ".join(name.split())))
    if not 0 < len(name) <= LONGEST_NAME:
        raise Refused(f"A name has from 1 to {LONGEST_NAME} characters.")
    return name


def limited(text: str, what: str) -> str:
    if len(text) > LONGEST_TEXT:
        raise Refused(f"{what} may have up to {LONGEST_TEXT:,} characters.")
    return text.strip().encode(errors="replace").decode()


def named(items: Iterable[Item], name: str) -> Item | None:
    wanted = tidy(name).casefold()
    return next((item for item in items if item.data["name"].casefold() == wanted), None)


def required(items: Iterable[Item], name: str, what: str) -> Item:
    if item := named(items, name):
        return item
    raise Refused(f"There is no {what} named “{plain(name)}”.")
