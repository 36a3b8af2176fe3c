"""Copies the catalog without some documents' pages. Where most go, that is far quicker than deleting them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from retrieval.store.database import IN, PAGE_BITS, Database, listed

_MOST = 0.5
_SPARED = f"spared CROSS JOIN old.{{}} AS t ON t.{{}} BETWEEN value << {PAGE_BITS} AND (value + 1 << {PAGE_BITS}) - 1"
_PARTS = {
    "pages": f"INSERT INTO pages SELECT t.* FROM {_SPARED.format('pages', 'id')}",
    "inputs": f"INSERT INTO inputs SELECT t.* FROM {_SPARED.format('inputs', 'page')}",
    "progress": "INSERT INTO progress SELECT * FROM old.progress WHERE +document IN spared",
    "page_terms": f"""INSERT INTO page_terms (rowid, stems, words)
        SELECT id, c0, c1 FROM {_SPARED.format("page_terms_content", "id")}""",
    "file_terms": """INSERT INTO file_terms (rowid, stems)
        SELECT id, c0 FROM old.file_terms_content WHERE id >> 32 IN spared""",
    # What no page had, such as an import's results, stays.
    "results": """INSERT INTO results SELECT * FROM old.results AS t
        WHERE EXISTS (SELECT 1 FROM main.inputs WHERE key = t.key)
        OR NOT EXISTS (SELECT 1 FROM old.inputs WHERE key = t.key)""",
    "payloads": "INSERT INTO payloads SELECT t.* FROM main.results CROSS JOIN old.payloads AS t USING (id)",
}
"""The large tables, each with what is copied of it, in this order. Other tables are copied whole."""


@contextmanager
def deleting(db: Database, documents: Sequence[int]) -> Iterator[None]:
    """The transaction in which these are to be deleted. If they have most of the pages, those are gone already."""
    select = f"SELECT total(pages) FILTER (WHERE id {IN}) > ? * total(pages) FROM documents"
    most = db.value(select, listed(documents), _MOST)
    with db.rewritten() if most else db.transaction():
        if most:
            _copy_without(db, documents)
        yield


def _copy_without(db: Database, documents: Sequence[int]) -> None:
    schema = db.rows(
        "SELECT name, type, sql FROM old.sqlite_master WHERE sql NOT NULL ORDER BY type != 'table', rowid"
    )
    tables = []
    for name, kind, sql in schema:
        # SQLite and FTS5 make some tables themselves.
        made = name.startswith("sqlite_") or db.value("SELECT 1 FROM main.sqlite_master WHERE name = ?", name)
        if not made:
            db.run(sql)
            if kind == "table" and not sql.startswith("CREATE VIRTUAL"):
                tables.append(name)
    db.run("CREATE TEMP TABLE spared (value INTEGER PRIMARY KEY)")
    db.run(f"INSERT INTO spared SELECT id FROM old.documents WHERE NOT id {IN}", listed(documents))
    db.run("PRAGMA defer_foreign_keys = ON")
    db.run("INSERT INTO sqlite_sequence SELECT * FROM old.sqlite_sequence")  # No id is ever used twice.
    for table in tables:
        if table not in _PARTS:
            db.run(f"INSERT INTO main.{table} SELECT * FROM old.{table}")
    for statement in _PARTS.values():
        db.run(statement)
    db.run(
        """INSERT OR IGNORE INTO unsynced SELECT result FROM mirrored
        WHERE NOT EXISTS (SELECT 1 FROM inputs WHERE result = mirrored.result AND live)"""
    )
