import threading
import tracemalloc
from dataclasses import astuple

import numpy as np
import pytest
from emergence import auto_emergence, auto_emergences, order
from emergence.reference import reference_emergence
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse


def as_sparse(matrices):
    return [sparse.csr_array(matrix) for matrix in matrices]


def as_strided(matrices):
    return matrices.repeat(2, axis=2)[..., ::2]


def edges(result):
    return list(zip(*(part.tolist() for part in astuple(result.flow)), strict=True))


def assert_same(actual, expected):
    assert_array_equal(actual.order, expected.order)
    assert edges(actual) == edges(expected)
    assert_allclose(actual.layout, expected.layout, rtol=1e-12)


@pytest.mark.parametrize("search", [auto_emergence, reference_emergence])
class TestWorkedExamples:
    def test_a_token_is_reached_through_another(self, search):
        lower = [[1, 0, 0], [0.75, 0.25, 0], [0.125, 0, 0.875]]
        upper = [[1, 0, 0], [0.875, 0.125, 0], [0.25, 0.5, 0.25]]
        result = search(np.array([lower, upper], np.float32))
        assert result.order.tolist() == [3, 2, 1]
        assert edges(result) == [
            (0, 1, 0, 0.75),
            (0, 1, 1, 0.25),
            (0, 2, 2, 0.875),
            (1, 2, 1, 0.5),
            (1, 2, 2, 0.25),
        ]
        assert result.layout.tolist() == [0.5 * 0.75, 0.5 * 0.25, 0.25 * 0.875]

    def test_reaching_a_token_again_from_higher_up_opens_the_layers_between(self, search):
        matrices = np.zeros((2, 4, 4), np.float32)
        matrices[0, 3, 2], matrices[1, 3, 2] = 0.5, 0.4
        matrices[0, 2, 0], matrices[0, 3, 1] = 0.9, 0.3
        assert search(matrices).order.tolist() == [3, 4, 2, 1]

    def test_ties_go_to_the_lower_layer_then_the_lower_source(self, search):
        matrices = np.zeros((2, 4, 4), np.float32)
        matrices[1, 3, 0] = matrices[0, 3, 1] = matrices[0, 3, 2] = 0.25
        assert search(matrices).order.tolist() == [4, 2, 3, 1]

    def test_a_dry_pool_ranks_the_rest_from_last_to_first(self, search):
        matrices = np.eye(5, dtype=np.float32)[None]
        matrices[0, 4] = [0, 0.5, 0, 0, 0.5]
        assert search(matrices).order.tolist() == [5, 2, 4, 3, 1]

    def test_the_first_token_is_its_own_only_source(self, search, model_like):
        result = search(model_like(3, 5), target=0)
        assert (result.order.tolist(), result.layout.tolist()) == ([1], [1.0])


@pytest.mark.parametrize("store", [np.asarray, as_sparse])
@pytest.mark.parametrize("levels", [1, 3, 1000], ids=["all tied", "many ties", "few ties"])
@pytest.mark.parametrize("zeros", [0, 0.5, 0.9])
def test_equals_the_reference_with_ties_zeros_and_dry_pools(store, levels, zeros):
    rng = np.random.default_rng(0)
    for _ in range(60):
        layers, tokens = rng.integers(1, 7), rng.integers(1, 13)
        shape = (layers, tokens, tokens)  # the upper triangle is filled too, and must be ignored
        matrices = np.float32(rng.integers(1, levels + 1, shape) * (rng.random(shape) >= zeros))
        matrices /= levels
        target = rng.integers(-tokens, tokens)
        assert_same(auto_emergence(store(matrices), target), reference_emergence(matrices, target))


@pytest.mark.parametrize("store", [np.asarray, np.float64, as_strided, as_sparse])
def test_equals_the_reference_on_model_like_matrices(store, model_like):
    matrices = model_like(12, 70)
    assert_same(auto_emergence(store(matrices)), reference_emergence(matrices))


@pytest.mark.parametrize("store", [np.asarray, as_sparse])
def test_ties_between_distant_tokens_go_to_the_lower_source(store):
    matrices = np.zeros((2, 600, 600), np.float32)
    matrices[:, -1] = np.random.default_rng(0).integers(1, 4, (2, 600)) / 4
    assert_same(auto_emergence(store(matrices)), reference_emergence(matrices))


@pytest.mark.parametrize("store", [np.asarray, as_sparse])
@pytest.mark.parametrize("threads", [1, 2, 8])
def test_many_targets_equal_the_reference_in_order(store, threads, model_like):
    matrices, targets = model_like(4, 30), [12, -2, 0, 12, 20, 5]
    results = list(auto_emergences(store(matrices), iter(targets), threads=threads))
    for result, target in zip(results, targets, strict=True):
        assert_same(result, reference_emergence(matrices, target))
    assert list(auto_emergences(store(matrices), [], threads=threads)) == []


