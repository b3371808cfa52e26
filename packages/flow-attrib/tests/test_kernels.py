"""Every fast kernel against the formula, and what each approximation keeps."""

import importlib
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch
from flow_attrib import attention, contribution, layouts, reference, trace
from flow_attrib.attention import Attention
from flow_attrib.contribution import Scorer, normalise
from flow_attrib.kernels import BLOCKED, blocked, kernels_for
from flow_attrib.layer import Layer


def random_layer(heads, groups, rows, tokens, width, device="cpu"):
    generator = torch.Generator().manual_seed(rows)

    def draw(*shape):
        return torch.randn(shape, generator=generator).to(device)

    rule = Attention(draw(heads, rows, 4), draw(groups, tokens, 4), draw(groups, tokens, 4), 0.7)
    return Layer(rule, draw(rows, width), draw(rows, width), draw(heads, 4, width))


@pytest.fixture(params=["numba", "torch", "triton"])
def scorer(request, monkeypatch):
    device = "cpu"
    kernels = kernels_for(torch.device("cpu"))
    if request.param == "torch":
        monkeypatch.setattr(blocked, "_BLOCK_ELEMENTS", 2000)
        kernels = BLOCKED
    if request.param == "triton":
        if torch.cuda.is_available():
            device = "cuda"
        else:
            monkeypatch.setenv("TRITON_INTERPRET", "1")
            # Triton reads that setting as it defines its own functions.
            for name in [name for name in sys.modules if name.split(".")[0] == "triton"]:
                if "._C" not in name:
                    monkeypatch.delitem(sys.modules, name)
        monkeypatch.delitem(sys.modules, "flow_attrib.kernels.cuda", raising=False)
        pytest.importorskip("triton")
        cuda = importlib.import_module("flow_attrib.kernels.cuda")
        kernels = replace(BLOCKED, block=cuda.block)
    monkeypatch.setattr(contribution, "kernels_for", lambda _: kernels)
    return Scorer(torch.device(device), rank=8), device


@pytest.mark.parametrize(
    "shape", [(1, 1, 1, 1, 5), (3, 1, 5, 11, 16), (6, 2, 35, 67, 70), (18, 9, 2, 9, 33)]
)
def test_exact_kernels_equal_the_formula(scorer, shape):
    scorer, device = scorer
    expected = normalise(reference.scores(random_layer(*shape)))
    rows = scorer.rows(random_layer(*shape, device), "exact")
    torch.testing.assert_close(rows.cpu(), expected, atol=2e-5, rtol=1e-4)


@pytest.mark.parametrize("window", [None, 1, 8, 30])
@pytest.mark.parametrize("shape", [(1, 1, 1, 1, 5), (3, 1, 5, 11, 16), (6, 2, 35, 70, 70)])
def test_the_fused_bound_equals_the_torch_one(monkeypatch, shape, window):
    layer = random_layer(*shape)
    scale = torch.linspace(0.5, 2, len(layer.y))
    layer = replace(layer, attention=replace(layer.attention, window=window), scale=scale)
    fused = Scorer(torch.device("cpu"), 8).rows(layer, "fast")
    monkeypatch.setattr(contribution, "kernels_for", lambda _: BLOCKED)
    torch.testing.assert_close(fused, Scorer(torch.device("cpu"), 8).rows(layer, "fast"))


@pytest.mark.parametrize("method", ["exact", "fast"])
def test_block_sizes_do_not_change_the_result(tiny, ids, monkeypatch, method):
    whole = trace(tiny("gemma2"), ids(90), method).matrices
    monkeypatch.setattr(attention, "_BLOCK_ELEMENTS", 1)
    monkeypatch.setattr(contribution, "_SOURCES_AT_ONCE", 7)
    np.testing.assert_allclose(trace(tiny("gemma2"), ids(90), method).matrices, whole, atol=1e-5)


def test_fast_is_an_upper_bound_whose_largest_entries_are_exact():
    layer = random_layer(6, 2, 30, 60, 40)
    exact = reference.scores(layer).clamp(min=0)
    fast = Scorer(torch.device("cpu"), 8)._fast(layer).clamp(min=0)
    assert (fast >= exact - 1e-4).all()
    assert (fast > exact + 1e-3).any()
    same = torch.isclose(fast, exact, atol=1e-4)
    assert same[:, 0].all()
    assert same.diagonal(30).all()
    assert same.gather(1, exact.argmax(1, keepdim=True)).all()


def test_a_row_with_no_positive_score_keeps_itself():
    rows = normalise(torch.tensor([[-1.0, -2.0, 0.0], [1.0, -1.0, 3.0]]))
    assert rows.tolist() == [[0, 1, 0], [0.25, 0, 0.75]]


def test_auto_is_exact_for_short_inputs_and_fast_for_long_ones(tiny, ids):
    model = tiny(max_position_embeddings=1024)
    assert [trace(model, ids(n), "auto").method for n in (512, 513)] == ["exact", "fast"]


def test_low_rank_approximates_and_is_exact_at_full_rank(tiny, ids):
    exact = trace(tiny(), ids(30)).matrices
    np.testing.assert_allclose(
        trace(tiny(), ids(30), "lowrank", rank=36).matrices, exact, atol=1e-5
    )
    errors = [
        np.abs(trace(tiny(), ids(30), "lowrank", rank=rank).matrices - exact).mean()
        for rank in (2, 32)
    ]
    assert 0 < errors[1] < errors[0]


def test_sparse_storage_keeps_each_rows_largest_entries(tiny, ids):
    dense = trace(tiny(), ids(30)).matrices
    for kept, full in zip(trace(tiny(), ids(30), keep=3).matrices, dense, strict=True):
        largest = np.where(full >= np.sort(full)[:, -3, None], full, 0)
        np.testing.assert_allclose(kept.toarray(), largest / largest.sum(1)[:, None], atol=1e-6)
    everything = trace(tiny(), ids(30), keep=99).matrices
    np.testing.assert_allclose(layouts(everything, [-1]), layouts(dense, [-1]), atol=1e-6)


@pytest.mark.parametrize("method", ["exact", "fast"])
def test_4000_tokens_need_nothing_larger_than_one_matrix(tiny, ids, method):
    model, tokens = tiny(max_position_embeddings=4096), ids(4000)
    with torch.profiler.profile(profile_memory=True, acc_events=True) as profile:
        trace(model, tokens, method)
    largest = max(event.self_cpu_memory_usage for event in profile.events())
    assert 0 < largest <= 4000 * 4000 * 4
