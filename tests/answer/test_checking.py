"""Claims against real PDF pages, whose words and boxes come from the reader."""

from pathlib import Path

import pymupdf
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from retrieval.answer.checking.printout import Printout
from retrieval.answer.citations import check
from retrieval.read.reader import Reader
from retrieval.records import Answer, Place
from retrieval.text import answers
from tests.support.statements import write_statement


@pytest.fixture(scope="module")
def sheets(tmp_path_factory):
    path, reader = write_statement(tmp_path_factory.mktemp("checking") / "Larkfield.pdf"), Reader()
    made = {
        Place(path, page.number): Printout(
            Place(path, page.number), page.text, reader.words(path, page.number)
        )
        for page in reader.pages(path, 1, 2)
    }
    reader.close()
    return made


def checked(sheets, text, question="What does it say?"):
    citations, uncited = check(question, text, list(sheets), sheets.__getitem__)
    return Answer(question, text, tuple(sheets), citations, (), uncited)


@pytest.mark.parametrize(
    ("text", "printed"),
    [
        ("Net sales were $8,290 million in 2023 [1].", "8,290"),
        ("Revenue came to **$8.29** billion. [1]", "8,290"),
        ("The top line was about $8.3B in FY23 [1].", "8,290"),
        ("According to [1], sales were 8 290 million dollars.", "8,290"),
        ("Sales were $8,290,000,000 [1].", "8,290"),
        ("Sales: 8,29 Mrd. [1]", "8,290"),
        ("Revenue was over $8 billion [1].", "8,290"),
        ("Interest costs were -$78 million [1].", "(78)"),
        ("It spent $640 million on R&D [1].", "640"),
        ("Net sales were nearly $8.3 billion, for (1) price and (2) volume [1].", "8,290"),
        ("Net sales rose to $8,290 million from $7,100 million [1].", "8,290"),
        ("Interest expense rose to $78 million in 2023 [1].", "(78)"),
        ("Diluted EPS was $3.56 [1].", "3.56"),
        ("Net sales, by year [1]:\n\n1. 2022: $7,100 million", "7,100"),
        ("| $ billion | 2023 | 2022 |\n|---|---|---|\n| Cost of sales | 4.9 | 4.3 |\n\nSource: [1]", "4,910"),
        ("Sales and cost of sales were $7,100 million and $4,305 million, respectively [1].", "7,100"),
        ("The firm has a staff of 3,120 (page 2, Note 4) [2].", "3,120"),
        ("The lease ends on 2031-03-14 [2].", "March 14, 2031"),
        ("The board called it “a year of … repair” [2].", "patient repair"),
    ],
)
def test_a_true_claim_is_found_with_its_figure_as_printed(sheets, text, printed):
    answer = checked(sheets, text)
    (citation,) = answer.citations
    assert (citation.check, citation.named, answer.uncited) == ("found", None, ())
    assert printed in citation.passage
    assert printed in citation.facts[0].printed[0].text


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("Net sales were $9,999 million in 2023 [1].", "has 8,290 for “Net sales”"),
        ("Net sales were $8,290 billion [1].", "has 8,290"),
        ("Net sales were $8.4 billion [1].", "has 8,290"),
        ("Net sales were over $9 billion [1].", "has 8,290"),
        ("Net sales were **$100** [1].", "has 8,290"),
        ("It reported (7) for interest expense [1].", "has (78)"),
        ("Sales rose 10% to $8,290 million from $7,100 million, on R&D [1].", "not on the cited page"),
        ("Net sales were $7,100 million in 2023 [1].", "has 8,290"),
        ("Net sales were $7,100 million in 2019 [1].", "not for 2019"),
        ("Cost of sales was $8,290 million [1].", "has 4,910"),
        ("Net income was $8,290 million and net sales were $1,215 million [1].", "has 1,215"),
        ("Net sales fell to $8,290 million in 2023 [1].", "other way: from 7,100 to 8,290"),
        ("Net sales were $8,290 million, down from $7,100 million [1].", "other way"),
        ("Net sales were 16.8% lower in 2023 [1].", "other way"),
        ("Sales growth was -16.8% in 2023 [1].", "other way"),
        ("Interest expense declined by $14 million in 2023 [1].", "other way: from (64) to (78)"),
        ("Net income was -$1,215 million [1].", "a positive one"),
        ("The net loss was $1,215 million [1].", "a positive one"),
        ("The firm has 8,290 lorries [1].", "only for “Net sales”"),
        ("Sales rose 25% to $8,290 million from $7,100 million [1].", "not on the cited page"),
        ("The lease ends on 15 March 2031 [2].", "not on the cited page"),
        ("Founded in 1954, it has 3,120 employees [2].", "not on the cited page"),
        ('The board called it "a year of triumph" [2].', "not on the cited page"),
    ],
)
def test_an_altered_claim_is_not_found_and_says_why(sheets, text, reason):
    (citation,) = checked(sheets, text).citations
    assert citation.check == "not found"
    assert reason in next(fact.reason for fact in citation.facts if fact.check == "not found")