@pytest.mark.parametrize(("threads", "searches"), [(1, 1), (3, 4)])
def test_searches_wait_for_the_caller_and_leave_no_thread(
    threads, searches, model_like, monkeypatch
):
    calls, search, before = [], order._search, threading.active_count()
    monkeypatch.setattr(order, "_search", lambda *args: calls.append(args) or search(*args))
    results = auto_emergences(model_like(2, 30), range(30), threads=threads)
    next(results)
    del results
    assert (len(calls), threading.active_count()) == (searches, before)


def test_many_targets_are_checked_before_any_search(model_like):
    with pytest.raises(IndexError, match="target 4 is out of range"):
        auto_emergences(model_like(2, 4), [0, 4])
    with pytest.raises(ValueError, match="at least 1 thread, got 0"):
        auto_emergences(model_like(2, 4), [0], threads=0)


def test_an_error_on_a_thread_arrives_in_its_turn(model_like):
    matrices = model_like(2, 4)
    matrices[1, 3, 1] = np.nan
    results = auto_emergences(matrices, [2, 3, 1], threads=2)
    assert len(next(results).order) == 3
    with pytest.raises(ValueError, match="layer 1, row 3"):
        next(results)


def test_later_tokens_do_not_matter(model_like):
    matrices = model_like(6, 30)
    assert_same(auto_emergence(matrices, 19), auto_emergence(matrices[:, :20, :20]))


def test_negative_zero_is_zero(model_like):
    matrices = model_like(3, 12)
    assert_same(auto_emergence(np.where(matrices, matrices, -0.0)), auto_emergence(matrices))


def test_sparse_rows_may_be_unsorted_and_repeat_a_column():
    layer = sparse.csr_array(([1, 1, 0.3, 0.2, 0.2, 0.3], [0, 1, 2, 1, 1, 0], [0, 1, 2, 6]))
    result = auto_emergence([layer])
    assert layer.indices.tolist() == [0, 1, 2, 1, 1, 0]
    assert_same(result, reference_emergence(np.float32([layer.toarray()])))


def test_sparse_layers_may_have_other_formats(model_like):
    matrices = model_like(3, 12)
    mixed = [sparse.coo_array(matrices[0]), matrices[1], sparse.csc_matrix(matrices[2])]
    assert_same(auto_emergence(mixed, 8), reference_emergence(matrices, 8))


def test_a_source_beyond_16_bits_keeps_its_position():
    layer = sparse.csr_array(([1.0], ([69_999], [66_000])), shape=(70_000, 70_000))
    assert auto_emergence([layer]).order[66_000] == 2


def test_many_targets_share_one_copy_of_sparse_layers(model_like):
    layers = as_sparse(model_like(8, 600))
    auto_emergence(layers)  # compile first
    tracemalloc.start()
    try:
        results = list(auto_emergences(layers, range(-4, 0), threads=2))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert len(results) == 4
    assert peak < sum(layer.data.nbytes + layer.indices.nbytes for layer in layers)


def peak_bytes(matrices):
    auto_emergence(matrices)  # compile first
    tracemalloc.start()
    try:
        auto_emergence(matrices)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_neither_a_view_nor_a_flow_of_nearly_every_edge_takes_up_memory(model_like):
    matrices = model_like(4, 600)
    matrices[:, :, 7] = 0  # never reached, so the search drains the pool
    view = matrices[:, :500, :500]
    assert peak_bytes(view) < view.nbytes / 20
    assert len(auto_emergence(view).flow.weight) > np.count_nonzero(view) / 2


def test_4000_sparse_tokens_are_never_made_dense():
    chain = sparse.diags_array([0.25, 0.75], offsets=[-1, 0], shape=(4000, 4000), format="csr")
    assert peak_bytes([chain] * 4) < 4000 * 4000 / 4
    assert auto_emergence([chain] * 4).order.tolist() == list(range(4000, 0, -1))


@pytest.mark.parametrize("shape", [(3, 3), (2, 3, 4), (0, 3, 3), (2, 0, 0)])
def test_a_wrong_shape_is_named(shape):
    with pytest.raises(ValueError, match=rf"\[L, T, T\], got \[{shape[0]}, {shape[1]}"):
        auto_emergence(np.ones(shape, np.float32))


def test_sparse_layers_must_share_a_shape():
    with pytest.raises(ValueError, match=r"one shape.*\(2, 2\), \(3, 3\)"):
        auto_emergence(as_sparse([np.eye(2), np.eye(3)]))


@pytest.mark.parametrize("target", [4, -5])
def test_a_target_out_of_range_is_named(target, model_like):
    with pytest.raises(IndexError, match=f"target {target} is out of range for 4 tokens"):
        auto_emergence(model_like(2, 4), target)


@pytest.mark.parametrize("store", [np.asarray, as_sparse])
@pytest.mark.parametrize("value", [np.nan, -np.nan, np.inf, -0.1])
@pytest.mark.parametrize("source", [1, 3])
def test_an_impossible_contribution_is_located(store, value, source, model_like):
    matrices = model_like(2, 4)
    matrices[1, 3, source] = value
    with pytest.raises(ValueError, match=r"finite, non-negative .* layer 1, row 3"):
        auto_emergence(store(matrices))
