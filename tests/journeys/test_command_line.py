"""The contract in docs/command-line.md."""

import json
import os
import signal
import subprocess

import pytest
from PIL import Image

from retrieval.cli.grammar import COMMANDS
from tests.support.answer_server import AnswerServer, Failure
from tests.support.documents import write_pdf
from tests.support.library import NOTHING_COMPUTED, PINLEAF, open_library, pinleaf, pinleaf_json, prose


@pytest.fixture(scope="module")
def shelf(tmp_path_factory):
    root = tmp_path_factory.mktemp("shelf").resolve()
    (folder := root / "documents").mkdir()
    write_pdf(folder / "paper.pdf", [prose(1), "The heat pump hums at 42 decibels.", prose(2)])
    (folder / "evil\x1b[31m.md").write_text("walrus \x1b]0;title\x07 `<b>bold</b>`")
    (folder / "empty.pdf").touch()
    open_library(root / "home").close()
    (status,) = pinleaf_json(root / "home", "index", folder, "--until", "semantic")
    return root / "home", folder, status


def test_index_and_status_report_coverage_and_problems(shelf):
    home, folder, first = shelf
    assert (first["files"], first["pages"], first["computed"]) == (2, 4, NOTHING_COMPUTED | {"semantic": 4})
    assert first["coverage"] == {"keyword": 4, "ocr": 0, "semantic": 4, "glance": 0, "visual": 0}
    assert [problem["path"] for problem in first["problems"]] == [str(folder / "empty.pdf")]
    (again,), (status,) = pinleaf_json(home, "index"), pinleaf_json(home, "status")
    assert again["computed"] == NOTHING_COMPUTED and "visual" in again["unavailable"]
    assert all(status[key] == first[key] for key in ("files", "pages", "coverage", "problems"))
    assert "is not searchable: " in pinleaf(home, "status", folder / "empty.pdf").stdout


def test_each_line_of_a_batch_gets_one_line(shelf):
    home, folder, _ = shelf
    queries = ["how loud is the heating", "", 'a"b (', "x" * 5000, 'file:"paper.pdf" -pump river']
    answers = pinleaf_json(home, "search", "-", "--limit", 2, stdin="\n".join(queries) + "\n")
    assert [answer["query"] for answer in answers] == queries
    best = answers[0]["hits"][0]
    assert (best["path"], best["page"]) == (str(folder / "paper.pdf"), 2) and "decibels" in best["snippet"]
    assert "limit is 4,000" in answers[3]["notices"][0]
    assert {hit["page"] for hit in answers[4]["hits"]} == {1, 3}


def test_text_for_people_holds_no_escapes(shelf):
    printed = pinleaf(shelf[0], "search", "walrus", "-pump", "--using", "keyword").stdout
    assert "<b>bold</b>" in printed and not {"\x1b", "\x07"} & {*printed}


def test_no_command_writes_in_a_watched_folder(shelf, tmp_path):
    home, folder, _ = shelf
    (link := tmp_path / "link").symlink_to(folder)
    paper = str(link / "paper.pdf")
    before = (folder / "paper.pdf").read_bytes()
    for command in (["export"], ["models", "export"], ["show", paper, "--page=1", "--query=pump", "--out"]):
        assert "never writes in a watched folder" in pinleaf(home, *command, paper, code=2).stderr
    assert (folder / "paper.pdf").read_bytes() == before


def test_show_saves_the_page_and_names_the_peak(shelf, tmp_path):
    home, folder, _ = shelf
    options = "--page", 2, "--query", "decibels", "--out", tmp_path / "page.png"
    (shown,) = pinleaf_json(home, "show", "paper.pdf", *options, cwd=folder)
    left, top, right, bottom = shown["matches"][0]
    assert (
        shown["source"] == "semantic" and left < shown["peak"][0] < right and top < shown["peak"][1] < bottom
    )
    assert Image.open(tmp_path / "page.png").height == 1500


def test_ask_names_the_pages_it_sent_and_fails_with_a_code(shelf):
    home, folder, _ = shelf
    with AnswerServer("42 decibels [1].", Failure(401)) as server:
        pinleaf(home, "config", "answer.url", server.url)
        (answer,) = pinleaf_json(home, "ask", "How loud is the heat pump?")
        assert pinleaf(home, "ask", "heat pump", "--json", code=3).stdout == ""
    assert answer["answer"] == "42 decibels [1]."
    assert answer["pages"][0] == {"path": str(folder / "paper.pdf"), "page": 2}


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        (["index", "/no/such/folder"], 2),
        (["index", "--until", "visual"], 3),
        (["search", "x", "--using", "psychic"], 2),
        (["search", "x", "--limit", "0"], 2),
        (["show", "nowhere.pdf", "--page", "1", "--query", "x", "--out", "x.png"], 2),
        (["config", "device", "tpu"], 2),
        (["forget", "/never/watched"], 2),
        (["import", "/no/such.zip"], 2),
        (["no-such-command"], 2),
    ],
)
def test_a_refusal_has_a_code_and_no_traceback(shelf, arguments, code):
    complaint = pinleaf(shelf[0], *arguments, code=code).stderr
    assert complaint.strip() and "Traceback" not in complaint


def test_every_command_has_examples_and_completes(shelf):
    script = pinleaf(shelf[0], "completion", "bash").stdout
    subprocess.run(["bash", "-n"], input=script, text=True, check=True)
    for name in COMMANDS:
        assert name in script and f"  pinleaf {name}" in pinleaf(shelf[0], name, "--help").stdout


def test_a_watcher_serves_others_and_one_of_them_takes_over(tmp_path, folder):
    open_library(home := tmp_path / "home").close()
    command = [*PINLEAF, "index", folder, "--watch", "--until", "keyword", "--json"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, env=os.environ | {"PINLEAF_HOME": str(home)}
    ) as owner:
        owner.stdout.readline()
        with open_library(home) as client:
            (folder / "a.md").write_text("walrus")
            while not json.loads(owner.stdout.readline())["pages"]:
                pass
            assert len(client.search("walrus").hits) == 1
            owner.send_signal(signal.SIGTERM)
            assert owner.wait(5) == 130
            (folder / "b.md").write_text("another walrus")
            assert client.index(until="keyword").files == 2
            assert len(pinleaf_json(home, "search", "walrus")[0]["hits"]) == 2
