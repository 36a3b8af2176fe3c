"""Outlines, links, finding, tables and heat within one document."""

from importlib.resources import files
from pathlib import Path

import numpy as np
import pymupdf
import pytest

from retrieval.read.reader import Reader
from retrieval.records import Place, Target, Word
from retrieval.search import finding
from tests.support.documents import write_pdf
from tests.support.library import open_library, prose

WHOLE = (0.0, 0.0, 1.0, 1.0)


def write_accounts(path):
    """A table without rules, set as accounts are."""
    rows = [
        [(250, "Year ended in December of each year")],
        [(300, "2024"), (400, "2023")],
        [(276, "net")],
        [(72, "Net sales"), (260, "$"), (295, "1,200"), (360, "$"), (403, "980")],
        [(72, "Cost of goods sold"), (400, "(410)")],
    ]
    with pymupdf.open() as document:
        page = document.new_page()
        for number, row in enumerate(rows):
            for left, text in row:
                page.insert_text((left, 100 + 16 * number), text)
        document.save(path)


def write_manual(path):
    with pymupdf.open() as document:
        for _ in range(3):
            document.new_page(width=600, height=800).insert_text((72, 100), "A well-\nknown Café.")
        first, area = document[0], pymupdf.Rect(60, 80, 120, 160)
        first.insert_link({"kind": pymupdf.LINK_GOTO, "from": area, "page": 2, "to": pymupdf.Point(0, 400)})
        first.insert_link({"kind": pymupdf.LINK_URI, "from": area, "uri": "https://example.org/a"})
        first.set_rotation(90)
        document.set_toc([[1, "Part", -1], [2, "Chapter", 2, 200], [1, "End", 3]])
        document.save(path)


@pytest.fixture(scope="module")
def shelf(tmp_path_factory):
    folder = (root := tmp_path_factory.mktemp("reading")) / "notes"
    (folder / "far").mkdir(parents=True)
    filler = "\n\n".join(prose(seed) for seed in range(12))
    notes = {
        "Birds.md": "Heron is a word. See [[Heron]], [[Heron#Its nest|nests]], [[Ardea]], [[Nobody]], "
        "[crows](far/Crow%20notes.md), [page two](manual.pdf#page=2) and https://example.org/x_(y).",
        "Heron.md": f"---\naliases: [Ardea]\n---\n# Heron\n\n{filler}\n\n## Its nest\n\nThe state of the art.",
        "far/Heron.md": "Another heron.",
        "far/Crow notes.md": "Unlike the [[Heron]] here.",
        "far/diary.org": "I saw [[file:../Heron.md][one]].",
        "code.md": "`[[Heron]]` is only an example.",
        "table.md": f"| Item | Remark |\n|---|---|\n| Tea | {'long words ' * 20}|\n| Jam | |",
    }
    for name, text in notes.items():
        (folder / name).write_text(text)
    write_manual(folder / "manual.pdf")
    write_accounts(folder / "accounts.pdf")
    write_pdf(folder / "report.pdf", ["A crow.", "An egret by a willow.", "A willow.", "A jay.", "A tit."])
    with open_library(root / "home") as library:
        library.index(folder, until="keyword")
        yield library, folder


def test_a_pdf_has_its_bookmarks_and_links(shelf):
    library, folder = shelf
    outline = library.outline(path := folder / "manual.pdf")
    assert [(one.level, one.title, one.page) for one in outline] == [
        (1, "Part", 2),
        (2, "Chapter", 2),
        (1, "End", 3),
    ]
    assert outline[1].top == pytest.approx(0.25)
    inner, outer = library.links(Place(path, 1))
    assert inner.target == Target(Place(path, 3), 0.5)
    assert inner.boxes[0] == pytest.approx((0.8, 0.1, 0.9, 0.2))
    assert (outer.address, outer.target) == ("https://example.org/a", None)


