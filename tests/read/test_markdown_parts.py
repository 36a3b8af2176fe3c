"""Where Pinleaf steers its Markdown and YAML parsers, nothing of the steering may show."""

import random

import pytest
import yaml

from retrieval.read.notes import front_matter
from retrieval.read.notes.markdown import Builder


def blocks_of(markdown):
    builder = Builder()
    builder.add(markdown)
    return [(block.kind, block.text, block.line) for block in builder.blocks.all]


@pytest.mark.parametrize(
    ("markdown", "expected"),
    [
        (
            "<div>\n# Heading\n</div>",
            [("text", "<div>", 1), ("heading", "Heading", 2), ("text", "</div>", 3)],
        ),
        ("[^1]: short", [("text", "[^1]: short", 1)]),
        (
            "> - one\n>   *two*\n> - é\n\nend",
            [("quote", "one\ntwo", 1), ("quote", "é", 3), ("text", "end", 5)],
        ),
        ("a `b\n<c` d", [("text", "a b <c d", 1)]),
        ("```\n<a> & [b] \\| $c$\n```", [("code", "<a> & [b] \\| $c$", 2)]),
        ("```\n|a|b|\n|:-|-|\n**c**\n```", [("code", "|a|b|\n|:-|-|\n**c**", 2)]),
        ("|a|b|\n|-|-|\n|1|2|\n\n***\n* _c_", [("row", "a\tb", 1), ("row", "1\t2", 3), ("text", "c", 6)]),
        ("c\na|b\n-|-\n1|2|3", [("text", "c", 1), ("row", "a\tb", 2), ("row", "1\t2\t3", 4)]),
        ("~one~ $5-$10 <aside-0> &#1;", [("text", "~one~ $5-$10 <aside-0> \ufffd", 1)]),
        ("[a](http://b/==c==/$d$) ==`e`==", [("text", "a e", 1)]),
    ],
)
def test_markdown_reads_as_it_was_meant(markdown, expected):
    assert blocks_of(markdown) == expected


def test_any_markdown_keeps_its_words_in_order_and_shows_no_mask():
    signs = ["# ", "- ", "> ", "`", "|", "\n\na|b\n-|-\n", "[[", "]]", "[", "]", "*", "_", "y~~", "\\", "&"]
    signs += ["<b>", "</b>", "<", "==", "\n", "\n\n", "\t", " ", "<svg><g/>\n\n</svg>"]
    draw = random.Random(0)
    for _ in range(500):
        typed = "".join(f"{''.join(draw.choices(signs, k=2))}{number}é" for number in range(8))
        shown = "".join(text for _, text, _ in blocks_of(typed))
        assert "xx" not in shown and "<aside" not in shown, typed
        assert all(f"{number}é" in shown for number in range(8)), typed


def test_a_simple_property_reads_as_yaml_has_it():
    draw = random.Random(0)
    for _ in range(2000):
        value = "".join(draw.choices("aé1_ ./()+,:?-'\"", k=draw.randint(1, 5)))
        if front_matter._SIMPLE.fullmatch(typed := f" {value}\n"):
            words = yaml.load(f"key:{typed}", yaml.BaseLoader)["key"].split()
            assert front_matter._values(typed) == ([" ".join(words)] if words else [])
