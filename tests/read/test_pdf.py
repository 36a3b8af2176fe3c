import os
import re
import sys

import numpy as np
import pymupdf
import pytest

from retrieval.errors import Unreadable
from retrieval.records import Place
from tests.support.documents import picture_of, write_pdf, write_scan
from tests.support.ink import ink_box

PROSE = "The harbour pilots met on Tuesday to agree the winter timetable. " * 20


def edit(path, change, **saving):
    with pymupdf.open("pdf", path.read_bytes()) as document:
        change(document)
        path.write_bytes(document.tobytes(**saving))
    return path


def test_ligatures_and_line_end_hyphens_give_the_plain_words(reader, tmp_path):
    path = write_pdf(tmp_path / "a.pdf", ["ﬁnancial retrie-\nval is well-\nknown since 1990-\n1995"])
    (page,) = reader.pages(path, 1, 1)
    assert page.text.split() == [
        "financial",
        "retrie\xadval",
        "is",
        "well\xadknown",
        "since",
        "1990-",
        "1995",
    ]
    words = reader.words(path, 1)
    assert [word.text for word in words] == page.text.split()
    first, second = words[1].boxes
    assert second[0] < first[0] and second[1] > first[1]


def test_a_chinese_word_broken_across_lines_is_whole(text_of, tmp_path):
    assert "检索" in text_of(write_pdf(tmp_path / "a.pdf", ["全文检\n索很快"]))


def test_only_a_user_password_locks(reader, text_of, tmp_path):
    cipher = {"encryption": pymupdf.PDF_ENCRYPT_AES_256, "owner_pw": "owner", "permissions": 0}
    locked = edit(write_pdf(tmp_path / "a.pdf", ["secret"]), len, user_pw="user", **cipher)
    guarded = edit(write_pdf(tmp_path / "b.pdf", ["guarded"]), len, **cipher)
    assert text_of(guarded) == "guarded"
    with pytest.raises(Unreadable, match="locked"):
        reader.describe(locked)
    assert text_of(guarded) == "guarded"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"\n<!DOCTYPE html><p>Sign in to download", "web page"),
        (picture_of("x"), "PNG"),
        (b"%PDF-1.7\n1 0 obj\n<<", "damaged"),
    ],
    ids=["empty", "html", "png", "stump"],
)
def test_what_is_not_a_pdf_is_named(reader, write, content, cause):
    with pytest.raises(Unreadable, match=cause):
        reader.describe(write("a.pdf", content))


