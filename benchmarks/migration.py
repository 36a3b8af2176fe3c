"""The CPU time in which a large library of format 1 opens: its migration, and queueing its pages for new stages.

python -m benchmarks.migration [--pages N]

The catalog is the released one in tests/store/released, filled with made-up pages that have been through the text
model. Neither step reads the terms or the payloads, so those are left out.
"""

import argparse
import random
import sqlite3
import tempfile
import time
import zipfile
from contextlib import closing
from pathlib import Path

from retrieval import stages
from retrieval.store.database import PAGE_BITS, Database
from retrieval.store.inputs import InputStore

RELEASED = Path(__file__).parents[1] / "tests" / "store" / "released" / "format-1.zip"
_FIRST_ID = 1000
"""Above those that the released catalog uses."""
_PAGES_A_DOCUMENT, _CHARACTERS_A_PAGE = 10, 3000


def fill(catalog: Path, pages: int) -> None:
    dice = random.Random(0)
    prose = "".join(dice.choices("etaoinshrdlu   19", k=100 * _CHARACTERS_A_PAGE))
    with closing(sqlite3.connect(catalog)) as db, db:
        for document in range(_FIRST_ID, _FIRST_ID + pages // _PAGES_A_DOCUMENT):
            db.execute(
                """INSERT INTO documents (id, digest, pages, title, tags, aliases, damage, live)
                VALUES (?, ?, ?, '', '', '', '', 1)""",
                (document, dice.randbytes(32), _PAGES_A_DOCUMENT),
            )
            db.execute(
                """INSERT INTO files (path, folded, size, modified, changed, inode, document)
                VALUES (CAST(?1 AS BLOB), ?1, 1, 1, 1, '', ?2)""",
                (f"/papers/{document}.pdf", document),
            )
            for number in range(1, _PAGES_A_DOCUMENT + 1):
                page, key = document << PAGE_BITS | number, dice.randbytes(16)
                start = dice.randrange(len(prose) - _CHARACTERS_A_PAGE)
                db.execute(
                    "INSERT INTO pages (id, pictorial, label, lines, text) VALUES (?, ?, '', '[]', ?)",
                    (page, dice.random() < 0.2, prose[start : start + _CHARACTERS_A_PAGE]),
                )
                result = db.execute(
                    "INSERT INTO results (key, model, stage, touched) VALUES (?, 'text', 'semantic', 0)",
                    (key,),
                ).lastrowid
                db.execute(
                    """INSERT INTO inputs (page, stage, live, priority, key, result, end)
                    VALUES (?1, 'semantic', 1, 0, ?2, ?3, ?4), (?1, 'visual', 1, 0, NULL, NULL, 0)""",
                    (page, key, result, _CHARACTERS_A_PAGE),
                )


def run(pages: int) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder, zipfile.ZipFile(RELEASED) as released:
        fill(Path(released.extract("catalog.sqlite", folder)), pages)
        started = time.process_time()
        with closing(Database(Path(folder))) as db:
            migrated = time.process_time()
            InputStore(db, stages.STAGES).enrol()
            enrolled = time.process_time()
            queued = db.value("SELECT count(*) FROM inputs WHERE stage = 'glance'")
    return {"pages": queued, "migration_seconds": migrated - started, "queueing_seconds": enrolled - migrated}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=100_000)
    for name, figure in run(parser.parse_args().pages).items():
        print(name, round(figure, 1))


if __name__ == "__main__":
    main()
