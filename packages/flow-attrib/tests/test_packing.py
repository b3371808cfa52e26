"""Layers and models packed in float16, against the same ones in float32."""

import numpy as np
import pytest
import torch
from flow_attrib import FAMILIES, Request, Tracer, can_pack, pack, packing, trace
from flow_attrib.packed import PackedLinear
from torch import nn
from transformers.pytorch_utils import Conv1D

pytestmark = pytest.mark.skipif(not can_pack(), reason="needs an x86 CPU with AVX2")


@pytest.fixture(autouse=True)
def _seeded():
    torch.manual_seed(0)


@pytest.fixture
def any_size(monkeypatch):
    """Makes even a tiny model's layers worth packing."""
    monkeypatch.setattr(packing, "_WORTH_PACKING", 1)


def assert_is_product(out, x, weight, bias=None, tolerance=2**-11):
    """The tolerance is a share of the largest product that vectors of these lengths can have."""
    x, weight = x.double(), weight.double()
    expected = nn.functional.linear(x, weight, None if bias is None else bias.double())
    assert (out.shape, out.dtype) == (expected.shape, torch.float32)
    largest = x.norm(dim=-1, keepdim=True) * weight.norm(dim=1)
    assert ((out - expected).abs() <= tolerance * largest + 1e-6 * expected.abs()).all()


def names_of(model, *kinds):
    return {name for name, module in model.named_modules() if type(module) in kinds}


@pytest.mark.parametrize("biased", [False, True])
@pytest.mark.parametrize("rows", [0, 1, 5, 7, 700])
@pytest.mark.parametrize(("width", "out"), [(1, 1), (37, 17), (128, 32), (129, 15), (301, 83)])
def test_a_packed_layer_equals_the_float_one(width, out, rows, biased):
    x, weight = torch.randn(rows, width), torch.randn(out, width)
    bias = torch.randn(out) if biased else None
    assert_is_product(PackedLinear(weight, bias, keep=False)(x), x, weight, bias)


def test_inputs_may_have_any_batch_shape_and_strides():
    weight = torch.randn(19, 37)
    layer = PackedLinear(weight, None, keep=False)
    for x in (torch.randn(37), torch.randn(2, 3, 37), torch.randn(37, 9).T, torch.zeros(2, 37)):
        assert_is_product(layer(x), x, weight)
    with pytest.raises(ValueError, match="width 37, got 74"):
        layer(torch.randn(2, 74))


@pytest.mark.parametrize("size", [1e-12, 1, 1e12])
def test_weights_from_half_precision_lose_nothing_at_any_size(size):
    x, weight = torch.randn(8, 300), (size * torch.randn(20, 300)).bfloat16().float()
    x[0, 3] = 1e6
    assert_is_product(PackedLinear(weight, None, keep=False)(x), x, weight, tolerance=1e-6)


@pytest.mark.parametrize("bad", [torch.nan, torch.inf, -torch.inf])
def test_a_number_that_is_not_finite_is_never_hidden(bad):
    x, weight = torch.randn(7, 200), torch.randn(20, 200)
    x[2, 150] = bad
    out = PackedLinear(weight, None, keep=False)(x)
    assert torch.equal(out.isfinite(), (x @ weight.T).isfinite())
    weight[17, 5] = bad
    assert not PackedLinear(weight, None, keep=False)(x)[:, 17].isfinite().any()


def test_the_weights_can_be_read_back():
    weight = torch.randn(19, 301) * torch.logspace(-3, 3, 19)[:, None]
    assert torch.equal(PackedLinear(weight, None, keep=True).weight, weight)
    unpacked = PackedLinear(weight, None, keep=False).weight
    assert not torch.equal(unpacked, weight)
    assert_is_product(unpacked.T, torch.eye(301), weight)


@pytest.mark.parametrize("keep", [False, True])
def test_the_transposed_layer_multiplies_from_the_other_side_without_the_bias(keep):
    x, weight = torch.randn(7, 19), torch.randn(19, 141)
    assert_is_product(PackedLinear(weight, torch.randn(19), keep).transposed(x), x, weight.T)


@pytest.mark.usefixtures("any_size")
@pytest.mark.parametrize("name", ["attn.c_proj", "mlp.c_fc"])
def test_a_conv1d_is_packed_the_right_way_round(tiny, name):
    model, x = tiny("gpt2").requires_grad_(False), torch.randn(5, 36)
    block = model.transformer.h[0]
    stock = block.get_submodule(name)
    pack(model)
    assert (type(stock), type(block.get_submodule(name))) == (Conv1D, PackedLinear)
    assert_is_product(block.get_submodule(name)(x), x, stock.weight.T, stock.bias)


@pytest.mark.usefixtures("any_size")
@pytest.mark.parametrize("family", FAMILIES)
def test_a_packed_model_gives_the_same_answers_traces_and_readouts(tiny, ids, family):
    stock, model = tiny(family), tiny(family)
    assert pack(model)
    assert names_of(model, PackedLinear) == names_of(stock, nn.Linear, Conv1D)
    request = Request(ids(30).tolist(), context=range(2, 20), question=range(22, 28))
    [ours], [theirs] = (Tracer(m).generate([request], lambda _: None, 4) for m in (model, stock))
    assert ours.answer.tokens == theirs.answer.tokens
    np.testing.assert_allclose(ours.matrices, theirs.matrices, atol=2e-3)
    for name in ("log_probabilities", "entropies", "hidden", "attention"):
        expected = getattr(theirs.readouts, name)
        np.testing.assert_allclose(getattr(ours.readouts, name), expected, atol=1e-2, err_msg=name)
    # The lens is among the top tokens, and rounding can change the last of those.
    same = (np.sort(ours.readouts.top_tokens) == np.sort(theirs.readouts.top_tokens)).all(1)
    assert same.mean() > 0.8
    lenses = ours.readouts.lens[:, same], theirs.readouts.lens[:, same]
    np.testing.assert_allclose(*lenses, atol=1e-2)


@pytest.mark.usefixtures("any_size")
@pytest.mark.parametrize("method", ["fast", "lowrank"])
@pytest.mark.parametrize("family", ["llama", "gemma2", "gpt2"])
def test_packing_keeps_the_approximations_too(tiny, ids, family, method):
    model = tiny(family)
    expected = trace(model, ids(40), method, rank=16).matrices
    pack(model)
    errors = np.abs(trace(model, ids(40), method, rank=16).matrices - expected).sum(2)
    # Not every row: rounding can flip a sign of y, or change which entries are made exact.
    assert 0 < np.quantile(errors, 0.9) < 5e-3


def test_only_large_layers_are_packed(tiny):
    model = tiny(intermediate_size=2048)
    large = {name for name in names_of(model, nn.Linear) if ".mlp." in name}
    assert pack(model)
    assert names_of(model, PackedLinear) == large


@pytest.mark.usefixtures("any_size")
@pytest.mark.parametrize(("dtype", "able"), [(torch.bfloat16, True), (torch.float32, False)])
def test_a_model_that_cannot_be_packed_is_left_alone(tiny, monkeypatch, dtype, able):
    monkeypatch.setattr(packing, "can_pack", lambda: able)
    model = tiny().to(dtype)
    modules = list(model.modules())
    assert pack(model) is False
    assert list(model.modules()) == modules
    torch.testing.assert_close(model.state_dict(), tiny().to(dtype).state_dict(), rtol=0, atol=0)