def test_half_a_file_is_damaged_but_a_repaired_one_is_not(reader, text_of, write, tmp_path):
    whole = write_scan(tmp_path / "a.pdf", ["one", "two", "three"]).read_bytes()
    assert "incomplete" in reader.describe(write("half.pdf", whole[: len(whole) // 2])).damage
    whole = write_pdf(tmp_path / "b.pdf", ["intact"]).read_bytes()
    repaired = write("repaired.pdf", re.sub(rb"startxref\s+\d+", b"startxref\n7", whole))
    assert (reader.describe(repaired).damage, text_of(repaired)) == ("", "intact")


def test_one_bad_page_loses_no_other(reader, tmp_path):
    def spoil(document):
        document.xref_set_key(document[1].xref, "Contents", "9999 0 R")
        document.xref_set_key(document[1].xref, "Resources", "7")

    path = edit(write_pdf(tmp_path / "a.pdf", ["one", "two", "three"]), spoil)
    assert [page.text for page in reader.pages(path, 1, 10)] == ["one", "", "three"]


@pytest.mark.parametrize("turn", [0, 90, 180, 270])
@pytest.mark.parametrize("crop", [None, (40, 30, 400, 300)])
def test_boxes_cover_the_word_on_turned_and_cropped_pages(reader, tmp_path, turn, crop):
    def change(document):
        document[0].set_cropbox(crop or document[0].rect)
        document[0].set_rotation(turn)

    path = edit(write_pdf(tmp_path / "a.pdf", ["Lighthouse"]), change)
    (word,) = reader.words(path, 1)
    assert word.boxes[0] == pytest.approx(ink_box(reader.render(path, 1, 1000)), abs=0.02)
    assert ink_box(reader.render(path, 1, 400, word.boxes[0])) == pytest.approx((0, 0, 1, 1), abs=0.3)


def test_ocr_is_judged_page_by_page(reader, tmp_path):
    def change(document):
        for number in (2, 3, 4):
            document[number].insert_image(document[number].rect, stream=picture_of("scan", (850, 1100)))
        document[5].draw_circle((300, 300), 50, fill=(0, 0, 0))

    pages = [PROSE, "", "", "Received 4 May, page 3", PROSE, "", "A short letter."]
    found = reader.pages(edit(write_pdf(tmp_path / "a.pdf", pages), change), 1, 10)
    assert [page.number for page in found if page.needs_ocr] == [3, 4, 6]
    assert [page.number for page in found if page.pictorial] == [3, 4, 5, 6]
    assert found[3].text == pages[3]


@pytest.mark.parametrize(
    ("line", "figure"), [("Figure 3: Yield by year", True), ("Figure 3 shows it", False)]
)
def test_a_caption_marks_a_page_of_prose_as_holding_a_figure(reader, tmp_path, line, figure):
    path = edit(write_pdf(tmp_path / "a.pdf", [PROSE]), lambda pdf: pdf[0].insert_text((72, 760), line))
    (page,) = reader.pages(path, 1, 1)
    assert (page.pictorial, page.needs_ocr) == (figure, False)


@pytest.mark.parametrize("first", [0xE000, 0x21, None], ids=["private", "signs", "unmapped"])
def test_a_garbage_layer_is_dropped_for_ocr(reader, tmp_path, first):
    def garble(document):
        for font in document[0].get_fonts():
            pairs = "".join(
                f"<{code:04x}> <{(first or 0xFFFD) + (code % 14 if first else 0):04x}>" for code in range(100)
            )
            table = f"1 begincodespacerange <0000> <ffff> endcodespacerange 100 beginbfchar {pairs} endbfchar"
            document.update_stream(
                int(document.xref_get_key(font[0], "ToUnicode")[1].split()[0]), table.encode()
            )

    path = edit(write_pdf(tmp_path / "a.pdf", [PROSE]), garble)
    (page,) = reader.pages(path, 1, 1)
    assert (page.text, page.needs_ocr, reader.words(path, 1), reader.describe(path).title) == (
        "",
        True,
        (),
        "",
    )


def test_a_table_of_figures_is_not_garbage(text_of, tmp_path):
    assert "1,204" in text_of(
        write_pdf(tmp_path / "a.pdf", ["Net ...... $ (1,204) 3.5% — +/- $ 12 *\n" * 20])
    )


def test_comments_and_filled_fields_are_text_with_boxes(reader, text_of, tmp_path):
    def change(document):
        page = document[0]
        page.add_highlight_annot((72, 72, 153, 90)).set_info(content="check the tide")
        page.add_freetext_annot((72, 200, 300, 240), "typed remark")
        field = pymupdf.Widget()
        field.field_type, field.field_name, field.field_value = pymupdf.PDF_WIDGET_TYPE_TEXT, "city", "Tromsø"
        field.rect = pymupdf.Rect(306, 396, 459, 420)
        page.add_widget(field)

    path = edit(write_pdf(tmp_path / "a.pdf", ["Form"]), change)
    assert text_of(path) == "Form\n\ncheck the tide\n\ntyped remark\n\nTromsø"
    assert reader.words(path, 1)[-1].boxes[0] == pytest.approx((0.5, 0.5, 0.75, 0.53), abs=0.01)


def test_printed_labels_are_given_where_they_differ(reader, tmp_path):
    labels = [
        {"startpage": 0, "style": "r", "firstpagenum": 1},
        {"startpage": 2, "style": "D", "firstpagenum": 3},
    ]
    path = edit(write_pdf(tmp_path / "a.pdf", list("abc")), lambda document: document.set_page_labels(labels))
    assert [page.label for page in reader.pages(path, 1, 3)] == ["i", "ii", ""]


@pytest.mark.parametrize(
    ("metadata", "title"),
    [("Tides of 1953", "Tides of 1953"), ("Microsoft Word - x.doc", "Big Print"), ("untitled", "Big Print")],
)
def test_the_title_distrusts_junk_metadata(reader, tmp_path, metadata, title):
    def change(document):
        document[0].insert_text((72, 400), "Big Print", fontsize=30)
        document.set_metadata({"title": metadata})

    assert reader.describe(edit(write_pdf(tmp_path / "a.pdf", ["small print"]), change)).title == title


def test_pixels_depend_only_on_the_page(reader, tmp_path):
    path = write_scan(tmp_path / "a.pdf", ["kept"])
    before = reader.render(path, 1, 300)
    edit(path, lambda document: document.new_page(0))
    reader.render(path, 2, 2048)
    assert np.array_equal(reader.render(path, 2, 300), before)


def test_export_keeps_text_as_text(reader, write, tmp_path):
    def inline_comment(document):
        document.xref_set_key(document[0].xref, "Annots", "[<</Subtype/Text/Rect[9 9 20 20]/Contents(x)>>]")

    path = edit(write_pdf(tmp_path / "a.pdf", ["one", "two"]), inline_comment)
    places = [Place(path, 2), Place(write("a.md", "# three"), 1), Place(path, 1)]
    with pymupdf.open("pdf", reader.export(places)) as exported:
        assert [page.get_text().strip() for page in exported] == ["two", "three", "one"]
    with pytest.raises(Unreadable, match="no page 3"):
        reader.export([Place(path, 3)])


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow only Unicode names")
def test_a_name_that_is_not_utf8_opens(text_of, tmp_path):
    path = write_pdf(tmp_path / os.fsdecode(b"caf\xe9.PDF"), ["found"])
    edit(path, lambda document: document.embfile_add("large", os.urandom(5_000_000)))
    assert text_of(path) == "found"


def test_a_label_may_be_in_any_script(reader, tmp_path):
    def label(document):
        document.xref_set_key(document.pdf_catalog(), "PageLabels", "<</Nums[0<</P<FEFF96445F55>/S/D>>]>>")

    pages = reader.pages(edit(write_pdf(tmp_path / "a.pdf", ["a", "b"]), label), 1, 2)
    assert [page.label for page in pages] == ["附录1", "附录2"]
