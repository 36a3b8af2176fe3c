"""Commits what has been read of many files together. A statement costs as much as a note, so few are made."""

from collections.abc import Mapping, Sequence

from retrieval.errors import Crashed, TimedOut, Unopened
from retrieval.indexing.marking import Marking
from retrieval.indexing.reading import Reading
from retrieval.indexing.scan import is_watched
from retrieval.read.formats import suffix
from retrieval.store.catalog import Catalog
from retrieval.store.documents import NewDocument
from retrieval.store.files import Holding
from retrieval.store.ids import page_id
from retrieval.store.marks import StoredMark
from retrieval.store.settings_file import SettingsFile


class Storing:
    """Any thread may call."""

    def __init__(self, catalog: Catalog, settings: SettingsFile, marking: Marking) -> None:
        self._catalog, self._settings, self._marking = catalog, settings, marking
        self.notes_outdated = False
        """Some show a picture that has been read since, and wait for a scan."""

    def store(self, files: Mapping[str, Sequence[Reading]]) -> int:
        """Takes the readings of each file on disk, and returns how many were stored."""
        catalog = self._catalog
        marks = {
            one.path: self._marking.holding_copy(one.path, one.stat.size, one.digest)
            for readings in files.values()
            for one in readings
            if one.inside and one.digest
        }
        with catalog.transaction():
            settings = self._settings.current
            watched = [readings for path, readings in files.items() if is_watched(path, settings)]
            documents = catalog.documents.find(one.digest for readings in watched for one in readings)
            sound, new = self._sound(watched, documents)
            documents |= self._add(new)
            catalog.files.put([_holding(one, documents.get(one.digest)) for one in sound])
            self._withhold([one for one in sound if one.inside and one.digest], documents, marks)
            for one in sound:
                if isinstance(one.failure, Crashed | TimedOut | Unopened):
                    catalog.setbacks.in_reading(one.path)
            listed = {one.path: one.members for one in sound if one.members is not None}
            catalog.files.mark_gone(catalog.members.other_than(listed))
            if catalog.embeds.review([one.path for one in sound if not one.inside], settings.folders):
                self.notes_outdated = True
        return len(sound)

    def _sound(
        self, files: Sequence[Sequence[Reading]], known: Mapping[bytes, int]
    ) -> tuple[list[Reading], list[Reading]]:
        """Each file's readings up to one that counts on something since deleted, and one for each new content."""
        sound, new = [], {}
        for readings in files:
            for one in readings:
                if one.digest and one.digest not in known and one.digest not in new:
                    if not (one.document and self._catalog.embeds.are_stored(one.pictures)):
                        break
                    new[one.digest] = one
                sound.append(one)
        return sound, [*new.values()]

    def _add(self, readings: Sequence[Reading]) -> dict[bytes, int]:
        catalog, looks = self._catalog, dict[int, bytes]()
        new = [NewDocument(one.digest, one.document, one.pages()) for one in readings if one.document]
        added = catalog.documents.add(new)
        for one, (digest, about, _) in zip(readings, new, strict=True):
            if about.embedded:
                catalog.embeds.add(added[digest], about.embedded, one.pictures)
            if about.lock:
                catalog.locks.add(added[digest], about.lock)
            looks |= {page_id(added[digest], number): look for number, look in one.looks}
        catalog.documents.set_looks(looks)
        return added

    def _withhold(
        self,
        members: Sequence[Reading],
        documents: Mapping[bytes, int],
        marks: Mapping[str, Sequence[StoredMark]],
    ) -> None:
        """`marks` has for each those that hold a copy of it."""
        any_locked = self._catalog.locks.any()
        for one in members:
            if any_locked:
                self._catalog.locks.inherit(documents[one.digest], one.path, one.inside)
            for mark in marks[one.path]:
                self._catalog.marks.catch_copy(mark, documents[one.digest])


def _holding(one: Reading, document: int | None) -> Holding:
    skipped = None if document or one.failure else suffix(one.path)
    return Holding(one.path, one.stat, document, one.problem, one.fresh, one.inside, skipped, one.terms)