@pytest.mark.parametrize(
    ("text", "calculation"),
    [
        ("Sales rose by $1.19 billion, from $7,100 million to $8,290 million [1].", "8,290 − 7,100"),
        ("Net sales grew 16.8% in 2023 [1].", "(8,290 − 7,100) ÷ 7,100"),
        ("Net sales totalled $15,390 million over 2022–2023 [1].", "8,290 + 7,100"),
        ("Cost ratio = (4,910 + 640) / 8,290 = 0.67 [1]", "(4,910 + 640) ÷ 8,290"),
        ("The net margin is 1,215 / 8,290 × 100 = 14.7% [1].", "1,215 ÷ 8,290"),
        (
            "Both come to $5,550 million [1]:\n- R&D: $640 million\n- Cost of sales: $4,910 million",
            "640 + 4,910",
        ),
    ],
)
def test_a_figure_may_be_computed_from_found_ones(sheets, text, calculation):
    (citation,) = checked(sheets, text).citations
    assert citation.check == "found"
    assert [fact.computed for fact in citation.facts if fact.computed] == [calculation]


def test_the_mark_is_on_the_figure_with_its_row_and_column(sheets):
    (printed,) = checked(sheets, "Cost of sales was $4.3 billion in 2022 [1].").citations[0].facts[0].printed
    with pymupdf.open(printed.place.path) as document:
        page = document[0]
        scale = pymupdf.Matrix(page.rect.width, page.rect.height)
        under = [
            page.get_textbox(pymupdf.Rect(box) * scale).strip() for box in printed.boxes + printed.headings
        ]
    assert under == ["4,305", "Cost of sales", "2022"]


def test_a_figure_on_another_page_points_there_and_one_without_a_citation_shows(sheets):
    answer = checked(sheets, "Net sales were $8,290 million [2]. It has 3,120 employees. It owns 77 ships.")
    (citation,) = answer.citations
    assert (citation.check, citation.place.page, citation.named.page) == ("found", 1, 2)
    assert [answers.flag(fact) for fact in answer.uncited] == ["no citation", "not found, no citation"]


@pytest.mark.parametrize("form", ["- {}\n- {} [1]", "1. {}\n\n2. {} [1]", "{}. {} [1]."])
def test_a_last_citation_stands_for_the_earlier_figures_that_its_page_has(sheets, form):
    answer = checked(sheets, form.format("Net sales were $8,290 million", "R&D was $640 million"))
    (citation,) = answer.citations
    assert (citation.check, len(citation.facts), answer.uncited) == ("found", 2, ())
    assert "640" in citation.passage
    answer = checked(sheets, form.format("Net sales were $9,999 million", "R&D was $640 million"))
    assert [answers.flag(fact) for fact in answers.facts(answer)] == ["not found, no citation", ""]


def test_a_page_in_round_brackets_is_a_citation_if_it_was_sent(sheets):
    (citation,) = checked(sheets, "Net sales were $8,290 million (Page 1).").citations
    assert (citation.check, citation.place.page) == ("found", 1)
    assert checked(sheets, "Net sales were $9,999 million (see p. 1).").citations[0].check == "not found"
    assert not checked(sheets, "The notes (page 45) give two reasons (1).").citations


def test_a_citation_stands_for_the_sentence_before_if_it_says_nothing_new(sheets):
    assert not checked(sheets, "Net sales were $8,290 million. That is a record [1].").uncited
    assert checked(sheets, "- Net sales were $8,290 million.\n- The board is content [2].").uncited


def test_a_figure_from_the_next_sentence_is_not_found():
    place = Place(Path("mill.txt"), 1)
    printout = Printout(place, "The mill has 3,120 workers. The lease of the mill costs 4,800 florins.")
    (citation,) = checked({place: printout}, "The lease of the mill costs 3,120 florins [1].").citations
    assert citation.check == "not found" and "has 4,800" in citation.facts[0].reason


_PAGE = """The mill lost ground. Exports decreased 12% to $340 million. Adjusted EPS was 70.5 cents.

Nine-in-ten weavers own a loom.

| Result | 2023 | 2022 |
|---|---|---|
| Other income, net | 203 | 183 |
| Net loss | (5,053) | (4,290) |

| Nominee | Votes for | Votes against |
|---|---|---|
| Chair | 54,484 | 16,105 |
"""


@pytest.mark.parametrize(
    ("true", "altered"),
    [
        ("Exports were down 12%", "Exports were up 12%"),
        ("Exports were $340 million", "Exports were €340 million"),
        ("Adjusted EPS was $0.705", "Adjusted EPS was $7.05"),
        ("90% of weavers own a loom", "80% of weavers own a loom"),
        ("It lost $5,053 in 2023", "It made a net profit of $5,053 in 2023"),
        ("Net income was -$5,053 in 2023", "Net income was $203 in 2023"),
        ("The net loss widened to $5,053 in 2023", "The net loss narrowed to $5,053 in 2023"),
        ("Net income fell to -$5,053 in 2023", "Net income rose to -$5,053 in 2023"),
        ("The chair had 16,105 votes against", "The chair had 54,484 votes against"),
    ],
)
def test_a_figure_is_held_to_its_sense(true, altered):
    place = Place(Path("mill.md"), 1)
    page = {place: Printout(place, _PAGE)}
    assert checked(page, f"{true} [1].").citations[0].check == "found"
    assert checked(page, f"{altered} [1].").citations[0].check == "not found"


