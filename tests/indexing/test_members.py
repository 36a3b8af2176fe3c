"""Files inside other files: how they are indexed, followed, shown, withheld and purged."""

import os
import shutil

import pymupdf
import pytest

from retrieval.errors import Refused
from retrieval.indexing import intake, reading
from retrieval.records import Place
from tests.support.containers import mbox, message, pdf, zipped
from tests.support.library import names, stored_bytes


@pytest.fixture
def read(monkeypatch):
    """The names of the files whose pages have been read."""
    names, extract = [], reading._extract

    def noted(reader, files, share):
        found = extract(reader, files, share)
        names.extend(os.path.basename(file.path) for file in files[: len(found)])
        return found

    monkeypatch.setattr(reading, "_extract", noted)
    return names


def paths(library, query, **options):
    hits = library.search(query, using=["keyword"], **options).hits
    return [place.path for hit in hits for place in (hit.place, *hit.other_places)]


def test_members_are_found_shown_and_followed(library, folder, read):
    mail = message("Order", "trampoline", {"papers.zip": zipped({"a/b.pdf": pdf("galvanised augers")})})
    (folder / "Inbox.mbox").write_bytes(mbox(mail))
    assert library.index(folder, until="keyword").problems == ()
    inner = "2026-03-03 Order.eml/papers.zip/a/b.pdf"
    (hit,) = library.search("augers", using=["keyword"]).hits
    assert (hit.path, hit.offline) == (folder / "Inbox.mbox" / inner, False)
    assert library.image(hit.place, 200).min() < 200 and library.words(hit.place)[0].text == "galvanised"
    assert "augers" in pymupdf.open("pdf", library.export_pdf([hit.place]))[0].get_text()
    assert library.file_status(hit.path).reason == ""
    assert paths(library, "augers file:inbox.mbox") == paths(library, "augers in:papers.zip") == [hit.path]
    copy = library.file_to_open(hit.path)
    assert copy.is_relative_to(library.home) and copy.read_bytes() == pdf("galvanised augers")
    assert [path.name for path in folder.iterdir()] == ["Inbox.mbox"]

    read.clear()
    (folder / "Inbox.mbox").rename(moved := folder / "Old.mbox")
    library.index(until="keyword")
    assert paths(library, "augers") == [moved / inner] and read == []
    library.retry(moved / inner)
    moved.unlink()
    assert library.index(until="keyword").pages == 0
    library.forget()
    assert not copy.exists() and b"augers" not in stored_bytes(library.home)


def test_a_message_added_to_a_mailbox_costs_one_message(library, folder, read, monkeypatch):
    monkeypatch.setattr(intake, "_GROUP_SECONDS", 0.01)  # So that it is stored in parts.
    messages = [message(f"Item {n}", f"walrus number{n}") for n in range(40)]
    (box := folder / "a.mbox").write_bytes(mbox(*messages))
    assert library.index(folder, until="keyword").pages == 40
    read.clear()
    library.pin(Place(gone := box / "2026-03-03 Item 0.eml", 1), "Board")
    box.write_bytes(mbox(*messages[1:], message("News", "narwhal")))
    assert library.index(until="keyword").pages == 40
    assert read == ["a.mbox", "2026-03-03 News.eml"]
    assert names(library, "narwhal") == ["2026-03-03 News.eml"] and not names(
        library, '"Item 0"', exhaustive=True
    )
    assert library.forget().quoted == (gone,)
    library.remove_folder(gone)
    assert b"Item 0" not in stored_bytes(library.home) and library.status().pages == 40


def test_a_reading_that_was_broken_off_is_taken_up_again(library, folder, read, monkeypatch):
    (folder / "a.zip").write_bytes(zipped({f"{n}.txt": f"walrus {n}" for n in range(5)}))
    read_next, stops = intake.Intake.read_next, iter([True, True, False])
    monkeypatch.setattr(intake, "_GROUP_SECONDS", 0.0001)
    monkeypatch.setattr(reading, "FILES_AT_ONCE", 1)
    monkeypatch.setattr(
        intake.Intake, "read_next", lambda own, n, _: read_next(own, n, lambda: next(stops, True))
    )
    assert library.index(folder, until="keyword").pages == 5
    assert sorted(read) == ["0.txt", "1.txt", "2.txt", "3.txt", "4.txt", "a.zip"]


def test_a_bad_or_too_deep_member_is_listed_and_stops_no_other(library, folder):
    nested = b"walrus"
    for depth in range(7):
        nested = zipped({"in.zip" if depth else "deep.txt": nested})
    (folder / "a.zip").write_bytes(zipped({"bad.pdf": "no PDF", "good.txt": "narwhal", "in.zip": nested}))
    problems = {one.path.name: one.reason for one in library.index(folder, until="keyword").problems}
    assert problems == {
        "bad.pdf": "not a PDF, or damaged",
        "in.zip": "nested too deeply: the limit is 6 files inside one another",
    }
    library.retry(folder / "a.zip" / "bad.pdf")
    assert len(library.index(until="keyword").problems) == 2 and names(library, "narwhal") == ["good.txt"]


def test_members_are_withheld_and_purged_with_their_container(library, folder, tmp_path):
    (private := tmp_path.resolve() / "unwatched").mkdir()
    (private / "a.zip").write_bytes(zipped({"a.txt": "walrus"}))
    shutil.copy(private / "a.zip", folder / "copy.zip")
    (marked := folder / "b.zip").write_bytes(zipped({"b.txt": "narwhal"}))
    library.index(folder, until="keyword")
    assert paths(library, "walrus", sendable_only=True)
    with pytest.raises(Refused, match="lies inside"):
        library.never_send(marked / "b.txt")
    library.never_send(private)
    library.never_send(marked)
    assert not paths(library, "walrus narwhal", sendable_only=True)
    (folder / "copy.zip").write_bytes(zipped({"a.txt": "walrus", "later.txt": "manatee"}))
    library.index(until="keyword")
    assert not library.may_send(Place(folder / "copy.zip" / "later.txt", 1))

    (private / "scan.pdf").write_bytes(scan := pdf("dugong", {"c.txt": b"porpoise"}))
    (folder / "sent.eml").write_bytes(message("Results", "Here is the otter.", {"scan.pdf": scan}))
    library.index(until="keyword")
    assert paths(library, "otter dugong porpoise", sendable_only=True) == [folder / "sent.eml"]

    library.image(Place(marked / "b.txt", 1), 100)
    library.remove_folder(marked)
    assert b"narwhal" not in stored_bytes(library.home) and names(library, "manatee") == ["later.txt"]
