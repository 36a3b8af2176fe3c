"""Word and PowerPoint 97-2003. LibreOffice 7.4 wrote the two files in office97.zip."""

import random
from contextlib import suppress
from pathlib import Path

import doc2docx
import ppt2pptx
import pytest

from retrieval.errors import Unreadable
from tests.support.office import members_of

FILES = members_of(Path(__file__).with_name("office97.zip"))


def give_up(source, target):
    raise ValueError("irregular")


def test_a_doc_is_read_whole_and_nothing_is_left_beside_it(reader, text_of, write, tmp_path):
    path = write("a.doc", FILES["tides.doc"])
    text, about = text_of(path), reader.describe(path)
    assert "café 灯塔" in text and "Dover\t6 m" in text
    assert [text.count(word) for word in ("Remark", "Boxed", "Ref 7741")] == [1, 1, 1]
    assert (about.title, about.author, about.date, about.damage) == (
        "Tides",
        "Harbour Office",
        "2021-03-04",
        "",
    )
    assert list(tmp_path.iterdir()) == [path]


def test_a_doc_that_cannot_be_converted_keeps_all_its_words(text_of, write, monkeypatch):
    monkeypatch.setattr(doc2docx, "convert", give_up)
    assert {"Tides", "灯塔", "Dover", "Remark", "Boxed", "7741"} <= set(
        text_of(write("a.doc", FILES["tides.doc"])).split()
    )


def test_a_locked_doc_says_so(reader, write):
    data = bytearray(FILES["tides.doc"])
    data[data.index(b"\xec\xa5") + 11] |= 0x81  # The flags for a password, in the header of its text.
    with pytest.raises(Unreadable, match="password"):
        reader.describe(write("a.doc", bytes(data)))


def test_a_ppt_is_read_as_slides(reader, write):
    path = write("a.ppt", FILES["tides.ppt"])
    first, second = reader.pages(path, 1, 9)
    assert first.text.startswith("Tides\n\nEbb\nFlood\n\nMention the moon") and second.text.startswith("End")
    assert tuple(reader.render(path, 1, 100)[2, 2]) == (255, 0, 0)
    assert reader.describe(path).date == "2021-03-04"


def test_a_ppt_that_cannot_be_converted_is_read_as_text_and_says_so(reader, text_of, write, monkeypatch):
    monkeypatch.setattr(ppt2pptx, "convert", give_up)
    path = write("a.ppt", FILES["tides.ppt"])
    assert "Flood" in text_of(path) and "save it as .pptx" in reader.describe(path).damage


@pytest.mark.parametrize("name", FILES)
def test_a_damaged_file_is_read_or_refused(reader, write, name):
    chance = random.Random(97)
    with pytest.raises(Unreadable, match="damaged"):
        reader.describe(write(name, FILES[name][:600]))
    for number in range(15):
        data = bytearray(FILES[name])
        for _ in range(20):
            data[chance.randrange(8, len(data))] = chance.randrange(256)
        with suppress(Unreadable):
            assert reader.pages(write(f"{number}{name}", bytes(data)), 1, 9)
