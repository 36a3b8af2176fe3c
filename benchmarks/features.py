"""Times each feature through the Python API, warm, and as a command with no Pinleaf running.

Each way gets its own copy of the library. A scripted server answers at once.
"""

import math
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from statistics import median
from typing import NamedTuple

from benchmarks import large_library
from benchmarks.keyword_indexing import PINLEAF, timed
from retrieval import Library, Place
from retrieval.colours import overlay
from tests.support.answer_server import AnswerServer

_TOPICS = ("effect of inflation on costs", "treatment of lung disease", "shares held by directors")
ANSWER = "Net sales rose by 6% to $41.7 million in 2022 [1]. Costs were 14,772 [2], so 26,928 was left."
"""Its figures are checked against the pages."""


class Feature(NamedTuple):
    call: Callable[[Library], object]
    command: list[object]
    """Empty where there is none."""


def _repeatable(topic: str, file: Path, scratch: Path) -> dict[str, Feature]:
    place, word, page = Place(file, 1), topic.split()[-1], [file, "--page", 1]

    picture = scratch / "page.png"

    def show(library: Library) -> None:
        overlay(library.image(place), library.heatmap(place, topic)).save(picture)

    def search(query: str) -> Feature:
        return Feature(lambda library: library.search(query, limit=10), ["search", query])

    return {
        "search": search(topic),
        "a phrase": search(f'"{" ".join(topic.split()[:2])}"'),
        "a prefix": search(f"{word[:4]}*"),
        "an exclusion": search(f"{topic} -year"),
        "a folder filter": search(f"{topic} in:{file.parent.name}"),
        "a type filter": search(f"{topic} type:pdf"),
        "filters alone": search("type:pdf"),
        "a misspelling": search(f"{topic[:3]}q{topic[3:]}"),
        "every match": Feature(
            lambda library: library.search(topic, exhaustive=True), ["search", topic, "--all"]
        ),
        "a page with its heatmap": Feature(show, ["show", *page, "--query", topic, "--out", picture]),
        "a picture": Feature(
            lambda library: library.search_picture(picture, limit=10), ["search", "--picture", picture]
        ),
        "the first screen": Feature(Library.overview, []),
        "finding in a document": Feature(
            lambda library: (library.occurrences(file, "the"), library.find(place, "the")), []
        ),
        "pinning": Feature(lambda library: library.pin(place, "Board"), ["pin", *page, "--to", "Board"]),
        "a board": Feature(lambda library: library.pins("Board"), ["pins", "Board"]),
        "similar pages": Feature(lambda library: library.similar(place, limit=10), ["similar", *page]),
        "a region": Feature(
            lambda library: library.similar(place, (0, 0, 1, 0.3), 10),
            ["similar", *page, "--region", "0,0,1,0.3"],
        ),
        "related words": Feature(lambda library: library.related_words(word), ["related", word]),
        "asking, and checking the answer": Feature(lambda library: list(library.ask(topic)), ["ask", topic]),
        "status": Feature(Library.status, ["status"]),
        "a file's status": Feature(lambda library: library.file_status(file), ["status", file]),
        "look closer": Feature(lambda library: library.look_closer([file]), ["look-closer", file]),
        "a setting": Feature(
            lambda library: library.configure("index.cores", 0), ["config", "index.cores", 0]
        ),
        "listing models": Feature(Library.models, ["models"]),
        "indexing, unchanged": Feature(
            lambda library: library.index(until="semantic"), ["index", "--until", "semantic"]
        ),
    }


def _once(documents: Path, scratch: Path) -> dict[str, Feature]:
    archive = scratch / "results.zip"
    return {
        "export": Feature(lambda library: library.export_results(archive), ["export", archive]),
        "import": Feature(lambda library: library.import_results(archive), ["import", archive]),
        "doctor": Feature(Library.doctor, ["doctor"]),
        "doctor, thorough": Feature(partial(Library.doctor, thorough=True), ["doctor", "--thorough"]),
        "forget": Feature(Library.forget, ["forget"]),
        "a search after that": _repeatable("interest on bonds", documents, scratch)["search"],
        "removing the folder": Feature(
            lambda library: library.remove_folder(documents), ["forget", documents]
        ),
    }


@contextmanager
def _copy(home: Path) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(dir=home.parent) as scratch, AnswerServer(ANSWER) as server:
        with Library(shutil.copytree(home, Path(scratch, "home"))) as library:
            library.configure("answer.url", server.url)
            library.configure("answer.model", "scripted")
        yield library.home


def _seconds(home: Path, documents: Path, use: Callable[[Feature], float]) -> Iterator[tuple[str, float]]:
    files = sorted(documents.glob("*/*.pdf"))[:: len(_TOPICS)]
    rounds = [_repeatable(topic, file, home.parent) for topic, file in zip(_TOPICS, files, strict=False)]
    for name in rounds[0]:
        yield name, median(use(features[name]) for features in rounds)
    for name, feature in _once(documents, home.parent).items():
        yield name, use(feature)


def _called(library: Library, feature: Feature) -> float:
    started = time.perf_counter()
    feature.call(library)
    return time.perf_counter() - started


def _commanded(home: Path, feature: Feature) -> float:
    if not feature.command:
        return math.nan
    # A stand-in fails the self-check, as it should.
    return timed(PINLEAF, *feature.command, home=home, check=feature.command[0] != "doctor")


def run(data: Path, work: Path, pages: int) -> dict[str, float]:
    built = large_library.build(data, work, pages)
    documents = built.with_name("documents")
    with _copy(built) as home, Library(home) as library:
        library.search("warming up")
        called = dict(_seconds(home, documents, partial(_called, library)))
    with _copy(built) as home:
        commanded = dict(_seconds(home, documents, partial(_commanded, home)))
    ways = {"API": called, "command": commanded}
    rows = {f"{name}, {way}, s": figures[name] for name in called for way, figures in ways.items()}
    return {name: seconds for name, seconds in rows.items() if not math.isnan(seconds)}
