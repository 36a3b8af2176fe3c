"""How a file's encoding is chosen, and the cases that keep a library from choosing it."""

import codecs

import charset_normalizer
import pytest
import webencodings
from hypothesis import given, settings
from hypothesis import strategies as st

from retrieval.read.decoding import as_utf8, markup_as_utf8
from retrieval.read.formats import MEGABYTE

SENTENCES = {
    "cp1252": "We had crème brûlée at the café by the lake, then a soufflé.",
    "cp1250": "Příliš žluťoučký kůň úpěl ďábelské ódy.",
    "cp1251": "Вчера мы долго говорили о новой квартире и о переезде.",
    "cp1253": "Το καράβι φεύγει αύριο το πρωί από το λιμάνι.",
    "gbk": "灯塔守护者每天晚上都会点亮那盏灯。",
    "cp932": "来週は図書館で会いましょう。",
    "cp949": "등대지기는 매일 밤 불을 밝힌다.",
}


@pytest.mark.parametrize(
    ("data", "text"),
    [
        ("Müller".encode("cp1252"), "Müller"),
        ("£5 or £10".encode("cp1252"), "£5 or £10"),
        (SENTENCES["cp1252"].encode() + b"\x92", SENTENCES["cp1252"] + "\ufffd"),
        ("See 日本".encode() + b"\xff soon", "See 日本\ufffd soon"),
    ],
)
def test_what_charset_normalizer_misreads_is_read(data, text):
    assert as_utf8(data, "cp1252").decode() == text
    assert str(charset_normalizer.from_bytes(data).best()) != text


@pytest.mark.parametrize("encoding", ["utf-32", "utf-16-le", "utf-16-be"])
def test_wide_encodings_that_a_browser_would_not_notice_are_read(encoding):
    data = "Tide tables".encode(encoding)
    assert as_utf8(data, "cp1252") == b"Tide tables"
    assert webencodings.decode(data, "utf-8")[0] != "Tide tables"


@settings(derandomize=True, deadline=None)
@given(st.sampled_from(list(SENTENCES)), st.integers(0, 200), st.integers(0x80, 0xFF), st.booleans())
def test_one_bad_byte_in_utf8_spoils_at_most_one_character(legacy, position, byte, has_mark):
    text = SENTENCES[legacy]
    data = text.encode()
    at = position % len(data)
    mark = codecs.BOM_UTF8 if has_mark else b""
    read = as_utf8(mark + data[:at] + bytes([byte]) + data[at:], legacy).decode()
    spoiled = len(data[:at].decode(errors="ignore"))
    assert read.startswith(text[:spoiled]) and read.endswith(text[spoiled + 1 :])


@pytest.mark.parametrize("sign", ["é", "π", "—", "€", "🌊"])
def test_a_lone_sign_in_an_english_note_survives_a_bad_byte(sign):
    assert as_utf8(f"Take {sign} as it".encode() + b"\x92s", "cp1252").decode() == f"Take {sign} as it\ufffds"


@pytest.mark.parametrize("legacy", SENTENCES)
def test_a_note_in_the_legacy_encoding_is_not_taken_for_damaged_utf8(legacy):
    for length in range(5, len(SENTENCES[legacy])):
        text = SENTENCES[legacy][:length]
        assert as_utf8(text.encode(legacy), legacy).decode() == text


def test_a_web_page_in_utf8_is_read_whatever_it_declares():
    html = '<meta charset="iso-8859-1"><p>Café'.encode()
    assert markup_as_utf8(html, "cp1251") == html


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "gbk"])
def test_nothing_is_lost_between_the_pieces_of_a_long_file(encoding):
    text = "a" + "灯" * MEGABYTE + "\r\n塔" * (MEGABYTE // 2)
    assert as_utf8(text.encode(encoding), "gbk").decode() == text.replace("\r", "")


@pytest.mark.parametrize("own", ["cp1252", "cp1251"])
@pytest.mark.parametrize("legacy", [one for one in SENTENCES if one != "cp1252"])
def test_another_languages_encoding_needs_no_setting(legacy, own, monkeypatch):
    monkeypatch.setattr("retrieval.read.code_pages.by_locale", lambda: own)
    text = "day,remark\n" + "2024-03-01,none\n" * 5000 + f"2024-03-02,{SENTENCES[legacy]}\n"
    assert as_utf8(text.encode(legacy), "").decode() == text


@pytest.mark.parametrize("cells", ["£3.50", "7 µm|9 × 3|21 °C", "§ 4|© 2020|5 €", "José|Søren|Köln|café"])
def test_signs_and_names_in_a_western_table_are_not_taken_for_another_language(cells, monkeypatch):
    monkeypatch.setattr("retrieval.read.code_pages.by_locale", lambda: "cp1252")
    text = "".join(f"2024-01-02,Corner shop,{cell}\n" for cell in cells.split("|") * 9)
    assert as_utf8(text.encode("cp1252"), "").decode() == text
