"""Ties an anchor to a page, and finds that page again after its file is renamed, moved or edited."""

import hashlib
import os
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from retrieval.errors import Refused, Unreadable
from retrieval.keep import likeness
from retrieval.keep.likeness import OTHER_FILE, SAME_FILE, Clues, Find
from retrieval.records import Place
from retrieval.search.viewer import Viewer
from retrieval.store.catalog import Catalog
from retrieval.store.locker import Anchor
from retrieval.store.whereabouts import Holder
from retrieval.text.display import plain

_AROUND = 100
"""Pages on each side from which a page is told apart."""
_LOOK_PIXELS, _MOST_LOOKS = 64, 200
_MOST_PAGES = 2000
"""Of other files, searched for a page whose file was both renamed and edited."""


class Follower:
    """For one thread at a time."""

    def __init__(self, catalog: Catalog, viewer: Viewer) -> None:
        self._catalog, self._viewer = catalog, viewer
        self._whereabouts = catalog.whereabouts
        self._pairs_of = lru_cache(maxsize=2 * _MOST_PAGES)(likeness.compact_pairs_of)
        # A page that is gone is asked for again and again, in the same document.
        self._found_in = lru_cache(maxsize=4096)(self._search)

    def anchor(self, place: Place) -> Anchor:
        """Refuses a page that is not in the library."""
        self._viewer.page(place)
        file = self._catalog.files.at(place.path)
        if not (file and (holder := self._whereabouts.at(str(file.path)))):
            raise Refused(f"{plain(place.path)} is not in the library.")
        return self._tied(holder, place.page)

    def holder(self, anchor: Anchor) -> Holder | None:
        """None unless the catalog has the page where the anchor says."""
        holder = self._whereabouts.at(anchor.path)
        return holder if holder and holder.digest == anchor.digest else None

    def follow(self, anchor: Anchor, quote: str = "", all_read: bool = False, wander: bool = False) -> Anchor:
        """A page counts as missed only once `all_read`. At that moment, with `wander`, new files are searched too."""
        if holder := self.holder(anchor):
            return (
                anchor
                if anchor.seen is not None and anchor.inode == holder.inode
                else self._moved(anchor, holder)
            )
        for holder in self._candidates(anchor):
            if holder.digest == anchor.digest:
                return self._moved(anchor, holder)
            if found := self._found_in(holder, anchor.clues, anchor.page, SAME_FILE, quote):
                return self._tied(holder, found.number)
        if not anchor.inode and (imported := self._in_a_namesake(anchor)):
            return imported
        if not all_read:
            return anchor
        return (self._among_new_files(anchor, quote) if wander else None) or replace(anchor, seen=None)

    def rest(self) -> None:
        """Frees the text that it has read."""
        self._pairs_of.cache_clear()

    def forget(self) -> None:
        self.rest()
        self._found_in.cache_clear()

    def _candidates(self, anchor: Anchor) -> Iterator[Holder]:
        """Its own path, and the files with its content, the likeliest first."""
        copies = self._whereabouts.holding(anchor.digest)
        if anchor.clues and (edited := self._whereabouts.at(anchor.path)):
            # A file that was renamed, with a new one in its place, keeps its pins. A mere copy does not get them.
            yield from (copy for copy in copies if copy.inode == anchor.inode)
            yield edited
        elif os.path.lexists(anchor.path) and (
            anchor.seen is not None or self._catalog.files.at(Path(anchor.path))
        ):
            return  # It is being saved or read, or the catalog is being rebuilt.
        yield from sorted(copies, key=lambda copy: _unlike(anchor, copy))

    def _in_a_namesake(self, anchor: Anchor) -> Anchor | None:
        """For an imported anchor: another release or `notes.encoding` gives the same file another digest."""
        namesakes = self._whereabouts.named(os.path.basename(anchor.path)) if anchor.clues else []
        tied = (self._tied(holder, anchor.page) for holder in namesakes if anchor.page <= holder.pages)
        return next((one for one in tied if one.clues == anchor.clues), None)

    def _among_new_files(self, anchor: Anchor, quote: str) -> Anchor | None:
        """A file that was there beside the page is another document, however like it: last month's bill."""
        if not anchor.clues or anchor.seen is None:
            return None
        pages, left, finds = Clues.unpacked(anchor.clues).pages, _MOST_PAGES, {}
        new = (one for one in self._whereabouts.changed_after(anchor.seen) if one.path != anchor.path)
        for holder in sorted(new, key=lambda one: (_unlike(anchor, one), abs(one.pages - pages))):
            least = OTHER_FILE if all(_unlike(anchor, holder)) else SAME_FILE
            if found := self._found_in(holder, anchor.clues, anchor.page, least, quote):
                finds[holder] = found
            if (left := left - holder.pages) < 0:
                break
        if not finds:
            return None
        best = max(finds, key=lambda holder: finds[holder].rank)
        return self._tied(best, finds[best].number)

    def _moved(self, anchor: Anchor, holder: Holder) -> Anchor:
        if not anchor.clues:
            return self._tied(holder, min(anchor.page, holder.pages))
        return replace(anchor, path=holder.path, inode=holder.inode, seen=self._whereabouts.last_change())

    def _tied(self, holder: Holder, number: int) -> Anchor:
        around = range(max(number - _AROUND, 1), min(number + _AROUND, holder.pages) + 1)
        texts = {one.number: one for one in self._whereabouts.texts(holder.document, around)}
        if number not in texts:
            raise Refused(f"{plain(holder.path)} has just changed. Try again.")
        pairs = {at: self._pairs_of(one.text) for at, one in texts.items()}
        clues = likeness.clues_of(number, pairs, holder.pages)
        if texts[number].pictorial or not clues.own:
            clues = replace(clues, look=self._look(holder, number))
        seen = self._whereabouts.last_change()
        return Anchor(holder.path, number, holder.digest, holder.inode, clues.packed(), seen)

    def _search(self, holder: Holder, packed: str, was: int, least: float, quote: str) -> Find | None:
        clues, texts = Clues.unpacked(packed), self._whereabouts.texts(holder.document)
        document = likeness.traces(clues, quote, ((one.number, self._pairs_of(one.text)) for one in texts))
        scores = likeness.alike(clues, document, least, quote)
        if clues.look and least == SAME_FILE and not (scores and clues.own):
            # A scan has no text until OCR has read it, and slides may differ in nothing but their pictures.
            drawn = list(scores) or [one.number for one in texts if one.pictorial or not one.text.strip()]
            nearest = sorted(drawn, key=lambda number: abs(number - was))[:_MOST_LOOKS]
            same = {number: 1.0 for number in nearest if self._look(holder, number) == clues.look}
            scores = same or scores
            if not (scores or clues.size) and clues.pages == holder.pages == 1:
                return Find(1, (0, 0, 0))  # A picture that was touched up.
        return likeness.best(clues, scores, document, was) if scores else None

    def _look(self, holder: Holder, number: int) -> str:
        try:
            pixels = self._viewer.image(Place(Path(holder.path), number), _LOOK_PIXELS, None)
        except (Unreadable, Refused):
            return ""
        return hashlib.sha256(pixels.tobytes()).hexdigest()[:16]


def _unlike(anchor: Anchor, holder: Holder) -> tuple[bool, bool]:
    return holder.inode != anchor.inode, os.path.basename(holder.path) != os.path.basename(anchor.path)
