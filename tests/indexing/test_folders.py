import errno
import os
import shutil
import threading
import time
from types import SimpleNamespace

import psutil
import pytest

from retrieval import drives
from retrieval.records import Standing
from retrieval.store.stats import is_placeholder
from tests.support.documents import write_pdf
from tests.support.library import NOTHING_COMPUTED, eventually, found, names, open_library, prose, watching


def test_an_editors_atomic_save_replaces_the_text(library, folder):
    note = folder / "plan.md"
    note.write_text("the walrus budget")
    library.add_folder(folder)
    with watching(library):
        eventually(lambda: names(library, "walrus"))
        (folder / "plan.md.tmp").write_text("the narwhal budget")
        (folder / "plan.md.tmp").replace(note)
        assert eventually(lambda: names(library, "narwhal")) == ["plan.md"]
        assert not names(library, "walrus")
        assert library.status().files == 1


def test_reading_files_and_an_index_inside_the_folder_cause_no_work(folder):
    (folder / "a.md").write_text("walrus")
    library = open_library(folder / "index")
    library.add_folder(folder)
    with watching(library):
        eventually(lambda: names(library, "walrus"))
        time.sleep(0.5)
        indexer = library._route._engine.indexer
        scans = indexer._scanner.scans
        for _ in range(20):
            (folder / "a.md").read_text()
            (folder / "index" / "stray.txt").write_text("narwhal")
        time.sleep(1)
        assert indexer._scanner.scans == scans
        assert library.index(until="keyword").files == 1


