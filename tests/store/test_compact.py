"""The compact copy and the shards of Chroma, and when a search reads which."""

import threading
from functools import partial

import numpy as np
import pytest

from retrieval.arrays import unit
from retrieval.store import segment
from retrieval.store.compact import Compact
from tests.support.documents import write_pdf
from tests.support.library import found


def test_results_of_one_vector_are_told_apart_however_alike_they_are(tmp_path):
    dice = np.random.default_rng(0)
    vectors, query = unit(1 + dice.standard_normal((200, 96)) / 3), unit(dice.standard_normal((1, 96)))
    segment.write(tmp_path / "one", enumerate(vectors[:, None], 1))
    estimates = segment.Segment(tmp_path / "one").estimates(segment.Scan(query, 0.01, 10))
    assert estimates == pytest.approx(vectors @ query[0], abs=0.005)


@pytest.mark.parametrize(("probes", "dimensions"), [(1, 384), (1, 100), (9, 128), (9, 320)])
def test_it_finds_the_best_results_that_are_not_deleted(library, tmp_path, monkeypatch, probes, dimensions):
    monkeypatch.setattr("retrieval.store.compact._EFFORT", 20)
    monkeypatch.setattr("retrieval.store.compact.FULL", 3000 * dimensions)
    dice = np.random.default_rng(dimensions)
    compact = Compact(library._route._engine.catalog.meta, tmp_path, "any")
    topics = unit(dice.standard_normal((40, dimensions)))

    def some(count):
        return unit(topics[dice.integers(40, size=count)] + unit(dice.standard_normal((count, dimensions))))

    query, vectors = some(probes), {result: some(dice.integers(1, 40)) for result in range(1, 301)}
    for result in range(1, 301, 20):
        vectors[result] = np.vstack([vectors[result], unit(query + dice.uniform(0, 2) * some(probes))])

    def add(results, replacing=()):
        compact.add(partial(segment.write, results=[(one, vectors[one]) for one in results]), replacing)

    for first in range(1, 301, 5):
        add(range(first, first + 5))
        segments, results = compact.crowded()
        add(results, segments)
    order = sorted(vectors, key=lambda result: -(query @ vectors[result].T).max(axis=1).sum())
    compact.delete(gone := order[:4:2])
    nearest = compact.nearest(query, 15)
    assert len(nearest) == 15 and {order[1], *order[3:7]} <= {*nearest} and {*nearest}.isdisjoint(gone)
    assert sorted(compact.nearest(query, 1000)) == sorted({*vectors} - {*gone})
    assert compact.holds(298) and not compact.holds(300)
    files = [*tmp_path.glob("any.*")]
    assert 1 < len(files) < 16
    files[0].write_bytes(files[0].read_bytes()[:-1])
    assert compact.nearest(query, 15) is None and not compact.holds(298)
    compact.remove()
    assert not [*tmp_path.glob("any.*")]


def test_a_small_old_segment_does_not_draw_all_later_ones_into_a_merge(library, tmp_path, monkeypatch):
    monkeypatch.setattr("retrieval.store.compact.FULL", 100 * 64)
    compact, dice = Compact(library._route._engine.catalog.meta, tmp_path, "any"), np.random.default_rng(0)
    for result, count in enumerate([50, 100, 100, 100, 60, 60], 1):
        compact.add(partial(segment.write, results=[(result, unit(dice.standard_normal((count, 64))))]))
    assert compact.crowded() == ([5, 6], [5, 6])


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
    (library.home / "chroma" / "passages.1").write_bytes(b"")
    assert best() == ("a.pdf", 6) and len(mirror.unmirrored("semantic")) == 6


def test_a_large_collection_goes_on_in_shards_that_no_search_loads(library, folder, monkeypatch):
    monkeypatch.setattr("retrieval.search.search.CANDIDATES", 2)
    monkeypatch.setattr("retrieval.store.shards.MOST_RECORDS", 2)
    for name, last in (("a", "A seal on ice."), ("b", "A tram in Lisbon.")):
        write_pdf(folder / f"{name}.pdf", [*(f"Invoice {name}{n} is overdue." for n in range(3)), last])
        library.index(folder, until="semantic")
    mirror = library._route._engine.catalog.mirror
    write_pdf(folder / "a.pdf", ["Invoice a0 is overdue.", "A bee on a flower."])
    library.index(until="semantic")
    shards = mirror._shards.of_stage("semantic")
    assert [mirror._shards.contents(shard)[0] for shard in shards] == [1, 4, 1] and mirror._whole(shards)
    mirror._child.stop()
    mirror.warm(["semantic"])
    for query, best in (("honey", ("a.pdf", 2)), ("streetcar", ("b.pdf", 4))):
        assert found(library, query, using=["semantic"], limit=1) == [best]
    assert not mirror._child.running
    assert "were not opened" in library.doctor()[1].detail
    mirror._child.remote().delete(shards[1], [(mirror._shards.contents(shards[1])[1][0], 1)])
    assert "6 results were written" in library.doctor(thorough=True)[1].detail
    for file in (library.home / "chroma").glob("passages.*"):
        file.write_bytes(b"")
    assert "6 results were written" in library.doctor()[1].detail
