"""A catalog that is copied without a folder is the one that deleting its rows would leave."""

import shutil

import pytest

from retrieval import Library
from retrieval.errors import PinleafError
from retrieval.store import rewriting
from retrieval.store.files import FileStore
from tests.support.containers import zipped
from tests.support.library import names, prose, stored_bytes


@pytest.fixture
def going(library, folder):
    (going := folder / "going").mkdir()
    (going / "long.md").write_text(f"quixotry {prose(0, 900)}")
    (going / "a.zip").write_bytes(zipped({"a.txt": "quixotry in an archive"}))
    (going / "twin.md").write_text("# One\n\nheron\n\n# Two\n\nquixotry")
    (folder / "twin.md").write_text("# One\n\nheron\n\n# Two\n\nwalrus")
    for place in (folder, going):
        (place / "copy.md").write_text("narwhal")
    (folder / "deleted.md").write_text("dugong")
    library.never_send(folder / "twin.md")
    library.index(folder, until="keyword")
    catalog = library._route._engine.catalog
    catalog.use_model("semantic", "made up")
    keys = catalog._db.column("SELECT key FROM inputs WHERE stage = 'semantic'")
    catalog.documents.save_results("semantic", "made up", {key: key for key in keys})
    catalog.results.add("semantic", "imported", b"no page has this", b"")
    (folder / "deleted.md").unlink()
    catalog.files.mark_gone([str(folder / "deleted.md")])
    return going


def contents(library):
    db = library._route._engine.catalog._db
    schema = db.rows("SELECT name, type, sql FROM sqlite_master ORDER BY name")
    tables = [
        name for name, kind, _ in schema if kind == "table" and "_terms_" not in name and name != "meta"
    ]
    return schema, {table: sorted(db.rows(f"SELECT * FROM {table}"), key=repr) for table in tables}


def test_both_ways_leave_the_same(library, going, tmp_path, monkeypatch):
    library.close()
    left = []
    for most in (0, 1):
        monkeypatch.setattr(rewriting, "_MOST", most)
        with Library(shutil.copytree(library.home, tmp_path / str(most))) as copy:
            assert names(copy, "quixotry") and copy.remove_folder(going).copies == 1
            assert b"quixotr" not in stored_bytes(copy.home) and not names(copy, "quixotry")
            assert names(copy, "heron") and not names(copy, "heron", sendable_only=True)
            copy._route._engine.catalog.check()
            left.append(contents(copy))
    assert left[0] == left[1]


def test_a_fault_midway_leaves_the_catalog_whole(library, going, monkeypatch):
    def fail(*_):
        raise OSError(28, "No space left on device")

    before = contents(library)
    monkeypatch.setattr(FileStore, "_purge_showing", fail)
    with pytest.raises(PinleafError, match="No space"):
        library.remove_folder(going)
    assert contents(library) == before and not (library.home / "catalog.copy").exists()
