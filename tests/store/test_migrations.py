"""Format 1, as commit 72fef82 stored it, and the versions of readers and terms."""

import sqlite3
import subprocess
import sys
import zipfile
from contextlib import closing
from pathlib import Path

import pytest

from retrieval import Library
from retrieval.encode import hub
from retrieval.store import migrations
from retrieval.store.stats import Stat
from retrieval.text import keys
from tests.support.documents import write_pdf, write_scan
from tests.support.library import NOTHING_COMPUTED, SMALL_MODEL, found, names, open_library

RELEASED = Path(__file__).with_name("released")
KILLED_AT_STEP = """
import os, sqlite3, sys
from pathlib import Path
from retrieval.store.database import Database

left, connect = int(sys.argv[2]), Database._connect
def step(statement):
    global left
    left -= 1
    if not left:
        os._exit(9)
def traced(self, path):
    connection = connect(self, path)
    connection.execute("PRAGMA cache_spill = 1")
    connection.set_trace_callback(step)
    return connection
Database._connect = traced
Database(Path(sys.argv[1]))
"""


@pytest.fixture
def old_home(tmp_path):
    with zipfile.ZipFile(RELEASED / "format-1.zip") as packed:
        packed.extractall(tmp_path / "old")
    return tmp_path / "old"


def dump(home):
    with closing(sqlite3.connect(home / "catalog.sqlite")) as db:
        tables = db.execute("SELECT name FROM sqlite_master WHERE sql LIKE 'CREATE TABLE%'").fetchall()
        rows = {name: db.execute(f"SELECT * FROM {name}").fetchall() for (name,) in tables}
        return db.execute("PRAGMA user_version").fetchone(), rows


def test_a_kill_at_any_statement_leaves_the_old_format_whole(old_home):
    before, kills = dump(old_home), 0
    while (
        subprocess.run([sys.executable, "-c", KILLED_AT_STEP, old_home, str(2 * kills + 1)]).returncode == 9
    ):
        assert dump(old_home) == before
        kills += 1
    assert kills > 10 and dump(old_home)[0] == (migrations.FORMAT,)
    with Library(old_home) as library:
        assert found(library, "walrus") == [("scan.pdf", 1)]


def test_what_format_1_gave_up_as_timed_out_is_tried_again(old_home, folder):
    problems = {"slow.md": "reading it timed out after 90 s", "bad.md": "damaged"}
    with closing(sqlite3.connect(old_home / "catalog.sqlite")) as db, db:
        for name, problem in problems.items():
            (path := folder / name).write_text(f"beluga {name}")
            db.execute(
                """INSERT INTO files (path, folded, size, modified, changed, inode, problem)
                VALUES (?, '', ?, ?, ?, ?, ?)""",
                (bytes(path), *Stat.of(path.stat()), problem),
            )
        db.execute("UPDATE inputs SET result = NULL, error = 'timed out after 90 s' WHERE stage = 'visual'")
    with Library(old_home) as library:
        assert any("visual stage" in problem.reason for problem in library.status().problems)
        reasons = [problem.reason for problem in library.index(folder, until="keyword").problems]
        assert names(library, "beluga") == ["slow.md"]
        assert "damaged" in reasons and not any("timed out" in reason for reason in reasons)


def test_a_released_archive_spares_every_model_run(library, folder):
    list(hub.download(SMALL_MODEL))
    with zipfile.ZipFile(RELEASED / "archives" / "format-1-documents.zip") as packed:
        packed.extractall(folder)
    assert library.import_results(RELEASED / "archives" / "format-1.zip") == 3
    status = library.index(folder, until="semantic")
    assert (status.computed, status.coverage["semantic"]) == (NOTHING_COMPUTED, 2)
    assert names(library, "walrus") == ["scan.pdf"]


def test_a_new_version_of_a_reader_reaches_indexed_files_and_keeps_their_results(tmp_path, folder):
    write_scan(folder / "scan.pdf", ["The walrus sleeps on the ice."])
    (folder / "note.md").write_text("narwhal")
    with open_library(tmp_path / "home") as library:
        library.index(folder, until="semantic")
    # Files are hashed in a reader's process, which no patch reaches. So the catalog is made the older one.
    with closing(sqlite3.connect(library.home / "catalog.sqlite")) as db, db:
        db.execute(
            """UPDATE meta SET value = json_set(value, '$.readers.".pdf"', 0) WHERE key = 'versions'"""
        )
        scan = "SELECT document FROM files WHERE folded LIKE '%.pdf'"
        db.execute(f"UPDATE documents SET digest = x'00' WHERE id = ({scan})")
    before = dump(library.home)[1]["documents"]
    with open_library(tmp_path / "home") as library:
        for status in library.indexing("semantic"):
            assert (names(library, "walrus"), status.computed) == (["scan.pdf"], NOTHING_COMPUTED)
    after = dump(library.home)[1]["documents"]
    assert len(after) == 2 and len({*before} & {*after}) == 1


def test_a_new_version_of_the_terms_reaches_indexed_pages(tmp_path, folder, monkeypatch):
    write_pdf(folder / "a.pdf", ["walrus"])
    with open_library(tmp_path / "home") as library:
        library.index(folder, until="semantic")
    monkeypatch.setattr(keys, "VERSION", keys.VERSION + 1)
    monkeypatch.setattr(
        "retrieval.store.documents.terms_of_page", lambda text, _: keys.terms_of(f"{text} narwhal")
    )
    with open_library(tmp_path / "home") as library:
        assert (names(library, "walrus"), names(library, "narwhal")) == (["a.pdf"], [])
        assert library.index(until="semantic").computed == NOTHING_COMPUTED
        assert names(library, "walrus") == names(library, "narwhal") == ["a.pdf"]
