import os
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from retrieval.search.twins import Twins
from retrieval.store.documents import StoredPage
from retrieval.store.ids import page_id
from tests.support.documents import write_pdf
from tests.support.library import names, prose

SLIDE = "Our walrus programme grew by 14% as the northern harbour opened its second landing for visitors"


def are_twins(first, second):
    twins = Twins(10)
    pages = [StoredPage(page_id(n, n), None, False, "", "[]", text) for n, text in ((3, first), (4, second))]
    return len({twins.group(page) for page in pages}) == 1


@pytest.mark.parametrize("using", [["keyword"], ["semantic"], None])
def test_a_page_in_many_files_does_not_crowd_out_the_rest(library, folder, using):
    terms = "Walrus tusk terms: each walrus tusk is sold as seen."
    for number in range(120):
        (folder / f"order {number}.md").write_text(terms + "\n" * number)
    for number in range(5):
        (folder / f"letter {number}.md").write_text(f"{prose(number)} A walrus tusk.")
    library.index(folder, until="semantic")
    hits = library.search("walrus tusk", using=using).hits
    assert sorted(len(hit.other_places) for hit in hits) == [0, 0, 0, 0, 0, 119]


def test_versions_of_a_slide_fold_into_the_newest(library, folder):
    decks = {
        "final": ["Welcome", "Agenda", f"{SLIDE} too\n3\n9 June 2025"],
        "v1": [f"{SLIDE}\n1\n2 May 2025"],
        "v2": ["Welcome!", f"{SLIDE}\n2\n2025-05-20"],
        "last year": [SLIDE.replace("14%", "11%")],
    }
    for age, (name, pages) in enumerate(decks.items()):
        os.utime(write_pdf(folder / f"{name}.pdf", pages), (0, 1_700_000_000 - age))
    library.index(folder, until="keyword")
    hits = library.search("walrus harbour").hits
    assert {(hit.path.stem, hit.page, len(hit.other_places)) for hit in hits} == {
        ("final", 3, 2),
        ("last year", 1, 0),
    }
    assert names(library, "walrus harbour v1")[0] == "v1.pdf"
    assert len(names(library, "walrus harbour", exhaustive=True)) == 4


@given(
    st.sampled_from(["Total {}", "{}", "In {} we met", "Due on 3 March {}", "({})", "Page 2 has {}"]),
    st.lists(st.integers(1000, 9999), min_size=2, max_size=2, unique=True),
)
def test_pages_that_differ_in_a_number_never_fold(line, numbers):
    first, second = (f"{prose(1, 20)}\n{line.format(number)}" for number in numbers)
    assert are_twins(first, f"{first}\nPage 4 of 9") and not are_twins(first, second)


@pytest.mark.parametrize(
    "cells",
    [
        ("17/20", "19/20"),
        ("3 of 12", "4 of 12"),
        ("20-45-77", "20-45-91"),
        ("12.03.2024", "19.08.2024"),
        ("2023/24", "2024/25"),
        ("5.2", "–5.2"),
        ("3", "4"),
        ("three", "seven"),
        ("4.2 million", "4.2 billion"),
        ("$40k", "€40k"),
        ("Due 3 March", "Due 3 April"),
    ],
    ids="|".join,
)
def test_tables_that_differ_in_one_cell_never_fold(cells):
    rows = "Vans\n14\nCrews\n2"
    first, second = (f"{prose(1, 20)}\n{rows}\n{cell}\n{rows}" for cell in cells)
    assert not are_twins(first, second)


def test_the_last_of_a_column_of_dates_is_no_stamp():
    assert not are_twins(*(f"{SLIDE}\n2024-01-05\n2024-02-05\n2024-03-{day}" for day in (11, 25)))


@pytest.mark.parametrize(
    "footers",
    [
        ("Harbour trust | Confidential | 3 March 2025", "Harbour trust | Confidential | 9 April 2025"),
        ("Harbour trust - Page 7", "Harbour trust - Page 9"),
        ("Stand: 03.03.2025", "Stand: 09.04.2025"),
        ("Seite 7 von 9", "Seite 8 von 11"),
        ("3. März 2025", "9. Oktober 2025"),
        ("Last updated: March 3rd, 2025 10:15", "Last updated: May 2nd, 2025 9:40"),
        ("2025-03-03 Page 7", "2025-04-09 Page 9"),
        ("3 / 12", "4 / 13"),
    ],
    ids="|".join,
)
def test_versions_fold_whatever_their_footers_say(footers):
    assert are_twins(*(f"{SLIDE}\n{footer}" for footer in footers))


@given(st.lists(st.integers(0, 99_999), max_size=60), st.dates(date(1990, 1, 1), date(2040, 1, 1)))
def test_a_table_folds_whatever_its_stamps_say(figures, day):
    table = f"{prose(1, 20)} {' '.join(map(str, figures))}"
    assert are_twins(f"Printed 2021-03-04\n{table}\nPage 3 of 12", f"Printed {day}\n{table}\nPage 4 of 9")
