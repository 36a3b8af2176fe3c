"""released/ has an index of each released format, whose folder is now offline. `make.py` there makes the next."""

import json
import re
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

import pytest

from retrieval import Library, Place
from retrieval.encode import hub
from retrieval.records import Check, Desk, Holdings, PinState, SavedSearch
from tests.support.library import NOTHING_COMPUTED, SMALL_MODEL, found, names

RELEASED = Path(__file__).with_name("released")
LATER = sorted(path.stem for path in RELEASED.glob("*.zip") if path.stem != "format-1")
"""Those that `make.py` made."""
COVERAGE = {"keyword": 9, "ocr": 3, "semantic": 9, "glance": 9, "visual": 9}
REPAIRS = SavedSearch("Repairs", "repair type:pdf", ("keyword",), exhaustive=True)


def unpacked(archive, folder):
    with zipfile.ZipFile(RELEASED / archive) as packed:
        packed.extractall(folder)
    return folder


def require_kept(library, folder, state):
    pins = [(pin.path.relative_to(folder).as_posix(), pin.state, pin.comment) for pin in library.pins()]
    assert pins == [
        ("scan.pdf", state, ""),
        ("letter.pdf", state, "Too dear"),
        ("post.eml/tides.txt", state, ""),
    ]
    assert library.board("Harbour").pins[0].quote == "The repair of the pier cost 4,800 florins."
    assert library.saved_searches() == [REPAIRS]
    ((citation,),) = (turn.citations for turn in library.conversation("pier"))
    assert (citation.place, citation.check) == (Place(folder / "letter.pdf", 1), Check.FOUND)
    assert citation.facts[0].printed[0].text == "4,800"


def schema(home):
    """Of the catalog and of what is kept, once this version has opened them."""
    with Library(home) as library:
        library.save_search("Any", "word")
    statements = {}
    for database in home.glob("*.sqlite"):
        with closing(sqlite3.connect(database)) as db:
            for name, sql in db.execute("SELECT name, sql FROM sqlite_master"):
                statements[database.name, name] = re.sub(r"\s", "", sql or "")
    return statements


@pytest.mark.parametrize("name", ["format-1", *LATER])
def test_a_released_index_comes_to_the_schema_of_a_new_one(name, tmp_path):
    assert schema(unpacked(f"{name}.zip", tmp_path / "old")) == schema(tmp_path / "new"), (
        "A change of schema needs a new format, with a step in store/migrations/. Only while this format "
        "is unreleased may `python -m tests.store.released.make` store it again instead."
    )


def test_format_1_opens_whole(tmp_path):
    list(hub.download(SMALL_MODEL))
    with Library(unpacked("format-1.zip", tmp_path)) as library:
        status = library.index(until="semantic")
        assert status.coverage == {"keyword": 3, "ocr": 2, "semantic": 3, "glance": 0, "visual": 3}
        assert (status.computed, status.notices) == (NOTHING_COMPUTED, ())
        assert library.settings().folders_never_send == ("/documents",)
        assert found(library, "walrus") == [("scan.pdf", 1)]
        assert "walrus" in library.search("walrus").hits[0].title.lower()
        assert len(library.overview().added) == library.search("added:2020..").documents == 3
        assert found(library, "tag:home boiler") == [("boiler.md", 1)]
        assert found(library, "arctic animal", using=["semantic"])[0] == ("scan.pdf", 1)
        like_the_scan = library.similar(library.search("walrus").hits[0].place).hits
        assert "visual" in like_the_scan[0].matched


@pytest.mark.parametrize("name", LATER)
def test_a_later_format_opens_whole(name, tmp_path):
    list(hub.download(SMALL_MODEL))
    with Library(unpacked(f"{name}.zip", tmp_path / "home")) as library:
        settings, status = library.settings(), library.index()
        (folder,) = map(Path, settings.folders)
        assert (settings.notes_encoding, settings.index_on_battery) == ("cp1252", True)
        assert (status.coverage, status.computed, status.notices) == (COVERAGE, NOTHING_COMPUTED, ())
        problems = {problem.path for problem in status.problems}
        assert problems == {folder, folder / "broken.pdf", folder / "cut.txt"}

        assert names(library, "walrus") == ["scan.pdf"]  # By what OCR read.
        assert names(library, "neap") == ["tides.txt"]
        assert names(library, "whales") == ["whales.mp3"]
        assert names(library, "tag:home boiler") == ["boiler.md"]
        assert names(library, "orca") == names(library, "lighthouse") == []
        for word, withheld in (("narwhal", "diary.txt"), ("beluga", "locked.pdf")):
            assert (names(library, word), names(library, word, sendable_only=True)) == ([withheld], [])
        scan, letter = Place(folder / "scan.pdf", 1), Place(folder / "letter.pdf", 1)
        ways = {stage for hit in library.similar(scan).hits for stage in hit.matched}
        assert {"semantic", "glance", "visual"} <= ways

        assert [hit.place for hit in library.overview().opened] == [letter]
        assert library.desk() == Desk(
            "walrus", board="Harbour", place=scan, tray=(letter,), conversation="pier"
        )
        require_kept(library, folder, PinState.OFFLINE)


@pytest.mark.parametrize("name", LATER)
def test_the_exports_of_a_later_format_spare_every_model_run(name, library, folder):
    list(hub.download(SMALL_MODEL))
    unpacked(f"archives/{name}-documents.zip", folder)
    with zipfile.ZipFile(archive := RELEASED / "archives" / f"{name}.zip") as packed:
        models = json.loads(packed.read("manifest.json"))["models"]
    for stage in ("glance", "visual"):
        library.configure(f"{stage}.model", models[stage]["name"])
    library.configure("notes.encoding", "cp1252")  # It is part of the digest that a pin knows a note by.
    library.import_results(archive)
    status = library.index(folder)
    assert status.computed == NOTHING_COMPUTED
    assert all(stage.done == stage.total > 0 for stage in status.stages.values())
    assert library.import_kept(RELEASED / "archives" / f"{name}-kept.json") == Holdings(3, 1, 1)
    require_kept(library, folder, PinState.FOUND)
