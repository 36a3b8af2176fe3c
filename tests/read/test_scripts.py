"""Scans in the scripts that Tesseract reads."""

import json
import shutil
import sqlite3
import zlib
from contextlib import closing

import numpy as np
import pymupdf
import pytest

from retrieval.read.scans import scripts
from retrieval.read.scans.ocr_lines import Line, in_rows
from retrieval.records import Clipping, Recognised
from retrieval.text.misreadings import is_vietnamese, may_gain, why_unread
from tests.support.ink import ink_box
from tests.support.library import found, open_library

INSTALLED = {script.languages[0]: script for script in scripts.installed()}
NOTICES = {
    "rus": "Отопление будет отключено в четверг",
    "ara": "سيتم قطع الكهرباء يوم الخميس",
    "hin": "सोमवार को बिजली बंद रहेगी",
    "kor": "엘리베이터 점검이 있습니다",
    "vie": "Hợp đồng bảo dưỡng thang máy",
}


def notice(text):
    with pymupdf.open() as document:
        page = document.new_page(width=260, height=50)
        page.insert_htmlbox((10, 10, 250, 45), text, css="* {font-family: sans-serif; font-size: 12px}")
        return page.get_pixmap(dpi=150).pil_image()


def data_for(language):
    if language not in INSTALLED:
        pytest.skip(f"Tesseract's data for {language} is not installed")
    return INSTALLED[language].folder / f"{language}.traineddata"


@pytest.fixture
def tessdata(tmp_path, monkeypatch):
    (folder := tmp_path / "tessdata").mkdir()
    monkeypatch.setenv("TESSDATA_PREFIX", str(folder))
    return folder


@pytest.mark.parametrize(
    ("language", "turns", "others"),
    [("rus", 2, []), ("ara", 0, ["rus"]), ("hin", 0, []), ("kor", 3, []), ("vie", 0, ["rus"])],
)
def test_a_script_is_read_with_its_data_and_missed_without(ocr, tessdata, language, turns, others):
    pixels = np.rot90(np.asarray(notice(NOTICES[language])), turns).copy()
    assert ocr.read_page([Clipping(pixels)]).unread > 10
    for one in (language, *others):
        shutil.copy(data_for(one), tessdata)
    read = ocr.read_page([Clipping(pixels)])
    assert (read.text.replace(" ", ""), read.unread) == (NOTICES[language].replace(" ", ""), 0)
    assert language == "kor" or [word.text for word in read.words] == NOTICES[language].split()
    boxes = np.array([word.boxes[0] for word in read.words])
    assert (*boxes.min(axis=0)[:2], *boxes.max(axis=0)[2:]) == pytest.approx(ink_box(pixels), abs=0.15)
    assert (boxes[0, 0] > boxes[-1, 0] + 0.2) == (language in ("ara", "rus"))  # The Russian is upside down.


def test_a_sample_tries_other_scripts_only_if_too_little_else_was_read(ocr, tessdata):
    shutil.copy(data_for("rus"), tessdata)
    english = "The heating will be off on Thursday<br>while the boiler room is being painted"
    russian, plain = (np.asarray(notice(text)) for text in (NOTICES["rus"], english))
    assert NOTICES["rus"] in ocr.recognise(np.vstack([russian, russian, plain]), sample=True).text
    read = ocr.recognise(np.vstack([russian] * 3 + [plain] * 3), sample=True).text
    assert read.count("boiler room") == 3 and NOTICES["rus"] not in read


def test_an_address_survives_without_the_english_data(ocr, tessdata):
    shutil.copy(data_for("rus"), tessdata)
    read = ocr.read_page([Clipping(np.asarray(notice(f"{NOTICES['rus']}<br>Телефон info@example.org")))])
    assert read.text == f"{NOTICES['rus']}\nТелефон info@example.org"


