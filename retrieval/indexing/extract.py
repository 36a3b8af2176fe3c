"""The share of indexing that runs in a reader's process."""

import hashlib
import pickle
import time
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache, partial
from itertools import chain, takewhile
from pathlib import Path
from typing import NamedTuple, TypeVar

from retrieval.errors import Unopened, Unreadable
from retrieval.indexing.digest import content_digest, digest_of
from retrieval.read.formats import (
    FORMATS,
    MAX_DEPTH,
    MAX_GROWTH,
    MAX_MEMBERS,
    MAX_MESSAGES,
    MAX_UNPACKED,
    MEGABYTE,
    format_of,
)
from retrieval.read.members import Member
from retrieval.read.reader import Reader, check_member, faults, pages_of
from retrieval.records import Clipping, Document, Embedded, Page, Pixels, ReadPage
from retrieval.store.naming import OPENING_PAGES, About, terms_of_file
from retrieval.store.stage import LOOK_PIXELS
from retrieval.store.stats import Stat
from retrieval.text.dates import own_date
from retrieval.text.keys import terms_of_page
from retrieval.text.languages import sample

PAGES_A_BATCH = 48
_MOMENT_SECONDS = 0.2
_LEAD_IN_CHARACTERS = 400
_MEMBERS_A_BATCH, _BYTES_A_BATCH = 1000, 50 * MEGABYTE
_File = TypeVar("_File")


class Listed(NamedTuple):
    """A member, as its container lists it."""

    name: str
    size: int
    modified: float | None
    digest: bytes = b""
    """Empty if it is not of a type that is read, or cannot be unpacked."""
    failure: Unreadable | None = None


class Room(NamedTuple):
    """What one file on disk may unpack to, at all depths together, and how much of that is used."""

    most_members: int
    most_bytes: int
    members: int = 0
    size: int = 0

    @classmethod
    def of(cls, path: str, size: int) -> "Room":
        most = MAX_MESSAGES if format_of(path) == FORMATS[".mbox"] else MAX_MEMBERS
        return cls(most, MAX_UNPACKED + MAX_GROWTH * size)

    def after(self, members: int, size: int) -> "Room":
        used = self._replace(members=self.members + members, size=self.size + size)
        if used.members > self.most_members:
            raise Unreadable(f"too long: the limit is {self.most_members:,} files inside one file")
        if used.size > self.most_bytes:
            limit = self.most_bytes // MEGABYTE
            raise Unreadable(f"too large once unpacked: the limit for this file is {limit:,} MB")
        return used


class Extracted(NamedTuple):
    document: Document
    """With the date that its first page gives it."""
    pages: list[ReadPage]
    """The first batch."""
    terms: str
    """Of the file's name and opening. Empty if OCR may add to that."""
    may_hold: bool

    @property
    def stays_open(self) -> bool:
        return self.may_hold or self.document.page_count > len(self.pages)


