from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from retrieval.records import Recognised, Word
from retrieval.text.dates import own_date
from retrieval.text.headline import headline

PROSE = "The harbour wall was rebuilt with stone from the old quarry, and the work took two summers. " * 6


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        ("Minutes\n3rd of March, 2024", "2024-03-03"),
        ("Date:Sept. 9,2021", "2021-09-09"),
        ("Berlin, den 14. März 2023", "2023-03-14"),
        ("Paris, le 1er août 2022", "2022-08-01"),
        ("Madrid, 5 de mayo de 2020", "2020-05-05"),
        ("Договор аренды квартиры заключён между сторонами в городе Москве\n7 ноября 2019 г.", "2019-11-07"),
        ("請求書 2024年3月5日", "2024-03-05"),
        ("05-MAR-2024 14:02", "2024-03-05"),
        ("2024-03-05T10:00", "2024-03-05"),
        ("Kassenbon 04.03.24", "2024-03-04"),
        ("03/04/2024\nTotal £12.00", "2024-04-03"),
        ("03/04/2024\nTotal $12.00", "2024-03-04"),
        ("03/04/2024\nTotal $12.00, delivered 25/04/2024", "2024-04-03"),
        ("Annual report\nNovember 2018", "2018-11"),
        ("Handbook\n© 2015 Harbour Trust", "2015"),
        ("Date of birth: 1 May 1970\nDue date: 2 April 2024\nInvoice date\n3 March 2024", "2024-03-03"),
        ("Version 1.2.10, sort code 12-10-15, 10.11.12.13, ISBN 978-2019-11-05, room 2024", ""),
        ("31.02.2024", ""),
        (f"{PROSE}The first wall fell in the great storm of 9 November 1989, and lay for years.", ""),
    ],
)
def test_a_first_page_gives_its_date(page, expected):
    assert own_date("", page) == expected


@given(
    st.dates(date(1950, 1, 1), date(2026, 1, 1)),
    st.sampled_from(
        ["%Y-%m-%d", "%d.%m.%Y", "%d %B %Y", "%B %d, %Y", "%A, %d %b %Y", "%Y/%m/%d", "%m/%d/%Y $"]
    ),
)
def test_any_day_is_read_in_any_usual_spelling(day, spelling):
    assert own_date("", f"A letter\n{day:{spelling}}\n{PROSE}") == day.isoformat()


@given(st.text("0123456789./- :\n©年月MayJn"), st.text(max_size=10))
def test_any_text_gives_a_date_or_nothing(page, stated):
    assert len(own_date(stated, page, scanned=True)) in (0, 4, 7, 10)


def test_metadata_gives_way_only_to_better_evidence():
    stated, passing = (
        "2026-01-02",
        f"{PROSE}We received your payment of forty pounds on 3 March 2024, with thanks.",
    )
    assert own_date(stated, passing) == own_date(stated, "Talk\n3 March 2024") == stated
    assert own_date(stated, passing, scanned=True) == "2024-03-03"
    assert own_date(stated, "Talk\n3 March 2024", pictorial=True) == "2024-03-03"
    assert own_date(stated, "Statement date: 3 March 2024") == "2024-03-03"
    assert own_date(stated, "published: 2024-03-03\ndate: 2026-01-02") == stated
    assert own_date(stated, PROSE, scanned=True) == stated


def test_a_scan_is_titled_by_its_largest_print():
    def scan(*lines):
        words = [
            Word(word, ((0, 0, len(word) * size, size),)) for line, size in lines for word in line.split()
        ]
        return Recognised("\n".join(line for line, _ in lines), tuple(words))

    body = [("the usual small print", 0.01)] * 4
    opening = [("Scanned with CamScanner", 0.03), ("0171 555 0142", 0.03), ("Harbour Trust", 0.01)]
    assert (
        headline(scan(*opening, ("Notice of", 0.02), ("mooring fees", 0.02), *body))
        == "Notice of mooring fees"
    )
    assert headline(scan(*opening, *body)) == "Harbour Trust"
    assert headline(scan(("12 345", 0.02))) == ""