@pytest.mark.parametrize("turn", [((1, 0), (0, 1)), ((0, 1), (-1, 0))])
def test_words_that_are_found_apart_are_judged_as_lines(turn):
    def line(left, top, right):
        corners = np.array([(left, top), (right, top), (right, top + 40), (left, top + 40)], np.float32)
        return Line(corners @ np.array(turn, np.float32), "", [], 0.0)

    rows = in_rows([line(70, 0, 150), line(0, 0, 60), line(10, 50, 90), line(400, 0, 480)])
    expected = [line(0, 0, 150), line(10, 50, 90), line(400, 0, 480)]
    assert np.allclose([row.corners for row in rows], [row.corners for row in expected])


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("Lch tiêm chng cho trě em ti bnh vin", True),
        ("GIÃY CHÚ'NG NHAN BÃO HÀNH", True),
        ("não há pão", False),
        ("the long song at a café", False),
    ],
)
def test_vietnamese_is_known_by_what_is_left_of_it(line, expected):
    assert is_vietnamese(line) == expected


@pytest.mark.parametrize("language", ["rus", "kor"])
def test_words_that_a_page_has_as_text_are_not_missing(ocr, tessdata, language):
    found = ocr.read_page([Clipping(np.asarray(notice(own := NOTICES[language])))])
    assert why_unread(found, "", "") and not why_unread(found, own, own)


@pytest.mark.parametrize("seed", [4, 5])
def test_the_bars_of_a_chart_are_no_unread_writing(ocr, tessdata, seed):
    chart = np.full((500, 700, 3), 255, np.uint8)
    for at, top in enumerate(np.random.default_rng(seed).integers(40, 400, 8)):
        chart[top:460, 50 + 78 * at : 100 + 78 * at] = (200, 80, 40)
    chart[460:463, 30:680] = chart[30:463, 30:33] = 0
    found = ocr.read_page([Clipping(chart)])
    assert not why_unread(found, "", found.text)


def test_damaged_data_leaves_a_page_unread(ocr, tessdata):
    (tessdata / "rus.traineddata").write_bytes(b"not a model")
    assert ocr.read_page([Clipping(np.asarray(notice(NOTICES["rus"])))]).unread


@pytest.mark.parametrize(
    ("text", "without_data", "with_data"),
    [
        ("Harbour dues rose\n12 14 16", False, False),
        ("HARBOUR DUES\nROSE", False, False),
        ("港口的灯塔已经修好", False, False),
        ("! ,    15\n.     .", True, True),
        ("Hp đồng bo dưõng thang máy", True, True),
        ("THAR\nFRTT 3", False, True),
        ("", False, True),
    ],
)
def test_only_doubtful_readings_of_format_1_are_made_again(text, without_data, with_data):
    old = Recognised(text, ())
    assert (may_gain(old, []), may_gain(old, ["hin"])) == (without_data, with_data)


def as_format_1_left_it(home, text):
    with closing(sqlite3.connect(home / "catalog.sqlite")) as db, db:
        db.execute("UPDATE payloads SET data = ?", [zlib.compress(json.dumps([text, []]).encode())])
        db.execute("UPDATE pages SET text = ?", [text])
        db.execute("UPDATE inputs SET start = 0, end = 0, error = NULL WHERE stage = 'ocr'")
        db.execute("UPDATE documents SET digest = randomblob(32)")  # A new reader gives another.
        db.execute("DELETE FROM meta WHERE key IN ('versions', 'ocr languages')")


def test_an_unread_page_is_listed_until_data_is_installed(folder, tessdata, tmp_path):
    data, path = data_for("rus"), folder / "notice.png"
    notice(NOTICES["rus"]).save(path)
    with open_library(tmp_path / "home") as library:
        library.index(folder, until="ocr")
        library.retry(path)
        (problem,) = library.index(until="ocr").problems
        assert "page 1" in problem.reason and "tesseract-ocr-rus" in problem.reason
        assert not library.file_status(path).searchable
        shutil.copy(data, tessdata)
        assert library.index(until="ocr").problems == ()
        assert library.file_status(path).searchable and found(library, "отопление") == [("notice.png", 1)]
        assert library.index(until="ocr").computed["ocr"] == 0
    as_format_1_left_it(tmp_path / "home", "Ot    ye 6")
    with open_library(tmp_path / "home") as library:
        assert library.index(until="ocr").problems == ()
        assert library.text(library.search("отопление").hits[0].place) == NOTICES["rus"]
