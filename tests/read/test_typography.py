"""Words that a PDF's typesetting takes apart, and text layers that say something else than the page."""

import codecs
import random
import re
import string

import pymupdf
import pytest

from retrieval.read import text_layer
from retrieval.read.pdfs import glyphs, pdf_text
from retrieval.text.matching import Matcher
from retrieval.text.query import parse
from retrieval.text.terms import fold
from tests.support.documents import write_pdf

PROSE = (
    "Most of the work planned for the season is now done, and what remains will follow soon. "
    "Anyone who wishes to help should write to our office before Thursday evening."
)


def drawn(path, *pieces, turn=0):
    """Each piece is x, y, size and text. A number after them spaces its letters by so many ems."""
    with pymupdf.open() as document:
        page = document.new_page()
        page.insert_text((72, 500), [PROSE[:88], PROSE[88:]], fontsize=11)
        for x, y, size, text, *tracking in pieces:
            for part in text if tracking else [text]:
                page.insert_text((x, y), part, fontsize=size)
                x += pymupdf.Font("helv").text_length(part, size) + size * sum(tracking)
        page.set_rotation(turn)
        document.save(path)
    return path


def read(reader, path):
    """The page's text without the prose, once it is seen that its boxed words are the same."""
    (page,) = reader.pages(path, 1, 1)
    assert [word.text for word in reader.words(path, 1)] == page.text.split()
    return " ".join(page.text.split()).replace(PROSE, "").strip()


def remapped(path, change):
    """Each glyph's characters pass through `change`, and the page looks as before."""

    def entry(code, text):
        return f"<{code:04x}> <{change(text).encode('utf-16-be').hex()}>"

    with pymupdf.open("pdf", path.read_bytes()) as document:
        table = {}
        for character, code, *_ in (one for span in document[0].get_texttrace() for one in span["chars"]):
            if code >= 0:
                table[last := code] = ""
            table[last] += chr(character)
        pairs = " ".join(entry(*pair) for pair in table.items())
        cmap = f"1 begincodespacerange <0000> <ffff> endcodespacerange {len(table)} beginbfchar {pairs} endbfchar"
        for font in document[0].get_fonts():
            document.update_stream(
                int(document.xref_get_key(font[0], "ToUnicode")[1].split()[0]), cmap.encode()
            )
        path.write_bytes(document.tobytes())
    return path


@pytest.mark.parametrize("turn", [0, 90])
@pytest.mark.parametrize(
    "piece", [("ORCHARD PRUNING", 0.2), ("ORCHARD PRUNING", 1.1), ("O R C H A R D   P R U N I N G",)]
)
def test_a_letter_spaced_heading_is_words_and_the_title(reader, tmp_path, piece, turn):
    path = drawn(tmp_path / "a.pdf", (72, 100, 16, *piece), turn=turn)
    assert read(reader, path) == "ORCHARD PRUNING"
    assert turn or reader.describe(path).title == "ORCHARD PRUNING"
    assert turn or reader.words(path, 1)[-2].boxes[0][0] == pytest.approx(72 / 595, abs=0.01)


@pytest.mark.parametrize(
    ("piece", "expected"),
    [(("ZOO MAP", 0.5), "ZOO MAP"), (("FAQ", 0.3), "FAQ"), (("C A N A L B A R G E S",), "CANAL\xadBARGES")],
)
def test_short_words_and_those_without_a_wider_gap_are_put_together(reader, tmp_path, piece, expected):
    assert read(reader, drawn(tmp_path / "a.pdf", (72, 100, 16, *piece))) == expected


@pytest.mark.parametrize(
    "text", ["in A E I", "A B C D E", "X X X X", "M T W T F S S", "let x y z be a b c", "don´t go"]
)
def test_letters_that_stand_apart_stay_so(reader, tmp_path, text):
    assert read(reader, drawn(tmp_path / "a.pdf", (72, 100, 11, text))) == text


@pytest.mark.parametrize("drawn_last", [False, True])
@pytest.mark.parametrize(
    ("capital", "rest", "expected"),
    [
        ("M", "armalade is", "Marmalade is"),
        ("M", "ARMALADE is", "MARMALADE is"),
        ("A", "pricots are", "Apricots are"),
        ("A", "garden is", "A garden is"),
        ("A", "long it", "A\xadlong it"),
        ("J", "uniper is", "Juniper is"),
        ("K", "baker is", "K\xadbaker is"),
    ],
)
def test_a_drop_cap_opens_its_paragraph(reader, tmp_path, capital, rest, expected, drawn_last):
    lines = [(110, 78, 11, rest), (110, 89, 11, "second line"), (110, 100, 11, "third line")]
    pieces = [*lines, (72, 100, 44, capital)] if drawn_last else [(72, 100, 44, capital), *lines]
    path = drawn(tmp_path / "a.pdf", (72, 66, 11, "So it is said"), *pieces)
    assert read(reader, path) == f"So it is said {expected} second line third line"


