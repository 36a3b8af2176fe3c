import base64
import codecs
import random
import socket

import pytest

from retrieval.errors import Unreadable
from retrieval.read.reader import Reader
from tests.support.ink import ink_box

NOTE = "# Café\n\nThe naïve “résumé” cost €5 – señor.\n"


def line_of(reader, path, word):
    (page,) = (page for page in reader.pages(path, 1, 1000) if word in page.text)
    return max(line for offset, line in page.lines if offset <= page.text.index(word))


@pytest.mark.parametrize("suffix", [".md", ".txt", ".org", ".rst", ".html"])
@pytest.mark.parametrize("encoding", ["cp1252", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_encodings_and_line_ends_give_the_same_pages(reader, write, suffix, encoding):
    expected = reader.pages(write(f"a{suffix}", NOTE), 1, 9)
    assert "“résumé” cost €5" in expected[0].text
    for index, ending in enumerate(["\n", "\r\n", "\r"]):
        path = write(f"{index}{suffix}", NOTE.replace("\n", ending).encode(encoding))
        assert reader.pages(path, 1, 9) == expected


@pytest.mark.parametrize(
    "text",
    [
        "é",
        "né",
        "Müller",
        "日本",
        "a\n",
        "§§§ ±±± ¶¶ →→ ╔══╗ ¤¤ ©®",
        "£5 or £10",
        "- Expand: ⌃⇧⌘→",
        "├─one.md",
    ],
)
def test_short_and_odd_notes_are_not_misread(text_of, write, text):
    assert text_of(write("a.txt", text)) == text.strip()
    assert text_of(write("b.txt", codecs.BOM_UTF16_LE + text.encode("utf-16-le"))) == text.strip()
    if max(text) <= "ÿ":
        assert text_of(write("c.txt", text.encode("cp1252"))) == text.strip()


def test_the_legacy_encoding_is_the_users_to_name(write):
    path = write("a.txt", "Привет, это заметка".encode("cp1251"))
    assert Reader("cp1251").pages(path, 1, 1)[0].text == "Привет, это заметка"
    with pytest.raises(Unreadable, match="unknown encoding"):
        Reader("klingon").describe(path)


def test_binary_data_is_not_a_note(reader, write):
    with pytest.raises(Unreadable, match="not text"):
        reader.describe(write("a.txt", random.Random(1).randbytes(4000)))


def test_front_matter_wikilinks_and_tags(reader, text_of, write):
    note = (
        "---\ntitle: Tide tables\naliases: [Ebb, Flood and ebb]\ntags:\n  - sea\n  - no\nid: x81\n---\n"
        "See [[Harbour dues|the dues]] and [[Pilots]]. #sailing/knots, not #12, a#b or `x #code`.\n"
    )
    path = write("a.md", note)
    document = reader.describe(path)
    assert (document.title, document.aliases) == ("Tide tables", ("Ebb", "Flood and ebb"))
    assert document.tags == ("sea", "no", "sailing/knots")
    assert "the dues (Harbour dues) and Pilots." in text_of(path)
    assert "Flood and ebb" in text_of(path) and "x81" not in text_of(path)
    assert line_of(reader, path, "Pilots") == 9


@pytest.mark.parametrize(
    "broken", ["title: Tides: a guide", "title: [Tides", "title: *Tides", "title: Tides\n\t- }"]
)
def test_broken_front_matter_spoils_nothing_else(reader, text_of, write, broken):
    path = write("a.md", f"---\n{broken}\ntags: sea, sky\n---\nThe body.")
    assert "Tides" in reader.describe(path).title
    assert reader.describe(path).tags == ("sea", "sky")
    assert text_of(path).endswith("The body.")


@pytest.mark.parametrize("note", ["---\ntitle: open\n\nThe body.", "---\n\nThe body.\n\n---\nMore."])
def test_rules_and_unclosed_front_matter_keep_the_body(text_of, write, note):
    assert "The body." in text_of(write("a.md", note))


def test_sections_and_lines_follow_the_source(reader, write):
    filler = "".join(f"Paragraph {number} goes\non and on.\n\n" for number in range(60))
    note = f"# Ship\n\n## Hull\n\n{filler}## Sails\n\n- jib\n- **main**\n  sail\n\n"
    note += "```\nx\nreef()\n```\n\n|a|b|\n|-|-|\n|c|mast|\n"
    path = write("a.md", note)
    pages = reader.pages(path, 1, 99)
    assert pages[1].sections[0] == (0, "Ship > Hull")
    ((page, offset),) = [(page, at) for page in pages for at, name in page.sections if name == "Ship > Sails"]
    assert page.text[offset:].startswith("Sails")
    for word in ("Paragraph 41", "jib", "sail", "reef", "mast"):
        assert line_of(reader, path, word) == note[: note.index(word)].count("\n") + 1


@pytest.mark.parametrize(
    ("wrapping", "megabytes"),
    [("![](data:image/png;base64,{})", 20), ("```compressed-json\n{}\n```", 1), ("{}", 1)],
)
def test_payloads_are_skipped_and_lines_kept(reader, text_of, write, wrapping, megabytes):
    encode = base64.b64encode if "data:" in wrapping else base64.encodebytes
    before = wrapping.format(encode(random.Random(1).randbytes(750_000) * megabytes).decode().strip())
    path = write("a.md", f"{before}\n\nOne sentence.")
    assert text_of(path) == "One sentence."
    assert line_of(reader, path, "sentence") == before.count("\n") + 3


def test_drawings_are_skipped_and_checksums_are_not(text_of, write):
    drawing = '```json\n{\n"type": "excalidraw", "elements": [' + '{"x": 1.5},\n' * 9000 + "]}\n```"
    outline = '<svg width="9">' + '<path d="M 1 2 L 3 4"/>' * 9000 + "</svg>"
    assert text_of(write("a.md", f"Kept.\n\n{drawing}\n\n{outline}")) == "Kept."
    sums = "\n".join(random.Random(seed).randbytes(32).hex() for seed in range(9))
    assert text_of(write("b.txt", sums)) == sums


def test_markup_in_a_note_is_inert(reader, text_of, write):
    secret = write("secret.txt", "classified")
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = f"http://127.0.0.1:{server.getsockname()[1]}/a.png"
        notes = {
            "a.md": f'<img src="{address}"> <b>bold</b> ![chart]({address}) \x1b]0;title\x07',
            "a.html": f'<link rel=stylesheet href="{address}"><img src="{address}">'
            f'<iframe src="{secret}"></iframe>',
            "a.rst": f".. include:: {secret}\n\n.. raw:: html\n   :url: {address}\n\n"
            f".. csv-table::\n   :file: {secret}",
            "a.org": f'#+INCLUDE: "{secret}"\n[[{address}]]',
        }
        for name, note in notes.items():
            reader.render(path := write(name, note), 1, 100)
            assert "classified" not in text_of(path) and "\x1b" not in text_of(path)
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    assert "bold" in [word.text for word in reader.words(secret.with_name("a.md"), 1)]


@pytest.mark.parametrize("word", ["Lighthouse", "灯塔守护者", "المنارة", "प्रकाशस्तंभ"])
def test_words_of_any_script_lie_on_their_ink(reader, write, word):
    path = write("a.md", word)
    (found,) = reader.words(path, 1)
    assert found.text == word
    assert found.boxes[0] == pytest.approx(ink_box(reader.render(path, 1, 1200)), abs=0.012)


@pytest.mark.parametrize(
    "note",
    ["a  \n" * 300 + "end", "|" + "wide|" * 60 + "end|\n" + "|-" * 61, "```\n" + "x-" * 900 + " end\n```"],
    ids=["tall", "wide", "unbroken"],
)
def test_nothing_is_cut_off(reader, write, note):
    path = write("a.md", note)
    last = reader.words(path, reader.describe(path).page_count)[-1]
    assert last.text == "end" and max(last.boxes[0]) < 1


def test_org(reader, text_of, write):
    note = (
        ':PROPERTIES:\n:ROAM_ALIASES: "Sea log" Diary\n:END:\n#+TITLE: Log\n#+FILETAGS: :sea:\n'
        "* Monday :calm:\nA *fine* day at [[https://example.org][the quay]].\n** Cargo\n- salt\n"
        "#+BEGIN_SRC sh\n* not a heading\n#+END_SRC\n| tar | 3 |\n|---+---|\n"
    )
    path = write("a.org", note)
    document = reader.describe(path)
    assert (document.title, document.tags, document.aliases) == ("Log", ("sea", "calm"), ("Sea log", "Diary"))
    assert text_of(path).endswith(
        "A fine day at the quay.\n\nCargo\n\nsalt\n\n* not a heading\n\ntar\t3\n\nhttps://example.org"
    )
    assert [line_of(reader, path, word) for word in ("quay", "salt", "heading", "tar")] == [7, 9, 11, 13]


def test_rst(reader, text_of, write):
    note = (
        "===\nLog\n===\n\nCargo\n-----\n\nA **fine** day\nwith :func:`hoist`.\n\n- salt\n- rope\n\n"
        ".. code-block:: python\n   :caption: x\n\n   reef()\n\n.. unknown::\n\n   kept\n\n"
        "=== ===\ntar 3\noil 4\n=== ===\n"
    )
    path = write("a.rst", note)
    assert reader.describe(path).title == "Log"
    assert reader.pages(path, 1, 1)[0].sections[-1][1] == "Log > Cargo"
    assert "A fine day" in text_of(path) and "Unknown" not in text_of(path)
    for word in ("Cargo", "hoist", "rope", "reef", "kept", "oil"):
        assert line_of(reader, path, word) == note[: note.index(word)].count("\n") + 1


def test_footnotes_are_kept_and_their_marks_join_no_word(text_of, write):
    assert "Ibid." in text_of(write("a.md", "Tides[^1]\n\n[^1]: Ibid."))
    assert (
        text_of(write("a.html", '<p>Tides<a href="#n"><sup>1</sup></a> on the 2<sup>nd</sup>'))
        == "Tides 1 on the 2nd"
    )


@pytest.mark.parametrize("title", ["Vase 👨‍🎨", "20 ℃ and № 12 tides"])
def test_a_title_may_hold_symbols(reader, write, title):
    assert reader.describe(write("a.html", f"<title>{title}</title>x")).title == title


def test_a_page_break_parts_words_and_spoils_no_heading(reader, text_of, write):
    assert text_of(write("a.txt", "last\f\ffirst\vnext")) == "last first next"
    assert reader.describe(write("a.org", "Before\n\f* Tides")).title == "Tides"


@pytest.mark.parametrize(
    ("declared", "actual", "text"),
    [
        ("ISO-8859-1", "cp1252", "“cœur” €5"),
        ("us-ascii", "cp1252", "café"),
        ("utf-8", "cp1252", "café"),
        ("gb2312", "gbk", "朱镕基"),
        ("Shift_JIS", "cp932", "①日本語"),
    ],
)
def test_a_web_page_may_hold_more_than_its_declared_encoding(text_of, write, declared, actual, text):
    assert text_of(write("a.html", f'<meta charset="{declared}"><p>{text}'.encode(actual))) == text


def test_front_matter_may_open_with_a_comment_and_mark_its_tags(reader, write):
    document = reader.describe(write("a.md", "---\n# draft\ntitle: Tides\ntags: #sea #sky\n---\nThe body."))
    assert (document.title, document.tags) == ("Tides", ("sea", "sky"))
