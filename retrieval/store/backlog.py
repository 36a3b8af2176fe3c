"""The inputs that still wait for a model, in the order they should be taken."""

from collections import deque
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from retrieval.store.database import IN, PAGE_BITS, Database, listed
from retrieval.store.ids import page_range
from retrieval.store.inputs import EFFORT
from retrieval.store.stage import BACKLOG, LOOK_CLOSER, SURFACED

_WAITING = "result IS NULL AND error IS NULL AND live"


@dataclass(frozen=True)
class Input:
    page: int
    priority: int
    key: bytes | None
    start: int
    end: int
    lead_in: str
    skim: bool
    effort: float
    """In ordinary pages."""


class Backlog:
    def __init__(self, db: Database) -> None:
        self._db = db
        self.surfaced: deque[int] = deque(maxlen=1000)

    def next(
        self, stage: str, count: int, up_to: int = LOOK_CLOSER, skip: Collection[int] = ()
    ) -> list[Input]:
        """The most urgent inputs whose priority is `up_to` or less, outside the documents in `skip`."""
        rows = self._db.rows(
            f"""SELECT page, priority, key, start, end, lead_in, skim, {EFFORT}
            FROM inputs INDEXED BY inputs_waiting
            WHERE stage = ? AND {_WAITING} AND priority BETWEEN ? AND ? AND page >> {PAGE_BITS} NOT {IN}
            ORDER BY priority DESC, page LIMIT ?""",
            stage,
            BACKLOG,
            up_to,
            listed(skip),
            count,
        )
        return [Input(*row) for row in rows]

    def waiting_pages(self, stage: str, pages: Iterable[int]) -> set[int]:
        """Those of `pages` for which the stage still has work."""
        select = (
            f"SELECT page FROM inputs INDEXED BY inputs_by_page WHERE page {IN} AND stage = ? AND {_WAITING}"
        )
        return set(self._db.column(select, listed(pages), stage))

    def unrendered(self, document: int, count: int) -> list[int]:
        """Pages whose look is unknown, but for those that have failed."""
        return self._db.column(
            """SELECT id FROM pages WHERE id BETWEEN ? AND ? AND look IS NULL AND NOT EXISTS (
                SELECT 1 FROM inputs WHERE page = pages.id AND key IS NULL AND error IS NOT NULL) LIMIT ?""",
            *page_range(document),
            count,
        )

    def look_closer(self, first: int, last: int) -> None:
        self._db.run(
            "UPDATE inputs SET priority = ? WHERE page BETWEEN ? AND ? AND result IS NULL AND priority >= ?",
            LOOK_CLOSER,
            first,
            last,
            BACKLOG,
        )

    def surface(self, pages: Iterable[int]) -> None:
        """Called by searches, which must not wait for a write: `promote` makes it."""
        self.surfaced.extend(pages)

    def promote(self) -> None:
        pages = [self.surfaced.popleft() for _ in range(len(self.surfaced))]
        self._db.run(
            f"UPDATE inputs SET priority = ? WHERE page {IN} AND result IS NULL AND priority BETWEEN ? AND ?1",
            SURFACED,
            listed(pages),
            BACKLOG,
        )

    def fail(self, page: int, stage: str, reason: str) -> None:
        self._db.run(
            "UPDATE inputs SET error = ? WHERE page = ? AND stage = ? AND result IS NULL", reason, page, stage
        )

    def retry(self, document: int | None = None) -> None:
        span = page_range(document) if document else (0, 2**62)
        self._db.run(
            "UPDATE inputs SET error = NULL WHERE error IS NOT NULL AND result IS NULL AND page BETWEEN ? AND ?",
            *span,
        )
