import json
import sqlite3
from contextlib import closing

import pytest

from retrieval import Library
from retrieval.errors import Refused, TooNew
from tests.support.documents import write_pdf
from tests.support.library import NOTHING_COMPUTED, names, open_library, pinleaf, prose


@pytest.fixture
def home(tmp_path, folder):
    write_pdf(folder / "a.pdf", ["walrus", *map(prose, range(10))])
    with open_library(tmp_path / "home") as library:
        library.never_send(folder)
        library.index(folder, until="semantic")
    return library.home


def test_a_newer_catalog_is_refused_untouched(home):
    with closing(sqlite3.connect(home / "catalog.sqlite")) as db:
        db.execute("PRAGMA user_version = 99")
    before = (home / "catalog.sqlite").read_bytes()
    with pytest.raises(TooNew, match="Upgrade"):
        Library(home)
    assert (home / "catalog.sqlite").read_bytes() == before


def test_newer_settings_are_refused_untouched(tmp_path):
    Library(tmp_path).close()
    (tmp_path / "settings.json").write_text(stored := json.dumps({"format": 99, "novel": 1}))
    with pytest.raises(TooNew, match="Upgrade"):
        Library(tmp_path)
    assert (tmp_path / "settings.json").read_text() == stored


def test_damaged_settings_are_set_aside_and_forget_nothing(home, folder):
    (home / "settings.json").write_text("{ half")
    with Library(home) as library:
        assert "set aside" in library.status().notices[0]
        assert library.settings().folders == library.settings().folders_never_send == (str(folder),)
    assert [path.read_text() for path in home.glob("settings.json.damaged-*")] == ["{ half"]


def test_a_catalog_that_is_no_database_is_set_aside(home):
    (home / "catalog.sqlite").write_bytes(b"rubbish" * 999)
    with Library(home) as library:
        assert "set aside" in library.index(until="keyword").notices[0]
        assert names(library, "walrus") == ["a.pdf"]
    assert [path.read_bytes()[:7] for path in home.glob("catalog.sqlite.damaged-*")] == [b"rubbish"]


@pytest.mark.parametrize("size", [0, 1, 20_480, -100])
def test_a_truncated_catalog_is_told_of_until_the_index_is_whole(tmp_path, folder, size):
    (folder / "a.md").write_text("walrus")
    with open_library(home := tmp_path / "home") as library:
        library.index(folder, until="keyword")
    (home / "catalog.sqlite").write_bytes((home / "catalog.sqlite").read_bytes()[:size])
    for _ in range(2):
        with Library(home) as library:
            (notice,) = library.search("walrus").notices
            assert "damaged" in notice and library.status().notices == (notice,)
            assert "damaged" in library.file_status(folder / "a.md").reason
    if not size:
        for words in (["search", "-"], ["related", "walrus"]):
            assert notice in pinleaf(home, *words, stdin="walrus").stderr
    with Library(home) as library:
        folder.rename(tmp_path / "unplugged")
        assert library.index(until="keyword").damage
        (tmp_path / "unplugged").rename(folder)
        assert "have been read again" in library.index(until="keyword").notices[0]
        assert names(library, "walrus") == ["a.md"]
        assert library.search("walrus").notices == library.status().notices == ()


@pytest.mark.parametrize("notice", [lambda library: library.search("walrus"), Library.doctor])
def test_damage_found_in_use_saves_the_vectors(home, notice):
    with closing(sqlite3.connect(home / "catalog.sqlite")) as db:
        (root,) = db.execute("SELECT rootpage FROM sqlite_master WHERE name = 'pages'").fetchone()
    with (home / "catalog.sqlite").open("r+b") as file:
        file.seek((root - 1) * 4096)
        file.write(b"\xff" * 4096)
    with Library(home) as library:
        notice(library)
        status = library.index(until="semantic")
        assert "11 model results were recovered" in status.notices[0]
        assert (status.computed, status.coverage["semantic"]) == (NOTHING_COMPUTED, 11)


def test_of_a_large_catalog_only_a_thorough_doctor_reads_the_results(home, monkeypatch):
    monkeypatch.setattr("retrieval.store.database._QUICKLY_READ", 0)
    with closing(sqlite3.connect(home / "catalog.sqlite")) as db:
        (root,) = db.execute("SELECT rootpage FROM sqlite_master WHERE name = 'payloads'").fetchone()
    with (home / "catalog.sqlite").open("r+b") as file:
        file.seek((root - 1) * 4096)
        file.write(b"\xff" * 4096)
    with Library(home) as library:
        library.configure("semantic.model", "")
        assert "were not read" in library.doctor()[0].detail
        assert "damaged" in library.doctor(thorough=True)[0].detail


def test_the_doctor_finds_damage_within_the_full_text_index(home):
    with closing(sqlite3.connect(home / "catalog.sqlite")) as db, db:
        last = "SELECT max(id) FROM page_terms_data"
        db.execute(f"UPDATE page_terms_data SET block = x'00000004' WHERE id = ({last})")
    with Library(home) as library:
        assert "damaged" in library.doctor()[0].detail


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("device", "tpu"),
        ("index.cores", "-1"),
        ("index.cores", "true"),
        ("answer.url", "x"),
        ("nonsense", "1"),
    ],
)
def test_a_bad_setting_is_refused(library, key, value):
    before = library.settings()
    with pytest.raises(Refused, match=key):
        library.configure(key, value)
    assert library.settings() == before
