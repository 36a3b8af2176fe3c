"""What is said to be purged is nowhere in the home, and what stays is named."""

import logging
import shutil

import pymupdf
import pytest

from retrieval import Library
from retrieval.errors import Refused
from retrieval.records import Purge
from tests.support.documents import write_pdf, write_scan
from tests.support.library import (
    NOTHING_COMPUTED,
    eventually,
    names,
    pinleaf,
    prose,
    stored_bytes,
    watching,
)


def traces(library, *words):
    stored = stored_bytes(library.home)
    return [word for word in words if word.encode() in stored]


@pytest.fixture
def private(folder):
    (private := folder / "Zygomorphic").mkdir()
    (private / "diary.md").write_text("The word is quixotry.")
    (folder / "birds.md").write_text("heron")
    return private


@pytest.mark.parametrize("change", ["delete", "edit"])
def test_forget_notices_what_changed_while_nothing_watched(library, folder, private, change):
    library.index(folder, until="keyword")
    (private / "diary.md").unlink() if change == "delete" else (private / "diary.md").write_text("Nothing.")
    assert library.forget() == Purge()
    assert not traces(library, "quixotr") and names(library, "heron")


@pytest.mark.parametrize("way", ["added too", "inside", "linked"])
def test_a_forgotten_folder_stays_out_until_it_is_added_again(library, folder, private, tmp_path, way):
    if way == "linked":
        private = private.rename(tmp_path.resolve() / private.name)
        (folder / "link").symlink_to(private)
        (folder / "link.md").symlink_to(private / "diary.md")
    (other := tmp_path / "other" / private.name).mkdir(parents=True)
    (other / "same name.md").write_text("narwhal")
    library.index(folder, other.parent, *([] if way == "inside" else [private]), until="keyword")
    assert library.remove_folder(private) == Purge(private, skipped=True)
    library.index(until="keyword")
    assert not traces(library, "quixotr", "diary") and names(library, "heron") and names(library, "narwhal")
    library.index(private, until="keyword")
    assert names(library, "quixotry") and not library.settings().folders_forgotten


def test_forget_says_that_a_missing_folder_was_kept_and_how_to_purge_it(library, private):
    library.index(private, until="keyword")
    shutil.rmtree(private)
    said = pinleaf(library.home, "forget").stdout
    assert "was kept" in said and f"pinleaf forget {private}" in said and "Purged." not in said
    assert names(library, "quixotry")
    assert pinleaf(library.home, "forget", private).stdout == "Purged.\n"
    assert not traces(library, "quixotr", "Zygomorphic", "zygomorphic")
    with pytest.raises(Refused, match="not a watched folder"):
        library.remove_folder(private)


def test_nothing_of_a_forgotten_folder_remains_in_the_home(library, private):
    (private / "knot.md").symlink_to("knot.md")
    write_scan(private / "scan.pdf", ["The walrus ledger"])
    library.never_send(private)
    library.index(private, until="ocr")
    logging.getLogger("retrieval").warning("Polling %s", private)
    library.close()
    for name in ("settings.json", "catalog.sqlite"):
        (library.home / name).write_bytes((library.home / name).read_bytes()[:-9])
    with Library(library.home) as library:
        assert library.status().damage.recovered == 1 and len([*library.home.glob("*.damaged-*")]) >= 2
        library.index(until="keyword")
        assert library.remove_folder(private) == Purge(private, marks_lifted=(private,))
        assert not traces(library, "quixotr", "walrus", "Zygomorphic", "zygomorphic", "diary")
        assert not library._route._engine.catalog._db.value("SELECT count(*) FROM results")


def test_what_outlasts_a_purge_is_named_and_keeps_its_mark(library, folder, private, tmp_path):
    (inner := private / "inner").mkdir()
    (other := tmp_path / "other").mkdir()
    (inner / "a.md").write_text("narwhal")
    shutil.copy(private / "diary.md", other)
    library.never_send(private)
    library.index(private, inner, other, until="keyword")
    done = library.remove_folder(private)
    assert done == Purge(private, still_watched=(inner,), copies=1, marks_kept=(private,))
    for word in ("narwhal", "quixotry"):
        assert names(library, word) and not names(library, word, sendable_only=True)