def test_a_large_letter_beside_a_sentence_is_no_drop_cap(reader, tmp_path):
    assert (
        read(reader, drawn(tmp_path / "a.pdf", (72, 100, 44, "Q"), (110, 74, 11, "What now"))) == "Q What now"
    )


def test_accents_that_are_drawn_apart_join_their_letters(reader, tmp_path):
    pieces = [(72, 100, 10, "Schr"), (93.7, 100, 10, "¨"), (92.6, 100, 10, "odinger")]
    pieces += [
        (141.7, 97.5, 10, "´"),
        (140, 100, 10, "Ecole franc"),
        (187.3, 100, 10, "¸"),
        (191.1, 100, 10, "aise"),
    ]
    assert read(reader, drawn(tmp_path / "a.pdf", *pieces)) == "Schrödinger École française"


def test_a_raised_letter_that_refers_to_a_note_leaves_its_word_whole(reader, tmp_path):
    pieces = [
        (72, 100, 10, "peatland"),
        (110.4, 96.5, 6, "a"),
        (116.5, 100, 10, "stretches"),
        (72, 700, 8, "a See the map"),
    ]
    assert read(reader, drawn(tmp_path / "a.pdf", *pieces)) == "peatland stretches a See the map"


@pytest.mark.parametrize("given", ["Ɵ", "\ufffd", "\ue012", "2", "@", "t", " "])
def test_a_ligature_that_is_given_as_another_character_is_spelt_out(reader, tmp_path, given):
    path = write_pdf(
        tmp_path / "a.pdf", ["Bring the vaccina#on pe##on to the mee#ng in good #me, on floor 2"]
    )
    remapped(path, lambda text: given if text.startswith("#") else text[0])
    assert read(reader, path) == "Bring the vaccination petition to the meeting in good time, on floor 2"


@pytest.mark.parametrize("stored", ["لا", "ال"])
def test_lam_alef_is_in_its_order(reader, tmp_path, stored):
    """A line is drawn from the left, with one glyph for the two letters."""
    letters = dict(zip("abcdefghi", ["ا", "ل", "س", stored, "م", "ة", "خ", "ب", "ق"], strict=True))
    path = write_pdf(tmp_path / "a.pdf", ["abcdef gdb bdh ihb"[::-1]])
    remapped(path, lambda text: letters.get(text[0], " "))
    assert read(reader, path) == "السلامة خلال للاب قبل"


def test_a_lam_alef_without_a_character_is_named(reader, tmp_path):
    letters = dict(zip("abcdefghi", "الس\ufffdمةخبق", strict=True))
    path = write_pdf(tmp_path / "a.pdf", ["abcdef gdb ihb hai"[::-1]])
    remapped(path, lambda text: letters.get(text[0], " "))
    assert read(reader, path) == "السلامة خلال قبل باق"


@pytest.mark.parametrize(
    ("text", "doubtful"),
    [
        (",QYRLFH IRU RQH XQLF\\FOH SDLG LQ IXOO", True),
        ("".join(chr(0x4E00 + ord(letter)) for letter in PROSE.replace("-", "")), True),
        (
            "\n\n".join([PROSE * 4, codecs.encode("A dozen wooden ladders stood under " + PROSE, "rot13")]),
            True,
        ),
        ("港口的灯塔已经修好了" * 4, False),
        ("Schwarzschild, Przemysław; NASDAQ: MSFT 2031", False),
        (
            PROSE * 4 + "\n\nWe ran qsort and qmake on each of them, and then wrote down how long they took.",
            False,
        ),
    ],
    ids=["short", "as Chinese", "one paragraph", "Chinese", "names", "commands"],
)
def test_text_that_may_be_wrong_is_also_given_to_ocr(text, doubtful):
    assert text_layer.is_doubtful(text) == doubtful


def test_words_that_lost_letters_are_also_given_to_ocr():
    assert text_layer.without_unmapped(PROSE + " " + "\ufffd" * 24)[1]
    assert text_layer.without_unmapped(PROSE.replace(" ", "\ufffd"))[1]
    assert not text_layer.without_unmapped("don\ufffdt " * 9)[1]


