"""Lists, dates, completions and the history of what was opened, on one small library."""

import os
from datetime import date, datetime

import pymupdf
import pytest

from retrieval.errors import Refused
from retrieval.records import Place
from tests.support.documents import write_pdf, write_scan
from tests.support.library import found, names, open_library, pinleaf_json, prose, stored_bytes

NOTES = {
    "Home/boiler.md": "---\ntags: [home/heating, bills]\n---\n# Zinc boiler\n\n3 March 2024\n\nThe tariff rose.",
    "Home/Old bills/gas.md": "# Chapter 10\n\n14.11.2023\n\nThe tariff for gas. #bills",
    "Work/plan.md": "# Chapter 2\n\nJune 2024\n\nTariff, tariff, tariff.",
    "idea.md": "An undated tariff.",
}


@pytest.fixture(scope="module")
def shelf(tmp_path_factory):
    root = tmp_path_factory.mktemp("browsing").resolve()
    for name, text in NOTES.items():
        (path := root / "Papers" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    for name, size in {"talk.pdf": (960, 540), "handout.pdf": (612, 792)}.items():
        with pymupdf.open() as file:
            for text in ("Équipe meeting", name):
                file.new_page(-1, *size).insert_text((72, 72), text)
            file.save(root / "Papers" / "Work" / name)
    for path in (root / "Papers").rglob("*.*"):
        os.utime(path, (written := datetime(2020, 5, 6).timestamp() + len(path.name), written))
    with open_library(root / "home") as library:
        library.index(root / "Papers", until="keyword")
        yield library


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("dated:2024", "plan.md boiler.md"),
        ("dated:2024-03", "boiler.md"),
        ("dated:2023..2024-05", "boiler.md gas.md"),
        ("dated:2024-05..2023", "boiler.md gas.md"),
        ("dated:..2023", "gas.md"),
        ("dated:2024-03-04..", "plan.md"),
        ("dated:2024-06-10", ""),
        ("dated:2023 dated:2024-06", "plan.md gas.md"),
        ("-dated:any type:note", "idea.md"),
        ("after:2024", ""),
        ("before:2021 tag:bills", "boiler.md gas.md"),
        ("added:today tag:bills", "boiler.md gas.md"),
        ("added:2020", ""),
        ("type:slides", "talk.pdf"),
        ("type:pdf", "handout.pdf talk.pdf"),
        ("type:note sort:name", "plan.md gas.md idea.md boiler.md"),
        ("tariff sort:date", "plan.md boiler.md gas.md idea.md"),
        ("tariff sort:name dated:any", "plan.md gas.md boiler.md"),
    ],
)
def test_filters_list_and_sort(shelf, query, expected):
    assert names(shelf, query) == expected.split()


def test_a_list_counts_its_documents_and_gives_their_dates(shelf):
    results = shelf.search("sort:date", limit=2)
    assert results.documents == 6
    assert [(hit.title, hit.date, hit.changed) for hit in results.hits] == [
        ("Chapter 2", "2024-06", "2020-05-06"),
        ("Zinc boiler", "2024-03-03", "2020-05-06"),
    ]
    assert shelf.about(results.hits[0].path).date == "2024-06"
    (printed,) = pinleaf_json(shelf.home, "search", "dated:2023")
    assert [hit["date"] for hit in printed["hits"]] == ["2023-11-14"]


@pytest.mark.parametrize("query", ["dated:2024-13", "added:..", "opened:soon", "dated:99999", "sort:size"])
def test_a_bad_value_says_what_is_taken(shelf, query):
    results = shelf.search(query)
    assert not results.hits and "takes" in results.notices[0]


def test_every_count_is_what_its_query_lists(shelf):
    overview = shelf.overview()
    assert [(one.name, one.documents) for one in overview.folders] == [
        ("Papers", 6),
        ("Work", 3),
        ("Home", 2),
    ]
    assert [(one.name, one.documents) for one in overview.tags] == [
        ("bills", 2),
        ("home", 1),
        ("home/heating", 1),
    ]
    typed = ["in:", "in:/", "tag:", "type:", "type:d", "dated:", "dated:2024", "added:2"]
    offered = [shelf.complete(query) for query in typed]
    assert all(offered)
    for one in [*overview.folders, *overview.tags, *(one for values in offered for one in values)]:
        assert shelf.search(one.query).documents == one.documents, one


