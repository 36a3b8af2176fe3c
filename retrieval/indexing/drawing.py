"""Draws indexed pages for the stages that take pictures, on every core."""

import os
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

from retrieval.errors import Unreadable
from retrieval.indexing.extract import Extractor
from retrieval.indexing.reading import READ_SECONDS
from retrieval.process.child import Child, Recipe
from retrieval.records import Clipping, Pixels
from retrieval.settings import Settings
from retrieval.store.catalog import Catalog
from retrieval.store.ids import document_of, number_of

_MOST_PROCESSES = 4
_Drawn = TypeVar("_Drawn")
_Draw = Callable[[Extractor, Path, int], _Drawn]


class OutOfReach(Exception):
    """A document's file is offline, or has changed since it was read."""

    def __init__(self, document: int) -> None:
        self.document = document


class Drawing:
    def __init__(self, home: Path, catalog: Catalog, settings: Settings) -> None:
        self._catalog = catalog
        count = min(settings.index_cores or os.cpu_count() or 1, _MOST_PROCESSES)
        recipe = Recipe(Extractor, settings.notes_encoding, home)
        self._children = [Child(recipe, background=True, idle=30) for _ in range(count)]

    def looks(self, pages: Sequence[int]) -> dict[int, bytes]:
        return self._each(pages, lambda reader, path, page: reader.look(path, number_of(page)))

    def pictures(self, looks: Mapping[int, bytes | None], longest: int) -> dict[int, tuple[bytes, Pixels]]:
        """Takes each page with its look if that is known, and gives its look and pixels."""
        return self._each(
            [*looks], lambda reader, path, page: reader.picture(path, number_of(page), longest, looks[page])
        )

    def scans(self, looks: Mapping[int, bytes | None]) -> dict[int, tuple[bytes, list[Clipping]]]:
        return self._each(
            [*looks], lambda reader, path, page: reader.scan(path, number_of(page), looks[page])
        )

    def close(self) -> None:
        for child in self._children:
            child.close()

    def _each(self, pages: Sequence[int], draw: _Draw[_Drawn]) -> dict[int, _Drawn]:
        count = len(self._children)

        def share(first: int) -> dict[int, _Drawn]:
            return {page: self._one(self._children[first], page, draw) for page in pages[first::count]}

        with ThreadPoolExecutor(count, thread_name_prefix="drawing") as pool:
            return {page: one for drawn in pool.map(share, range(count)) for page, one in drawn.items()}

    def _one(self, child: Child[Extractor], page: int, draw: _Draw[_Drawn]) -> _Drawn:
        document = document_of(page)
        pictures = self._catalog.embeds.files_of(document)
        present = {address: file for address, file in pictures.items() if file}
        for file in self._catalog.files.holding([document]).get(document, []) if present == pictures else ():
            if file.unchanged():
                try:
                    if pictures:
                        child.remote(READ_SECONDS).supply(file.path, present)
                    drawn = draw(child.remote(READ_SECONDS), file.path, page)
                except Unreadable:
                    if file.unchanged():
                        raise
                    continue
                if file.unchanged():
                    return drawn
        raise OutOfReach(document)
