import os
from datetime import datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from retrieval.errors import Refused
from retrieval.text.keys import terms_of
from retrieval.text.matching import Matcher, excerpt
from retrieval.text.query import Term, parse, quoted
from retrieval.text.terms import tokens
from tests.support.documents import write_pdf
from tests.support.library import found, names, open_library, prose

OWN_PAGES = {
    "C": "Notes on pointers in C and its preprocessor.",
    "C++": "Notes on templates in C++ and its preprocessor.",
    "C#": "Notes on generics in C# and its runtime.",
    "20.04": "The server runs release 20.04 now.",
    "ADR-016": "We settled this in ADR-016 last spring.",
    "10.1000/xyz.182": "See doi:10.1000/xyz.182 for the proof.",
    "desk@example.org": "Write to desk@example.org for access.",
    "北京": "我们明天去北京大学参观。",
    "cafe": "Meet at the café by the station.",
    "مكتبة": "ذهبت إلى مَكْتَبَة المدينة",
    "किताब": "यह किताब बहुत अच्छी है",
    "Okonkwo": "Catering was arranged by Okonkwo, along with chairs, tents and parking.",
    "1000000": "It cost 1,000,000 in all.",
}
DECOYS = [
    "On 20 April, 04 rooms and 20 halls: 20:04, 20-04.",
    "ADR 015 and ADR 017 cite table 016. ADR, ADR, 016, 016.",
    "Example: a desk, an org chart, an example org, a desk example org.",
    "北方的京剧很有名。",
    "कातिब ने लिखा",
    "Nigerian surnames and Igbo family names in the novels of Achebe.",
]


@pytest.fixture(scope="module")
def shelf(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shelf").resolve()
    for number, text in enumerate(OWN_PAGES.values()):
        (folder / f"own{'x' * number}.md").write_text(text)
    for number, text in enumerate(DECOYS):
        (folder / f"decoy{'x' * number}.md").write_text(text)
    (folder / "work" / "deep").mkdir(parents=True)
    (folder / "work" / "deep" / "pump.md").write_text(
        "---\ntags: [home/heating]\n---\nThe heat pump is running loudly."
    )
    (folder / "work" / 'odd "name".txt').write_text("Pump the heat out. Heated pumps run.")
    os.utime(folder / "work" / "deep" / "pump.md", (0, datetime(2020, 6, 1).timestamp()))
    write_pdf(
        folder / "manual.pdf", ["A well-\nknown retrie-\nval method.", "The heat pump manual.", prose(1)]
    )
    write_pdf(folder / "excerpt.pdf", [prose(2), prose(1)])
    with open_library(tmp_path_factory.mktemp("home")) as library:
        library.index(folder, until="semantic")
        library.folder = folder
        yield library


@pytest.mark.parametrize("using", [["keyword"], None])
@pytest.mark.parametrize("query", OWN_PAGES)
def test_each_finds_its_own_page_first(shelf, query, using):
    hit = shelf.search(query, using=using).hits[0]
    assert hit.snippet == OWN_PAGES[query] and hit.marks and not hit.weak


SYNTAX = st.sampled_from(
    [*"\"'()*-:^ ", "AND", "NEAR", "it'", "file:", "in:", "after:", "type:", "tag:", "heat", "/", "\0"]
)


@settings(max_examples=150)
@given(st.lists(SYNTAX | st.text(st.characters(), max_size=4)).map("".join), st.booleans())
def test_no_query_raises(shelf, query, exhaustive):
    assert shelf.search(query, exhaustive=exhaustive).query == query


def test_every_prefix_of_a_query_being_typed(shelf):
    query = '"heat pump" -manual in:work after:2020-01-31 lou*'
    assert [names(shelf, query[:end]) for end in range(len(query) + 1)][-1] == ["pump.md"]
    assert names(shelf, "loudl") == ["pump.md"]


@given(st.text())
def test_the_index_and_the_highlighter_agree(text):
    stems = [token.stem for token in tokens(text)]
    assert terms_of(text).stems.split()[: len(stems)] == stems
    assert not any('"' in stem for stem in stems)


@given(
    st.lists(st.text() | st.sampled_from(["Dying", "skies", "1,234.5", "x2", "(ABILITY)", " ", "\n"])).map(
        "".join
    )
)
def test_the_highlighter_finds_every_word_by_its_stem(text):
    for token in tokens(text):
        found = Matcher([Term("", (token.word,), (token.stem,))]).occurrences(text)
        assert token.start in [start for (start, _), _ in found]


def test_a_long_query_is_shown_by_its_rarest_words_and_all_are_marked():
    rare, common = ["walrus", "tusk", "harbour", "landing", "ferry"], ["year", "total"]
    text = f"The total of a year. {'Lorem ipsum. ' * 60}That year a {' '.join(rare)} in total."
    weights = dict.fromkeys(rare, 0.18) | dict.fromkeys(common, 0.05)
    _, snippet, marks, _ = excerpt(text, Matcher(parse(" ".join(weights)).terms), weights, None)
    assert [snippet[start:end] for start, end in marks] == ["year", *rare, "total"]


@given(st.text(st.characters(exclude_characters="“”"), min_size=1))
def test_any_value_can_be_quoted(value):
    assert [one.value for one in parse(f"file:{quoted(value)} x").filters] == [value]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ('"heat pump"', {"pump.md", "manual.pdf"}),
        ('"heated pumps"', {'odd "name".txt'}),
        ('"heat pump" -manual', {"pump.md"}),
        ('pump -"heat pump" in:work -type:md', set()),
        ("pump file:manual.pdf", {"manual.pdf"}),
        ('pump file:"odd ""name"".txt"', {'odd "name".txt'}),
        ("pump file:MANU", {"manual.pdf"}),
        ("pump file:anual.pdf", set()),
        ("pump in:work", {"pump.md", 'odd "name".txt'}),
        ("pump in:work -in:deep", {'odd "name".txt'}),
        ("pump type:pdf file:man*", {"manual.pdf"}),
        ("pump tag:home", {"pump.md"}),
        ("pump before:2021", {"pump.md"}),
        ("pump after:2020-06-02 in:work", {'odd "name".txt'}),
        ("tag:home/heating", {"pump.md"}),
    ],
)
def test_syntax_binds_every_ranker(shelf, query, expected):
    for using in (["keyword"], ["semantic"], None):
        assert {*names(shelf, query, using=using)} == expected


