"""The share of indexing that runs in a reader's process."""

import hashlib
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from retrieval.errors import Unopened
from retrieval.indexing.digest import digest_of
from retrieval.read.reader import Reader
from retrieval.records import Clipping, Document, Page, Pixels, ReadPage
from retrieval.store.files import Stat
from retrieval.store.stage import LOOK_PIXELS
from retrieval.text.keys import terms_of_page
from retrieval.text.languages import sample

_PAGES_A_BATCH = 48
_LEAD_IN_CHARACTERS = 400


class Extractor(Reader):
    def digest(self, path: str, stat: Stat, notes_encoding: str) -> bytes:
        """Here too, since a drive that stops answering blocks whoever reads from it."""
        try:
            return digest_of(path, stat, notes_encoding)
        except OSError as error:
            raise Unopened(f"it cannot be opened: {error.strerror}") from error

    def extract(self, path: Path) -> Iterator[Document | list[ReadPage]]:
        try:
            document = self.describe(path)
            yield document
            before = None
            for first in range(1, document.page_count + 1, _PAGES_A_BATCH):
                batch, pages = [], list(self.pages(path, first, _PAGES_A_BATCH))
                around = partial(sample, [page.text for page in pages])
                for page in pages:
                    batch.append(ReadPage(page, *terms_of_page(page.text, around), stretches(page, before)))
                    before = page
                yield batch
        finally:
            self.close()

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


def _look_of(pixels: Pixels) -> bytes:
    return hashlib.sha256(repr(pixels.shape).encode() + pixels.tobytes()).digest()[:16]


def stretches(page: Page, before: Page | None) -> tuple[tuple[int, int, str], ...]:
    """One for each section on the page, led in by its headings and, if it continues, by the end of the page before.

    The document's title is left out: it comes from the first page, whose edit would then re-encode every other.
    """
    sections = _sections(page)
    ends = [start for start, _ in sections[1:]] + [len(page.text)]
    found = []
    for (start, headings), end in zip(sections, ends, strict=True):
        lead_in = [headings]
        if before and start == 0 and (last := _sections(before)[-1])[1] == headings:
            tail = before.text[last[0] :]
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
