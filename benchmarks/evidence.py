"""How often all the evidence pages of a question are sent, among the questions that have several.

python -m benchmarks.evidence SET --home INDEX

It compares the pages that Ask finds in the default context with the four best hits, and with as many hits as those
pages. No model answers.
"""

import argparse
from collections import defaultdict
from pathlib import Path

from benchmarks.checking import part_of
from benchmarks.labelled import page_name, questions_of
from retrieval import Library
from retrieval.text.query import quoted


def measure(library: Library, folder: Path) -> dict[tuple[str, str], list[tuple[int, ...]]]:
    outcomes = defaultdict(list)
    for question in questions_of(folder):
        if len(question.pages) < 2:
            continue
        document = f"file:{quoted(str(folder.resolve() / 'docs' / question.file))}"
        for scope, within in (("library", ""), ("document", document)):
            best = [hit.place for hit in library.search(f"{within} {question.query}", limit=20).hits]
            found = library.outgoing(question.query, within=within).pages
            whole = (
                {page_name(one.path, one.page) for one in pages} >= {*question.pages}
                for pages in (best[:4], best[: len(found)], found)
            )
            outcome = (*whole, len(found))
            for part in (part_of(question.file), "all"):
                outcomes[scope, part].append(outcome)
    return outcomes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", type=Path)
    parser.add_argument("--home", type=Path, required=True)
    options = parser.parse_args()
    with Library(options.home) as library:
        for (scope, part), rows in sorted(measure(library, options.set).items()):
            four, as_many, asked, pages = map(sum, zip(*rows, strict=True))
            print(
                f"{scope:9}{part:9} of {len(rows)}: four best hits {four}, as many hits {as_many}, "
                f"Ask {asked}, with {pages / len(rows):.1f} pages"
            )


if __name__ == "__main__":
    main()
