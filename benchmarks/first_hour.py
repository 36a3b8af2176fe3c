"""Indexes a labelled set from nothing with default settings, and plots ranking quality against CPU time.

python -m benchmarks.first_hour SET --work FOLDER [--plot FILE.svg] [--whole SECONDS QUALITY]

The catalog is copied as indexing goes on, and the copies are searched afterwards. So no search takes CPU time from
indexing, or moves its hits to the front of the backlog.
"""

import argparse
import math
import shutil
import sqlite3
import tempfile
import time
from collections import defaultdict, deque
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import psutil

from benchmarks.labelled import Question, page_name, questions_of, scores
from retrieval import Library
from retrieval.encode.models import AnyRole
from retrieval.search.searcher import Searcher
from retrieval.service.engine import Engine
from retrieval.stages.queries import QueryModels

_COPY_SECONDS = 20
_SHARES = (0, 1 / 9, 2 / 9, 1 / 3, 1 / 2, 2 / 3, 5 / 6, 1)
"""Of the whole CPU time: the moments that are searched."""
_SHORT_RUN = 0.36
_COLOURS = ("#1f6f5c", "#b0631c", "#6b6b6b")


class Point(NamedTuple):
    seconds: float
    quality: float


class Remembering(QueryModels):
    """Encodes each query once for all the copies."""

    def __init__(self, engine: Engine, vectors: dict[object, Any]) -> None:
        super().__init__(engine.catalog, engine.models)
        self._vectors = vectors

    def encoded(self, role: AnyRole, encode: Callable[[Any, str], Any], text: str) -> Any:
        if (key := (self.fingerprint(role), encode, text)) not in self._vectors:
            self._vectors[key] = super().encoded(role, encode, text)
        return self._vectors[key]


