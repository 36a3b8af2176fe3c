"""The compact copy of Chroma's records, and when a search reads it."""

import threading

import numpy as np
import pytest

from retrieval.arrays import unit
from retrieval.store.compact import Compact
from tests.support.documents import write_pdf
from tests.support.library import found


@pytest.mark.parametrize(("probes", "dimensions"), [(1, 384), (1, 20), (9, 128), (9, 320)])
@pytest.mark.parametrize("seed", range(2))
def test_it_finds_the_best_results_that_are_not_deleted(tmp_path, monkeypatch, probes, dimensions, seed):
    monkeypatch.setattr("retrieval.store.compact._SHORTLIST", 60)
    monkeypatch.setattr("retrieval.store.compact._RECORDS_AT_ONCE", 100)
    dice, compact = np.random.default_rng(seed), Compact(tmp_path, "any")
    query = unit(dice.standard_normal((probes, dimensions)))
    records = {}
    for result in range(1, 301):
        noise = unit(dice.standard_normal((size := dice.integers(1, 12), dimensions)))
        records[result] = unit(noise + dice.random() ** 4 * query[dice.integers(probes, size=size)])
        compact.add([result] * size, records[result])
    written = sum(map(len, records.values()))
    exact = {result: (query @ own.T).max(axis=1).sum() for result, own in records.items()}
    order = sorted(exact, key=exact.get, reverse=True)
    compact.delete(gone := order[:4:2])
    compact.add([999], query[:1])  # The catalog does not know of it yet.
    nearest = compact.nearest(query, 10, written)
    assert (
        len(nearest) == 10 and {order[1], *order[3:7]} <= {*nearest} and {*nearest}.isdisjoint([*gone, 999])
    )
    assert nearest == pytest.approx({result: exact[result] for result in nearest}, abs=0.02)
    live = written - sum(len(records[result]) for result in gone)
    assert compact.holds(written + 1, live + 1) and not compact.holds(written, live)
    assert len(compact.nearest(query, 1000, written)) == 298
    assert compact.nearest(query, 10, written + 2) is None


def test_a_search_waits_neither_for_chroma_to_write_nor_for_it_to_start(library, folder, monkeypatch):
    monkeypatch.setattr("retrieval.search.search.CANDIDATES", 2)
    write_pdf(folder / "a.pdf", [*(f"Invoice {number} is overdue." for number in range(5)), "A seal on ice."])
    library.index(folder, until="semantic")
    mirror = library._route._engine.catalog.mirror

    def best():
        return found(library, "walrus", using=["semantic"], limit=1)[0]

    answers = []
    with mirror._turn:  # As during a write.
        (searching := threading.Thread(target=lambda: answers.append(best()))).start()
        searching.join(60)
        assert answers == [("a.pdf", 6)]
    mirror._child.stop()
    assert best() == ("a.pdf", 6) and not mirror._child.running
    monkeypatch.setattr("retrieval.store.mirror._LARGE", 3)
    mirror.warm(["semantic"])
    assert not mirror._child.running
    (library.home / "chroma" / "passages.codes").write_bytes(b"")
    assert best() == ("a.pdf", 6) and len(mirror.unmirrored("semantic")) == 6
