"""The one way into the readers. It runs in a child process, because parsers hang and crash."""

import errno
import importlib
import logging
import os
import stat
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from itertools import accumulate
from pathlib import Path

from retrieval import passwords, unpacked
from retrieval.errors import Locked, Unopened, Unreadable
from retrieval.paths import on_disk
from retrieval.read.formats import FORMATS, MAX_PAGES, MAX_RENDER, MAX_UNPACKED, MEGABYTE, format_of, suffix
from retrieval.read.members import Member
from retrieval.read.source import Container, Source
from retrieval.records import (
    Box,
    Caption,
    Clipping,
    Document,
    Embedded,
    Heading,
    Link,
    Page,
    Pixels,
    Place,
    Word,
)
from retrieval.text.display import plain

log = logging.getLogger(__name__)


@dataclass
class _Open:
    path: Path
    source: Source
    copy: Path | None
    """Where a member was unpacked."""
    last_page: Page | None = None
    """Of those that indexing has read. It leads in to the next."""

    @cached_property
    def members(self) -> dict[str, Member]:
        return self.source.named_members()

    def member_towards(self, path: Path) -> Member:
        """The one that is at this path, or holds what is."""
        names = path.parts[len(self.path.parts) :]
        for name in accumulate(names, lambda folder, name: f"{folder}/{name}"):
            if name in self.members:
                return self.members[name]
        raise Unreadable(f"it is no longer in {plain(self.path.name)}")


class Reader:
    """Keeps the last file open while it is unchanged, with its containers if it is a member.

    Whatever cannot be read raises `Unreadable`. Members are unpacked in `home`, the index folder.
    """

    def __init__(self, legacy_encoding: str = "", home: Path | None = None) -> None:
        self._legacy_encoding, self._home = legacy_encoding, home
        self._open: list[_Open] = []
        """Each holds the next."""
        self._identity: tuple[object, ...] = ()
        self._supplied: dict[Path, Mapping[str, Embedded]] = {}

    def supply(self, path: Path, pictures: Mapping[str, Embedded]) -> None:
        """Says from now on which file each of a note's `Document.embedded` means. It shows no others."""
        if pictures:
            self._supplied[path] = pictures
        elif self._supplied:
            self._supplied.pop(path, None)

    def describe(self, path: Path) -> Document:
        with self._reading(path) as source:
            return replace(source.describe(), lock=source.lock)

    def pages(self, path: Path, first: int, count: int) -> list[Page]:
        """Stops at the last page. A page that cannot be parsed comes back empty, for OCR to try."""
        with self._reading(path) as source:
            return pages_of(source, first, count)

    def words(self, path: Path, number: int) -> tuple[Word, ...]:
        with self._reading(path, number) as source:
            return source.words(number)

    def render(self, path: Path, number: int, longest: int, region: Box | None = None) -> Pixels:
        """For the stages: the page, or a region of it, with `longest` pixels on its longest side."""
        with self._reading(path, number) as source:
            return source.render(number, *_view(longest, region))

    def show(
        self, path: Path, number: int, longest: int, region: Box | None = None, dark: bool = False
    ) -> Pixels:
        """As `render`, in its true colours."""
        with self._reading(path, number) as source:
            render = source.render_dark if dark else partial(source.render, as_printed=False)
            return render(number, *_view(longest, region))

    def outline(self, path: Path) -> tuple[Heading, ...]:
        with self._reading(path) as source:
            return source.outline()

    def top_of(self, path: Path, number: int, title: str) -> float:
        with self._reading(path, number) as source:
            return source.top_of(number, title)

    def links(self, path: Path, number: int) -> tuple[Link, ...]:
        with self._reading(path, number) as source:
            return source.links(number)

    def mentions(self, path: Path) -> list[tuple[int, str, str]]:
        with self._reading(path) as source:
            return source.mentions()

    def clippings(self, path: Path, number: int) -> list[Clipping]:
        """What OCR is to read. A page that cannot be parsed is tried whole."""
        with self._reading(path, number) as source:
            try:
                return source.clippings(number)
            except Exception:
                return source.as_scan(number)

    def export(self, places: Sequence[Place], captions: Sequence[Caption] = ()) -> bytes:
        """The pages as one PDF. Each caption is set under its page, and is its bookmark."""
        import pymupdf

        from retrieval.read.captions import add_captions

        if not places:
            raise Unreadable("there are no pages to export")
        with pymupdf.open() as target:
            for place in places:
                with self._reading(place.path, place.page) as source:
                    source.export(place.page, target)
            add_captions(target, captions)
            return target.tobytes(garbage=4, deflate=True)

    def hand_out(self, path: Path) -> Path:
        """A copy of a member for another program."""
        with faults():
            member = self._member_at(path)
            check_member(member)
            with member.open() as content:
                return unpacked.hand_out(self._home, path.name, content)

    def release(self, path: Path) -> None:
        """Closes it and its members. Its containers stay open."""
        self._close_while(lambda one: _is_within(one.path, path))

    def close(self) -> None:
        self._close_while(lambda one: True)

    def _close_while(self, unwanted: Callable[[_Open], bool]) -> None:
        while self._open and unwanted(self._open[-1]):
            last = self._open.pop()
            last.source.close()
            if last.copy:
                unpacked.discard(last.copy)

    @contextmanager
    def _reading(self, path: Path, number: int | None = None) -> Iterator[Source]:
        with faults():
            source = self._opened(path).source
            source.supply(self._supplied.get(path, {}))
            if source.page_count > MAX_PAGES:
                raise Unreadable(f"too long: {source.page_count:,} pages, and the limit is {MAX_PAGES:,}")
            if not source.page_count and not isinstance(source, Container):
                raise Unreadable("damaged or incomplete: it has no pages")
            if number is not None and not 1 <= number <= source.page_count:
                raise Unreadable(f"there is no page {number}: the last is {source.page_count}")
            yield source

    def _opened(self, path: Path) -> _Open:
        self._open_towards(path)
        if self._open[-1].path != path:
            self._unpack(self._member_within(path))
        return self._open[-1]

    def _member_at(self, path: Path) -> Member:
        """Opens all of its containers."""
        self.release(path)
        self._open_towards(path)
        return self._member_within(path)

    def _member_within(self, path: Path) -> Member:
        """Goes on from the container that is open."""
        while True:
            member = self._open[-1].member_towards(path)
            if len(self._open[-1].path.parts) + member.name.count("/") + 1 == len(path.parts):
                return member
            self._unpack(member)

    def _open_towards(self, path: Path) -> None:
        """Leaves open only what is at this path or holds it, and at least the file on disk."""
        is_inside = self._open and _is_within(path, self._open[0].path) and self._open[0].path.is_file()
        outer = self._open[0].path if is_inside else on_disk(path)
        found = outer.stat()
        identity = (outer, found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns)
        self._close_while(lambda one: identity != self._identity or not _is_within(path, one.path))
        if not self._open:
            if not stat.S_ISREG(found.st_mode):
                raise Unreadable("not a regular file")
            self._open.append(_Open(outer, self._source(outer, found.st_size), None))
            self._identity = identity

    def _unpack(self, member: Member) -> None:
        check_member(member)
        path = self._open[-1].path / member.name
        with member.open() as content:
            copy = unpacked.write(self._home, suffix(path), content)
        try:
            self._open.append(_Open(path, self._source(copy, member.size), copy))
        except BaseException:
            unpacked.discard(copy)
            raise

    def _source(self, file: Path, size: int) -> Source:
        form = format_of(file)
        if not form:
            raise Unreadable("not a format that Pinleaf reads")
        if not size and form != FORMATS[".mbox"]:
            raise Unreadable("the file is empty")
        _check_size(size, form.max_bytes, "this format")
        kind = _imported(form.reader)
        try:
            return kind(file, self._legacy_encoding)
        except Locked as error:
            if not (self._home and (password := passwords.recall(self._home, error.lock))):
                raise
        return kind(file, self._legacy_encoding, password)


