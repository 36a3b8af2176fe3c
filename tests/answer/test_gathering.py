"""Which pages a question finds, through a real library and a scripted server."""

import json
import re

import pytest

from retrieval import Library, Place
from retrieval.answer.evidence import tokens
from retrieval.errors import AnswerFailed, Refused
from retrieval.records import Answer, Citation, Progress
from tests.support.answer_server import AnswerServer
from tests.support.containers import message, pdf, zipped
from tests.support.documents import write_pdf
from tests.support.library import pinleaf_json, prose

CLOUD = {"capabilities": ["vision"], "remote_host": "https://cloud.example"}


@pytest.fixture(scope="module")
def papers(tmp_path_factory):
    folder = tmp_path_factory.mktemp("gathering") / "papers"
    (folder / "private").mkdir(parents=True)
    write_pdf(folder / "boiler.pdf", ["The boiler was serviced in May by the plumber, for 140 pounds."])
    write_pdf(folder / "garden.pdf", ["The hedge was cut in June.", "The pond holds nine carp."])
    (folder / "boiler.md").write_text("The boiler hums at night.")
    write_pdf(folder / "private" / "diary.pdf", ["The boiler hides my secret."])
    (folder / "private" / "old.zip").write_bytes(zipped({"plan.pdf": pdf("A secret tunnel.")}))
    letter = message("Tunnel", "The tunnel is secret.", [("map.pdf", pdf("Map of the secret tunnel."))])
    (folder / "private" / "letter.eml").write_bytes(bytes(letter))
    for year in (2021, 2022, 2023):
        pages = [f"Water bill. Water used, water rate and water meter, sheet {n}." for n in range(25)]
        write_pdf(
            folder / f"water {year}.pdf", pages if year == 2023 else [f"We used {year - 1900} tons of water."]
        )
    write_pdf(folder / "log.pdf", [f"Day {n} had {100 + n} visitors.\n{prose(n, 8)}" for n in range(1, 31)])
    return folder


@pytest.fixture(scope="module")
def indexed(papers):
    with Library(papers.parent / "home") as library:
        library.index(papers, until="keyword")
        library.never_send(papers / "private")
        yield library


@pytest.fixture
def library(indexed):
    yield indexed
    indexed.configure("answer.url", "")
    indexed.configure("answer.context", 16384)


def names(outgoing):
    return [place.path.name for place in outgoing.pages]


def turn(question, place):
    return Answer(question, "So it says [1].", (place,), (Citation((11, 14), place),))


def test_a_follow_up_searches_again_and_keeps_what_was_cited_and_chosen(library, papers):
    boiler, pond = Place(papers / "boiler.pdf", 1), Place(papers / "garden.pdf", 2)
    history = [turn("When was the boiler serviced?", boiler)]
    assert library.outgoing("Who did it?", history=history).pages[0] == boiler
    pages = library.outgoing("And the hedge?", history=history, keep=[pond]).pages
    assert pages[:2] == (pond, Place(papers / "garden.pdf", 1))
    assert boiler in pages
    assert library.outgoing("And the hedge?", [pond], history).pages == (pond,)


def test_a_question_keeps_to_filters_a_document_or_some_pages(library, papers):
    history = [turn("When was the boiler serviced?", Place(papers / "boiler.pdf", 1))]
    assert names(library.outgoing("The boiler?", history=history, within="type:note")) == ["boiler.md"]
    assert set(
        names(library.outgoing("The boiler pond?", history=history, within=papers / "garden.pdf"))
    ) == {"garden.pdf"}
    assert names(
        library.outgoing("Why?", history=[turn("type:note boiler", Place(papers / "boiler.md", 1))])
    ) == ["boiler.md"]
    pinned = [Place(papers / "garden.pdf", 2), Place(papers / "log.pdf", 7)]
    assert library.outgoing("How many visitors?", history=history, within=pinned).pages == tuple(pinned[::-1])
    assert library.outgoing("The boiler?", within=[]).pages == ()
    with pytest.raises(Refused, match="filters"):
        library.outgoing("The boiler?", within="garden")


def test_each_year_of_a_span_gets_a_page_though_one_document_fills_the_hits(library):
    question = "What was the water bill, the rate and the meter from 2021 to 2023?"
    assert {f"water {year}.pdf" for year in (2021, 2022, 2023)} <= set(names(library.outgoing(question))[:4])


def test_the_pages_found_fit_the_context_and_are_all_sent(library):
    with AnswerServer() as server:
        library.configure("answer.url", server.url)
        library.configure("answer.context", 8000)
        outgoing = library.outgoing("How many visitors?")
        *_, answer = library.ask("How many visitors?", outgoing.pages)
    assert len(outgoing.pages) > 6
    assert (answer.pages, answer.notices) == (outgoing.pages, ())
    pictures = json.dumps(server.chats[0].body).count("data:image")
    assert 4 <= pictures == len(answer.pages) - len(answer.text_only) < len(answer.pages)