@pytest.mark.parametrize(
    "change",
    [
        lambda letter: codecs.encode(letter, "rot13"),
        lambda letter: chr(ord(letter) - 29),
        lambda letter: chr(ord(letter) + 127) if letter.isalpha() else letter,
    ],
    ids=["shifted", "glyph numbers", "another code page"],
)
def test_a_layer_of_wrong_letters_gives_way_to_ocr(reader, tmp_path, change):
    path = remapped(write_pdf(tmp_path / "a.pdf", [PROSE]), lambda text: change(text[0]))
    (page,) = reader.pages(path, 1, 1)
    assert (page.text, page.needs_ocr, reader.words(path, 1), reader.describe(path).title) == (
        "",
        True,
        (),
        "",
    )
    assert reader.clippings(path, 1)[0].box == (0, 0, 1, 1)


def test_a_doubtful_layer_is_kept_and_boxed_by_ocr(reader, tmp_path):
    path = write_pdf(tmp_path / "a.pdf", ["Invoice for one unicycle paid in full"])
    remapped(path, lambda text: codecs.encode(text[0], "rot13"))
    (page,) = reader.pages(path, 1, 1)
    assert page.text and page.needs_ocr and not reader.words(path, 1)


def test_nearly_any_exchange_of_letters_is_noticed():
    dice, letters = random.Random(1), string.ascii_lowercase
    ciphers = [
        PROSE.lower().translate(str.maketrans(letters, "".join(dice.sample(letters, 26)))) for _ in range(100)
    ]
    assert sum(map(text_layer.is_garbage, ciphers)) >= 95


@pytest.mark.parametrize(
    "text",
    [
        "Wszystkich mieszkańców prosimy przed czwartkiem sprawdzić grzejniki, ponieważ przegląd trwa trzy dni",
        "Strč prst skrz krk, zmrzl vlk, čtvrthrst zrn zhltl, protože včera večer přišla velká zima",
        "Kính gửi quý cư dân, hợp đồng bảo dưỡng thang máy được ký, mọi người đóng cửa trước ngày mười",
        "for node in tree.getChildren(): printValue(node.firstChild, maxDepth); return makeList(items) while true",
        "Krzysztof Nguyen, Siobhan McGrath, Bjorn Schmidt, Xiaoqi Zhang, Mbali Ndlovu, Priya Srinivasan",
        "MSFT NVDA GOOGL AMZN TSLA BRK JPM XOM NFLX QCOM TXN CSCO",
    ],
    ids=["Polish", "Czech", "Vietnamese", "code", "names", "tickers"],
)
def test_unusual_text_is_no_cipher(text):
    assert not text_layer.is_garbage(text)


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("a line\n5\nthe grey\n10\nlorry came", True),
        ("the line 4\nthe grey 5\nlorry came 6", True),
        ("the grey\n3\nlorry came\n\n3 See the map", True),
        ("the grey3,4 lorry came\n\n3 Map\n4 Plan", True),
        ("the grey12–14 lorry came", True),
        ("013\nthe grey\n014\nlorry came", True),
        ("the grey [3] lorry came", True),
        ("the grey 3 lorry came\n\n3 See the map", False),
        ("the grey\n3 lorry came", False),
    ],
)
def test_a_phrase_runs_over_line_numbers_and_marks(text, found):
    assert bool(Matcher(parse('"grey lorry"').phrases, exact=True).occurrences(text)) == found


def test_mending_any_jumble_loses_no_letter_and_boxes_every_word():
    dice = random.Random(1)
    bits = [
        "A",
        "M",
        "e",
        "o",
        "n",
        "´",
        "¨",
        "`",
        "rm",
        "lade",
        "O R C H",
        "sta@on",
        "'",
        "-",
        "7",
        " ",
        "\nWe",
    ]
    for _ in range(20):
        with pymupdf.open() as document:
            page, x, y = document.new_page(), 72, 100
            for bit in dice.choices(bits, k=14):
                size = dice.choice([11, 11, 11, 6, 40])
                page.insert_text((x, y), bit, fontsize=size)
                x, y = x + size * dice.uniform(-0.3, 1.2), y + dice.choice([0, 0, 0, 0, -3, 13])
            page.set_rotation(dice.choice([0, 90, 180]))
            plain = glyphs.text(glyphs.of(pdf_text.text_page(page)))
            text, words = pdf_text.judged(page, set()).text, pdf_text.words(page)
            assert plain == pdf_text._plain(pdf_text.text_page(page).this)
        assert sorted(re.findall("[mrhwld7]", fold(text))) == sorted(re.findall("[mrhwld7]", fold(plain)))
        assert all(0 <= edge <= 1 for word in words for box in word.boxes for edge in box)