@cache
def _imported(reader: str) -> Callable[..., Source]:
    module, name = reader.split(":")
    return getattr(importlib.import_module(f"retrieval.read.{module}"), name)


def _view(longest: int, region: Box | None) -> tuple[int, Box]:
    return min(max(longest, 1), MAX_RENDER), region or (0.0, 0.0, 1.0, 1.0)


def _is_within(path: Path, container: Path) -> bool:
    """As `is_relative_to`, which takes as long as opening a note."""
    return f"{path}{os.sep}".startswith(f"{container}{os.sep}")


def check_member(member: Member) -> None:
    _check_size(member.size, MAX_UNPACKED, "a file inside another")


def _check_size(size: int, limit: int, what: str) -> None:
    if size > limit:
        megabytes = -(-size // MEGABYTE)
        raise Unreadable(f"too large: {megabytes:,} MB, and the limit for {what} is {limit // MEGABYTE:,} MB")


@contextmanager
def faults() -> Iterator[None]:
    """Turns all that a bad file makes a parser raise into `Unreadable`."""
    try:
        yield
    except (Unreadable, ImportError):
        raise
    except RecursionError as error:
        raise Unreadable("nested too deeply") from error
    except MemoryError as error:
        raise Unreadable("too large for this machine's memory") from error
    except Exception as error:  # Each parser has exceptions of its own for a malformed file.
        if isinstance(error, OSError) and error.errno == errno.ENOSPC:
            raise Unopened("there is no room on the disk to unpack it") from error
        if isinstance(error, OSError) and error.strerror:
            raise Unreadable(error.strerror.lower()) from error
        log.info("Reading failed", exc_info=True)
        raise Unreadable(f"damaged: {error}") from error
    except BaseException as error:
        if type(error).__name__ != "PanicException":  # How a parser written in Rust gives up.
            raise
        raise Unreadable(f"damaged: {error}") from error


def pages_of(source: Source, first: int, count: int) -> list[Page]:
    return [
        _page(source, number) for number in range(max(first, 1), min(first + count, source.page_count + 1))
    ]


def _page(source: Source, number: int) -> Page:
    try:
        return source.page(number)
    except Exception:
        log.warning("Page %d could not be parsed", number, exc_info=True)
        return Page(number, "", needs_ocr=True)
