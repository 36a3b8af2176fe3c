"""Ways to give late chunks more context, on pages whose passages depend on it: tables, and text that runs on.

python -m benchmarks.chunking_context SET [SET ...]

Each way encodes every page again. So the pages are only the evidence of these questions, and stand against each other.
"""

import argparse
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from benchmarks.chunking import ndcg, separately
from benchmarks.labelled import Question, mean_and_error, page_name, questions_of
from benchmarks.layouts import Layout, layouts
from retrieval.arrays import unit
from retrieval.encode import hub
from retrieval.encode.text import TextEncoder
from retrieval.records import Passages, Stretch
from retrieval.stages.semantic import PRESETS

_OTHER_WAYS: dict[str, Callable[[Layout], Stretch]] = {
    "behind its headings": lambda page: Stretch(page.text, page.headings),
    "cut at the layout's blocks": lambda page: Stretch(page.in_blocks, page.before),
    "each row behind its header": lambda page: Stretch(page.with_headers, page.before),
}


def dependent(folder: Path) -> tuple[dict[str, Layout], list[Question]]:
    """The questions whose evidence all has text, and some of which depends on its context; and that evidence."""
    questions = questions_of(folder)
    pages = {
        page_name(file, number): page
        for file in {question.file for question in questions}
        for number, page in enumerate(layouts(folder / "docs" / file), 1)
        if page.text.strip()
    }
    chosen = [
        question
        for question in questions
        if {*question.pages} <= pages.keys()
        and any(pages[name].has_table or pages[name].continues for name in question.pages)
    ]
    return {name: pages[name] for question in chosen for name in question.pages}, chosen


def compare(encoder: TextEncoder, pages: dict[str, Layout], questions: Sequence[Question]) -> None:
    queries = np.array([encoder.query(question.query) for question in questions])
    late = encoder.passages([Stretch(page.text, page.before) for page in pages.values()])
    alone = [separately(encoder, page.text, found) for page, found in zip(pages.values(), late, strict=True)]
    baseline = ndcg(questions, queries, dict(zip(pages, alone, strict=True)))
    print(f"{len(questions)} questions, {len(pages)} pages. Separate chunks: {np.mean(baseline):.3f}")

    def report(way: str, encoded: Sequence[Passages]) -> None:
        found = ndcg(questions, queries, dict(zip(pages, encoded, strict=True)))
        gain = mean_and_error(np.subtract(found, baseline).tolist())
        print(f"Late, {way}: {np.mean(found):.3f}, a gain of {gain}", flush=True)

    report("as Pinleaf does", late)
    both = [
        Passages(one.spans, unit(one.vectors + other.vectors)) for one, other in zip(late, alone, strict=True)
    ]
    report("averaged with separate", both)
    for way, stretch in _OTHER_WAYS.items():
        report(way, encoder.passages([*map(stretch, pages.values())]))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("sets", nargs="+", type=Path, metavar="SET")
    pages, questions = {}, []
    for own_pages, own_questions in map(dependent, parser.parse_args().sets):
        pages |= own_pages
        questions += own_questions
    model = hub.locate(PRESETS["english"])
    assert model
    compare(TextEncoder(model, "auto", 0), pages, questions)


if __name__ == "__main__":
    main()