def test_links_in_a_note_lead_to_the_nearest_file_of_that_name(shelf):
    library, folder = shelf
    links = library.links(place := Place(folder / "Birds.md", 1))
    assert [link.target and link.target.place for link in links] == [
        *[Place(folder / "Heron.md", 1)] * 3,
        None,
        Place(folder / "far" / "Crow notes.md", 1),
        Place(folder / "manual.pdf", 2),
        None,
    ]
    assert links[-1].address == "https://example.org/x_(y)"
    linked = next(word for word in library.words(place) if word.text == "Heron,")
    assert links[0].boxes[0][:2] == pytest.approx(linked.boxes[0][:2], abs=0.002)

    nest = library.follow(links[1].target)
    heading = next(word for word in library.words(nest.place) if word.text == "Its")
    assert nest.place.page == library.outline(nest.place.path)[-1].page > 1
    assert nest.top == pytest.approx(heading.boxes[0][1], abs=0.002)


def test_backlinks_are_the_links_that_lead_here(shelf):
    library, folder = shelf

    def sources(name):
        return [one.place.path.name for one in library.backlinks(folder / name)]

    assert sources("Heron.md") == ["Birds.md", "diary.org"]
    assert sources("far/Heron.md") == ["Crow notes.md"]
    assert sources("far/Crow notes.md") == sources("manual.pdf") == ["Birds.md"]


@pytest.mark.parametrize(
    ("sought", "words"), [("well-known cafe", 3), ("ELLKNO", 2), ("café", 1), (".*", 0), (" ", 0)]
)
def test_finding_counts_what_it_boxes(shelf, sought, words):
    library, folder = shelf
    assert library.occurrences(folder / "manual.pdf", sought) == (min(words, 1),) * 3
    assert sum(map(len, library.find(Place(folder / "manual.pdf", 2), sought))) == words


def test_a_match_within_a_word_has_its_part_of_the_box():
    words = [Word("banana", ((0.1, 0.1, 0.7, 0.12),)), Word("東京と京都", ((0.0, 0.2, 0.5, 0.22),))]
    assert np.allclose(finding.boxes(words, "na"), [[(0.3, 0.1, 0.5, 0.12)], [(0.5, 0.1, 0.7, 0.12)]])
    assert np.allclose(finding.boxes(words, "京都"), [[(0.3, 0.2, 0.5, 0.22)]])


def test_the_outline_of_slides_is_their_titles():
    outline = Reader().outline(Path(str(files("resources") / "samples" / "Catching the rain.pptx")))
    assert (outline[0].title, [heading.page for heading in outline[:2]]) == ("Catching the rain", [1, 2])


def test_a_table_has_its_cells_with_or_without_rules(shelf):
    library, folder = shelf
    assert library.table(Place(folder / "accounts.pdf", 1), WHOLE) == [
        ["", "Year ended in December of each year", ""],
        ["", "2024", "2023"],
        ["", "net", ""],
        ["Net sales", "$1,200", "$980"],
        ["Cost of goods sold", "", "(410)"],
    ]
    assert library.table(Place(folder / "table.md", 1), WHOLE) == [
        ["Item", "Remark"],
        ["Tea", ("long words " * 20).strip()],
        ["Jam", ""],
    ]


def test_a_profile_orders_the_pages_of_a_document(shelf):
    library, folder = shelf
    profile = library.profile(folder / "report.pdf", "egret willow")
    crow, both, willow, *others = profile.strengths
    assert both == 1 > willow > crow == max(others) == 0
    assert profile.strong == {2}
    assert min(library.profile(folder / "report.pdf", "willow").strengths[1:3]) >= 0.25
    assert not library.profile(folder / "report.pdf", "type:pdf").strengths.any()


def test_the_gets_no_heat_even_within_a_phrase(shelf):
    library, _ = shelf
    place = library.search('"state of the art"').hits[0].place
    heatmap = library.heatmap(place, '"state of the art"')
    middles = [np.reshape(box, (2, 2)).mean(axis=0) * len(heatmap.heat) for box in heatmap.matches]
    assert [heatmap.heat[int(y), int(x)] > 0 for x, y in middles] == [True, False, False, True]


def test_only_a_note_is_drawn_dark_and_only_when_asked(shelf):
    _, folder = shelf
    reader = Reader()
    by_day = reader.render(folder / "Birds.md", 1, 300)
    assert reader.show(folder / "Birds.md", 1, 300, dark=True).mean() < 50 < 240 < by_day.mean()
    assert (reader.render(folder / "Birds.md", 1, 300) == by_day).all()
    assert reader.show(folder / "manual.pdf", 1, 300, dark=True).mean() > 240
