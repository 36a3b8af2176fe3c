"""The inputs that still wait for a model, in the order they should be taken."""

from collections import deque
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from retrieval.store.database import IN, Database, listed
from retrieval.store.documents import BACKLOG, LOOK_CLOSER, SURFACED
from retrieval.store.ids import PAGE_BITS, page_range

_WAITING = "result IS NULL AND error IS NULL AND live"


@dataclass(frozen=True)
class Input:
    id: int
    page: int
    priority: int
    key: bytes | None
    start: int
    end: int
    lead_in: str


class Backlog:
    def __init__(self, db: Database) -> None:
        self._db = db
        self.surfaced: deque[int] = deque(maxlen=1000)

    def next(
        self, stage: str, count: int, up_to: int = LOOK_CLOSER, skip: Collection[int] = ()
    ) -> list[Input]:
        """The most urgent inputs whose priority is `up_to` or less, outside the documents in `skip`."""
        rows = self._db.rows(
            f"""SELECT id, page, priority, key, start, end, lead_in FROM inputs INDEXED BY inputs_waiting
            WHERE stage = ? AND {_WAITING} AND priority BETWEEN ? AND ? AND page >> {PAGE_BITS} NOT {IN}
            ORDER BY priority DESC, page LIMIT ?""",
            stage,
            BACKLOG,
            up_to,
            listed(skip),
            count,
        )
        return [Input(*row) for row in rows]

    def waits(self, waiting: Input) -> bool:
        return bool(self._db.value(f"SELECT 1 FROM inputs WHERE id = ? AND {_WAITING}", waiting.id))

    def unrendered(self, document: int) -> int | None:
        return self._db.value(
            """SELECT page FROM inputs INDEXED BY inputs_by_page
            WHERE page BETWEEN ? AND ? AND stage = 'visual' AND key IS NULL AND error IS NULL LIMIT 1""",
            *page_range(document),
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
            f"UPDATE inputs SET priority = ? WHERE page {IN} AND result IS NULL AND priority = ?",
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
        self._db.run("UPDATE inputs SET error = NULL WHERE error IS NOT NULL AND page BETWEEN ? AND ?", *span)
