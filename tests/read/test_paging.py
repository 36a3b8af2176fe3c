import random
from statistics import mean

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from retrieval.read.flowing.blocks import Block
from retrieval.read.flowing.paging import paginate

SHAPES = ["sections", "paragraphs", "one paragraph", "no full stops", "log"]


def words(chance, count):
    return " ".join("".join(chance.choices("aeioubcdlmnrst", k=chance.randint(2, 9))) for _ in range(count))


def blocks_of(shape, parts):
    if shape in ("one paragraph", "no full stops", "log"):
        return [
            Block("plain", {"one paragraph": ". ", "no full stops": " ", "log": "\n"}[shape].join(parts), 1)
        ]
    blocks = []
    for part in parts:
        if shape == "sections" and ord(part[0]) % 5 == 0:
            blocks.append(Block("heading", part[:8].strip(), level=1 + ord(part[1]) % 3))
        blocks.append(Block("text", part))
    return blocks


def texts(blocks):
    return [" ".join(block.text for block in page) for page in paginate(blocks)]


def edited(shape, seed, added):
    """The pages before and after `added` words are typed at the end of one part."""
    chance = random.Random(seed)
    most = 90 if shape in ("sections", "paragraphs") else 25
    parts = [words(chance, chance.randint(6, most)) for _ in range(15_000 // most)]
    before = texts(blocks_of(shape, parts))
    parts[chance.randrange(len(parts))] += f" {words(chance, added)} EDIT"
    return before, texts(blocks_of(shape, parts))


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.sampled_from(SHAPES), st.integers(0, 10**6), st.integers(0, 300))
def test_an_edit_changes_only_the_pages_around_it(shape, seed, added):
    before, after = edited(shape, seed, added)
    (place,) = (number for number, text in enumerate(after) if "EDIT" in text)
    assert len(after) > 8
    assert all(abs(number - place) <= 3 for number, text in enumerate(after) if text not in before)


@pytest.mark.parametrize("shape", SHAPES)
def test_a_small_edit_nearly_always_changes_one_page(shape):
    changed = [
        len(set(after) - set(before)) for before, after in (edited(shape, seed, 5) for seed in range(15))
    ]
    assert mean(changed) <= 1.2


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    st.lists(
        st.tuples(
            st.sampled_from(["heading", "text", "plain", "code", "row"]),
            st.text("ab .\n灯", min_size=1, max_size=30),
            st.integers(1, 400),
        ),
        max_size=12,
    )
)
def test_pages_hold_all_the_text_once_and_in_order(recipe):
    blocks = [Block(kind, text * times, level=1) for kind, text, times in recipe]
    pages = texts(blocks)
    assert "".join("".join(pages).split()) == "".join("".join(block.text for block in blocks).split())
    assert max(map(len, pages)) < 6000


def test_no_page_is_tiny_or_ends_with_a_heading():
    chance = random.Random(1)
    pages = paginate(blocks_of("sections", [words(chance, 40) for _ in range(400)]))
    assert min(sum(len(block.text) for block in page) for page in pages) > 600
    assert all(page[-1].kind != "heading" for page in pages)


def test_later_pages_keep_their_pixels_when_pages_are_added_before_them(reader, write):
    chance = random.Random(2)
    opening, rest = ("\n\n".join(words(chance, 50) for _ in range(50)) for _ in range(2))
    short, long = write("a.md", rest), write("b.md", f"{opening}\n\n{rest}")
    counts = [reader.describe(path).page_count for path in (short, long)]
    assert counts[0] < counts[1]
    assert np.array_equal(reader.render(short, counts[0], 600), reader.render(long, counts[1], 600))