@pytest.mark.parametrize(
    "left", ["", "# Keys\n", "# Keys\n\n" + prose(1, 40)], ids=["none", "little", "most"]
)
def test_the_old_text_is_gone_once_the_new_is_read(library, folder, left):
    write_pdf(folder / "book.pdf", [prose(n) for n in range(30)])
    (folder / "keys.md").write_text(f"# Keys\n\n{prose(1, 40)}\n\n## Quixotry\n\n{'quixotry ' * 9}")
    library.index(folder, until="keyword")
    library._route._engine.catalog.meta.remember("related.words", ["river", "quixotry"])
    (folder / "keys.md").write_text(left)
    library.index(until="keyword")
    assert not traces(library, "uixotr")


def test_the_old_text_goes_while_the_folder_is_watched(library, folder):
    (folder / "keys.md").write_text("The word is quixotry, and it opens everything.")
    library.add_folder(folder)
    with watching(library):
        eventually(lambda: names(library, "quixotry"))
        (folder / "keys.md").write_text("Gone.")
        assert eventually(lambda: not traces(library, "quixotr"), 90)


def test_a_save_through_an_empty_or_cut_file_encodes_nothing_again(library, folder):
    whole = "\n".join(f"## Part {n} of 25\n\n{prose(n, 14)}\n" for n in range(25))
    (note := folder / "long.md").write_text(whole)
    scan = write_scan(folder / "scan.pdf", ["The walrus ledger", "A narwhal receipt"])
    scanned = scan.read_bytes()
    library.index(folder, until="semantic")
    for share in (0, 0.3, 0.6):
        note.write_text(whole[: int(share * len(whole))])
        scan.write_bytes(scanned[: int(share * len(scanned))])
        library.index(until="keyword")
        assert not traces(library, "24 of 25")
    note.write_text(whole)
    scan.write_bytes(scanned)
    library.index(until="keyword")  # Else the model may start on the cut section before the scan has ended.
    assert library.index(until="semantic").computed == NOTHING_COMPUTED

    with pymupdf.open(stream=scanned) as document:
        document.delete_page(1)
        scan.write_bytes(document.tobytes(garbage=4))
    assert library.index(until="semantic").computed == NOTHING_COMPUTED
    read = library._route._engine.catalog._db.value("SELECT count(*) FROM results WHERE stage = 'ocr'")
    assert read == 1 and not traces(library, "narwhal")


@pytest.mark.parametrize("way", ["renamed", "renamed and edited", "from another drive"])
def test_a_folder_is_purged_under_the_name_that_it_got_while_nothing_watched(library, folder, private, way):
    library.index(folder, until="keyword")
    if way == "from another drive":
        shutil.copytree(private, folder / "Other")
        shutil.rmtree(private)
    else:
        private.rename(folder / "Other")
    if way == "renamed and edited":
        (folder / "Other" / "diary.md").write_text("Nothing.")
    library.remove_folder(folder / "Other")
    assert not traces(library, "quixotr", "Zygomorphic") and names(library, "heron")


def test_the_old_text_goes_when_a_note_is_edited_and_its_folder_renamed(library, folder, private):
    library.index(folder, until="keyword")
    (private.rename(folder / "Other") / "diary.md").write_text("Nothing.")
    library.index(until="keyword")
    assert not traces(library, "quixotr") and names(library, "nothing") == ["diary.md"]


def test_a_forgotten_file_can_be_added_again(library, folder, private):
    library.index(folder, until="keyword")
    assert library.remove_folder(private / "diary.md").skipped
    library.index(until="keyword")
    assert not traces(library, "quixotr")
    library.index(private / "diary.md", until="keyword")
    assert names(library, "quixotry") and library.settings().folders == (str(folder),)


def test_a_mark_has_followed_its_folder_before_that_is_purged(library, folder, private):
    library.never_send(private)
    library.index(folder, until="keyword")
    (folder / "Deep").mkdir()
    moved = private.rename(folder / "Deep" / "Other")
    assert library.remove_folder(moved).marks_kept == (moved,)
    assert not traces(library, "quixotr", "Zygomorphic")
    (folder / "new.md").write_text("narwhal")
    assert not library.index(until="keyword").notices and names(library, "narwhal", sendable_only=True)
