"""Scores each ranker and the fusion on a labelled set, beside bm25s.

python -m benchmarks.ranking SET --home INDEX [--page-model NAME]
"""

import argparse
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

import bm25s
import numpy as np
import Stemmer

from benchmarks.labelled import Question, mean_and_error, page_name, page_texts, questions_of, scores
from retrieval import Library
from retrieval.records import Ranker
from retrieval.search.query import quoted

Search = Callable[[str, str], list[str]]
"""Takes a query and the file to keep to, if any. Gives the best ten pages."""


def with_bm25s(documents: Path) -> Search:
    pages = page_texts(documents)
    names, texts = [page_name(*page) for page in pages], [*pages.values()]
    options = {"stopwords": "en", "stemmer": Stemmer.Stemmer("english"), "show_progress": False}
    index = bm25s.BM25()
    index.index(bm25s.tokenize(texts, **options), show_progress=False)

    def search(query: str, file: str) -> list[str]:
        found = index.get_scores(bm25s.tokenize(query, return_ids=False, **options)[0])
        return [names[at] for at in np.argsort(-found, kind="stable") if names[at].startswith(file)][:10]

    return search


def with_pinleaf(library: Library, using: Sequence[Ranker] | None, step: int = -1) -> Search:
    def search(query: str, file: str) -> list[str]:
        steps = [
            *library.search_steps(f"file:{quoted(file)} {query}" if file else query, using=using, limit=10)
        ]
        return [page_name(hit.path, hit.page) for hit in steps[max(step, -len(steps))].hits]

    return search


def report(name: str, search: Search, questions: Sequence[Question]) -> None:
    whole = scores("nDCG@10", questions, (search(one.query, "") for one in questions))
    within = scores("R@5", questions, (search(one.query, one.file) for one in questions))
    print(f"{name:34}{mean_and_error(whole):24}{mean_and_error(within)}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("set", type=Path)
    parser.add_argument("--home", type=Path, required=True, help="keeps the index between runs")
    parser.add_argument("--page-model", help="a preset, hub name or folder; adds the visual rows")
    options = parser.parse_args()
    documents, questions = options.set / "docs", questions_of(options.set)
    print(f"{'':34}{'whole library, nDCG@10':24}within the file, recall@5")
    report("bm25s", with_bm25s(documents), questions)
    with tempfile.TemporaryDirectory() as scratch, Library(scratch) as library:
        library.index(documents, until="keyword")
        report("keyword stage alone", with_pinleaf(library, None), questions)
    with Library(options.home) as library:
        library.index(documents, until="semantic")
        report("keyword, after OCR", with_pinleaf(library, ["keyword"]), questions)
        report("semantic", with_pinleaf(library, ["semantic"]), questions)
        report("fused, before refining", with_pinleaf(library, ["keyword", "semantic"], -2), questions)
        report("fused", with_pinleaf(library, ["keyword", "semantic"]), questions)
        if options.page_model:
            library.configure("visual.model", options.page_model)
            library.index(until="visual")
            report("visual", with_pinleaf(library, ["visual"]), questions)
            report("fused, with visual", with_pinleaf(library, None), questions)


if __name__ == "__main__":
    main()
