"""What a user waits for in a large library, through `Library` and the command line."""

import random
import shutil
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
import psutil

from benchmarks import large_library
from benchmarks.keyword_indexing import PINLEAF, timed
from benchmarks.labelled import claims, questions_of
from retrieval import Library, Place
from retrieval.colours import layers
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


def milliseconds(name: str, action: Callable[[Any], object], inputs: Iterable[Any]) -> dict[str, float]:
    times = []
    for one in inputs:
        started = time.perf_counter()
        action(one)
        times.append(1000 * (time.perf_counter() - started))
    return _summary(name, times)


def _summary(name: str, times: list[float]) -> dict[str, float]:
    return {f"{name}, median ms": median(times), f"{name}, p95 ms": float(np.percentile(times, 95))}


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
    """Of the hits of a search, as in the window. A grid is a dozen thumbnails, drawn and tinted."""
    times: dict[str, list[float]] = defaultdict(list)

    def timing(name: str, action: Callable[..., object], *arguments: object) -> None:
        started = time.perf_counter()
        action(*arguments)
        times[name].append(1000 * (time.perf_counter() - started))

    def grid(places: list[Place], query: str) -> None:
        for place in places:
            layers(library.heatmap(place, query, ["semantic"], rough=True), library.image(place, 256))

    first_pages = [Place(path, 1) for path in sorted(documents.glob("0/*.pdf"))]  # These have visual vectors.
    library.heatmap(first_pages[-1], "warming up", ["semantic"])
    for query, seen in zip(queries(data, 2)[:20], first_pages, strict=False):
        places = [hit.place for hit in library.search(query).hits]
        for place in places[:2]:
            timing("text heatmap", library.heatmap, place, query, ["semantic"])
        timing("grid of text heatmaps", grid, places[2:14], query)
        timing("visual heatmap", library.heatmap, seen, query, ["visual"])
    return {key: value for name, taken in times.items() for key, value in _summary(name, taken).items()}


def run(data: Path, work: Path, pages: int) -> dict[str, float]:
    home = large_library.build(data, work, pages)
    documents = home.with_name("documents")

    def command(*arguments: str) -> float:
        return median(timed(PINLEAF, *arguments, home=home) for _ in range(3))

    for path in filter(Path.is_file, home.rglob("*")):  # Into the system's file cache.
        with path.open("rb") as file:
            while file.read(2**24):
                pass
    figures = {
        "pinleaf search, keyword, s": command("search", "net cash flow", "--using", "keyword"),
        "pinleaf search, cold, semantic, s": command(
            "search", "net cash flow", "--using", "keyword,semantic"
        ),
    }
    figures["pinleaf search, cold, all rankers, s"] = command("search", "net cash flow")
    with Library(home) as library:
        started = time.perf_counter()
        library.index(until="keyword")
        figures["checking unchanged files, s"] = time.perf_counter() - started
        library.search("warming up")
        figures |= searches(library, data, 0)
        figures["pinleaf search, app running, s"] = command("search", "operating lease liabilities")
        figures["memory searching, MB"] = megabytes(psutil.Process())
        figures |= heatmaps(library, data, documents)
        with watching(library, "visual"):
            before = library.status().coverage["visual"]
            while library.status().coverage["visual"] == before:
                time.sleep(0.5)
            figures |= {f"indexing: {name}": value for name, value in searches(library, data, 3).items()}
            figures["memory searching while indexing, MB"] = max(
                megabytes(psutil.Process()) for _ in range(5)
            )
            figures |= _saved_notes(library, documents / "notes")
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
