"""How much of the exact top ten a large library finds by meaning and by glance, for remembered queries."""

import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import large_library
from benchmarks.labelled import questions_of
from retrieval import Library, stages
from retrieval.search.ranking import CANDIDATES
from retrieval.search.search import Search
from retrieval.store.catalog import Catalog
from retrieval.text.query import parse

_KINDS, _QUERIES, _LEADERS = {"semantic": "gist", "glance": "sight"}, 40, 1000


def exact(catalog: Catalog, stage: str, rankers: Sequence[Any]) -> list[set[int]]:
    """Every page's vectors meet each query in floats, and its ranker scores those that lead."""
    probes, vectors = np.concatenate([one._probes for one in rankers]), stages.named(stage).vectors
    rows = catalog.results.of_pages(stage, catalog.results.encoded_pages(stage, None))
    met = [(page, (own @ probes.T).max(axis=0)) for page, _, data in rows if len(own := vectors(data))]
    pages, table = map(np.array, zip(*met, strict=True))
    leaders = [pages[np.argsort(-column)[:_LEADERS]] for column in table.T]
    return [
        {*some[np.argsort(-ranker.scores(some.tolist()))[:10]].tolist()}
        for ranker, some in zip(rankers, leaders, strict=True)
    ]


def run(data: Path, work: Path, pages: int) -> dict[str, float]:
    remembered, figures = questions_of(data / "reports", "remembered.jsonl"), {}
    with Library(large_library.build(data, work, pages)) as library:
        engine = library._route._engine
        for stage, kind in _KINDS.items():
            queries = [parse(one.query) for one in remembered if one.kind == kind][:_QUERIES]
            searches = [
                Search(engine.catalog, engine.searcher._queries, one, 20, False, False) for one in queries
            ]
            rankers = [stages.ranking([stage])[0].ranker(search.asked) for search in searches]
            started = time.process_time()
            found = [ranker.propose(CANDIDATES)[:10] for ranker in rankers]
            figures[f"{stage}, mean CPU ms"] = 1000 * (time.process_time() - started) / len(rankers)
            shared = map(set.intersection, exact(engine.catalog, stage, rankers), found)
            figures[f"{stage}, share of the exact top 10"] = float(np.mean([*map(len, shared)])) / 10
    return figures