_SEGMENTS = """Segments (in millions)

| Revenue | 2023 | 2022 |
|---|---|---|
| Yarn, Dye & Cloth | 2,580 | 1,940 |
| Looms and spares | 4,070 | 3,615 |
| Total | 6,650 | 5,555 |

Shipping cost $27.7 million and $37.9 million in 2022 and 2023.

| Measure | 2023 | 2022 |
|---|---|---|
| Days sales outstanding | 45 | 49 |
| Operating income | 1,454 | 1,242 |
| Net income | 1,158 | 1,007 |
"""


@pytest.mark.parametrize(
    ("form", "true", "altered"),
    [
        ("YDC had {} million in 2023", "$2,580", "$4,070"),
        ("Yarn grew {} in 2023", "33.0%", "12.6%"),
        ("Looms made up {} of the total in 2023", "61%", "39%"),
        ("Shipping cost {} million in 2023", "$37.9", "$27.7"),
        ("DSO was {} days in 2023", "45", "37"),
        ("Net income was {} million in 2023", "$1,158", "$1,454"),
    ],
)
def test_a_row_may_be_named_in_part_or_by_its_initials(form, true, altered):
    place = Place(Path("mill.md"), 1)
    page = {place: Printout(place, _SEGMENTS)}
    assert checked(page, f"{form.format(true)} [1].").citations[0].check == "found"
    assert checked(page, f"{form.format(altered)} [1].").citations[0].check == "not found"


def test_a_printed_figure_in_words_that_lead_nowhere_is_unchecked_and_marked(sheets):
    (citation,) = checked(sheets, "Inventing things took $640 million [1].").citations
    assert citation.check == "unchecked"
    assert "640" in citation.passage and citation.facts[0].printed[0].boxes
    assert checked(sheets, "Inventing things took $650 million [1].").citations[0].check == "not found"


def test_a_terse_reply_is_about_what_was_asked(sheets):
    assert checked(sheets, "3,120 people [2].", "How many employees?").citations[0].check == "found"
    assert checked(sheets, "It was $7,100 million [1].", "Sales?").citations[0].check == "found"
    assert checked(sheets, "It was $640 million [1].", "Sales?").citations[0].check == "not found"
    assert checked(sheets, "It has 8,290 lorries [1].", "Sales?").citations[0].check == "not found"


def test_what_cannot_be_told_is_unchecked(sheets):
    assert checked(sheets, "The board is content [2].").citations[0].check == "unchecked"
    place = Place(Path("scan.pdf"), 1)
    for printout in (Printout(place, ""), Printout(place, "Figure 1: Rainfall", unread=True)):
        assert checked({place: printout}, "There fell 420 litres [1].").citations[0].check == "unchecked"


def test_a_passage_from_an_endless_sentence_holds_the_figure():
    place = Place(Path("run-on.txt"), 1)
    printout = Printout(place, "and so on " * 200 + "the toll was 4,321 florins " + "and so forth " * 200)
    (citation,) = checked({place: printout}, "The toll was 4,321 florins [1].").citations
    assert "toll was 4,321" in citation.passage
    assert len(citation.passage) <= 400


def test_an_export_carries_the_flags_and_fetches_nothing(sheets):
    from markdown_it import MarkdownIt

    text = "Net sales were **$9,999 million** [1]. ![x](http://a.invalid/x.png) \\<img src=y> <b>[z]: q"
    html = MarkdownIt().render(answers.as_markdown([checked(sheets, text)]))
    assert "<strong>$9,999 million (not found)</strong>" in html
    assert "Larkfield.pdf#page=1" in html
    assert "<img" not in html


_PIECES = [
    *'[]【】12,-.:| `\n*"“”$%()',
    "\n\n",
    "Net sales ",
    "8,290",
    "2023",
    " million",
    "May ",
    "[1]",
    "[2, 5]",
    "(page 1)",
    "0",
]


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.lists(st.sampled_from(_PIECES), max_size=30).map("".join))
def test_any_text_can_be_checked_and_can_be_a_page(sheets, text):
    place = Place(Path("odd.txt").absolute(), 1)
    answer = checked({**sheets, place: Printout(place, text)}, text)
    assert all(len(citation.passage) <= 400 for citation in answer.citations)
    for fact in answers.facts(answer):
        assert 0 <= fact.span[0] < fact.span[1] <= len(text)
        assert fact.printed if fact.check == "found" else fact.reason
    assert answers.as_markdown([answer])
