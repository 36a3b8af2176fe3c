"""What each page gives to each stage, and which result it has."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from retrieval.store.database import IN, PAGE_BITS, Database, listed
from retrieval.store.ids import document_of, number_of, page_range
from retrieval.store.stage import (
    AWAITS_OCR,
    BACKLOG,
    FRESH,
    SKIM_CHARACTERS,
    SURFACED,
    Signs,
    StoredStage,
    Takes,
)

PAGES_OF = f"""SELECT pages.id FROM json_each(?) CROSS JOIN pages
    ON pages.id BETWEEN value << {PAGE_BITS} AND (value + 1 << {PAGE_BITS}) - 1"""
"""Takes `listed(documents)`."""
BY_LOOK = f"stage IN (SELECT name FROM stages WHERE takes != '{Takes.TEXT}')"
BY_TEXT = f"stage IN (SELECT name FROM stages WHERE takes = '{Takes.TEXT}')"
BY_SCAN = f"stage IN (SELECT name FROM stages WHERE takes = '{Takes.SCAN}')"
EFFORT = f"""iif({BY_TEXT}, iif(key IS NULL, 0.3, 0.02 + (end - start + length(lead_in)) / 2500.0), 1)"""
"""What an input costs, in ordinary pages. Text goes by its length, which is a guess until OCR has read it."""


def text_key(lead_in: str, text: str) -> bytes:
    return hashlib.sha256(f"{lead_in}\0{text}".encode()).digest()[:16]


class Offered(NamedTuple):
    """All that a page has to give."""

    id: int
    text: str
    pictorial: bool
    stretches: Sequence[tuple[int, int, str]]
    """Start, end and lead-in of each."""
    is_scan: bool
    awaits_ocr: bool
    look: bytes | None = None
    live: bool = False

    @property
    def signs(self) -> Signs:
        return Signs(number_of(self.id), self.text, self.pictorial, self.is_scan)


class InputStore:
    def __init__(self, db: Database, stages: Sequence[StoredStage]) -> None:
        self._db, self._stages = db, stages

    def add(self, pages: Sequence[Offered], stages: Sequence[StoredStage] = ()) -> None:
        """For every stage, unless some are named."""
        self._db.run_many(
            """INSERT INTO inputs (page, stage, live, priority, key, start, end, lead_in, skim)
            VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)""",
            [
                (page.id, stage.name, page.live, *rest)
                for page in pages
                for stage in stages or self._stages
                for rest in _inputs(stage, page)
            ],
        )

    def enrol(self) -> None:
        """Queues the stored pages for each stage that this catalog has not met before."""
        known = self._db.column("SELECT name FROM stages")
        if not (new := [stage for stage in self._stages if stage.name not in known]):
            return
        with self._db.transaction():
            documents = self._db.rows("SELECT id, live FROM documents")
            for document, live in documents:
                pages = self._stored(document, live)
                self.add(pages, new)
                for page in pages:  # What the others should take first may change with it.
                    self.reorder(page.id, page.signs)
            self._db.run_many(
                "INSERT INTO stages (name, takes, mirrored) VALUES (?, ?, ?)",
                [(stage.name, stage.takes.value, bool(stage.collection)) for stage in new],
            )
            self.count(document for document, _ in documents)

    def reorder(self, page: int, signs: Signs) -> None:
        """Gives its picture the place in each backlog that goes with these signs, unless it has been hurried."""
        self._db.run_many(
            """UPDATE inputs INDEXED BY inputs_by_page SET priority = ?1
            WHERE page = ? AND stage = ? AND result IS NULL AND priority < ? AND priority != ?1""",
            [
                (stage.priority(signs), page, stage.name, SURFACED)
                for stage in self._stages
                if stage.takes is Takes.PICTURE
            ],
        )

    def show(self, documents: Iterable[int], fresh: Iterable[int]) -> None:
        self._db.run(f"UPDATE inputs SET live = 1 WHERE NOT live AND page IN ({PAGES_OF})", listed(documents))
        self._db.run(
            f"""UPDATE inputs INDEXED BY inputs_by_page SET priority = max(priority, ?)
            WHERE priority >= ? AND stage {IN} AND page IN ({PAGES_OF})""",
            FRESH,
            BACKLOG,
            listed(stage.name for stage in self._stages if stage.keeps_up),
            listed(fresh),
        )

    def hide(self, documents: Iterable[int]) -> None:
        chosen = listed(documents)
        self._db.run(f"UPDATE inputs SET live = 0 WHERE page IN ({PAGES_OF})", chosen)
        self._db.run(
            f"DELETE FROM progress WHERE stage IN (SELECT name FROM stages) AND document {IN}", chosen
        )

    def drop(self, documents: Iterable[int]) -> list[bytes]:
        """Returns their keys."""
        keys = self._db.column(
            f"DELETE FROM inputs WHERE page IN ({PAGES_OF}) RETURNING key", listed(documents)
        )
        return [key for key in keys if key]

    def set_look(self, page: int, look: bytes) -> None:
        self._db.run(f"UPDATE inputs SET key = ? WHERE page = ? AND {BY_LOOK}", look, page)

    def release_text(self, page: int, signs: Signs) -> list[bytes]:
        """Once OCR has had its turn: the page's last stretch takes in what was added, and none waits any longer.

        None goes into an earlier round than the scan's, or two models would take turns page by page.
        Returns the keys that they had.
        """
        text, rounds = signs.text, {stage.name: stage.priority(signs) for stage in self._stages}
        urgency = self._db.value(f"SELECT priority FROM inputs WHERE page = ? AND {BY_SCAN}", page)
        stretches = self._db.rows(
            f"""SELECT id, start, end, lead_in, stage, key FROM inputs
            WHERE page = ? AND {BY_TEXT} AND NOT skim ORDER BY start""",
            page,
        )
        for number, start, end, lead_in, stage, _ in stretches:
            if start == stretches[-1][1]:
                end = len(text)
            self._db.run(
                "UPDATE inputs SET end = ?, key = ?, priority = ?, result = NULL WHERE id = ?",
                end,
                text_key(lead_in, text[start:end]),
                urgency if urgency >= SURFACED else min(urgency, rounds.get(stage, BACKLOG)),
                number,
            )
        return [key for *_, key in stretches if key]

    def drop_skims(self, pages: Iterable[int] | None = None) -> list[bytes]:
        """Of those pages, or of all, whose every stretch has its result. Returns their keys."""
        return self._db.column(
            f"""DELETE FROM inputs WHERE {"" if pages is None else f"page {IN} AND"} skim AND NOT EXISTS (
                SELECT 1 FROM inputs AS whole INDEXED BY inputs_by_page
                WHERE whole.page = inputs.page AND whole.stage = inputs.stage AND result IS NULL AND NOT skim)
            RETURNING key""",
            *([] if pages is None else [listed(pages)]),
        )

    def count(self, documents: Iterable[int]) -> None:
        self._db.run_many(
            f"""REPLACE INTO progress (stage, document, pages, waiting, untouched, effort)
            SELECT stage, ?, count(DISTINCT page), count(DISTINCT page) FILTER (WHERE result IS NULL),
                count(DISTINCT page) - count(DISTINCT page) FILTER (WHERE result IS NOT NULL),
                total({EFFORT}) FILTER (WHERE result IS NULL)
            FROM inputs INDEXED BY inputs_by_page
            WHERE page BETWEEN ? AND ? AND (SELECT live FROM documents WHERE id = ?1) GROUP BY stage""",
            [(document, *page_range(document)) for document in set(documents)],
        )

    def count_pages(self, pages: Iterable[int]) -> None:
        self.count(document_of(page) for page in pages)

    def _stored(self, document: int, live: bool) -> list[Offered]:
        """Sections are not stored, so a page's stretches are taken from what it gives to other stages."""
        span = page_range(document)
        rows = self._db.rows(
            f"""SELECT DISTINCT page, start, end, lead_in FROM inputs
            WHERE page BETWEEN ? AND ? AND {BY_TEXT} AND NOT skim ORDER BY page, start""",
            *span,
        )
        stretches = {page: [row[1:] for row in group] for page, group in groupby(rows, lambda row: row[0])}
        scans = dict(
            self._db.rows(
                f"""SELECT page, result IS NULL AND error IS NULL FROM inputs
                WHERE page BETWEEN ? AND ? AND {BY_SCAN}""",
                *span,
            )
        )
        return [
            Offered(
                page,
                text,
                pictorial,
                stretches.get(page, ()),
                page in scans,
                bool(scans.get(page)),
                look,
                live,
            )
            for page, text, pictorial, look in self._db.rows(
                """SELECT id, text, pictorial, look FROM pages WHERE id BETWEEN ? AND ?
                AND EXISTS (SELECT 1 FROM inputs WHERE page = pages.id)""",
                *span,
            )
        ]


def _inputs(stage: StoredStage, page: Offered) -> Iterator[tuple[int, bytes | None, int, int, str, bool]]:
    """Priority, key, start, end and lead-in of each, and whether it is a skim."""
    if stage.takes is Takes.PICTURE or (stage.takes is Takes.SCAN and page.is_scan):
        yield stage.priority(page.signs), page.look, 0, 0, "", False
    elif stage.takes is Takes.TEXT and page.stretches:
        for start, end, lead_in in page.stretches:
            key = text_key(lead_in, text := page.text[start:end])
            if page.awaits_ocr:  # It is not encoded yet, but keeps the result that its own text may have.
                yield AWAITS_OCR, key if text.strip() else None, start, end, lead_in, False
            else:
                yield stage.priority(page.signs), key, start, end, lead_in, False
        if (early := stage.skim_priority(page.signs)) is not None:
            start, end = page.stretches[0][0], page.stretches[-1][1]
            # Its key covers the whole text, or pages that only open alike would pass for copies.
            yield (
                early,
                text_key("\0", page.text[start:end]),
                start,
                min(start + SKIM_CHARACTERS, end),
                "",
                True,
            )