@pytest.mark.parametrize(
    ("typed", "first"),
    [
        ("gas -TAG:HEAT", "gas -tag:home/heating "),
        ('in:"old b', 'in:"Old bills" '),
        ("file:alk", "file:talk.pdf "),
        ("dated:2023..", "dated:2023..2024 "),
        ("tariff sort:n", "tariff sort:name "),
        ("after:", "after:2020 "),
        ("tag:bills ", None),
        ('"tag:', None),
        ("", None),
    ],
)
def test_a_filter_completes(shelf, typed, first):
    assert next((one.query for one in shelf.complete(typed)), None) == first


def test_what_was_opened_follows_its_file_and_stays_private(library, folder):
    report, other = (
        write_pdf(folder / name, [prose(name), prose(2), prose(3)]) for name in ("a.pdf", "b.pdf")
    )
    library.index(folder, until="keyword")
    library.note_opened(Place(other, 2))
    library.note_opened(Place(report, 3))
    with pytest.raises(Refused):
        library.note_opened(Place(report, 4))
    assert found(library, f"opened:{date.today():%Y-%m}") == [("a.pdf", 3), ("b.pdf", 2)]

    other.rename(folder / "moved.pdf")
    write_pdf(report, [prose(7), prose(8)])
    (folder / "new.md").write_text("Just arrived")
    library.index(until="keyword")
    overview = library.overview()
    assert [(hit.path.name, hit.page) for hit in overview.opened] == [("a.pdf", 2), ("moved.pdf", 2)]
    assert overview.added[0].path.name == "new.md"

    assert names(library, "-opened:any") == ["new.md"]
    assert names(library, "opened:any", sendable_only=True) == []
    assert len(names(library, "-opened:any", sendable_only=True)) == 3
    library.forget_opened()
    assert names(library, "opened:any") == []

    library.note_opened(Place(report, 1))
    library.remove_folder(folder)
    assert b"a.pdf" not in stored_bytes(library.home)
    library.index(folder, until="keyword")
    assert library.overview().opened == ()


def test_sorting_reaches_beyond_the_best_hits(library, folder):
    with pymupdf.open() as file:
        for number in range(150):
            file.new_page().insert_text((72, 72), f"Date: 1 May 2001\ntariff tariff {number}")
        file.save(folder / "old.pdf")
    (folder / "new.md").write_text(f"Date: 1 May 2021\n\n{prose(1)} A tariff.")
    library.index(folder, until="keyword")
    assert "new.md" not in names(library, "tariff", limit=100)
    assert names(library, "tariff sort:date", limit=2) == ["new.md", "old.pdf"]


def test_a_scan_is_titled_and_dated_by_what_is_printed_on_it(library, folder):
    scan = write_scan(folder / "scan0001.pdf", ["Harbour mooring invoice\nPaid in full on 3 March 2021"])
    with pymupdf.open(scan) as file:
        file.set_metadata({"title": "Scanned with CamScanner", "creationDate": "D:20250607"})
        file.saveIncr()
    library.index(folder, until="ocr")
    (hit,) = library.search("dated:2021").hits
    assert (hit.title, hit.date) == ("Harbour mooring invoice", "2021-03-03")


def test_a_date_in_the_name_follows_the_name(library, folder):
    (folder / "2019-04-02 tides.txt").write_text("walrus")
    (folder / "2021-06-07 tides.txt").write_text("narwhal")
    library.index(folder, until="keyword")
    assert [hit.date for hit in library.search("dated:2019").hits] == ["2019-04-02"]
    (folder / "2019-04-02 tides.txt").rename(moved := folder / "2022-04-02 tides.txt")
    library.index(until="keyword")
    assert [hit.date for hit in library.search("tides sort:date").hits] == ["2022-04-02", "2021-06-07"]
    assert library.reference(Place(moved, 1)).year == "2022"
