"""What a user waits for in a large library, through `Library` and the command line."""

import os
import random
import shutil
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from benchmarks import large_library
from benchmarks.keyword_indexing import PINLEAF, timed
from benchmarks.labelled import claims, questions_of
from retrieval import Library, Place
from retrieval.colours import layers
from retrieval.records import Pixels
from retrieval.text.terms import STOP_WORDS

_QUERIES = 60


def queries(data: Path, seed: int) -> list[str]:
    """A third each: analysts' questions, scientific claims, and one to three words of a claim."""
    dice = random.Random(seed)
    stated = [claim.query for claim in dice.sample(claims(data / "scifact"), 2 * _QUERIES // 3)]
    words = [[word for word in claim.split() if word.lower() not in STOP_WORDS] for claim in stated[::2]]
    asked = [question.query for question in dice.sample(questions_of(data / "filings"), _QUERIES // 3)]
    mixed = [*asked, *stated[1::2], *(" ".join(some[: dice.randint(1, 3)]) for some in words)]
    # The marks make a question new under each seed, so that its vectors are not remembered.
    return [query + "." * seed for query in dice.sample(mixed, len(mixed))]


class Stopwatch:
    """Notes the time on the clock, and the CPU time of this process and of the children that it has."""

    def __init__(self) -> None:
        self._taken: dict[str, list[float]] = defaultdict(list)

    def time(self, name: str, action: Callable[..., object], *arguments: object) -> None:
        children = psutil.Process().children()
        cpu, started = _cpu_seconds(children), time.perf_counter()
        action(*arguments)
        self._taken[f"{name}, {{}} ms"].append(time.perf_counter() - started)
        self._taken[f"{name}, {{}} CPU ms"].append(_cpu_seconds(children) - cpu)

    def figures(self) -> dict[str, float]:
        return {
            name.format(which): 1000 * float(np.percentile(seconds, share))
            for name, seconds in self._taken.items()
            for which, share in (("median", 50), ("p95", 95))
        }


def _cpu_seconds(children: list[psutil.Process]) -> float:
    seconds = time.process_time() + sum(os.times()[2:4])
    for child in children:
        with suppress(psutil.Error):
            seconds += sum(child.cpu_times()[:2])
    return seconds


def milliseconds(name: str, action: Callable[[Any], object], inputs: Iterable[Any]) -> dict[str, float]:
    watch = Stopwatch()
    for one in inputs:
        watch.time(name, action, one)
    return watch.figures()


def megabytes(parent: psutil.Process) -> float:
    """Proportional set size, which counts shared libraries once."""
    total = 0
    for process in (parent, *parent.children(recursive=True)):
        with suppress(psutil.Error):
            total += process.memory_full_info().pss
    return total / 1e6


@contextmanager
def watching(library: Library, until: Any) -> Iterator[None]:
    stop = threading.Event()
    thread = threading.Thread(target=lambda: any(stop.is_set() for _ in library.watch(until)))
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def searches(library: Library, data: Path, seed: int) -> dict[str, float]:
    by_words = milliseconds("keyword", partial(library.search, using=["keyword"]), queries(data, seed))
    return by_words | milliseconds("fused", library.search, queries(data, seed + 1))


def heatmaps(library: Library, data: Path, documents: Path) -> dict[str, float]:
    """Of the hits of a search, as in the window. A grid is a dozen thumbnails."""
    watch = Stopwatch()

    drawn: dict[Place, Pixels] = {}

    def draw(places: list[Place]) -> None:
        drawn.clear()
        drawn.update((place, library.image(place, 256)) for place in places)

    def tint(query: str) -> None:
        for place, pixels in drawn.items():
            layers(library.heatmap(place, query, ["semantic"], rough=True), pixels)

    first_pages = [Place(path, 1) for path in sorted(documents.glob("0/*.pdf"))]  # These have visual vectors.
    library.heatmap(first_pages[-1], "warming up", ["semantic"])
    for query, seen in zip(queries(data, 2)[:20], first_pages, strict=False):
        places = [hit.place for hit in library.search(query).hits]
        for place in places[:2]:
            watch.time("text heatmap", library.heatmap, place, query, ["semantic"])
        watch.time("drawing a grid", draw, places[2:14])
        watch.time("a grid's text heat", tint, query)
        watch.time("visual heatmap", library.heatmap, seen, query, ["visual"])
    return watch.figures()


def run(data: Path, work: Path, pages: int) -> dict[str, float]:
    home = large_library.build(data, work, pages)
    documents = home.with_name("documents")

    def command(name: str, *arguments: str) -> dict[str, float]:
        taken = milliseconds(name, lambda _: timed(PINLEAF, "search", *arguments, home=home), range(3))
        return {key: value for key, value in taken.items() if "median" in key}

    for path in filter(Path.is_file, home.rglob("*")):  # Into the system's file cache.
        with path.open("rb") as file:
            while file.read(2**16):
                pass
    figures = command("command, keyword", "net cash flow", "--using", "keyword")
    figures |= command("command, cold, semantic", "net cash flow", "--using", "keyword,semantic")
    figures |= command("command, cold, all rankers", "net cash flow")
    with Library(home) as library:
        library.configure("index.paused", False)  # A run of the window that was cut short leaves it set.
        started = time.perf_counter()
        library.index(until="keyword")
        figures["checking unchanged files, s"] = time.perf_counter() - started
        library.search("warming up")
        figures |= searches(library, data, 0)
        figures |= command("command, app running", "operating lease liabilities")
        figures |= heatmaps(library, data, documents)
        figures["memory searching, MB"] = megabytes(psutil.Process())
        with watching(library, "visual"):
            before = library.status().coverage["visual"]
            while library.status().coverage["visual"] == before:
                time.sleep(0.5)
            busy = searches(library, data, 3)
            figures["memory searching while indexing, MB"] = max(
                megabytes(psutil.Process()) for _ in range(5)
            )
            busy |= _saved_notes(library, documents / "notes")
            figures |= {f"indexing: {name}": value for name, value in busy.items() if "CPU" not in name}
    return figures


def _saved_notes(library: Library, folder: Path) -> dict[str, float]:
    def save(word: str) -> None:
        (folder / f"{word}.md").write_text(f"The {word} is new.")
        while not library.search(word, using=["keyword"]).hits:
            time.sleep(0.02)

    folder.mkdir(exist_ok=True)
    try:
        return milliseconds("a saved note is found", save, ["zyzzyva", "quokka", "xylarium"])
    finally:
        shutil.rmtree(folder)
