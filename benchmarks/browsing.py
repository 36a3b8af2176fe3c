"""The CPU time in which a large library answers without a query: its overview, lists and completions.

python -m benchmarks.browsing [--pages N]

The catalog is that of `benchmarks.migration`, with made-up folders, titles, dates and tags. Each call is timed after a
commit, as during indexing, so that no cache helps it.
"""

import argparse
import random
import sqlite3
import tempfile
import time
import zipfile
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks import migration
from retrieval import Library
from retrieval.records import Place

_ROOT = "/documents"
"""The folder that the released library watches."""
_LISTS = (
    "type:pdf",
    "type:pdf sort:name",
    "in:shelf-7",
    "tag:topic-3",
    "dated:2015..2020",
    "added:any",
    "opened:any",
)
_TYPED = ("in:", "tag:", "type:", "file:report", "dated:", "added:")
_ROUNDS = 5


def _describe(catalog: Path) -> None:
    dice = random.Random(0)
    with closing(sqlite3.connect(catalog)) as db, db:
        for file, document in db.execute("SELECT id, document FROM files").fetchall():
            path = f"{_ROOT}/shelf-{dice.randrange(20)}/box-{dice.randrange(25)}/report {document}.pdf"
            written = dice.uniform(1.2e9, 1.7e9)
            opened = written if dice.random() < 0.1 else None
            db.execute(
                """UPDATE files SET path = CAST(?1 AS BLOB), folded = ?1, modified = ?2 * 1e9, added = ?2,
                opened = ?3, opened_page = 1 WHERE id = ?4""",
                (path, written, opened, file),
            )
            title = f"Report {dice.randrange(10**4)} on the harbour"
            date = time.strftime("%Y-%m-%d", time.gmtime(written)) if dice.random() < 0.7 else ""
            tags = "".join(f"\ntopic-{dice.randrange(200)}/" for _ in range(dice.randrange(3)))
            update = "UPDATE documents SET title = ?, date = ?, tags = ? WHERE id = ?"
            db.execute(update, (title, date, tags, document))


def _milliseconds(library: Library, place: Place, call: Callable[[], object]) -> float:
    times = []
    for _ in range(_ROUNDS):
        library.note_opened(place)
        started = time.process_time()
        call()
        times.append(1000 * (time.process_time() - started))
    return median(times)


def run(pages: int) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as home, zipfile.ZipFile(migration.RELEASED) as released:
        released.extractall(home)
        migration.fill(catalog := Path(home, "catalog.sqlite"), pages)
        Library(home).close()
        _describe(catalog)
        with Library(home) as library:
            calls: dict[str, Callable[[], object]] = {"overview": library.overview}
            calls |= {f"list {query}": partial(library.search, query, limit=40) for query in _LISTS}
            calls |= {f"complete {query}": partial(library.complete, query) for query in _TYPED}
            place = library.overview().added[0].place
            timed = {name: _milliseconds(library, place, call) for name, call in calls.items()}
            return {"documents": library.search("added:any").documents or 0, **timed}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=100_000)
    for name, figure in run(parser.parse_args().pages).items():
        print(name, round(figure))


if __name__ == "__main__":
    main()
