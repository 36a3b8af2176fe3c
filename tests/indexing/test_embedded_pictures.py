import io
import os

import pytest
from PIL import Image

from retrieval.errors import Refused
from retrieval.records import Place
from tests.support.documents import picture_of
from tests.support.library import names, open_library, prose, stored_bytes

RED, BLUE = (220, 0, 0), (0, 0, 220)


def put(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, tuple):
        Image.new("RGB", (300, 200), content).save(buffer := io.BytesIO(), "PNG")
        content = buffer.getvalue()
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def colours(library, note):
    pixels = library.image(Place(note, 1), 300).astype(int)
    return {colour for colour in (RED, BLUE) if (abs(pixels - colour) < 90).all(axis=2).sum() > 500}


@pytest.fixture
def library(tmp_path):
    with open_library(tmp_path / "home") as library:
        yield library


def test_a_note_follows_its_pictures_and_shows_none_from_outside(library, tmp_path):
    vault = tmp_path / "vault"
    put(tmp_path / "outside.png", RED)
    red = put(vault / "assets" / "a shot.png", RED)
    showing = [
        put(vault / "days" / "wiki.md", "![[A shot.png|300]]"),
        put(vault / "days" / "relative.md", "| x |\n|-|\n| ![](../assets/a%20shot.png) |"),
        put(vault / "days" / "site.md", '<img src="/assets/a shot.png">'),
        put(vault / "spaced.md", "![](assets/a shot.png)"),
        put(vault / "named.md", "![A shot][one]\n\n[one]: assets/a%20shot.png"),
        put(vault / "a.org", "[[file:assets/a shot.png]]"),
        put(vault / "a.html", '<p>Saved<p><img src="assets/a%20shot.png">'),
        put(vault / "a.tex", r"\includegraphics[width=3cm]{assets/a shot}"),
    ]
    stranger = put(vault / "stranger.md", f"![](../outside.png) ![]({tmp_path}/outside.png) ![[outside.png]]")
    copies = [put(vault / name / "copy.md", "![](p.png)") for name in ("one", "two")]
    put(vault / "one" / "p.png", BLUE)
    library.index(vault, until="keyword")
    assert [colours(library, note) for note in showing] == [{RED}] * len(showing)
    assert [colours(library, note) for note in (stranger, *copies)] == [set(), {BLUE}, set()]

    put(red, BLUE)
    assert colours(library, showing[0]) == set()  # It is not the file that was indexed.
    put(vault / "two" / "p.png", RED)
    os.remove(vault / "one" / "p.png")
    library.index(until="keyword")
    assert [colours(library, note) for note in (showing[0], *copies)] == [{BLUE}, set(), {RED}]
    assert not library.status().problems


def test_a_picture_finds_its_note_and_a_marked_one_withholds_it(library, tmp_path):
    vault, private = tmp_path / "vault", tmp_path / "private"
    put(private / "board.png", picture_of("Bisque firing in the kiln"))
    note = put(vault / "monday.md", f"{prose(1, 14)}\n\n![](../private/board.png)")
    put(vault / "other.md", "A kiln of another kind.")
    library.index(vault, private, until="ocr")
    assert set(names(library, "bisque")) == {"board.png", "monday.md"}

    library.never_send(private)
    later = put(vault / "later.md", "A kiln again.\n\n![](../private/board.png)")
    library.index(until="keyword")
    assert names(library, "kiln", sendable_only=True) == ["other.md"]
    for path in (note, later):
        for way_out in (library.text, library.image):
            with pytest.raises(Refused):
                way_out(Place(path, 1), sendable_only=True)

    library.remove_folder(private)
    assert b"Bisque" not in stored_bytes(library.home)
    library.index(until="keyword")
    assert set(names(library, "board")) == {"monday.md", "later.md"}


def test_a_copy_of_a_marked_note_is_withheld_though_its_pictures_differ(library, tmp_path):
    vault = tmp_path / "vault"
    put(vault / "private" / "p.png", RED)
    put(vault / "private" / "a.md", text := "# Pin\n\n4711\n\n# Door\n\n![](p.png) #house")
    put(vault / "copy.md", text)
    put(vault / "code.md", "#house of 12: `#include` it")
    library.index(vault, until="keyword")
    assert names(library, "#house 12") == ["code.md"] == names(library, "#include")
    assert names(library, "4711 -#house") == []
    library.never_send(vault / "private")
    put(vault / "new" / "p.png", BLUE)
    put(vault / "new" / "copy.md", text)
    library.index(until="keyword")
    assert names(library, "4711") and not names(library, "4711", sendable_only=True)
