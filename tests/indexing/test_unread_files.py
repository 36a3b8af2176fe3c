"""Files that are not read are found by name, and a locked PDF is read once it has its password."""

import keyring.backends.fail
import keyring.core
import pytest

from retrieval.errors import Refused
from retrieval.records import Place
from tests.support import file_keyring
from tests.support.containers import locked_pdf, zipped
from tests.support.library import names, pinleaf, stored_bytes


def test_other_files_are_found_by_name_and_counted(library, folder):
    for name in ("HolidayVideo.mp4", "roof-plans.dwg", "IMG_2041.MP4", "README", "a.md.tmp", ".hidden.mp4"):
        (folder / name).write_text("walrus")
    (folder / "receipts.zip").write_bytes(zipped({"site/gable.dwg": "lines", "a.txt": "the roofs and vidoe"}))
    (folder / "torn report.pdf").write_text("no PDF")
    status = library.index(folder, until="keyword")
    assert (status.skipped, status.pages) == ({".dwg": 2, ".mp4": 2, "": 1}, 1)
    for query, name in {
        "holidays video": "HolidayVideo.mp4",
        "roof plan": "roof-plans.dwg",
        "img_2041.mp4": "IMG_2041.MP4",
        "gable": "gable.dwg",
        "receipts": "receipts.zip",
        "torn report": "torn report.pdf",
        "file:readme": "README",
        "type:mp4 -holiday": "IMG_2041.MP4",
    }.items():
        results = library.search(query, using=["keyword"])
        hit = results.hits[0]
        assert (hit.path.name, hit.weak, results.notices, results.corrected) == (name, False, (), False)
        assert hit.pageless and not any(
            one.pageless for one in library.search(query, using=["keyword"], sendable_only=True).hits
        )
    assert not any(names(library, query) for query in ("walrus", "dwg", "able", "gable type:pdf"))
    assert library.file_to_open(folder / "receipts.zip/site/gable.dwg").read_text() == "lines"
    assert (
        "5 files not read, and found by name only: 2 .dwg, 2 .mp4, 1 without"
        in pinleaf(library.home, "status").stdout
    )

    (folder / "roof-plans.dwg").rename(folder / "shed.dwg")
    (folder / "receipts.zip").rename(folder / "bills.zip")
    library.index(until="keyword")
    assert names(library, "bills") == ["bills.zip"] and not names(library, "receipts")
    assert names(library, "shed") == ["shed.dwg"] and not names(library, "plans")
    library.remove_folder(folder)
    assert library.status().skipped == {} and b"shed.dwg" not in stored_bytes(library.home)


def test_names_do_not_crowd_out_pages(library, folder):
    for number in range(30):
        (folder / f"walrus {number}.mov").touch()
        (folder / f"{number}.md").write_text(f"The walrus is {number} years old.")
    (folder / "7").touch()
    library.index(folder, until="keyword")
    assert "7.md" in names(library, "walrus file:7")
    hits = library.search("walrus", using=["keyword"], limit=10).hits
    assert [bool(hit.pageless) for hit in hits] == [False, False, True] + [False] * 7
    assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)


def test_a_locked_pdf_is_read_with_its_password_and_never_sent(library, folder, tmp_path, monkeypatch):
    kept = file_keyring.install(monkeypatch, tmp_path / "keyring")
    (path := folder / "statement.pdf").write_bytes(locked_pdf("walrus", "sésame", {"a.txt": b"narwhal"}))
    (problem,) = library.index(folder, until="keyword").problems
    assert problem.locked and names(library, "statement") == ["statement.pdf"]
    with pytest.raises(Refused, match="not the password"):
        library.unlock(path, "wrong")
    with monkeypatch.context() as patched, pytest.raises(Refused, match="keyring is missing"):
        patched.setattr(keyring.core, "_keyring_backend", keyring.backends.fail.Keyring())
        library.unlock(path, "sésame")
    assert not [*kept.iterdir()]

    assert "stored unencrypted" in pinleaf(library.home, "unlock", path, stdin="sésame\n").stderr
    assert [entry.read_text("utf-8") for entry in kept.iterdir()] == ["sésame"]
    assert "sésame".encode() not in stored_bytes(library.home)
    path = path.rename(folder / "moved.pdf")
    assert library.index(until="keyword").problems == ()
    assert sorted(names(library, "walrus narwhal")) == ["a.txt", "moved.pdf"]
    assert library.image(Place(path, 1), 200).min() < 200
    assert not names(library, "walrus narwhal", sendable_only=True)
    assert not library.may_send(Place(path, 1)) and not library.may_send(Place(path / "a.txt", 1))

    library.lock(path)
    assert not [*kept.iterdir()]
    assert b"walrus" not in stored_bytes(library.home) and b"narwhal" not in stored_bytes(library.home)
    assert [problem.locked for problem in library.index(until="keyword").problems] == [True]