class Extractor(Reader):
    def digests(self, files: Sequence[tuple[str, Stat]]) -> list[bytes | Unopened]:
        """Of the first few. Here too, since a drive that stops answering blocks whoever reads from it."""
        found: list[bytes | Unopened] = []
        for path, stat in _for_a_moment(files):
            try:
                found.append(digest_of(path, stat, self._legacy_encoding))
            except OSError as error:
                found.append(Unopened(f"it cannot be opened: {error.strerror}"))
        return found

    def extract(self, files: Sequence[tuple[str, Mapping[str, Embedded]]]) -> list[Extracted | Unreadable]:
        """Takes each with its pictures, and reads the first few: for a moment, or until one stays open."""
        found: list[Extracted | Unreadable] = []
        for name, pictures in _for_a_moment(files):
            self.supply(path := Path(name), pictures)
            try:
                found.append(one := self._extracted(path))
                if one.stays_open:
                    break
            except Unreadable as error:
                found.append(error)
            self.release(path)
        return found

    def open(self, path: Path) -> None:
        with faults():
            self._opened(path)

    def batch(self, path: Path, first: int) -> bytes:
        """A later one, for `unpacked`. It is compressed, so that it costs little memory while it waits."""
        with self._reading(path):
            return zlib.compress(pickle.dumps(self._batch(first)), 1)

    def _extracted(self, path: Path) -> Extracted:
        with self._reading(path) as source:
            document, batch = source.describe(), self._batch(1)
            opening, terms = [read.page for read in batch[:OPENING_PAGES]], ""
            date = (
                own_date(document.date, opening[0].text, opening[0].pictorial) if opening else document.date
            )
            if opening and not any(page.needs_ocr for page in opening):
                terms = terms_of_file(str(path), About.of(document), [page.text for page in opening])
            form = format_of(path)
            may_hold = bool(form and form.holds) and not (
                0 < document.page_count == len(batch) and self._holds_none()
            )
            return Extracted(replace(document, date=date, lock=source.lock), batch, terms, may_hold)

    def _batch(self, first: int) -> list[ReadPage]:
        """Of the file that was opened last."""
        opened = self._open[-1]
        source, before = opened.source, opened.last_page
        if not (before and before.number == first - 1):
            before = next(iter(pages_of(source, first - 1, 1)), None)
        pages = pages_of(source, first, PAGES_A_BATCH)
        batch, around = [], partial(sample, [page.text for page in pages])
        for page in pages:
            batch.append(ReadPage(page, *terms_of_page(page.text, around), stretches(page, before)))
            opened.last_page = before = page
        return batch

    def _holds_none(self) -> bool:
        """A fault is left for `listed` to meet, so that it costs no page."""
        with suppress(Unreadable), faults():
            return not self._open[-1].members
        return False

    def listed(self, path: Path, room: Room | None, ignored: Sequence[str]) -> Iterator[list[Listed]]:
        """Its members, in batches. If it has any it stays open until `release`. Too deep, it has no `room`."""
        stays_open = False
        try:
            with faults():
                members = self._opened(path).members
            wanted = [member for name, member in members.items() if not _ignoring(ignored)(name)]
            if room:
                room.after(len(wanted), sum(one.size for one in wanted if _is_unpacked(path, one)))
            elif wanted:
                raise Unreadable(f"nested too deeply: the limit is {MAX_DEPTH} files inside one another")
            batch, size = [], 0
            for member in wanted:
                batch.append(self._listed(path, member))
                size += member.size
                if len(batch) == _MEMBERS_A_BATCH or size > _BYTES_A_BATCH or member is wanted[-1]:
                    yield batch
                    batch, size = [], 0
            stays_open = bool(wanted)
        finally:
            if not stays_open:
                self.release(path)

    def _listed(self, container: Path, member: Member) -> Listed:
        listed = Listed(member.name, member.size, member.modified)
        if not (form := format_of(f"{container}/{member.name}")):
            return listed
        try:
            with faults():
                check_member(member)
                return listed._replace(
                    digest=content_digest(form, member.size, member.open, self._legacy_encoding)
                )
        except Unreadable as error:
            return listed._replace(failure=error)

    def look(self, path: Path, number: int) -> bytes:
        """Equal for pages that look the same, whatever file they are in."""
        return _look_of(self.render(path, number, LOOK_PIXELS))

    def picture(self, path: Path, number: int, longest: int, look: bytes | None) -> tuple[bytes, Pixels]:
        """The page's look, which the caller may know already, and its pixels."""
        pixels = self.render(path, number, longest)
        return look or (_look_of(pixels) if longest == LOOK_PIXELS else self.look(path, number)), pixels

    def scan(self, path: Path, number: int, look: bytes | None) -> tuple[bytes, list[Clipping]]:
        """As `picture`, with the parts of the page that OCR is to read."""
        return look or self.look(path, number), self.clippings(path, number)


def unpacked(batch: bytes) -> list[ReadPage]:
    return pickle.loads(zlib.decompress(batch))


def _for_a_moment(files: Sequence[_File]) -> Iterator[_File]:
    """At least one."""
    deadline = time.monotonic() + _MOMENT_SECONDS
    return chain(files[:1], takewhile(lambda _: time.monotonic() < deadline, files[1:]))


@lru_cache(maxsize=1)
def _ignoring(rules: Sequence[str]) -> Callable[[str], bool]:
    from retrieval.indexing.scan import Rules  # It is a fifth of a reader's start.

    return Rules(rules).ignores


def _is_unpacked(container: Path, member: Member) -> bool:
    return member.size <= MAX_UNPACKED and format_of(f"{container}/{member.name}") is not None


def _look_of(pixels: Pixels) -> bytes:
    return hashlib.sha256(repr(pixels.shape).encode() + pixels.tobytes()).digest()[:16]


def stretches(page: Page, before: Page | None) -> tuple[tuple[int, int, str], ...]:
    """One for each section on the page, led in by its headings and, if it continues, by the end of the page before.

    The document's title is left out: it comes from the first page, whose edit would then re-encode every other.
    """
    sections = _sections(page)
    ends = [start for start, _ in sections[1:]] + [len(page.text[: page.unseen_from])]
    found = []
    for (start, headings), end in zip(sections, ends, strict=True):
        lead_in = [headings]
        if before and start == 0 and (last := _sections(before)[-1])[1] == headings:
            tail = before.text[last[0] : before.unseen_from]
            if len(tail) > _LEAD_IN_CHARACTERS:
                tail = (
                    tail[-_LEAD_IN_CHARACTERS:].split(maxsplit=1)[-1]
                    if tail[-_LEAD_IN_CHARACTERS:].strip()
                    else ""
                )
            lead_in.append(tail.strip())
        if page.needs_ocr or page.text[start:end].strip():
            found.append((start, end, "\n".join(filter(None, lead_in))))
    return tuple(found)


def _sections(page: Page) -> list[tuple[int, str]]:
    return list(page.sections) if page.sections and page.sections[0][0] == 0 else [(0, ""), *page.sections]
