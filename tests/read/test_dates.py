from datetime import date, datetime

import pymupdf
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image

from retrieval.records import Recognised, Word
from retrieval.text.dates import named_date, own_date
from retrieval.text.headline import headline
from tests.support.documents import write_epub, write_pdf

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
        ("Till 4\n14-03-24 10:22", "2024-03-14"),
        ("03/14/202410:22AM", "2024-03-14"),
        ("Date: 20240303", "2024-03-03"),
        ("Stand: 03/2024", "2024-03"),
        ("Congress\nMarch 3–5, 2024", "2024-03-03"),
        ("2024. március 3.", "2024-03-03"),
        ("3 marca 2024", "2024-03-03"),
        ("٣ مارس ٢٠٢٤", "2024-03-03"),
        ("Harbour Trust\nAnnual report 2023", "2023"),
        ("Order date: 1 March 2024\nInvoice date: 3 March 2024", "2024-03-03"),
        ("Renewal date: 1 May 2025\n3 March 2024", "2024-03-03"),
        ("Due date Date\n2 April 2024 3 March 2024", "2024-03-03"),
        ("Number\nInvoice date\nDue date\nA-17\n3 March 2024\n2 April 2024", "2024-03-03"),
        ("Order 20240303, season 2010-11, meet on 3 May 10:30, 12 May 20 people", ""),
        (f"{PROSE}The first wall fell in the great storm of 9 November 1989, and lay for years.", ""),
    ],
)
def test_a_first_page_gives_its_date(page, expected):
    assert own_date("", page) == expected


@given(
    st.dates(date(1950, 1, 1), date(2026, 1, 1)),
    st.sampled_from(
        [
            "%Y-%m-%d",
            "%d.%m.%Y",
            "%d %B %Y",
            "%B %d, %Y",
            "%A, %d %b %Y",
            "%Y/%m/%d",
            "%m/%d/%Y $",
            "%d-%b-%y",
            "%d %b %y",
            "%d%b%y",
            "%b-%d-%Y",
            "%Y-%b-%d",
            "%d . %m . %Y",
            "Date: %-d.%-m.%y",
        ]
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


@pytest.mark.parametrize(
    "created",
    ["March 3, 2024", "3.3.24", "20240303", f"{datetime(2024, 3, 3, 12).timestamp():.0f}000", "2024年3月3日"],
)
def test_front_matter_is_dated_in_any_spelling(reader, write, created):
    note = write("note.md", f"---\ncreated: {created}\n---\nText")
    assert reader.describe(note).date == "2024-03-03"


def test_photos_and_books_have_dates(reader, tmp_path):
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = "2021:07:09 10:00:00"
    Image.new("RGB", (8, 8)).save(photo := tmp_path / "photo.jpg", exif=exif)
    assert reader.describe(photo).date == "2021-07-09"
    about = "Tides</title><creator>Harbour Trust</creator><date>2019-05</date><title>"
    book = reader.describe(write_epub(tmp_path / "book.epub", about, ["<p>Text</p>"]))
    assert (book.title, book.author, book.date) == ("Tides", "Harbour Trust", "2019-05")


@pytest.mark.parametrize(
    ("opening", "title"),
    [
        ("Table of contents\nHarbour dues for the season", "Harbour dues for the season"),
        ("Dear members,\nthe dues have risen.", ""),
        (PROSE, ""),
    ],
)
def test_what_a_program_left_or_a_page_opens_with_is_not_cited(reader, tmp_path, opening, title):
    with pymupdf.open(path := write_pdf(tmp_path / "a.pdf", [opening])) as file:
        file.set_metadata(
            {"author": "Acme Inc", "producer": "ACME Scan 2", "creationDate": "D:19700101000000"}
        )
        file.saveIncr()
    about = reader.describe(path)
    assert (about.title, about.author, about.date) == (title, "", "")


@pytest.mark.parametrize(
    ("name", "own", "expected"),
    [
        ("2019-04-02 Tax.pdf", "2024-06-01", "2019-04-02"),
        ("2024_03_07.md", "", "2024-03-07"),
        ("Minutes 5 March 2021.docx", "", "2021-03-05"),
        ("Miete_31.01.2022.pdf", "", "2022-01-31"),
        ("2024-03 statement.pdf", "2024-03-31", "2024-03-31"),
        ("IMG_20230704_101500.jpg", "", "2023-07-04"),
        ("Scan 2025-01-09.pdf", "2011-08-15", "2011-08-15"),
        ("INV-2024-03.pdf", "2024-01-15", "2024-01-15"),
        ("Lunch on 5 March 2021.eml", "2021-03-01", "2021-03-01"),
        ("Passport, expires 2031-05-01.pdf", "", ""),
        ("2020-01-01/IMG_2019.jpg", "", ""),
        ("Order 20419912.pdf", "", ""),
    ],
)
def test_a_date_in_the_name_counts_unless_there_is_better(name, own, expected):
    assert named_date(own, name) == expected
