import random
import shutil

import pymupdf
import pytest

from retrieval import Place
from tests.support.library import WORDS, open_library, prose


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    root = tmp_path_factory.mktemp("following").resolve()
    (root / "documents").mkdir()
    with open_library(root / "home") as library:
        library.add_folder(root / "documents")
        yield library, root / "documents"


def write(path, pages):
    """Each page is its text, or the radius of a disc."""
    path.parent.mkdir(exist_ok=True)
    with pymupdf.open() as document:
        for content in pages:
            page = document.new_page()
            if isinstance(content, str):
                page.insert_textbox((72, 72, 520, 760), content)
            else:
                page.draw_circle((300, 400), content, fill=(0, 0, 0))
        path.write_bytes(document.tobytes())
    return path


def now(library, board):
    library.index(until="keyword")
    return [(pin.state, pin.path, pin.page) for pin in library.pins(board)]


class Book:
    """Knows which page is which, whatever is done to them. All share a heading and a small vocabulary."""

    def __init__(self, folder, seed):
        self.dice, self.folder, self.name = random.Random(seed), folder, f"book {seed}"
        self.pages = [self.new_page() for _ in range(5)]
        self.pinned = self.dice.sample(self.pages, 2)
        self.path = folder / f"{self.name}.pdf"
        self.save()

    def new_page(self):
        return {"id": self.dice.random(), "words": prose(self.dice.random(), 10).split()}

    def save(self):
        heading = "Minutes of the harbour board, as approved by its members."
        write(
            self.path, [f"{heading} {' '.join(one['words'])} Page {n}" for n, one in enumerate(self.pages, 1)]
        )

    def change(self):
        dice = self.dice
        steps = dice.sample(["move", "insert", "reword", "shuffle", "drop"], dice.choice([1, 2]))
        if "move" in steps:
            (target := self.folder / dice.choice("abc")).mkdir(exist_ok=True)
            self.path = self.path.rename(target / f"{self.name} {dice.random()}.pdf")
        if "insert" in steps:
            self.pages.insert(0, self.new_page())
        if "reword" in steps:
            for words in (page["words"] for page in self.pages):
                for at in dice.sample(range(len(words)), 5):
                    words[at] = dice.choice(WORDS)
        if "shuffle" in steps:
            dice.shuffle(self.pages)
        if "drop" in steps and len(self.pages) > 2:
            self.pages.pop(dice.randrange(len(self.pages)))
        if steps != ["move"]:
            if dice.random() < 0.5:
                self.path.rename(old := self.path.with_suffix(".old"))  # As editors save: with a new inode.
                self.save()
                old.unlink()
            else:
                self.save()

    def expected(self):
        return [(self.path, self.pages.index(one) + 1) if one in self.pages else None for one in self.pinned]


def test_a_pin_follows_its_page_through_any_history(shared):
    library, folder = shared
    books = [Book(folder, seed) for seed in range(12)]
    library.index(until="keyword")
    for book in books:
        for path, page in book.expected():
            library.pin(Place(path, page), book.name)
    for _ in range(6):
        for book in books:
            book.change()
        library.index(until="keyword")
        boards = {board.name: board.pins for board in library.boards()}
        for book in books:
            assert [pin.place and (pin.path, pin.page) for pin in boards[book.name]] == book.expected()
    assert {pin.state for book in books for pin in boards[book.name]} == {"found", "gone"}


def test_a_pin_says_that_its_page_is_gone_and_takes_it_up_again(shared):
    library, folder = shared
    form = "Your bill for water and drains is due within thirty days. Pay by transfer and give this number: "
    january, _ = (write(folder / f"{month}.pdf", [form + month]) for month in ("january", "february"))
    library.index(until="keyword")
    library.pin(Place(january, 1), "Bills")
    content = january.read_bytes()
    january.unlink()
    assert now(library, "Bills") == [("gone", january, 1)]
    write(folder / "march.pdf", [form + "march"])
    assert now(library, "Bills") == [("gone", january, 1)]
    (back := folder / "paid.pdf").write_bytes(content)
    assert now(library, "Bills") == [("found", back, 1)]


def test_a_pin_stays_with_the_file_that_is_edited_and_not_with_its_copy(shared):
    library, folder = shared
    draft = write(folder / "draft.pdf", [prose(1), prose(2)])
    shutil.copy(draft, folder / "backup.pdf")
    library.index(until="keyword")
    library.pin(Place(draft, 2), "Drafts")
    write(draft, [prose(3), prose(1), prose(2) + " And more."])
    assert now(library, "Drafts") == [("found", draft, 3)]


def test_pages_without_text_and_twins_are_told_apart(shared):
    library, folder = shared
    path = write(folder / "discs.pdf", [40, 80, prose(4), "Notes", prose(5), "Notes", prose(6)])
    library.index(until="keyword")
    library.pin(Place(path, 2), "Discs")
    library.pin(Place(path, 4), "Discs")
    write(path, [10, 20, 40, 80, prose(5), "Notes", prose(6), prose(4), "Notes", prose(5)])
    assert now(library, "Discs") == [("found", path, 4), ("found", path, 9)]


def test_a_region_moves_with_its_text_when_a_note_flows_differently(shared):
    library, folder = shared
    body = [prose(seed, 3) for seed in range(20)]
    body[6] = "The quince jelly sets at a hundred and five degrees."
    (note := folder / "kitchen.md").write_text("\n\n".join(body))
    library.index(until="keyword")
    boxes = library.locate(Place(note, 1), body[6])
    pin = library.pin(Place(note, 1), "Jelly", region=(0, boxes[0][1], 1, boxes[-1][3]))
    assert pin.quote == body[6]
    note.write_text("\n\n".join([*(prose(seed, 3) for seed in range(100, 116)), *body]))
    library.index(until="keyword")
    (pin,) = library.pins("Jelly")
    assert pin.page > 1 and library.pin(pin.place, "Check", region=pin.region).quote == body[6]
