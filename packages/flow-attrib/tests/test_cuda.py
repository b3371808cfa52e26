"""On a GPU, every family, method and dtype gives what the CPU gives, with Triton and without."""

from dataclasses import fields

import numpy as np
import pytest
import torch
from flow_attrib import (
    FAMILIES,
    Request,
    Tracer,
    UnsupportedModelError,
    attention,
    capture,
    contribution,
    decoding,
    storage,
    trace,
)

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")


@pytest.fixture(autouse=True, params=["triton", "torch"])
def kernels(request, monkeypatch):
    if request.param == "torch":
        monkeypatch.setattr(capture, "runs_triton", lambda _: False)
    elif not capture.runs_triton(torch.device("cuda")):
        pytest.skip("Triton does not run on this device")


def never(_):
    return None


def dense(matrices):
    return matrices if isinstance(matrices, np.ndarray) else [m.toarray() for m in matrices]


@pytest.mark.parametrize("family", FAMILIES)
def test_every_method_equals_the_cpus(tiny, ids, family):
    cpu, gpu = tiny(family), tiny(family).cuda()
    for tokens in (ids(1), ids(9), ids(70)):
        formula = trace(cpu, tokens, "reference").matrices
        for method in ("exact", "reference"):
            matrices = trace(gpu, tokens.cuda(), method).matrices
            np.testing.assert_allclose(matrices, formula, atol=2e-5)
            assert not np.triu(matrices, 1).any()
        for options in ({"method": "fast"}, {"method": "lowrank", "rank": 8}, {"keep": 5}):
            ours, theirs = (dense(trace(m, tokens, **options).matrices) for m in (gpu, cpu))
            np.testing.assert_allclose(ours, theirs, atol=1e-4)


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
def test_half_precision_equals_the_formula_and_is_close_to_float32(tiny, ids, family, dtype):
    model, tokens = tiny(family).to("cuda", dtype), ids(40)
    formula = trace(model, tokens, "reference").matrices
    np.testing.assert_allclose(trace(model, tokens).matrices, formula, atol=2e-5)
    for method in ("exact", "fast"):
        full = trace(tiny(family), tokens, method).matrices
        assert np.abs(trace(model, tokens, method).matrices - full).mean() < 0.002


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize(
    ("heads", "groups", "size", "width"),
    [(15, 5, 64, 960), (24, 8, 128, 3072), (32, 32, 96, 3072), (8, 4, 256, 2304)],
    ids=["SmolLM2-360M", "Llama-3.2-3B", "Phi-3-mini", "Gemma-2-2B"],
)
def test_layers_of_real_sizes_equal_the_formula(tiny, ids, heads, groups, size, width, dtype):
    shape = {"num_attention_heads": heads, "num_key_value_heads": groups, "head_dim": size}
    model = tiny(hidden_size=width, initializer_range=0.02, **shape).to("cuda", dtype)
    [generation] = Tracer(model).generate([Request(ids(150).tolist())], never, 1)
    formula = trace(model, ids(150), "reference").matrices
    np.testing.assert_allclose(generation.matrices[:, :150, :150], formula, atol=2e-5)


@pytest.mark.parametrize("method", ["exact", "fast"])
def test_block_sizes_do_not_change_the_result(tiny, ids, monkeypatch, method):
    model = tiny("gemma2").cuda()
    whole = trace(model, ids(150), method).matrices
    monkeypatch.setattr(attention, "_DEVICE_BLOCK_ELEMENTS", 1)
    monkeypatch.setattr(contribution, "_TRITON_SOURCES_AT_ONCE", 7)
    monkeypatch.setattr(storage, "_BAND", 11)
    np.testing.assert_allclose(trace(model, ids(150), method).matrices, whole, atol=1e-5)


def assert_same_continuations(ours, theirs):
    for one, other in zip(ours, theirs, strict=True):
        assert (one and one.tokens) == (other and other.tokens)
        if one is not None:
            np.testing.assert_allclose(one.log_probabilities, other.log_probabilities, atol=1e-3)


@pytest.mark.parametrize(
    ("family", "options"),
    [
        *((family, {}) for family in FAMILIES),
        ("llama", {"method": "fast"}),
        ("llama", {"method": "lowrank", "rank": 8}),
        ("llama", {"keep": 5}),
    ],
)
def test_a_batch_with_shared_prefixes_and_asides_equals_the_cpus(
    tiny, ids, monkeypatch, family, options
):
    monkeypatch.setattr(decoding, "LEAST_LOG_P", -np.inf)  # a random model's branches are unlikely
    passage, places = ids(100, 1).tolist(), (range(4, 100), range(100, 104))
    requests = [
        Request(ids(3).tolist()),
        Request(passage + ids(6, 2).tolist(), *places, samples=4),
        Request(passage + ids(6, 3).tolist(), *places, parts=[range(4, 50), range(50, 100)]),
        Request(passage + ids(6, 4).tolist(), *places, answer=[4, 9, 5]),
    ]

    def generate(device):
        tracer = Tracer(tiny(family).to(device), **options)
        first = tracer.generate(requests, never, 3, branches=2)
        return first + tracer.generate(requests[1:2], never, 3, branches=2)

    expected = generate("cpu")
    assert any(generation.branches for generation in expected)
    for ours, theirs in zip(generate("cuda"), expected, strict=True):
        assert_same_continuations(
            *([g.answer, *g.branches, *g.samples, *g.by_part] for g in (ours, theirs))
        )
        np.testing.assert_allclose(dense(ours.matrices), dense(theirs.matrices), atol=1e-3)
        for field in fields(ours.readouts):
            both = (getattr(g.readouts, field.name) for g in (ours, theirs))
            np.testing.assert_allclose(*both, atol=2e-3, rtol=1e-3)


def test_untraced_answers_equal_the_cpus(tiny, ids):
    def answers(tracer):
        prompts = [ids(30).tolist(), ids(40).tolist()]
        return tracer.complete(prompts, never, 3) + tracer.sample(prompts[0], never, 5, 3)

    assert_same_continuations(answers(Tracer(tiny().cuda())), answers(Tracer(tiny())))


def test_a_model_in_tf32_is_traced(tiny, ids, monkeypatch):
    model = tiny(hidden_size=384, head_dim=64, initializer_range=0.1).cuda()
    full = trace(model, ids(60)).matrices
    monkeypatch.setattr(torch.backends.cuda.matmul, "allow_tf32", True)
    assert np.abs(trace(model, ids(60)).matrices - full).mean() < 1e-3


def test_overflow_and_shares_that_do_not_add_up_are_refused(tiny, ids):
    model = tiny().half().cuda()
    model.model.layers[0].mlp.down_proj.weight.data *= 60_000
    with pytest.raises(UnsupportedModelError, match="overflows in float16"):
        trace(model, ids(9))
    model = tiny().cuda()
    model.model.layers[1].self_attn.register_forward_hook(lambda _m, _i, out: (out[0] * 1.02, None))
    with pytest.raises(UnsupportedModelError, match=r"do not add up.*layer 1"):
        trace(model, ids(9))
