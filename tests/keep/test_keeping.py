import json
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import numpy as np
import pymupdf
import pytest
from markdown_it import MarkdownIt

from retrieval import Place
from retrieval.cli import main
from retrieval.errors import NotRead, PinleafError, Refused, TooNew
from retrieval.read.reader import Reader
from retrieval.records import Answer, Caption, Citation, Desk, Holdings, Reference
from retrieval.store.locker import Item, Locker
from retrieval.text import citing
from tests.support.documents import write_pdf
from tests.support.library import open_library, prose, stored_bytes

SECRET = "The xylograph was pawned in Zanzibar"
HOSTILE = "![x](http://host/a.png) <script>alert(1)</script>\n# not a heading\n\n    nor code"


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    root = tmp_path_factory.mktemp("keeping").resolve()
    (folder := root / "documents").mkdir()
    paper = write_pdf(folder / "paper [1].pdf", [prose(1), prose(2), prose(3)])
    with open_library(root / "home") as library:
        library.index(folder, until="keyword")
        yield library, paper


@pytest.fixture
def run(shared, monkeypatch, capsys):
    """The command line, as a second user of the index."""
    monkeypatch.setenv("PINLEAF_HOME", str(shared[0].home))
    monkeypatch.setattr(signal, "signal", lambda *_: None)

    def command(*words, code=0):
        assert main([*map(str, words)], None, None) == code
        return capsys.readouterr()

    return command


def answer(place, text, question="What happened?"):
    return Answer(question, text, (place,), (Citation((0, 3), place, text),))


def test_boards_from_the_command_line(shared, run, tmp_path):
    _, paper = shared
    run("pin", paper, "--page", 3, "--to", "Trip", "--comment", "Größe 見て")
    run("pin", paper, "--page", 1, "--to", "trip", "--region", "0,0,1,0.5")
    run("pin", paper, "--page", 3, "--to", "Trip")
    run("pin", paper, "--page", 3, "--to", "Trip", "--comment", "And more")
    (board,) = map(json.loads, run("pins", "Trip", "--json").out.splitlines())
    first, second = board["pins"]
    assert (first["path"], first["page"], first["comment"]) == (str(paper), 3, "Größe 見て\n\nAnd more")
    assert second["quote"] == prose(1)

    run("pins", "Trip", "--pdf", tmp_path / "trip.pdf")
    with pymupdf.open(tmp_path / "trip.pdf") as exported:
        for (_, title, number), page, source in zip(exported.get_toc(), exported, (3, 1), strict=True):
            assert title.startswith(name := f"paper [1].pdf, page {source}") and number == page.number + 1
            assert name in page.get_text() and prose(source)[:30] in page.get_text()
        assert "Größe 見て" in exported[0].get_text()

    run("repin", first["id"], "--comment", "Later", "--to", "Archive")
    run("pins", "--pdf", tmp_path / "all.pdf")
    with pymupdf.open(tmp_path / "all.pdf") as exported:
        marks = [(level, title[:7], number) for level, title, number in exported.get_toc()]
        assert marks == [(1, "Archive", 1), (2, "paper [", 1), (1, "Trip", 2), (2, "paper [", 2)]
    run("pins", "Archive", "--rename", "Old")
    assert "Later" in run("pins", "old").out
    run("unpin", second["id"])
    run("pins", "Old", "--delete")
    assert run("pins").out == "Trip  no pins\n"

    run("searches", "Rivers", "--save", "river type:pdf", "--using", "keyword")
    assert run("searches").out == "Rivers  river type:pdf\n" and paper.name in run("searches", "rivers").out
    assert run("searches", "Rivers", "--delete").out == ""
    for refused in (
        ("pin", paper, "--page", 4, "--to", "New"),
        ("pin", paper, "--page", 1, "--to", " "),
        ("pin", paper, "--page", 1, "--to", "New", "--region", "0,0,nan,2"),
        ("pins", "New"),
        ("pins", "Trip", "--pdf", tmp_path / "empty.pdf"),
        ("unpin", 10**30),
    ):
        assert run(*refused, code=2).err.startswith("pinleaf: ")


def test_a_file_that_has_changed_is_read_before_it_is_pinned(shared, run):
    library, paper = shared
    draft = write_pdf(paper.with_name("draft.pdf"), [prose(5), prose(6)])
    run("pin", draft, "--page", 1, "--to", "Drafts")
    write_pdf(draft, [prose(7), prose(5), prose(6)])
    with pytest.raises(NotRead):
        library.pin(Place(draft, 1), "Drafts")
    run("pin", draft, "--page", 1, "--to", "Drafts")
    assert [pin.page for pin in library.pins("Drafts")] == [2, 1]
    draft.unlink()
    library.delete_board("Drafts")


