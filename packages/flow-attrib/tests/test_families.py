"""Each family's shares add up to the untouched model's output; other models are refused."""

from copy import deepcopy
from dataclasses import replace

import numpy as np
import pytest
import torch
from flow_attrib import FAMILIES, Request, Tracer, UnsupportedModelError, pack, reference, trace
from flow_attrib.families import dissect
from peft import LoraConfig, get_peft_model
from transformers import AutoConfig, AutoModelForCausalLM, AutoModelForSeq2SeqLM


def real_streams(model, tokens):
    """y of every layer, from a stock eager pass: the block's output without the MLP's part."""
    streams, parts, handles = [], [], []
    factor = getattr(model.config, "residual_multiplier", 1)
    for block in dissect(model).blocks:
        mlp = getattr(block.module, "post_feedforward_layernorm", block.module.mlp)
        handles.append(mlp.register_forward_hook(lambda _m, _i, out: parts.append(out * factor)))
        handles.append(
            block.module.register_forward_hook(lambda _m, _i, out: streams.append(out - parts[-1]))
        )
    with torch.no_grad():
        model(tokens[None])
    for handle in handles:
        handle.remove()
    return [stream[0] for stream in streams]


def assert_shares_add_up(model, tokens, layers):
    for layer, y in zip(layers, real_streams(model, tokens), strict=True):
        with torch.inference_mode():
            total = reference.shares(layer).sum(1)
            if layer.bias is not None:
                total += layer.bias * (1 if layer.scale is None else layer.scale[:, None])
        torch.testing.assert_close(total, y, atol=2e-4, rtol=1e-4)
        torch.testing.assert_close(layer.y, y, atol=2e-4, rtol=1e-4)


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("length", [1, 7, 8, 9, 40])
def test_shares_add_up_to_the_real_output(tiny, ids, layers_of, family, length):
    model, tokens = tiny(family), ids(length)
    assert_shares_add_up(model, tokens, layers_of(model, tokens))


def test_sequential_gpt_neox(tiny, ids, layers_of):
    model = tiny("gpt_neox", use_parallel_residual=False)
    assert_shares_add_up(model, ids(12), layers_of(model, ids(12)))


@pytest.mark.parametrize("family", FAMILIES)
def test_matrices_are_causal_stochastic_and_equal_the_formula(tiny, ids, family):
    model = tiny(family)
    matrices = trace(model, ids(37)).matrices
    assert (matrices.shape, matrices.dtype) == ((2, 37, 37), np.float32)
    assert matrices.min() >= 0
    assert not np.triu(matrices, 1).any()
    np.testing.assert_allclose(matrices.sum(-1), 1, atol=1e-5)
    np.testing.assert_allclose(matrices, trace(model, ids(37), "reference").matrices, atol=1e-5)


def test_nothing_flows_from_outside_a_sliding_window(tiny, ids):
    sliding, full = trace(tiny("gemma3_text"), ids(40)).matrices
    assert not np.tril(sliding, -8).any()
    assert np.diagonal(sliding, -7).any()
    assert np.tril(full, -8).any()


def state(model):
    modules = list(model.modules())
    hooks = [len(module._forward_hooks) + len(module._forward_pre_hooks) for module in modules]
    settings = [(module.training, sorted(vars(module))) for module in modules]
    return model.config._attn_implementation, settings, hooks


@pytest.mark.parametrize("attention", ["sdpa", "flash_attention_2"])
def test_any_attention_setting_gives_eager_matrices_and_is_restored(tiny, ids, attention):
    model = tiny(attention_dropout=0.5).train()
    model.config._attn_implementation = attention
    before = state(model)
    matrices = trace(model, ids(20)).matrices
    np.testing.assert_allclose(matrices, trace(tiny(), ids(20)).matrices, atol=1e-6)
    assert state(model) == before


def test_the_model_is_restored_after_an_exception(tiny, ids):
    model = tiny(attention="sdpa").train()
    model.model.layers[1].mlp.forward = lambda _: 1 / 0
    before = state(model)
    with pytest.raises(ZeroDivisionError):
        trace(model, ids(5))
    assert state(model) == before


@pytest.mark.parametrize("family", ["llama", "gemma2", "gpt2", "gpt_neox"])
@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
def test_half_precision_is_close_to_float32(tiny, ids, family, dtype):
    half = trace(tiny(family).to(dtype), ids(20)).matrices
    assert np.abs(half - trace(tiny(family), ids(20)).matrices).mean() < 0.005


def test_float16_with_an_l1_norm_past_its_range_is_finite(tiny, ids, layers_of):
    model = tiny().half()
    model.model.embed_tokens.weight.data *= 30_000
    assert layers_of(model, ids(9))[0].y.abs().sum(1).min() > 65_504
    np.testing.assert_allclose(trace(model, ids(9)).matrices.sum(-1), 1, atol=1e-5)


def test_float16_overflow_suggests_another_dtype(tiny, ids):
    model = tiny().half()
    model.model.layers[0].mlp.down_proj.weight.data *= 60_000
    with pytest.raises(UnsupportedModelError, match=r"overflows in float16.*float32"):
        trace(model, ids(9))


