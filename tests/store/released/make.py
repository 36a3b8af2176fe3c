"""Stores a small library as this version does, for later versions to open: `python -m tests.store.released.make`.

It writes the files of the present format. Those of a format that has been released must never be made again.
"""

import shutil
import sqlite3
import tempfile
import zipfile
from contextlib import closing
from pathlib import Path

import pytest

from retrieval import Library, Place
from retrieval.answer.citations import check
from retrieval.answer.pages import printout_of
from retrieval.records import Answer, Desk
from retrieval.store.migrations import FORMAT
from tests.support import containers, file_keyring
from tests.support.documents import picture_of, write_pdf, write_scan
from tests.support.library import SMALL_MODEL
from tests.support.page_models import disc_checkpoint

HERE = Path(__file__).parent
QUESTION, REPLY = "What did the repair cost?", "The repair cost 4,800 florins [1]."


def write_documents(folder):
    write_scan(folder / "scan.pdf", ["The walrus sleeps on the ice."])
    write_pdf(folder / "letter.pdf", ["The repair of the pier cost 4,800 florins.", "The ferry runs again."])
    (folder / "boiler.md").write_text("---\ntags: [home]\n---\n# Boiler\n\nIt leaks.\n\n![](valve.png)\n")
    (folder / "valve.png").write_bytes(picture_of("Valve"))
    (folder / "post.eml").write_bytes(
        containers.message("Mooring", "See within.", {"tides.txt": b"Neap tide"})
    )
    (folder / "whales.mp3").write_bytes(b"Found by its name alone")
    (folder / "private").mkdir()
    (folder / "private" / "diary.txt").write_text("A narwhal swam by.")


def index(library, folder):
    """With some files that the archive of documents lacks, since they are locked, unreadable or about to go."""
    (folder / "locked.pdf").write_bytes(containers.locked_pdf("Beluga savings", "secret"))
    (folder / "broken.pdf").write_text("No PDF")
    (folder / "deleted.txt").write_text("The orca has left.")
    (folder / "cut.txt").write_text("The lighthouse is painted every spring.")
    library.never_send(folder / "private")
    library.index(folder, until="keyword")
    library.unlock(folder / "locked.pdf", "secret")
    status = library.index()
    assert all(stage.done == stage.total > 0 for stage in status.stages.values()), status


def disturb(library, folder):
    """Leaves the rows of a deleted file, of one that was cut short, and of one whose reading timed out."""
    (folder / "deleted.txt").unlink()
    (folder / "cut.txt").write_text("")
    library.index(until="keyword")
    library._route._engine.catalog.setbacks.in_reading(str(folder / "broken.pdf"))


def keep(library, folder):
    letter, scan = Place(folder / "letter.pdf", 1), Place(folder / "scan.pdf", 1)
    library.note_opened(letter)
    library.pin(letter, "Harbour", "Too dear", region=(0.05, 0.05, 0.95, 0.2))
    library.pin(Place(folder / "post.eml" / "tides.txt", 1), "Harbour")
    library.pin(scan, "Animals")
    library.save_search("Repairs", "repair type:pdf", using=["keyword"], exhaustive=True)
    citations, uncited = check(QUESTION, REPLY, [letter], lambda place: printout_of(library, place))
    library.keep_answer("pier", Answer(QUESTION, REPLY, (letter,), citations, (), uncited))
    library.keep_desk(Desk("walrus", board="Harbour", place=scan, tray=(letter,), conversation="pier"))


def pack(folder, archive):
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as packed:
        for path in sorted(folder.rglob("*")):
            if path.is_file() and path.stem != "owner" and path.suffix != ".log":
                packed.write(path, path.relative_to(folder))


def empty_tables(database):
    with closing(sqlite3.connect(database)) as db:
        tables = db.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
        return [name for (name,) in tables if not db.execute(f"SELECT 1 FROM {name}").fetchone()]


def make(scratch, name):
    """`scratch` is deleted afterwards, so the library's folder is offline to whoever opens it."""
    folder, home, archives = scratch / "documents", scratch / "home", HERE / "archives"
    folder.mkdir()
    write_documents(folder)
    pack(folder, archives / f"{name}-documents.zip")
    with Library(home) as library:
        library.configure("semantic.model", SMALL_MODEL)
        library.configure("visual.model", shutil.copytree(disc_checkpoint(), scratch / "discs"))
        library.configure("notes.encoding", "cp1252")
        library.configure("index.on_battery", True)
        index(library, folder)
        keep(library, folder)
        disturb(library, folder)
        library.export_kept(archives / f"{name}-kept.json")
        library.export_results(archives / f"{name}.zip")
        library.import_results(archives / f"{name}.zip")
    pack(home, HERE / f"{name}.zip")
    lacking = [table for database in home.glob("*.sqlite") for table in empty_tables(database)]
    print(f"Wrote {name}. Tables without a row: {', '.join(lacking) or 'none'}.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="pinleaf-") as scratch, pytest.MonkeyPatch.context() as patch:
        file_keyring.install(patch, Path(scratch, "keyring"))
        make(Path(scratch).resolve(), f"format-{FORMAT}")
