import io
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from retrieval.answer.checking.printout import Printout
from retrieval.answer.citations import check
from retrieval.answer.evidence import Exhibit, fit, named, tokens
from retrieval.errors import AnswerFailed
from retrieval.records import Answer, Place

STRIP = np.full((1500, 300, 3), 255, np.uint8)
REPORT, TABLE = Place(Path("report.pdf"), 7), Place(Path("table.pdf"), 3)
TEXTS = {
    REPORT: "The firm grew. Revenue of the firm rose\nto 4,210 million. 東京に本社がある。大阪に工場がある。",
    TABLE: "\n".join(f"Staff in region {name} {100 + row}" for row, name in enumerate("abcdefghijklmnopq")),
}


def find_citations(answer, texts):
    return check("", answer, list(texts), lambda place: Printout(place, texts[place]))[0]


def exhibits(*lengths):
    return [Exhibit(Place(Path("a.pdf"), n), "word " * words, STRIP) for n, words in enumerate(lengths, 1)]


@settings(derandomize=True, deadline=None, max_examples=30)
@given(st.lists(st.integers(0, 3000), min_size=1, max_size=4), st.integers(0, 5), st.integers(1000, 12000))
def test_what_is_sent_fits_and_every_loss_is_told(lengths, turns, context):
    pages = exhibits(*lengths)
    evidence = fit("Why?", pages, [Answer("And?", "so " * 200, ())] * turns, context, 1500)
    parts = [part for message in evidence.messages for part in message.parts]
    sizes = [Image.open(io.BytesIO(part)).size for part in parts if isinstance(part, bytes)]
    used = sum(tokens(part) for part in parts if isinstance(part, str)) + sum(w * h / 750 for w, h in sizes)
    assert used < context
    told = " ".join(evidence.notices)
    for page in pages:
        if page.place in evidence.texts:
            assert (f"page {page.place.page} was cut" in told) == (evidence.texts[page.place] != page.text)
    dropped = [page.place for page in pages if page.place not in evidence.texts]
    assert (f"tokens: {named(dropped)}." in told) == bool(dropped)
    assert ("smaller" in told) == (sizes[0][1] < 1500)
    assert ("earlier questions" in told) == (len(evidence.messages) < 2 * turns + 1)


def test_a_context_too_small_for_one_page_is_a_failure():
    with pytest.raises(AnswerFailed, match=r"raise answer\.context"):
        fit("Why?", exhibits(10), [], 300, 1500)


def test_earlier_citations_follow_their_pages_to_new_numbers():
    text = "Revenue rose [1]. Both say so [1, 2]."
    turn = Answer("Revenue?", text, (REPORT, TABLE), find_citations(text, TEXTS))
    evidence = fit("Staff?", [Exhibit(TABLE, "Staff", None)], [turn], 8000, 1500)
    assert evidence.messages[1].parts == ("Revenue rose [earlier page]. Both say so [earlier page, 1].",)


def test_a_file_name_in_another_encoding_can_be_sent():
    evidence = fit("Why?", [Exhibit(Place(Path("caf\udce9.pdf"), 1), "Text", None)], [], 8000, 1500)
    assert evidence.messages[0].parts[0].encode() == b"[1] caf?.pdf, page 1\n"


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("Yes [1][2].", [("[1]", REPORT), ("[2]", TABLE)]),
        ("Yes [2, 3].", [("2", TABLE), ("3", None)]),
        ("Yes【1】 and [Source 2] and [0].", [("【1】", REPORT), ("[Source 2]", TABLE), ("[0]", None)]),
        ("Yes [table.pdf, page 3], [p. 7].", [("[table.pdf, page 3]", TABLE), ("[p. 7]", REPORT)]),
        ("Yes [other.pdf, page 3], [page 40].", [("[other.pdf, page 3]", None), ("[page 40]", None)]),
        ("In [2023] `row[1]` was [sic] empty.", []),
    ],
)
def test_citations_as_models_write_them(answer, expected):
    assert [(answer[slice(*c.span)], c.place) for c in find_citations(answer, TEXTS)] == expected


@pytest.mark.parametrize(
    ("answer", "passage"),
    [
        ("The firm grew. It took in 4210 million. [1]", "Revenue of the firm rose\nto 4,210 million."),
        ("There are 104 staff [1][2].", "Staff in region e 104"),
        ("工場は大阪です[1]。", "大阪に工場がある。"),
        ("Penguins swim [1].", ""),
    ],
)
def test_the_supporting_passage(answer, passage):
    assert find_citations(answer, TEXTS)[-1].passage == passage


@settings(derandomize=True)
@given(st.lists(st.sampled_from([*"[]【】12,-. `\n²٣", "page ", "firm ", "[1]", "[2, 5]"])).map("".join))
def test_citations_lie_in_order_and_quote_their_page(answer):
    end = 0
    for citation in find_citations(answer, TEXTS):
        assert end <= citation.span[0] < citation.span[1] <= len(answer)
        assert citation.passage in TEXTS.get(citation.place, "")
        end = citation.span[1]
