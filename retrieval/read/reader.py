"""The one way into the readers. It runs in a child process, because parsers hang and crash."""

import importlib
import logging
import stat
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from retrieval.errors import Unreadable
from retrieval.kept import Caption
from retrieval.read.formats import FORMATS, MAX_PAGES, MAX_RENDER, MEGABYTE
from retrieval.reading import Heading, Link
from retrieval.records import Box, Clipping, Document, Page, Pixels, Place, Word

if TYPE_CHECKING:
    from retrieval.read.source import Source

log = logging.getLogger(__name__)


class Reader:
    """Keeps the last file open while it is unchanged. Whatever cannot be read raises `Unreadable`."""

    def __init__(self, legacy_encoding: str = "") -> None:
        self._legacy_encoding = legacy_encoding
        self._source: Source | None = None
        self._identity: tuple[object, ...] = ()

    def describe(self, path: Path) -> Document:
        with self._reading(path) as source:
            return source.describe()

    def pages(self, path: Path, first: int, count: int) -> list[Page]:
        """Stops at the last page. A page that cannot be parsed comes back empty, for OCR to try."""
        with self._reading(path) as source:
            numbers = range(max(first, 1), min(first + count, source.page_count + 1))
            return [_page(source, number) for number in numbers]

    def words(self, path: Path, number: int) -> tuple[Word, ...]:
        with self._reading(path, number) as source:
            return source.words(number)

    def render(
        self, path: Path, number: int, longest: int, region: Box | None = None, dark: bool = False
    ) -> Pixels:
        """The page, or a region of it, with `longest` pixels on its longest side, up to `MAX_RENDER`."""
        with self._reading(path, number) as source:
            render = source.render_dark if dark else source.render
            return render(number, min(max(longest, 1), MAX_RENDER), region or (0.0, 0.0, 1.0, 1.0))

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

    def close(self) -> None:
        if self._source:
            self._source.close()
        self._source, self._identity = None, ()

    @contextmanager
    def _reading(self, path: Path, number: int = 1) -> Iterator["Source"]:
        try:
            source = self._opened(path)
            if source.page_count > MAX_PAGES:
                raise Unreadable(f"too long: {source.page_count:,} pages, and the limit is {MAX_PAGES:,}")
            if not source.page_count:
                raise Unreadable("damaged or incomplete: it has no pages")
            if not 1 <= number <= source.page_count:
                raise Unreadable(f"there is no page {number}: the last is {source.page_count}")
            yield source
        except (Unreadable, ImportError):
            raise
        except RecursionError as error:
            raise Unreadable("nested too deeply") from error
        except MemoryError as error:
            raise Unreadable("too large for this machine's memory") from error
        except Exception as error:  # Each parser has exceptions of its own for a malformed file.
            if isinstance(error, OSError) and error.strerror:
                raise Unreadable(error.strerror.lower()) from error
            log.info("Reading failed", exc_info=True)
            raise Unreadable(f"damaged: {error}") from error

    def _opened(self, path: Path) -> "Source":
        found = path.stat()
        identity = (path, found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns)
        if self._source and identity == self._identity:
            return self._source
        self.close()
        form = FORMATS.get(path.suffix.lower())
        if not form:
            raise Unreadable("not a format that Pinleaf reads")
        if not stat.S_ISREG(found.st_mode):
            raise Unreadable("not a regular file")
        if not found.st_size:
            raise Unreadable("the file is empty")
        if found.st_size > form.max_bytes:
            size, limit = -(-found.st_size // MEGABYTE), form.max_bytes // MEGABYTE
            raise Unreadable(f"too large: {size:,} MB, and the limit for this format is {limit:,} MB")
        module, name = form.reader.split(":")
        kind = getattr(importlib.import_module(f"retrieval.read.{module}"), name)
        source: Source = kind(path, self._legacy_encoding)
        self._source, self._identity = source, identity
        return source


def _page(source: "Source", number: int) -> Page:
    try:
        return source.page(number)
    except Exception:
        log.warning("Page %d could not be parsed", number, exc_info=True)
        return Page(number, "", needs_ocr=True)