def test_nothing_that_a_turn_adds_gets_past_a_mark(library, papers):
    diary = Place(papers / "private" / "diary.pdf", 1)
    library.configure("answer.url", "https://models.example/v1")  # `outgoing` connects to no remote server.
    history = [turn("What hides my secret?", diary)]
    for asked in ({"history": history}, {"keep": [diary]}, {"within": [diary]}, {"within": diary.path}):
        outgoing = library.outgoing("The boiler and its secret?", **asked)
        assert diary not in outgoing.pages
        assert diary in outgoing.withheld
    full = [Place(papers / "log.pdf", page) for page in range(1, 21)]
    assert library.outgoing("Visitors?", [*full, diary]).pages == tuple(full)
    summary = library.outgoing_summary(diary.path)
    assert (summary.pages, summary.withheld) == ((), (diary,))


def test_a_mark_holds_for_the_members_of_mail_and_archives(library):
    members = [hit.place for hit in library.search("tunnel", using=("keyword",)).hits]
    assert {place.path.name for place in members} == {"plan.pdf", "map.pdf", "letter.eml"}
    with AnswerServer(show=CLOUD) as server:
        library.configure("answer.url", server.origin)
        library.configure("answer.model", "seer")
        *_, answer = library.ask("The boiler and the tunnel?", keep=members)
        assert not {*answer.pages} & {*members}
        for place in members:
            with pytest.raises(AnswerFailed, match="never send"):
                list(library.summarise(place.path))
    assert "secret" not in json.dumps([chat.body for chat in server.chats])


def test_a_summary_of_an_archive_says_why_there_is_none(library, papers):
    library.configure("answer.url", "https://models.example/v1")
    with pytest.raises(Refused, match="no pages of its own"):
        library.outgoing_summary(papers / "private" / "old.zip")
    with pytest.raises(Refused, match="not in the library"):
        library.outgoing_summary(papers / "absent.zip")


def test_a_summary_goes_in_steps_that_fit_and_cites_the_pages(library, papers):
    def last_day(body):
        day = re.findall(r"Day (\d+) had (\d+)", body["messages"][0]["content"])[-1]
        return f"Day {day[0]} had {day[1]} visitors [{day[0]}]. " + "So it went on. " * 150

    with AnswerServer(last_day, show=CLOUD) as server:
        library.configure("answer.url", server.url)
        library.configure("answer.context", 3000)
        *pieces, answer = library.summarise(papers / "log.pdf")
    prompts = [chat.body["messages"][0]["content"] for chat in server.chats]
    assert all(tokens(prompt) < 3000 - 750 for prompt in prompts)
    assert all(f"[{page}] log.pdf, page {page}\nDay {page} had" in "".join(prompts) for page in range(1, 31))
    assert sum("Above are notes" in prompt for prompt in prompts) > 1
    assert [piece.done for piece in pieces if isinstance(piece, Progress)] == list(range(len(prompts)))
    assert [(one.place.page, one.check) for one in answer.citations] == [(30, "found")]
    assert len(answer.pages) == 30


def test_the_command_line_asks_a_board_and_gives_each_check(library, papers):
    library.pin(Place(papers / "boiler.pdf", 1), "House")
    with AnswerServer(
        "The service cost 140 pounds [1]. The plumber took 175 pounds [1]. Good [1]."
    ) as server:
        library.configure("answer.url", server.url)
        (record,) = pinleaf_json(library.home, "ask", "What about the boiler?", "--board", "House")
    assert [citation["check"] for citation in record["citations"]] == ["found", "not found", "unchecked"]
    assert record["pages"] == [{"path": str(papers / "boiler.pdf"), "page": 1}]


@pytest.mark.parametrize(
    ("show", "listings"),
    [
        (
            {"seer": {"capabilities": ["vision"]}, "blind": {"capabilities": ["completion"]}},
            {"/api/tags": {"models": [{"name": "blind"}, {"name": "seer"}]}},
        ),
        (
            None,
            {
                "/v1/models": {"data": [{"id": "blind"}, {"id": "seer"}]},
                "/api/v0/models": {"data": [{"id": "blind", "type": "llm"}, {"id": "seer", "type": "vlm"}]},
            },
        ),
        (
            None,
            {
                "/v1/models": {
                    "data": [{"id": "blind", "architecture": {"input_modalities": ["text"]}}, {"id": "seer"}]
                }
            },
        ),
    ],
    ids=["Ollama", "LM Studio", "a hosted service"],
)
def test_a_server_lists_its_vision_models(library, show, listings):
    with AnswerServer(show=show, listings=listings) as server:
        assert library.vision_models(server.url) == ["seer"]
