"""How often all the evidence pages of a question are sent, among the questions that have several.

python -m benchmarks.evidence SET --home INDEX

It compares the pages that Ask finds with the four best hits, in the default context. No model answers.
"""

import argparse
from collections import defaultdict
from pathlib import Path

from benchmarks.checking import part_of
from benchmarks.labelled import page_name, questions_of
from retrieval import Library
from retrieval.text.query import quoted


def measure(library: Library, folder: Path) -> dict[tuple[str, str], list[tuple[bool, bool, int]]]:
    outcomes = defaultdict(list)
    for question in questions_of(folder):
        if len(question.pages) < 2:
            continue
        document = f"file:{quoted(str(folder.resolve() / 'docs' / question.file))}"
        for scope, within in (("library", ""), ("document", document)):
            best = [hit.place for hit in library.search(f"{within} {question.query}", limit=4).hits]
            found = library.outgoing(question.query, within=within).pages
            before, after = (
                {page_name(one.path, one.page) for one in pages} >= {*question.pages}
                for pages in (best, found)
            )
            for part in (part_of(question.file), "all"):
                outcomes[scope, part].append((before, after, len(found)))
    return outcomes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", type=Path)
    parser.add_argument("--home", type=Path, required=True)
    options = parser.parse_args()
    with Library(options.home) as library:
        for (scope, part), rows in sorted(measure(library, options.set).items()):
            before, after, pages = map(sum, zip(*rows, strict=True))
            print(
                f"{scope:9}{part:9} of {len(rows)}: four best hits {before}, Ask {after}, {pages / len(rows):.1f} pages"
            )


if __name__ == "__main__":
    main()
