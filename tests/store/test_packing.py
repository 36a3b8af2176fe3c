import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from retrieval import arrays
from retrieval.arrays import Probes, unit
from retrieval.records import PageVectors, Passages, Recognised, Word
from retrieval.stages.visual import RECORDS_A_PAGE, max_sim
from retrieval.store import packing


def vectors(seed, count, dimensions):
    return unit(np.random.default_rng(seed).standard_normal((count, dimensions)))


@given(st.integers(0, 999), st.integers(1, 40), st.sampled_from([128, 320]))
def test_a_page_keeps_every_patch_and_scores_as_its_vectors_do(seed, count, dimensions):
    original, query = vectors(seed, count, dimensions), vectors(seed + 1, 3, dimensions)
    original[::3] = unit(original[::3] ** 3)  # Real models have a few dominant dimensions.
    original[-1] = np.eye(dimensions)[0] if seed % 2 else original[-1]
    page = packing.PackedPage.of(packing.pack_page(PageVectors(original, 1, count, (0, 0.25, 1, 0.5))))
    assert (unit(page.vectors()) * original).sum(axis=1).min() >= 0.99
    assert (page.rows, page.columns, page.area) == (1, count, (0, 0.25, 1, 0.5))
    assert np.allclose(page.similarities(Probes(query)), query @ page.vectors().T, atol=5e-3)


@given(st.integers(0, 999), st.integers(0, 9))
def test_passages_keep_their_spans_and_directions(seed, count):
    original = Passages(tuple((n, n + 70_000) for n in range(count)), vectors(seed, count, 768))
    restored = packing.unpack_passages(packing.pack_passages(original))
    assert restored.spans == original.spans
    assert all(a @ b > 0.9995 for a, b in zip(restored.vectors, original.vectors, strict=True))


@given(st.integers(0, 999), st.lists(st.integers(1, 9), min_size=1, max_size=5))
def test_results_of_any_lengths_score_together_as_each_does_alone(seed, counts):
    packed = [packing.pack_views(vectors(seed + n, count, 64)) for n, count in enumerate(counts)]
    queries = vectors(seed + 9, 3, 64)
    table = packing.products(queries, [packing.coded_views(data) for data in packed])
    for n, (data, count) in enumerate(zip(packed, counts, strict=True)):
        assert np.allclose(table[:, n, :count], queries @ packing.unpack_views(data).T, atol=1e-5)
        assert np.isneginf(table[:, n, count:]).all()


def test_recognised_words_survive():
    found = Recognised("café 北", (Word("café", ((0.1, 0.2, 0.3, 0.4),)),))
    assert packing.unpack_recognised(packing.pack_recognised(found)) == found


def test_pooling_keeps_a_lone_patch():
    crowd = unit(vectors(1, 20, 128).repeat(50, axis=0) + 0.2 * vectors(2, 1000, 128))
    lone = vectors(3, 1, 128)
    pooled = arrays.pooled(np.concatenate([crowd, lone]), RECORDS_A_PAGE)
    assert len(pooled) == RECORDS_A_PAGE and (pooled @ lone[0]).max() > 0.99


def test_max_sim_takes_each_query_tokens_best_even_below_zero():
    assert max_sim(np.array([[0.25, 0.75], [-0.5, -0.25]])) == 0.25