def test_a_file_written_in_parts_ends_as_one_whole_entry(library, folder, tmp_path):
    data = write_pdf(tmp_path / "whole.pdf", [f"page marker{n}x {prose(n)}" for n in range(6)]).read_bytes()
    for end in (len(data) // 3, 2 * len(data) // 3, len(data)):
        (folder / "scan.pdf").write_bytes(data[:end])
        status = library.index(folder, until="keyword")
    assert (status.files, status.pages, status.problems) == (1, 6, ())
    assert found(library, "marker5x")[0] == ("scan.pdf", 6)


def test_renames_moves_copies_and_touches_run_no_model(library, folder, tmp_path):
    (folder / "old").mkdir()
    write_pdf(folder / "old" / "a.pdf", ["walrus " + prose(1), prose(2)])
    assert library.index(folder, until="semantic").computed["semantic"] == 2
    (folder / "old").rename(folder / "new")
    assert library.index(until="semantic").computed == NOTHING_COMPUTED
    assert library.search("walrus").hits[0].path == folder / "new" / "a.pdf"
    (folder / "new").rename(tmp_path / "away")
    assert library.index(until="semantic").pages == 0
    assert not library.search("walrus").hits
    (tmp_path / "away").rename(folder / "back")
    shutil.copytree(folder / "back", folder / "copy")
    os.utime(folder / "back" / "a.pdf")
    status = library.index(until="semantic")
    assert (status.computed, status.coverage["semantic"]) == (NOTHING_COMPUTED, 2)
    (hit,) = library.search("walrus", using=["keyword"]).hits
    assert {hit.path.parent.name, *(place.path.parent.name for place in hit.other_places)} == {"back", "copy"}


@pytest.mark.parametrize("leaves_mount_point", [False, True])
def test_an_unplugged_drive_keeps_its_results(library, folder, tmp_path, leaves_mount_point):
    (folder / "a.md").write_text("walrus")
    library.index(folder, until="semantic")
    folder.rename(tmp_path / "drive")
    if leaves_mount_point:
        folder.mkdir()
    for _ in range(2):
        status = library.index(until="semantic")
        assert status.folders[0].offline and "offline" in status.problems[0].reason
        assert library.search("walrus").hits[0].offline
    (tmp_path / "drive").replace(folder)
    status = library.index(until="semantic")
    assert (status.computed, status.problems) == (NOTHING_COMPUTED, ())
    assert not library.search("walrus").hits[0].offline


def test_a_network_drive_that_hangs_is_offline_and_holds_up_nothing(library, folder, tmp_path, monkeypatch):
    (share := tmp_path / "share").mkdir()
    (share / "a.md").write_text("walrus")
    (linked := share / "linked").mkdir()
    (linked / "b.md").write_text("narwhal")
    (folder / "link").symlink_to(linked)
    library.index(folder, share, until="keyword")
    library.never_send(linked)
    answers, touched = threading.Event(), []

    def noting(call):
        def noted(path=".", *args, **options):
            if f"{path}/".startswith(f"{share}/"):
                touched.append(path)
            return call(path, *args, **options)

        return noted

    with monkeypatch.context() as patch:
        patch.setattr(drives, "remote", lambda: frozenset([str(share)]))
        patch.setattr(drives, "_PATIENCE", 0.05)
        patch.setattr(drives, "_ask", lambda mount: answers.wait(60))
        for name in ("stat", "lstat", "scandir", "listdir"):
            patch.setattr(os, name, noting(getattr(os, name)))
        (folder / "c.md").write_text("beluga")
        status = library.index(until="keyword")
        assert [one.offline for one in status.folders] == [False, True]
        assert [mark.standing for mark in status.marks] == [Standing.OFFLINE]
        assert names(library, "beluga") == ["c.md"]
        assert [hit.offline for hit in library.search("walrus narwhal").hits] == [True, True]
        answers.set()
    assert not touched
    assert library.index(until="keyword").problems == ()


def test_deleting_the_last_file_is_not_an_unplugged_drive(library, folder):
    (folder / "a.md").write_text("walrus")
    library.index(folder, until="keyword")
    (folder / "a.md").unlink()
    assert library.index(until="keyword").files == 0


def test_online_only_files_are_counted_and_never_opened(library, folder):
    with (folder / "cloud.pdf").open("wb") as file:
        file.truncate(1_000_000)
    (folder / ".paper.pdf.icloud").write_bytes(b"stub")
    status = library.index(folder, until="keyword")
    assert (status.online_only, status.files, status.problems) == (2, 0, ())  # Opened, it would be a problem.
    assert "online-only" in library.file_status(folder / "cloud.pdf").reason
    assert is_placeholder(SimpleNamespace(st_size=9, st_file_attributes=0x400000))
    assert is_placeholder(SimpleNamespace(st_size=9, st_flags=0x40000000, st_blocks=8))


def test_links_loops_nested_folders_and_pipes_list_each_file_once(library, folder, tmp_path):
    (folder / "inner").mkdir()
    (tmp_path / "outside").mkdir()
    (folder / "inner" / "a.md").write_text("walrus one")
    (tmp_path / "outside" / "b.md").write_text("walrus two")
    (tmp_path / "private.md").write_text("walrus three")
    links = {
        "loop": folder,
        "up": tmp_path,
        "again": "inner",
        "x": "../outside",
        "y": "../outside",
        "c.md": "inner/a.md",
    }
    for name, target in (links | {"knot": "knot"}).items():
        (folder / name).symlink_to(target)
    os.mkfifo(folder / "x.pdf")
    status = library.index(folder, folder / "inner", until="keyword")
    hits = library.search("walrus").hits
    assert sorted(hit.path for hit in hits) == [folder / "inner" / "a.md", folder / "x" / "b.md"]
    assert status.files == 2 and not any(hit.other_places for hit in hits)
    assert [problem.reason for problem in status.problems] == ["not a regular file"]


def test_changes_are_polled_for_when_watches_run_out(library, folder, monkeypatch):
    def exhausted(*args, **options):
        raise OSError(errno.ENOSPC, "inotify watch limit reached")

    monkeypatch.setattr("watchdog.observers.api.BaseObserver.schedule", exhausted)
    (folder / "a.md").write_text("narwhal")
    library.add_folder(folder)
    with watching(library):
        eventually(lambda: names(library, "narwhal"))
        (folder / "b.md").write_text("walrus")
        assert eventually(lambda: names(library, "walrus")) == ["b.md"]


def test_a_root_deleted_and_made_again_is_still_followed(library, folder):
    (folder / "a.md").write_text("narwhal")
    library.add_folder(folder)
    with watching(library):
        eventually(lambda: names(library, "narwhal"))
        shutil.rmtree(folder)
        time.sleep(0.6)
        folder.mkdir()
        for word in ("walrus", "beluga"):
            (folder / f"{word}.md").write_text(word)
            assert eventually(lambda word=word: names(library, word)) == [f"{word}.md"]
        assert not names(library, "narwhal")


def test_changes_made_while_closed_are_reconciled(tmp_path, folder):
    for word in ("walrus", "beluga"):
        (folder / f"{word[0]}.md").write_text(word)
    with open_library(tmp_path / "home") as library:
        library.index(folder, until="keyword")
    before = (folder / "w.md").stat()
    (folder / "w.md").write_text("oyster")
    os.utime(folder / "w.md", ns=(before.st_atime_ns, before.st_mtime_ns))  # Same size, same date.
    (folder / "b.md").unlink()
    with open_library(tmp_path / "home") as library:
        library.index(until="keyword")
        assert [names(library, word) for word in ("walrus", "beluga", "oyster")] == [[], [], ["w.md"]]


def test_clutter_is_skipped_by_rules_the_user_can_edit(library, folder):
    for name in (
        ".git/a.md",
        "node_modules/b.md",
        ".obsidian/c.md",
        ".trash/d.md",
        "~$e.docx",
        "drafts/f.md",
        "g.md",
    ):
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(f"walrus {name}")
    assert library.index(folder, until="keyword").problems == ()
    assert sorted(names(library, "walrus")) == ["f.md", "g.md"]
    library.configure("index.ignore", [*library.settings().index_ignore, "drafts/", "!.trash/"])
    library.index(until="keyword")
    assert sorted(names(library, "walrus")) == ["d.md", "g.md"]
    assert "index.ignore" in library.file_status(folder / "drafts" / "f.md").reason


def test_names_in_any_case_script_or_encoding(library, folder):
    odd = ["LOUD.MD", "書類.md", os.fsdecode(b"caf\xe9.md"), 'a "b"\n.txt']
    for number, name in enumerate(odd):
        (folder / name).write_text(f"walrus {number}")
    assert library.index(folder, until="keyword").problems == ()
    hits = library.search("walrus").hits
    assert sorted(hit.path.name for hit in hits) == sorted(odd)
    assert all(library.image(hit.place, 100).shape[0] == 100 for hit in hits)


def test_a_bad_file_is_listed_stops_nothing_and_waits_for_a_change(library, folder, unforked):
    others = {*psutil.Process().children()}
    (folder / "empty.pdf").touch()
    (folder / "page.pdf").write_text("<!doctype html><html><body>Sign in</body></html>")
    (folder / "good.md").write_text("walrus")
    status = library.index(folder, until="keyword")
    assert status.files == 1
    assert ["empty" in status.problems[0].reason, "HTML" in status.problems[1].reason] == [True, True]
    for child in {*psutil.Process().children()} - others:
        child.kill()
        child.wait()
    assert library.index(until="keyword").problems == status.problems
    assert {*psutil.Process().children()} <= others  # No reader was needed.
    write_pdf(folder / "empty.pdf", ["narwhal"])
    assert len(library.index(until="keyword").problems) == 1


def test_each_file_is_explained(library, folder, tmp_path):
    for path in (folder / "a.md", folder / "b.xyz", tmp_path / "c.md"):
        path.write_text("walrus")
    library.index(folder, until="keyword")
    (folder / "d.md").write_text("late")
    known = library.file_status(folder / "a.md")
    assert known.searchable and (known.stages["keyword"].done, known.stages["semantic"].done) == (1, 0)
    reasons = {
        folder / "b.xyz": "kind of file",
        tmp_path / "c.md": "watched",
        folder / "d.md": "yet",
        folder / "e.md": "no such",
    }
    assert all(words in library.file_status(path).reason for path, words in reasons.items())


def test_copies_that_are_read_together_share_one_document(library, folder):
    for number in range(40):
        (folder / f"{number}.md").write_text(f"walrus {number % 2}")
    status = library.index(folder, until="keyword")
    assert (status.files, status.pages) == (40, 2)
    assert [len(hit.other_places) for hit in library.search("walrus").hits] == [19, 19]
