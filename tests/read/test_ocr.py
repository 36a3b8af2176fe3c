import cv2
import numpy as np
import pymupdf
import pytest

from retrieval import inference
from retrieval.read.formats import LONGEST
from retrieval.read.scans import line_reader, networks
from tests.support.documents import write_pdf, write_scan
from tests.support.ink import ink_box

TEXT = "Harbour dues rose by 12.5% in 2024\nbecause the retrie-\nval of wrecks cost more"


@pytest.mark.parametrize("turn", [0, 90, 180, 270])
def test_a_scan_is_read_whichever_way_it_lies(reader, ocr, tmp_path, turn):
    pixels = reader.render(write_scan(tmp_path / "a.pdf", [TEXT], turn), 1, LONGEST)
    found = ocr.recognise(pixels)
    assert found.text == TEXT.replace("-\n", "\xad")
    assert [word.text for word in found.words] == found.text.split()
    boxes = np.array([box for word in found.words for box in word.boxes])
    assert (*boxes.min(axis=0)[:2], *boxes.max(axis=0)[2:]) == pytest.approx(ink_box(pixels), abs=0.012)


def test_each_word_gets_the_box_it_was_printed_in(reader, ocr, tmp_path):
    path = write_pdf(tmp_path / "a.pdf", [TEXT])
    found = ocr.recognise(reader.render(path, 1, LONGEST))
    for word, printed in zip(found.words, reader.words(path, 1), strict=True):
        assert np.array(word.boxes) == pytest.approx(np.array(printed.boxes), abs=0.012)


def test_columns_are_read_down_and_tables_across(reader, ocr, tmp_path):
    left, right = (
        [f"{side} column has its line {number} here" for number in "123"] for side in ("Left", "Right")
    )
    with pymupdf.open() as document:
        page = document.new_page()
        page.insert_text((150, 60), "A heading over both of the columns", fontsize=18)
        for x, y, lines in [
            (60, 110, left),
            (320, 110, right),
            (60, 300, ["Dover", "Calais"]),
            (320, 300, ["61", "72"]),
        ]:
            page.insert_text((x, y), lines, fontsize=13, lineheight=1.4)
        document.save(path := tmp_path / "a.pdf")
    lines = ocr.recognise(reader.render(path, 1, LONGEST)).text.split("\n")
    assert lines == ["A heading over both of the columns", *left, *right, "Dover 61", "Calais 72"]


def test_chinese_and_accents_are_read(reader, ocr, tmp_path):
    path = write_scan(tmp_path / "a.pdf", ["港口的灯塔已经修好\nLe café est fermé"])
    assert ocr.recognise(reader.render(path, 1, LONGEST)).text == "港口的灯塔已经修好\nLe café est fermé"


@pytest.mark.parametrize("shape", [(600, 400), (1, 1), (1, 2048)])
def test_a_blank_picture_says_nothing(ocr, shape):
    assert ocr.recognise(np.full((*shape, 3), 255, np.uint8)).words == ()


def test_small_print_on_a_large_sheet_is_read(reader, ocr, tmp_path):
    lines = [f"Notice {number} to all mariners in the estuary" for number in range(6)]
    with pymupdf.open() as document:
        document.new_page(width=842, height=1191).insert_text((60, 100), lines, fontsize=7, lineheight=1.15)
        document.save(path := tmp_path / "a.pdf")
    assert ocr.recognise(reader.render(path, 1, LONGEST)).text.split("\n") == lines


def test_the_refitted_model_reads_as_the_published_one(reader, tmp_path):
    pixels = reader.render(write_pdf(tmp_path / "a.pdf", [TEXT.splitlines()[0]]), 1, LONGEST)
    left, top, right, bottom = (np.array(ink_box(pixels)) * (pixels.shape[1::-1] * 2)).astype(int)
    line = cv2.resize(pixels[top - 6 : bottom + 6, left - 6 : right + 6], (640, 48))
    published = inference.session(networks._published("rec"), 1)
    expected, found = (networks.run(network, line)[0] for network in (published, networks.recogniser()))
    assert np.count_nonzero(expected.argmax(axis=1)) > 30
    assert np.minimum(expected, found).sum(axis=1).mean() > 0.95


def test_words_that_are_read_again_stay_in_their_places(reader, ocr, tmp_path, monkeypatch):
    pixels = reader.render(write_pdf(tmp_path / "a.pdf", [TEXT]), 1, LONGEST)
    once = ocr.recognise(pixels)
    monkeypatch.setattr(line_reader, "_SURE_LETTER", 2)
    again = ocr.recognise(pixels)
    assert again.text == once.text and again.words != once.words
    for word, first in zip(again.words, once.words, strict=True):
        assert np.array(word.boxes) == pytest.approx(np.array(first.boxes), abs=0.01)
