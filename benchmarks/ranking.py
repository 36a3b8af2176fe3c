"""Scores each ranker and the fusion on a labelled set, beside bm25s on the same text.

python -m benchmarks.ranking SET --home INDEX [--page-model NAME] [--half]
"""

import argparse
import os
import random
import shutil
import sqlite3
import tempfile
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import closing
from functools import cache
from pathlib import Path

import bm25s
import numpy as np
import Stemmer

from benchmarks.labelled import (
    Question,
    mean_and_error,
    page_name,
    page_texts,
    questions_of,
    remembered,
    scores,
)
from retrieval import Library, Place
from retrieval.records import Hit
from retrieval.store.database import PAGE_BITS
from retrieval.store.ids import number_of
from retrieval.text.query import quoted

_DICE = random.Random(0)
_IN_FILE = "recall@5 in its file"
Search = Callable[[str, str], list[str]]
"""Takes a query and the file to keep to, if any. Gives the best ten pages."""


def with_bm25s(library: Library, documents: Path) -> Search:
    """On the text that Pinleaf has, OCR included."""
    pages = page_texts(documents)
    names, texts = [page_name(*page) for page in pages], [library.text(Place(*page)) for page in pages]
    options = {"stopwords": "en", "stemmer": Stemmer.Stemmer("english"), "show_progress": False}
    index = bm25s.BM25()
    index.index(bm25s.tokenize(texts, **options), show_progress=False)

    def search(query: str, file: str) -> list[str]:
        words = bm25s.tokenize(query, return_ids=False, **options)[0]
        found = index.get_scores(words) if words else np.zeros(len(names))
        return [names[at] for at in np.argsort(-found, kind="stable") if names[at].startswith(file)][:10]

    return search


@cache
def hits_of(library: Library, using: tuple[str, ...], query: str, file: str) -> Sequence[Hit]:
    return library.search(f"file:{quoted(file)} {query}" if file else query, using=using, limit=10).hits


def with_pinleaf(library: Library, *using: str) -> Search:
    return lambda query, file: [page_name(hit.path, hit.page) for hit in hits_of(library, using, query, file)]


def report(name: str, search: Search, questions: Sequence[Question]) -> None:
    whole = scores("nDCG@10", questions, (search(one.query, "") for one in questions))
    kinds = defaultdict(list)
    for one, score in zip(questions, whole, strict=True):
        kinds[one.kind].append(score)
    asked = [one for one in questions if one.is_question]
    kinds[_IN_FILE] = scores("R@5", asked, (search(one.query, one.file) for one in asked))
    print(f"{name}:", "; ".join(f"{kind} {mean_and_error(row)}" for kind, row in kinds.items()), flush=True)


def report_weak(library: Library, questions: Sequence[Question]) -> None:
    firsts = [(one, hit) for one in questions for hit in hits_of(library, (), one.query, "")[:1]]
    right = [hit.weak for one, hit in firsts if page_name(hit.path, hit.page) in one.pages]
    lines = Path(__file__).with_name("absent.txt").read_text(encoding="utf-8").splitlines()
    absent = [
        all(hit.weak for hit in library.search(line).hits) for line in lines if not line.startswith("#")
    ]
    print(f"weak: {np.mean(right):.1%} of {len(right)} right first hits; ", end="")
    print(f"all hits of {np.mean(absent):.1%} of {len(absent)} queries for something absent")


def report_half_encoded(home: Path, questions: Sequence[Question]) -> None:
    """Takes the text vectors from a random half of the pages, in a copy, and looks at how that half fares."""
    with tempfile.TemporaryDirectory() as scratch:
        for name in ("catalog.sqlite", "settings.json"):
            shutil.copy(home / name, scratch)
        with closing(sqlite3.connect(Path(scratch, "catalog.sqlite"))) as db, db:
            rows = db.execute(
                f"SELECT pages.id, path FROM pages JOIN files ON document = pages.id >> {PAGE_BITS}"
            )
            half = {
                page: page_name(os.fsdecode(path), number_of(page))
                for page, path in rows
                if _DICE.random() < 0.5
            }
            db.executemany("UPDATE inputs SET result = NULL WHERE stage = 'semantic' AND page = ?", zip(half))
            db.execute(
                f"""UPDATE progress SET (waiting, untouched) = (SELECT count(DISTINCT page), count(DISTINCT page)
                FROM inputs WHERE page >> {PAGE_BITS} = document AND stage = progress.stage AND result IS NULL)"""
            )
        waiting = {*half.values()}
        for title, where in (("all encoded", home), ("that half waiting", Path(scratch))):
            with Library(where) as library:
                library.index(until="keyword")
                hits = [
                    library.search(one.query, using=["keyword", "semantic"], limit=10).hits
                    for one in questions
                ]
            tops = [{page_name(hit.path, hit.page) for hit in some} for some in hits]
            share = np.mean([page in waiting for top in tops for page in top])
            found = [
                page in top
                for one, top in zip(questions, tops, strict=True)
                for page in waiting & {*one.pages}
            ]
            print(
                f"{title}: one half has {share:.1%} of the top ten, and {np.mean(found):.1%} of its evidence is there"
            )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("set", type=Path)
    parser.add_argument("--home", type=Path, required=True, help="keeps the index between runs")
    parser.add_argument("--page-model", help="a preset, hub name or folder; adds the visual rows")
    parser.add_argument("--half", action="store_true", help="also with half of the pages not yet encoded")
    options = parser.parse_args()
    documents, questions = options.set / "docs", questions_of(options.set)
    with Library(options.home) as library:
        library.index(documents, until="glance")
        queries = questions + remembered(library, options.set)
        print(f"nDCG@10 over the whole library for each kind, and the questions' {_IN_FILE}")
        report("bm25s", with_bm25s(library, documents), queries)
        for ranker in ("keyword", "semantic", "glance"):
            report(ranker, with_pinleaf(library, ranker), queries)
        report("default", with_pinleaf(library), queries)
        report_weak(library, queries)
        if options.page_model:
            library.configure("visual.model", options.page_model)
            library.index(until="visual")
            hits_of.cache_clear()
            report("visual", with_pinleaf(library, "visual"), queries)
            report("default, with visual", with_pinleaf(library), queries)
    if options.half:
        report_half_encoded(options.home, questions)


if __name__ == "__main__":
    main()
