"""Reads files and their members through a reader's process, many in a call. After a fault each gets its own."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple, TypeVar

from retrieval.errors import ChildFailed, Crashed, TimedOut, Unreadable
from retrieval.indexing.extract import PAGES_A_BATCH, Extracted, Extractor, Listed, Room, unpacked
from retrieval.indexing.sharing import Sharing
from retrieval.process.child import Child
from retrieval.read.formats import FORMATS, MAX_DEPTH, format_of
from retrieval.records import Document, ReadPage
from retrieval.settings import Settings
from retrieval.store.catalog import Catalog
from retrieval.store.embeds import ShownPicture, digest_with
from retrieval.store.members import UNREAD
from retrieval.store.stats import Stat

READ_SECONDS = 90
"""For each batch of pages, and for hashing or listing each `_BYTES_HASHED`."""
FRESH_FILES = 20
"""A change of up to this many files is the user at work, and goes ahead of the backlog."""
_BYTES_HASHED = 20_000_000
FILES_AT_ONCE = 250
_SHARE_TOGETHER = 0.1
"""Of its time that a file has in a call with others."""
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
    terms: str = ""
    failure: ChildFailed | Unreadable | None = None
    looks: Sequence[tuple[int, bytes]] = ()
    """Of some pages, by number."""
    members: frozenset[str] | None = None
    """The paths of all that it holds, once each has been read."""
    pictures: Mapping[str, ShownPicture] = MappingProxyType({})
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
            yield unpacked(batch) if isinstance(batch, bytes) else batch


class Readings:
    def __init__(
        self, catalog: Catalog, settings: Settings, reader: Child[Extractor], sharing: Sharing
    ) -> None:
        self._catalog, self._settings, self._reader, self._sharing = catalog, settings, reader, sharing
        self._room = Room(0, 0)
        """Of the file on disk that is being read."""

    def hashed(self, files: Sequence[Reading]) -> list[Reading]:
        """The first few, so that a slow or dead drive keeps no other files waiting."""
        found: list[bytes | Unreadable | ChildFailed] = []
        if len(files) > 1:
            with suppress(ChildFailed):
                found += self._digests(files, _SHARE_TOGETHER)
        for file in () if found else files:
            found += _each([file], self._digests)
            if isinstance(found[-1], ChildFailed):
                break
        return [
            file._replace(digest=one) if isinstance(one, bytes) else file._replace(failure=one)
            for file, one in zip(files, found, strict=False)
        ]

    def of(self, hashed: Sequence[Reading]) -> Iterator[Reading]:
        """A container comes before its members, marked as unread, and again after them.

        So a reading that is broken off is taken up again, and passes over the members that were stored.
        """
        for own, may_hold in self._with_pages(hashed):
            if may_hold:
                self._room = Room.of(own.path, own.stat.size)
            yield from self._with_members(own, may_hold, depth=1)

    def _digests(self, files: Sequence[Reading], share: float) -> Sequence[bytes | Unreadable]:
        remote = self._reader.remote(share * _seconds(files[0]))
        return remote.digests([(file.path, file.stat) for file in files])

    def _with_pages(self, files: Sequence[Reading]) -> Iterator[tuple[Reading, bool]]:
        """Each with whether it may have members. Only what the catalog lacks is read."""
        extract = partial(_extract, self._reader)
        for at in range(0, len(files), FILES_AT_ONCE):
            some = files[at : at + FILES_AT_ONCE]
            addresses = self._catalog.embeds.addresses(one.digest for one in some if one.digest)
            pictured = [self._with_pictures(one, addresses.get(one.digest, ())) for one in some]
            known = {b"", *self._catalog.documents.find(one.digest for one in pictured)}
            extracted = _each([one for one in pictured if one.digest not in known], extract)
            for bare, own in zip(some, pictured, strict=True):
                if own.digest in known:
                    yield own, True
                    continue
                found = next(extracted)
                if isinstance(found, Extracted) and bare.digest not in addresses:
                    own = self._with_pictures(bare, found.document.embedded)
                    if own.pictures:  # Its pages depend on them, and they were not known until now.
                        (found,) = _each([own], extract)
                yield self._with_content(own, found), isinstance(found, Extracted) and found.may_hold

    def _with_pictures(self, own: Reading, addresses: Sequence[str]) -> Reading:
        form = format_of(own.path) if addresses and not own.inside else None
        if not form or form.kind not in ("note", "web") or form.holds:
            return own
        pictures = self._catalog.embeds.resolve(own.path, addresses, self._settings.folders)
        return own._replace(digest=digest_with(own.digest, pictures), pictures=pictures)

    def _with_content(self, own: Reading, found: Extracted | ChildFailed | Unreadable) -> Reading:
        if not isinstance(found, Extracted):
            return own._replace(digest=b"", failure=found)
        try:
            later = self._later_batches(own, found.document.page_count)
            own = own._replace(document=found.document, batches=(found.pages, *later), terms=found.terms)
            looks = self._looks(own)
            own = own._replace(looks=looks) if looks else own
        except (ChildFailed, Unreadable) as error:
            own = own._replace(digest=b"", failure=error)
        if own.failure or (not found.may_hold and (found.stays_open or own.looks)):
            self._release(own)
        return own

    def _later_batches(self, own: Reading, pages: int) -> list[bytes]:
        if pages <= PAGES_A_BATCH:
            return []
        path = Path(own.path)
        tasks = [partial(_batch, path, first) for first in range(1 + PAGES_A_BATCH, pages + 1, PAGES_A_BATCH)]
        # Any other is parsed whole when it is opened, or would be unpacked again.
        if format_of(path) == FORMATS[".pdf"] and not own.inside:
            return self._sharing.run(self._reader, path, READ_SECONDS, tasks)
        return [task(self._reader) for task in tasks]

    def _with_members(self, own: Reading, may_hold: bool, depth: int) -> Iterator[Reading]:
        form = format_of(own.path)
        listed: list[Listed] = []
        if not (form and form.holds):
            yield own
            return
        if may_hold and not own.failure:
            try:
                listed = self._listed(own, depth)
            except (ChildFailed, Unreadable) as error:
                own = own._replace(failure=error)
        members = [self._member(own, one) for one in listed]
        known = self._catalog.members.digests(own.path) if members else {}
        changed = [one for one in members if one.failure or known.get(one.path) != one.digest]
        if changed:
            yield own._replace(stat=own.stat._replace(changed=UNREAD))
            if own.fresh and len(changed) <= FRESH_FILES:
                changed = [member._replace(fresh=True) for member in changed]
            for member, holds in self._with_pages(changed):
                yield from self._with_members(member, holds, depth + 1)
        if members:
            self._release(own)
        yield own._replace(members=frozenset(member.path for member in members))

    def _release(self, own: Reading) -> None:
        if self._reader.running:
            with suppress(ChildFailed):
                self._reader.remote(READ_SECONDS).release(Path(own.path))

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

    def _looks(self, own: Reading) -> list[tuple[int, bytes]]:
        """Of the scans in a file that is read again, so that what OCR read in them is never missing."""
        # That a short file has none is quicker to tell than what it held before.
        if len(own.batches) == 1 and not any(_scans(own)):
            return []
        path, looks = Path(own.path), []
        before = self._catalog.files.at(path)
        if before and before.document and self._catalog.documents.has_recognised(before.document):
            with suppress(ChildFailed, Unreadable):  # The worker meets the same fault, and reports it.
                for number in _scans(own):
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


def _each(
    files: Sequence[Reading], call: Callable[[Sequence[Reading], float], Sequence[_Result]]
) -> Iterator[_Result | ChildFailed]:
    """`call` takes files and a share of their time, and answers for the first few. Only a file alone is blamed."""
    done = 0
    with suppress(ChildFailed):
        while done + 1 < len(files):
            answers = call(files[done:], _SHARE_TOGETHER)
            done += len(answers)
            yield from answers
    for file in files[done:]:
        try:
            yield from _twice(partial(call, [file], 1))
        except ChildFailed as error:
            yield error


def _extract(
    reader: Child[Extractor], files: Sequence[Reading], share: float
) -> list[Extracted | Unreadable]:
    return reader.remote(share * READ_SECONDS).extract(
        [(file.path, {address: one.file for address, one in file.pictures.items()}) for file in files]
    )


def _batch(path: Path, first: int, reader: Child[Extractor]) -> bytes:
    return _twice(lambda: reader.remote(READ_SECONDS).batch(path, first))


def _scans(own: Reading) -> Iterator[int]:
    return (read.page.number for batch in own.pages() for read in batch if read.page.needs_ocr)
