"""Lists the pages that OCR could not read, and queues them again when there is more language data.

A scan's input keeps, as its start and end, the part of the page's text that came from OCR. With a result and an
error both, the page was read only in part.
"""

from collections.abc import Iterable, Sequence

from retrieval.records import Recognised
from retrieval.store.database import PAGE_BITS, Database
from retrieval.store.ids import page_range
from retrieval.store.inputs import BY_SCAN, InputStore
from retrieval.store.meta import Meta
from retrieval.store.packing import unpack_recognised
from retrieval.text import misreadings

_LANGUAGES = "ocr languages"
_OF_PAGE = f"page = ? AND {BY_SCAN}"


class Scans:
    def __init__(self, db: Database, inputs: InputStore) -> None:
        self._db, self._inputs, self._meta = db, inputs, Meta(db)

    def own_text(self, page: int, text: str) -> str:
        """Without what an earlier reading added."""
        for start, end in self._db.rows(f"SELECT start, end FROM inputs WHERE {_OF_PAGE}", page):
            return text[:start] + text[end:]
        return text

    def note(self, page: int, own: str, text: str, found: Recognised) -> None:
        self._db.run(
            f"UPDATE inputs SET start = ?, end = ?, error = coalesce(?, error) WHERE {_OF_PAGE}",
            len(own),
            len(text),
            misreadings.why_unread(found, own, text) or None,
            page,
        )

    def unread(self, document: int) -> int:
        """Its pages on which most of the words are lost."""
        rows = self._db.rows(
            f"""SELECT data, length(text) FROM inputs JOIN payloads ON payloads.id = result
            JOIN pages ON pages.id = page WHERE page BETWEEN ? AND ? AND {BY_SCAN} AND error IS NOT NULL""",
            *page_range(document),
        )
        return sum(2 * unpack_recognised(data).unread > length for data, length in rows)

    def require(self, languages: Sequence[str]) -> None:
        """Takes those for which there is data now."""
        if set(languages) == (before := set(self._meta.recall(_LANGUAGES, []))):
            return
        with self._db.transaction():
            self._meta.remember(_LANGUAGES, list(languages))
            if not before.issuperset(languages):
                self.reconsider(self._db.column(f"SELECT page FROM inputs WHERE {BY_SCAN} AND result"))

    def reconsider(self, pages: Iterable[int]) -> None:
        """Queues those that may read better now. Their text stays until they have been."""
        languages = self._meta.recall(_LANGUAGES, [])
        for page in pages:
            for result, data, awaits_reading in self._db.rows(
                f"""SELECT result, data, EXISTS (
                    SELECT 1 FROM files WHERE document = page >> {PAGE_BITS} AND changed = -1 AND gone_at IS NULL)
                FROM inputs JOIN payloads ON payloads.id = result WHERE {_OF_PAGE}""",
                page,
            ):
                found = unpack_recognised(data)
                # Format 1 did not note which words were OCR's. The page gets its turn when its file is read again.
                if not (found.languages is None and awaits_reading) and misreadings.may_gain(
                    found, languages
                ):
                    self._forget(result)

    def _forget(self, result: int) -> None:
        update = "UPDATE inputs SET result = NULL, error = NULL WHERE result = ? RETURNING page"
        self._inputs.count_pages(self._db.column(update, result))
        self._db.run("DELETE FROM results WHERE id = ?", result)
