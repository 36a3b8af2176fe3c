"""One file, however odd, never stops the rest."""

import os
import sys
import threading
import time
from contextlib import nullcontext

import pytest

from retrieval.indexing import intake, reading
from tests.support.documents import write_scan
from tests.support.library import eventually, names, pinleaf, pinleaf_json, prose, watching


def test_any_date_is_kept(library, folder):
    for name, seconds in {"late.md": 10_480_000_000, "early.md": -315_000_000, "zero.md": 0}.items():
        (folder / name).write_text(f"walrus {name}")
        os.utime(folder / name, (seconds, seconds))
    if (folder / "late.md").stat().st_mtime != 10_480_000_000:
        pytest.skip("This file system cannot hold the year 2302.")
    status = library.index(folder, until="keyword")
    assert (status.files, status.problems) == (3, ())
    assert all(library.file_status(path).reason == "" for path in folder.iterdir())  # None counts as changed.
    assert names(library, "walrus after:2302") == ["late.md"]
    assert names(library, "walrus before:1965") == ["early.md"]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow no such path")
@pytest.mark.filterwarnings("error::pytest.PytestUnhandledThreadExceptionWarning")
@pytest.mark.parametrize("arrives_later", [pytest.param(False, marks=pytest.mark.long), True])
def test_a_tree_a_thousand_deep_is_watched(library, folder, tmp_path, arrives_later):
    def nested(top):
        return [top.joinpath(*["d"] * depth) for depth in range(1, 1101)]

    for path in nested(tmp_path):
        path.mkdir()
    (path / "a.md").write_text("walrus")
    deepest = nested(folder)[-1]
    (folder / "top.md").write_text("beluga")
    if not arrives_later:
        (tmp_path / "d").rename(folder / "d")
    library.add_folder(folder)
    try:
        with watching(library):
            eventually(lambda: names(library, "beluga"))
            if arrives_later:
                (tmp_path / "d").rename(folder / "d")
            eventually(lambda: names(library, "walrus"))
            (deepest / "a.md").write_text("narwhal")
            assert eventually(lambda: names(library, "narwhal")) == ["a.md"]
    finally:  # Python 3.11's rmtree could not.
        (deepest / "a.md").unlink()
        for path in reversed(nested(folder)):
            path.rmdir()


@pytest.mark.parametrize("watched", [False, True])
def test_indexing_ends_though_files_keep_growing(library, folder, watched):
    logs, done = [folder / "a.txt", folder / "b.txt"], threading.Event()
    for log in logs:
        log.write_text(f"walrus {prose(log.name, 300)}")
    (folder / "still.md").write_text("walrus")

    def grow():
        while not done.wait(0.002):
            for log in logs:
                with log.open("a") as file:
                    file.write(".")

    (writer := threading.Thread(target=grow)).start()
    library.add_folder(folder)
    with watching(library) if watched else nullcontext():
        try:
            assert library.index(until="keyword").problems == ()
            assert all(library.file_status(path).searchable for path in folder.iterdir())
            assert names(library, "walrus file:a.txt") == ["a.txt"]
        finally:
            done.set()
            writer.join()
        logs[0].write_text("narwhal")
        if not watched:
            library.index(until="keyword")
        assert eventually(lambda: names(library, "narwhal")) == ["a.txt"]


def test_pages_read_from_a_changing_file_are_not_taken_for_the_content_that_was_hashed(
    library, folder, monkeypatch
):
    (note := folder / "a.md").write_text("walrus")
    texts, extract = iter(["narwhal", "sea cow and calf"]), reading._extract

    def changed_after_hashing(reader, files, share):
        if files[0].path == str(note):
            note.write_text(next(texts, "sea cow and calf"))
        return extract(reader, files, share)

    with monkeypatch.context() as patched:
        patched.setattr(reading, "_extract", changed_after_hashing)
        library.index(folder, until="keyword")
    assert names(library, "calf") == ["a.md"]
    (folder / "b.md").write_text("narwhal")
    library.index(until="keyword")
    assert names(library, "narwhal") == ["b.md"]


@pytest.mark.skipif(os.name != "posix", reason="needs a named pipe")
def test_a_file_that_blocks_whoever_opens_it_stops_no_other(library, folder, monkeypatch):
    """A pipe that takes a file's place after the scan blocks as a dead drive does."""
    for name in ("a.md", "b.md", "c.md"):
        (folder / name).write_text(f"walrus {name}")
    reconcile = intake.Intake.reconcile

    def swapped(*args):
        (folder / "b.md").unlink()
        os.mkfifo(folder / "b.md")
        reconcile(*args)

    monkeypatch.setattr(intake.Intake, "reconcile", swapped)
    monkeypatch.setattr(reading, "READ_SECONDS", 3)
    problems = library.index(folder, until="keyword").problems
    assert [(one.path.name, one.reason) for one in problems] == [("b.md", "reading it timed out after 3 s")]
    assert sorted(names(library, "walrus")) == ["a.md", "c.md"]


def test_a_time_out_is_tried_again_at_longer_and_longer_waits(library, folder, monkeypatch, unforked):
    (folder / "a.md").write_text("walrus")
    library.add_folder(folder)
    start = time.time() // 600 * 600

    def problems_after(hours, seconds_allowed):
        monkeypatch.setattr(time, "time", lambda: start + hours * 3600)
        monkeypatch.setattr(reading, "READ_SECONDS", seconds_allowed)
        return [problem.reason for problem in library.index(until="keyword").problems]

    assert problems_after(0, 0.001) == ["reading it timed out after 0.001 s"]
    assert problems_after(0, 0.002) == ["reading it timed out after 0.002 s"]
    assert problems_after(0.9, 90) == ["reading it timed out after 0.002 s"]
    assert problems_after(1.1, 0.003) == ["reading it timed out after 0.003 s"]
    assert problems_after(5, 90) == ["reading it timed out after 0.003 s"]
    assert problems_after(5.2, 90) == []
    assert names(library, "walrus") == ["a.md"]


def test_a_page_that_timed_out_in_a_stage_is_tried_again(library, folder, monkeypatch, unforked):
    write_scan(folder / "a.pdf", ["The walrus sleeps on the ice."])
    with monkeypatch.context() as patched:
        patched.setattr("retrieval.indexing.drawing.READ_SECONDS", 0.001)
        (problem,) = library.index(folder, until="ocr").problems
    assert "timed out" in problem.reason
    assert library.index(until="ocr").problems == ()
    assert names(library, "walrus") == ["a.pdf"]


def test_the_command_line_retries_a_file_or_all(library, folder, monkeypatch, unforked):
    for name in ("a.md", "b.md"):
        (folder / name).write_text(f"walrus {name}")
    with monkeypatch.context() as patched:
        patched.setattr(reading, "READ_SECONDS", 0.001)
        for _ in range(2):  # So that the next try is not due yet.
            assert len(library.index(folder, until="keyword").problems) == 2
    (status,) = pinleaf_json(library.home, "retry", "a.md", cwd=folder)
    assert [problem["path"] for problem in status["problems"]] == [str(folder / "b.md")]
    assert "no problem file" in pinleaf(library.home, "retry", folder / "a.md", code=2).stderr
    assert "2 files" in pinleaf(library.home, "retry").stdout
