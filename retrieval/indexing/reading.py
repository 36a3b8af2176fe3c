"""Reads one file and its members through a reader's process, a call for each, so that only a bad one is blamed."""

import os
import pickle
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from types import MappingProxyType
from typing import Any, NamedTuple, TypeVar

from retrieval.errors import ChildFailed, Crashed, TimedOut, Unreadable
from retrieval.indexing.extract import Extractor, Listed, Room
from retrieval.process.child import Child
from retrieval.read.formats import MAX_DEPTH, format_of
from retrieval.records import Document, ReadPage
from retrieval.settings import Settings
from retrieval.store.catalog import Catalog
from retrieval.store.embeds import Shown, digest_with
from retrieval.store.members import UNREAD
from retrieval.store.stats import Stat

READ_SECONDS = 90
"""For each batch of pages, and for hashing or listing each `_BYTES_HASHED`."""
FRESH_FILES = 20
"""A change of up to this many files is the user at work, and goes ahead of the backlog."""
_BYTES_HASHED = 20_000_000
_PLAIN_BATCHES = 10
_Result = TypeVar("_Result")


class Reading(NamedTuple):
    path: str
    stat: Stat
    fresh: bool
    inside: int = 0
    """How many names its path has after that of the file on disk."""
    digest: bytes = b""
    """Empty for a member of a type that is not read."""
    document: Document | None = None
    """None where the catalog has this content already."""
    batches: Sequence[list[ReadPage] | bytes] = ()
    """A long document's later ones are compressed, so that it costs little memory while it waits."""
    failure: ChildFailed | Unreadable | None = None
    looks: Sequence[tuple[int, bytes]] = ()
    """Of some pages, by number."""
    members: frozenset[str] | None = None
    """The paths of all that it holds, once each has been read."""
    pictures: Mapping[str, Shown] = MappingProxyType({})
    """Those that a note shows from other files, by address."""

    @property
    def problem(self) -> str | None:
        if isinstance(self.failure, Crashed | TimedOut):
            return f"reading it {self.failure}"
        return str(self.failure) if self.failure else None

    @property
    def is_last(self) -> bool:
        return not self.inside and self.stat.changed != UNREAD

    def pages(self) -> Iterator[list[ReadPage]]:
        for batch in self.batches:
            yield pickle.loads(zlib.decompress(batch)) if isinstance(batch, bytes) else batch


class Readings:
    """Of one file on disk."""

    def __init__(self, catalog: Catalog, settings: Settings, reader: Child[Extractor], file: Reading) -> None:
        self._catalog, self._settings, self._reader, self._file = catalog, settings, reader, file
        self._room = Room.of(file.path, file.stat.size)

    def __iter__(self) -> Iterator[Reading]:
        """A container comes before its members, marked as unread, and again after them.

        So a reading that is broken off is taken up again, and passes over the members that were stored.
        """
        file, encoding = self._file, self._settings.notes_encoding
        try:
            digest = _twice(
                lambda: self._reader.remote(_seconds(file)).digest(file.path, file.stat, encoding)
            )
            file = _twice(partial(self._with_pictures, file._replace(digest=digest)))
        except (ChildFailed, Unreadable) as error:
            yield file._replace(failure=error, members=frozenset())
        else:
            yield from self._with_members(file, depth=1)

    def _with_pictures(self, own: Reading) -> Reading:
        form, embeds = format_of(own.path), self._catalog.embeds
        if not form or form.kind not in ("note", "web") or form.holds:
            return own
        reader, path = self._reader.remote(READ_SECONDS), Path(own.path)
        addresses: Sequence[str] | None = embeds.addresses(own.digest)
        if addresses is None:
            addresses = reader.describe(path).embedded
        if pictures := embeds.resolve(own.path, addresses, self._settings.folders):
            own = own._replace(digest=digest_with(own.digest, pictures), pictures=pictures)
        if addresses:
            reader.supply(path, {address: one.file for address, one in pictures.items()})
        return own

    def _with_members(self, own: Reading, depth: int) -> Iterator[Reading]:
        form = format_of(own.path)
        listed: list[Listed] = []
        if own.digest:
            own = self._with_pages(own)
        if not (form and form.holds):
            yield own
            return
        if not own.failure:
            try:
                listed = self._listed(own, depth)
            except (ChildFailed, Unreadable) as error:
                own = own._replace(failure=error)
        members = [self._member(own, one) for one in listed]
        known = self._catalog.members.digests(own.path) if members else {}
        changed = [one for one in members if one.failure or known.get(one.path) != one.digest]
        if changed:
            yield own._replace(stat=own.stat._replace(changed=UNREAD))
        for member in changed:
            fresh = own.fresh and len(changed) <= FRESH_FILES
            yield from self._with_members(member._replace(fresh=fresh), depth + 1)
        if members and self._reader.running:
            with suppress(ChildFailed):
                self._reader.remote(READ_SECONDS).release(Path(own.path))
        yield own._replace(members=frozenset(member.path for member in members))

    def _member(self, container: Reading, listed: Listed) -> Reading:
        names = listed.name.split("/")
        modified = container.stat.modified if listed.modified is None else listed.modified * 1e9
        return Reading(
            os.path.join(container.path, *names),
            Stat(listed.size, modified, container.stat.changed, ""),
            fresh=False,
            inside=container.inside + len(names),
            digest=listed.digest,
            failure=listed.failure,
        )

    def _listed(self, own: Reading, depth: int) -> list[Listed]:
        room = self._room if depth <= MAX_DEPTH else None
        rules = self._settings.index_ignore
        batches = _twice(lambda: list(self._reader.remote(_seconds(own)).listed(Path(own.path), room, rules)))
        listed = [one for batch in batches for one in batch]
        self._room = self._room.after(len(listed), sum(one.size for one in listed if one.digest))
        return listed

    def _with_pages(self, own: Reading) -> Reading:
        if self._catalog.documents.find(own.digest):
            return own
        try:
            document, *batches = _twice(lambda: _extract(self._reader, Path(own.path)))
        except (ChildFailed, Unreadable) as error:
            return own._replace(digest=b"", failure=error)
        own = own._replace(document=document, batches=batches)
        return own._replace(looks=self._looks(own))

    def _looks(self, own: Reading) -> list[tuple[int, bytes]]:
        """Of the scans in a file that is read again, so that what OCR read in them is never missing."""
        path, looks = Path(own.path), []
        scans = [read.page.number for batch in own.pages() for read in batch if read.page.needs_ocr]
        before = self._catalog.files.at(path) if scans else None
        if before and before.document and self._catalog.documents.has_recognised(before.document):
            with suppress(ChildFailed, Unreadable):  # The worker meets the same fault, and reports it.
                for number in scans:
                    looks.append((number, self._reader.remote(READ_SECONDS).look(path, number)))
        return looks


def _seconds(file: Reading) -> float:
    return READ_SECONDS * (1 + file.stat.size // _BYTES_HASHED)


def _twice(call: Callable[[], _Result]) -> _Result:
    """A crash may have come from outside, so it gets another try at once."""
    try:
        return call()
    except TimedOut:
        raise
    except ChildFailed:
        return call()


def _extract(reader: Child[Extractor], path: Path) -> list[Any]:
    """The document, then its pages in batches."""
    return [
        part if count <= _PLAIN_BATCHES else zlib.compress(pickle.dumps(part), 1)
        for count, part in enumerate(reader.remote(READ_SECONDS).extract(path))
    ]