def test_a_model_whose_shares_do_not_add_up_is_refused_by_name(tiny, ids):
    model = tiny()
    model.model.layers[1].self_attn.register_forward_hook(lambda _m, _i, out: (out[0] * 1.02, None))
    with pytest.raises(UnsupportedModelError, match=r"LlamaForCausalLM do not add up.*layer 1"):
        trace(model, ids(9))


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16, torch.float32])
def test_a_huge_channel_neither_hides_a_wrong_update_nor_fails_a_right_one(
    tiny, ids, layers_of, dtype
):
    model = tiny(attention_bias=False)
    model.model.embed_tokens.weight.data[:, 5] = 3000
    for layer in layers_of(model.to(dtype).requires_grad_(False), ids(20)):
        assert layer.y[:, 5].min() > 2900
        assert layer.adds_up()
        assert not replace(layer, output=0 * layer.output).adds_up()
        assert not replace(layer, output=-layer.output).adds_up()


@pytest.mark.parametrize("packed", [False, True])
def test_keys_with_a_large_common_part_give_the_weights_that_float64_does(
    tiny, ids, layers_of, packed
):
    model = tiny("gpt2", hidden_size=288, initializer_range=0.05)
    for block in model.transformer.h:  # one channel of each head's query, and of its key
        block.attn.c_attn.bias.data[:576:48] = 1000
        block.attn.c_attn.weight.data[:, :576:48] = 0
    with torch.no_grad():
        exact = deepcopy(model).double()(ids(40)[None], output_attentions=True).attentions
    if packed:
        pack(model)
    for layer, weights in zip(layers_of(model, ids(40)), exact, strict=True):
        found = layer.attention.weights(slice(0, 40))
        np.testing.assert_allclose(found, weights[0], atol=3e-4 if packed else 1e-5)


def test_granites_lens_is_on_the_scale_of_its_logits(tiny, ids):
    def lens(model):
        request = Request(ids(9).tolist(), answer=[5])
        return Tracer(model).generate([request], lambda _: None)[0].readouts.lens

    scaled = tiny("granite", logits_scaling=8.0)
    scaled.lm_head.weight.data *= 8
    np.testing.assert_allclose(lens(scaled), lens(tiny("granite")), atol=1e-4)


def test_lora_is_right_or_refused(tiny, ids):
    def adapted(*targets):
        config = LoraConfig(target_modules=list(targets), init_lora_weights=False)
        return get_peft_model(tiny(), config)

    with pytest.raises(UnsupportedModelError, match="merge_and_unload"):
        trace(adapted("o_proj"), ids(9))
    with pytest.raises(UnsupportedModelError, match="unmerged LoRA"):
        trace(adapted("o_proj").get_base_model(), ids(9))
    inputs_only = adapted("q_proj", "v_proj")
    unmerged = trace(inputs_only.get_base_model(), ids(9)).matrices
    merged = trace(inputs_only.merge_and_unload(), ids(9)).matrices
    np.testing.assert_allclose(unmerged, merged, atol=1e-5)


def test_weights_that_an_unknown_library_quantised_are_refused(tiny, ids):
    class Linear4bit(torch.nn.Linear):
        pass

    model = tiny()
    model.model.layers[0].self_attn.o_proj = Linear4bit(48, 36)
    with pytest.raises(UnsupportedModelError, match=r"quantised weights \(Linear4bit\)"):
        trace(model, ids(9))


@pytest.mark.parametrize("family", ["llama", "gemma2", "olmo2", "gpt2"])
def test_layers_that_are_offloaded_to_disk_give_the_same_results(tiny, ids, tmp_path, family):
    model, request = tiny(family), Request(ids(20).tolist())
    model.save_pretrained(tmp_path)
    offloaded = AutoModelForCausalLM.from_pretrained(
        tmp_path, device_map="auto", max_memory={"cpu": 20_000}, offload_folder=tmp_path / "disk"
    )

    def places():
        named = offloaded.named_parameters(remove_duplicate=False)
        return {name: weight.device.type for name, weight in named}

    before = places()
    assert "meta" in before.values()
    [ours], [stock] = (Tracer(m).generate([request], lambda _: None, 3) for m in (offloaded, model))
    assert ours.answer.tokens == stock.answer.tokens
    np.testing.assert_allclose(ours.matrices, stock.matrices, atol=1e-5)
    np.testing.assert_allclose(ours.readouts.lens, stock.readouts.lens, atol=1e-4)
    assert places() == before


def test_a_layer_without_weights_is_refused(tiny, ids):
    model = tiny()
    model.model.layers[1].to("meta")
    with pytest.raises(UnsupportedModelError, match=r"no weights in model\.layers\.1"):
        trace(model, ids(9))


def test_bidirectional_attention_is_refused(tiny, ids):
    with pytest.raises(UnsupportedModelError, match="both directions"):
        trace(tiny("gemma3_text", use_bidirectional_attention=True), ids(9))


def test_other_architectures_are_refused_with_the_supported_ones_listed(tiny, ids):
    config = AutoConfig.for_model("t5", vocab_size=64, d_model=8, d_ff=8, num_layers=1)
    mamba = tiny("mamba", vocab_size=64, hidden_size=8, num_hidden_layers=1)
    for model, name in ((AutoModelForSeq2SeqLM.from_config(config), "t5"), (mamba, "mamba")):
        with pytest.raises(UnsupportedModelError, match=rf"'{name}' model.*Llama, Mistral.*NeoX"):
            trace(model, ids(9))


def test_longrope_is_limited_to_its_original_window(tiny, ids):
    rope = {"rope_type": "longrope", "short_factor": [1.0] * 3, "long_factor": [2.0] * 3}
    model = tiny("phi3", head_dim=6, original_max_position_embeddings=16, rope_parameters=rope)
    with pytest.raises(ValueError, match=r"17 tokens.*window is 16"):
        trace(model, ids(17))