def test_markdown_has_pictures_and_keeps_text_as_text(shared, tmp_path):
    library, paper = shared
    library.pin(Place(paper, 2), "<b>*Odd*", HOSTILE, quote=HOSTILE)
    out = tmp_path / "my (odd) board.md"
    assert library.export_board_markdown("<b>*Odd*", out) == []
    parser = MarkdownIt()
    parser.validateLink = lambda _: True  # It would drop file: links.
    tokens = parser.parse(out.read_text())
    inline = [child for token in tokens for child in token.children or () if child.type != "text"]
    assert [child.type for child in inline] == ["image", "link_open", "link_close"]
    assert (tmp_path / parser.normalizeLinkText(inline[0].attrs["src"])).read_bytes().startswith(b"\x89PNG")
    assert [token.tag for token in tokens if token.nesting >= 0 and token.tag not in "p"] == [
        "h1",
        "h2",
        "blockquote",
    ]

    (tmp_path / "link").symlink_to(paper.parent)
    for watched in (paper, tmp_path / "link" / "board.md"):
        for export in (library.export_board_markdown, library.export_board_pdf):
            with pytest.raises(Refused, match="watched folder"):
                export("<b>*Odd*", watched)
    assert list(paper.parent.iterdir()) == [paper]


@pytest.mark.parametrize("turn", [0, 90, 180, 270])
def test_a_caption_covers_nothing_of_a_turned_and_cropped_page(tmp_path, turn):
    with pymupdf.open() as source:
        page = source.new_page(width=500, height=700)
        page.draw_rect(page.rect, fill=(1, 0, 0))
        page.draw_rect((50, 100, 450, 600), fill=(1, 1, 1), color=None)
        page.insert_text((70, 130), "corner")
        page.set_cropbox((50, 100, 450, 600))
        page.set_rotation(turn)
        before = page.get_pixmap()
        source.save(path := tmp_path / "a.pdf")
    with pymupdf.open("pdf", Reader().export([Place(path, 1)], [Caption("a.pdf, page 1")])) as exported:
        after, page = exported[0].get_pixmap(), exported[0]
        (found,) = (box * page.rotation_matrix for box in page.search_for("a.pdf, page 1"))
    old, new = (
        np.frombuffer(one.samples, np.uint8).reshape(one.h, one.w, 3).astype(int) for one in (before, after)
    )
    assert np.abs(new[: before.h - 1] - old[:-1]).mean() < 0.1
    assert np.ptp(new[before.h + 1 : -1, 1:-1], axis=2).max() < 40, "what was cropped stays hidden"
    assert found.y0 >= before.h and found.x0 < 20 and found.width > found.height


def test_a_citation_has_author_title_year_page_and_link(tmp_path):
    place = Place(tmp_path / "a b.pdf", 12)
    reference = Reference(place, "Heat <pumps>", "Energy Office", "2024", label="10")
    source = "Energy Office (2024). Heat <pumps> (a b.pdf), p. 10 (page 12)"
    link = f"{tmp_path.as_uri()}/a%20b.pdf#page=12"
    assert citing.citation(reference, "It is\nquiet.") == f"“It is quiet.”\n{source}. {link}"
    assert "<pumps>" not in citing.citation_html(reference) and link in citing.citation_html(reference)
    assert citing.source(Reference(place)) == "a b.pdf, p. 12"