def cpu_seconds() -> float:
    """Of this process and all that it has started, ended ones too."""
    seconds = 0.0
    for process in (psutil.Process(), *psutil.Process().children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            seconds += sum(process.cpu_times()[:4])
    return seconds


def index(documents: Path, work: Path, most_seconds: float) -> None:
    """Each copy is named by the CPU seconds that led to it. The first is made when all files have been read."""
    home, uncounted, due = work / "home", cpu_seconds(), 0.0

    def copy() -> None:
        nonlocal uncounted, due
        started, folder = time.thread_time(), Path(tempfile.mkdtemp(dir=work))
        shutil.copy(home / "settings.json", folder)
        with (
            closing(sqlite3.connect(home / "catalog.sqlite")) as source,
            closing(sqlite3.connect(folder / "catalog.sqlite")) as target,
        ):
            source.backup(target)
        uncounted += time.thread_time() - started
        seconds = cpu_seconds() - uncounted
        folder.rename(work / f"after-{seconds:.2f}")
        due = seconds + _COPY_SECONDS

    with Library(home) as library:
        library.add_folder(documents)
        for status in library.indexing(until="glance"):
            seconds = cpu_seconds() - uncounted
            if status.pages and not status.unread and seconds >= due:
                copy()
                print(f"{seconds:.0f} s: {status.coverage}", flush=True)
            if seconds >= most_seconds:
                break
        copy()


def quality(home: Path, questions: Sequence[Question], vectors: dict[object, Any]) -> dict[str, float]:
    """nDCG@10 of all the questions together, and of each kind."""
    with closing(Engine(home)) as engine:
        engine.catalog.mirror.rebuild()
        deque(engine.run("keyword", watch=False, window=False), maxlen=0)
        searcher = Searcher(engine.catalog, engine.models, Remembering(engine, vectors))
        found = [[*searcher.search(one.query, None, 10)][-1].hits for one in questions]
    kinds = defaultdict(list)
    rankings = ([page_name(hit.path, hit.page) for hit in hits] for hits in found)
    for one, score in zip(questions, scores("nDCG@10", questions, rankings), strict=True):
        kinds["all"].append(score)
        kinds[one.kind].append(score)
    return {kind: float(np.mean(row)) for kind, row in kinds.items()}


def plot(curves: Mapping[str, Sequence[Point]], whole: Point) -> str:
    """As SVG, with the target marked."""
    minutes = 10 * math.ceil(whole.seconds / 600)

    def x(seconds: float) -> str:
        return f"{50 + 570 * seconds / 60 / minutes:.0f}"

    def y(quality: float) -> str:
        return f"{270 - 300 * quality:.0f}"

    parts = ['<rect width="640" height="310" fill="white"/>', '<text x="14" y="18">nDCG@10</text>']
    for level in (0, 0.2, 0.4, 0.6, 0.8):
        parts.append(f'<path d="M50 {y(level)}H620" stroke="#e4e4e4"/>')
        parts.append(f'<text x="42" y="{y(level)}" dy="4" text-anchor="end">{level}</text>')
    for minute in range(0, minutes + 1, minutes // 5):
        parts.append(f'<text x="{x(60 * minute)}" y="286" text-anchor="middle">{minute}</text>')
    parts.append('<text x="335" y="303" text-anchor="middle">CPU minutes</text>')
    third, most = x(whole.seconds / 3), y(0.9 * whole.quality)
    parts.append(f'<path d="M50 {most}H{third}V270" fill="none" stroke="#888" stroke-dasharray="3"/>')
    parts.append(f'<text x="{third}" dx="6" y="262" fill="#666">90% in a third of the time</text>')
    for row, ((name, curve), colour) in enumerate(zip(curves.items(), _COLOURS, strict=False)):
        line = " ".join(f"{x(point.seconds)},{y(point.quality)}" for point in curve)
        parts.append(f'<polyline points="{line}" fill="none" stroke="{colour}" stroke-width="2"/>')
        parts.append(f'<text x="615" y="{175 + 18 * row}" text-anchor="end" fill="{colour}">{name}</text>')
    opening = (
        '<svg xmlns="http://www.w3.org/2000/svg" width="640" height="310" style="font: 12px sans-serif">'
    )
    return "\n".join([opening, *parts, "</svg>\n"])


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("set", type=Path)
    parser.add_argument(
        "--work", type=Path, required=True, help="keeps the copies; if it exists, they are used again"
    )
    parser.add_argument("--plot", type=Path, default=Path("first-hour.svg"))
    parser.add_argument(
        "--whole",
        type=float,
        nargs=2,
        metavar=("SECONDS", "QUALITY"),
        help="take the end from an earlier run, and stop soon after a third of its time",
    )
    options = parser.parse_args()
    questions = questions_of(options.set) + questions_of(options.set, "remembered.jsonl")
    known, curve, vectors = options.whole and Point(*options.whole), [], dict[object, Any]()
    if not options.work.exists():
        index(options.set / "docs", options.work, _SHORT_RUN * known.seconds if known else math.inf)
    copies = {
        float(path.name.removeprefix("after-")): path for path in options.work.absolute().glob("after-*")
    }
    total = known.seconds if known else max(copies)
    moments = {max((one for one in copies if one <= share * total), default=min(copies)) for share in _SHARES}
    for seconds in sorted(moments):
        kinds = quality(copies[seconds], questions, vectors)
        curve.append(Point(seconds, kinds["all"]))
        shown = "; ".join(f"{kind} {value:.3f}" for kind, value in kinds.items())
        print(f"{seconds:.0f} CPU seconds, {seconds / total:.0%}: {shown}", flush=True)
    whole = known or curve[-1]
    early = max((point for point in curve if point.seconds <= total / 3), default=curve[0])
    print(
        f"After a third of {total:.0f} CPU seconds: {early.quality / whole.quality:.1%} of the final quality"
    )
    options.plot.write_text(plot({"Pinleaf": curve}, whole), encoding="utf-8")


if __name__ == "__main__":
    main()