def test_a_prefix_matches_whole_words_and_not_only_stems(shelf):
    assert names(shelf, "runnin* in:work") == ["pump.md"]


@pytest.mark.parametrize("query", ["retrieval", "well-known", '"a well known retrieval method"'])
def test_words_broken_across_lines_match_and_are_boxed(shelf, query):
    hit = shelf.search(query).hits[0]
    assert (hit.path.name, hit.page, hit.closest) == ("manual.pdf", 1, False)
    assert len(shelf.heatmap(hit.place, query).matches) >= 2


def test_an_absent_phrase_says_so_and_offers_the_closest(shelf):
    results = shelf.search('"loud heat pump"')
    assert "phrase" in results.notices[0] and results.hits[0].path.name == "pump.md"
    assert all(hit.closest for hit in results.hits)


@pytest.mark.parametrize(
    ("using", "way"), [(["glance", "visual"], "appearance"), (["visual"], "appearance (close look)")]
)
def test_a_way_that_has_reached_no_page_is_named_as_in_the_window(shelf, using, way):
    assert shelf.search("pump", using=using).notices == (f"No page can be searched by {way} yet.",)


def test_nonsense_matches_nothing_well_but_a_paraphrase_does(shelf):
    results = shelf.search("blorft quuxle zzyzx")
    assert "Nothing matches well." in results.notices and all(hit.weak for hit in results.hits)
    hit = shelf.search("noisy heating appliance").hits[0]
    assert (hit.path.name, hit.weak) == ("pump.md", False)


def test_a_bad_filter_and_an_overlong_query_say_why(shelf):
    assert "date" in shelf.search("pump after:soon").notices[0]
    with pytest.raises(Refused, match="limit"):
        shelf.search("a" * 5000)


def test_all_lists_every_exact_match_and_nothing_else(shelf):
    assert len(found(shelf, "heat pump", using=None, limit=1, exhaustive=True)) == 3


def test_a_hit_explains_itself_and_identical_pages_fold(shelf):
    hit = shelf.search("pump loudly").hits[0]
    assert hit.matched == ("keyword", "semantic") and "running loudly" in hit.passage
    assert hit.weights["loudly"] > hit.weights["pump"] and sum(hit.weights.values()) == pytest.approx(1)
    assert [hit.snippet[start:end] for start, end in hit.marks] == ["pump", "loudly"]
    (twin,) = shelf.search(quoted(prose(1)[:60].rpartition(" ")[0])).hits
    assert {(place.path.name, place.page) for place in (twin.place, *twin.other_places)} == {
        ("manual.pdf", 3),
        ("excerpt.pdf", 2),
    }


def test_a_file_is_found_by_its_name(shelf):
    assert found(shelf, "excerpt") == [("excerpt.pdf", 1)]


def test_steps_start_with_keyword_hits_and_end_with_the_final_ranking(shelf):
    steps = list(shelf.search_steps("heat pump noise"))
    assert [step.final for step in steps] == [False, True]
    assert {hit.matched for hit in steps[0].hits} == {("keyword",)}
    assert steps[-1] == shelf.search("heat pump noise")


def test_a_blank_page_does_not_call_for_a_model_that_has_not_run(library, folder):
    write_pdf(folder / "a.pdf", ["walrus", ""])
    library.index(folder, until="keyword")
    results = library.search("walrus")
    assert results.coverage["semantic"] and results.hits and not results.notices


def test_a_question_keeps_its_subject_whatever_word_that_is(library, folder):
    for subject in ("paper", "glass", "slide", "list"):
        (folder / f"{len(subject)}{subject[0]}.md").write_text(
            f"The council collects old {subject} on Tuesdays."
        )
    library.index(folder, until="keyword")
    for subject in ("paper", "slide", "list"):
        assert subject in library.search(f"When does the council collect my old {subject}?").hits[0].snippet


def test_a_passage_without_the_querys_words_is_shown_to_its_end():
    passage = "The supplier will send revised terms. " * 7 + "My molar needs a root canal."
    _, snippet, _, _ = excerpt(f"{passage} Rain.", Matcher(parse("tooth").terms), {}, (0, len(passage)))
    assert "root canal" in snippet