def test_what_is_kept_outlasts_the_catalog_travels_and_is_forgotten(tmp_path, folder, run, monkeypatch):
    (private := folder / "Dossier").mkdir()
    (diary := private / "diary.md").write_text(f"# Quetzal affair\n\n{SECRET}.")
    (note := folder / "note.md").write_text(prose(7))
    secret, open_page, home = Place(diary, 1), Place(note, 1), tmp_path / "own home"
    with open_library(home) as library:
        library.index(folder, until="keyword")
        library.pin(secret, "Mixed", "my own words", region=(0, 0, 1, 1))
        library.pin(open_page, "Mixed", quote="harmless")
        library.save_search("Rivers", "river")
        library.keep_answer("first", answer(open_page, "Nothing."))
        library.keep_answer("first", answer(secret, SECRET))
        library.keep_answer("first", answer(open_page, f"As I said: {SECRET}", "Sure?"))
        library.keep_desk(
            Desk("pawn", {"Folder": (f"in:{private}", "Dossier")}, "", secret, (secret, open_page))
        )
        boards, conversations = library.boards(), library.conversations()
        exported = tmp_path / "kept.json"
        assert library.export_kept(exported) == Holdings(2, 1, 1)

    (home / "catalog.sqlite").write_bytes(b"rubbish" * 1000)
    with open_library(home) as library:
        assert [pin.state for pin in library.pins()] == ["unread", "unread"]
        library.index(until="keyword")
        assert (library.boards(), library.conversations()) == (boards, conversations)
        assert library.desk().tray == (secret, open_page)

        library.never_send(private)
        assert [pin.place for pin in library.pins(sendable_only=True)] == [open_page]
        library.never_send(private, on=False)

        monkeypatch.setenv("PINLEAF_HOME", str(home))
        assert "1 pin and 1 conversation" in run("forget", private).err
        for word in (b"xylograph", b"zanzibar", b"quetzal", b"diary"):
            assert word not in stored_bytes(home).lower()
        assert b"Dossier" not in (home / "kept.sqlite").read_bytes()
        forgotten, other = library.pins("Mixed")
        assert (forgotten.state, forgotten.path, forgotten.comment) == ("forgotten", None, "my own words")
        assert other == boards[0].pins[1] and library.desk().tray == (open_page,)
        turns = library.conversations()[0].turns
        assert turns[0] == conversations[0].turns[0] and turns[2].question == "Sure?"
        with pytest.raises(Refused):
            library.keep_answer("late", answer(secret, SECRET))
        library.index(private, until="keyword")
        assert library.pins("Mixed")[0].place == secret

    elsewhere = shutil.move(folder, tmp_path / "elsewhere")
    with open_library(tmp_path / "other home") as library:
        (cut := tmp_path / "cut.json").write_text(exported.read_text().replace('"comment"', '"remark"'))
        with pytest.raises(Refused, match="Nothing was imported"):
            library.import_kept(cut)
        cut.write_text(exported.read_text().replace('"format": 1', '"format": 2'))
        with pytest.raises(TooNew):
            library.import_kept(cut)
        assert library.import_kept(exported) == Holdings(2, 1, 1)
        library.configure("notes.encoding", "cp1252")  # It is part of a note's digest.
        (elsewhere / "a").mkdir()
        (elsewhere / "a" / "diary.md").write_text("Another diary, of other days.")
        library.index(elsewhere, until="keyword")
        assert library.import_kept(exported) == Holdings()
        moved = [elsewhere / "Dossier" / "diary.md", elsewhere / "note.md"]
        assert [pin.place.path for pin in library.pins("Mixed")] == moved

        # A file that takes a withheld one's place must not vouch for what was said of it.
        library.never_send(elsewhere / "Dossier")
        moved[0].unlink()
        library.index(until="keyword")
        assert [library.may_send(turn.pages[0]) for turn in library.conversations()[0].turns] == [
            True,
            False,
            True,
        ]
        assert library.forget().quoted == (moved[0],)
        library.remove_folder(moved[0])
        assert library.forget().quoted == () and b"xylograph" not in stored_bytes(library.home)


def test_a_newer_or_damaged_file_is_refused_untouched(shared):
    library, paper = shared
    library.pin(Place(paper, 1), "Before")
    sound = (path := library.home / "kept.sqlite").read_bytes()
    with closing(sqlite3.connect(path)) as db:
        db.execute("PRAGMA user_version = 2")
    for content, fault in ((path.read_bytes(), "newer Pinleaf"), (b"rubbish" * 1000, "damaged")):
        path.write_bytes(content)
        for call in (library.boards, lambda: library.remove_folder(paper.parent)):
            with pytest.raises(PinleafError, match=fault):
                call()
        assert library.index(until="keyword").pages == 3 and path.read_bytes() == content
    path.write_bytes(sound)


WRITER = """
import os, resource, signal, sys
from pathlib import Path
from retrieval.errors import PinleafError
from retrieval.store.locker import Item, Locker
locker, fate = Locker(Path(sys.argv[1])), sys.argv[2]
for number in range(20):
    locker.put(Item("search", {"fate": fate}))
if fate == "full":
    resource.setrlimit(resource.RLIMIT_FSIZE, (1_000_000, 1_000_000))
try:
    with locker.transaction():
        locker.delete(locker.items())
        for number in range(50):  # More than SQLite's cache holds, so that the file itself is written.
            locker.put(Item("board", {"name": "x" * 100_000}))
        os.kill(os.getpid(), signal.SIGKILL)
except PinleafError as error:
    print(error)
"""


def test_two_writers_a_kill_and_a_full_disk_lose_nothing(tmp_path):
    (locker := Locker(tmp_path)).put(Item("search", {"fate": "first"}))
    killed, full = (
        subprocess.Popen([sys.executable, "-c", WRITER, tmp_path, fate], stdout=subprocess.PIPE, text=True)
        for fate in ("killed", "full")
    )
    assert "Nothing was changed" in full.communicate()[0] and not killed.communicate()[0]
    assert killed.returncode == -signal.SIGKILL
    assert sorted(item.data["fate"] for item in locker.items()) == ["first", *["full"] * 20, *["killed"] * 20]
