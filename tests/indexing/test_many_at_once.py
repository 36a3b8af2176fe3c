"""Files that are read together, and a file that is read by several, come out as they would alone."""

import os
import time

import pytest

from retrieval.indexing import reading
from retrieval.indexing.extract import PAGES_A_BATCH, Extractor, stretches
from retrieval.store.ids import page_id
from tests.support.documents import write_pdf
from tests.support.library import names, prose


def test_a_reader_that_crashes_among_many_files_costs_only_the_one(library, folder, monkeypatch):
    for number in range(40):
        (folder / f"{number}.md").write_text(f"walrus {number}")
    extract = reading._extract

    def fatal(reader, files, share):
        if any(os.path.basename(file.path) == "7.md" for file in files):
            raise reading.Crashed("crashed")
        return extract(reader, files, share)

    monkeypatch.setattr(reading, "_extract", fatal)
    status = library.index(folder, until="keyword")
    assert [(one.path.name, one.reason) for one in status.problems] == [("7.md", "reading it crashed")]
    assert status.pages == 39


def test_files_that_a_slow_drive_has_not_given_yet_wait_their_turn(library, folder, monkeypatch):
    for number in range(10):
        (folder / f"{number}.md").write_text(f"walrus {number}")
    digests = reading.Readings._digests
    monkeypatch.setattr(
        reading.Readings, "_digests", lambda own, files, share: digests(own, files[:3], share)
    )
    assert library.index(folder, until="keyword").pages == 10


def test_a_reader_names_a_file_as_the_catalog_would(library, folder):
    (folder / "myWalrus.v2.md").write_text(
        f"---\ntags: [Sea]\nalias: Tusks\nauthor: A  B\n---\n{prose(1, 300)}"
    )
    (folder / "Müller.txt").write_text("Die Häuser stehen am Fluss, und die Kinder spielen im Garten.")
    library.index(folder, until="keyword")
    catalog = library._route._engine.catalog
    before = catalog._db.rows("SELECT rowid, stems FROM file_terms")
    catalog.files.name_again(catalog._db.column("SELECT id FROM documents"))
    assert len(before) == 2 and catalog._db.rows("SELECT rowid, stems FROM file_terms") == before


def test_a_renamed_folder_is_not_read_again(library, folder, monkeypatch):
    (folder / "old").mkdir()
    (folder / "old" / "walrus.md").write_text("tusks")
    library.index(folder, until="keyword")
    (folder / "old").rename(folder / "new")
    monkeypatch.delattr(reading.Readings, "of")
    library.index(until="keyword")
    assert names(library, "walrus in:new") == ["walrus.md"]


@pytest.mark.skipif((os.cpu_count() or 1) < 2, reason="needs two readers")
def test_readers_share_a_long_pdf(library, folder, monkeypatch):
    count = 3 * PAGES_A_BATCH + 5
    write_pdf(path := folder / "long.pdf", [prose(number, 1) for number in range(count)])
    batch, readers = reading._batch, set()

    def in_company(path, first, reader):
        readers.add(reader)
        deadline = time.monotonic() + 30
        while len(readers) < 2 and time.monotonic() < deadline:
            time.sleep(0.01)
        return batch(path, first, reader)

    monkeypatch.setattr(reading, "_batch", in_company)
    assert library.index(folder, until="keyword").problems == () and len(readers) > 1
    pages = Extractor().pages(path, 1, count)
    stored = library._route._engine.catalog._db.rows(
        "SELECT page, text, lead_in FROM inputs JOIN pages ON pages.id = page WHERE stage = 'semantic' ORDER BY 1"
    )
    assert stored == [
        (page_id(1, page.number), page.text, stretches(page, before)[0][2])
        for page, before in zip(pages, [None, *pages], strict=False)
    ]
