import pytest
import torch
from transformers import AutoConfig, AutoModelForCausalLM

# Six query heads on two key-value heads, a head size that is not width / heads, and a width that
# is no whole number of vectors.
SHAPE = {
    "vocab_size": 64,
    "hidden_size": 36,
    "intermediate_size": 48,
    "num_hidden_layers": 2,
    "num_attention_heads": 6,
    "max_position_embeddings": 512,
    "initializer_range": 0.2,
    "pad_token_id": 0,
    "bos_token_id": 1,
    "eos_token_id": 2,
}
GROUPED = SHAPE | {"num_key_value_heads": 2, "head_dim": 8}
WINDOWED = {"sliding_window": 8, "layer_types": ["sliding_attention", "full_attention"]}
GEMMA = GROUPED | WINDOWED | {"query_pre_attn_scalar": 5, "attention_bias": True}
VISION = {
    "hidden_size": 8,
    "intermediate_size": 8,
    "num_hidden_layers": 1,
    "num_attention_heads": 1,
    "image_size": 8,
    "patch_size": 4,
}
EXPERTS = {"num_experts_per_tok": 2, "sliding_window": 8}
CONFIGS = {
    "llama": GROUPED | {"attention_bias": True},
    "mistral": GROUPED | {"sliding_window": 8},
    "mixtral": GROUPED | EXPERTS | {"num_local_experts": 4},
    "qwen3_moe": GROUPED | EXPERTS | {"num_experts": 4, "moe_intermediate_size": 16},
    "smollm3": GROUPED | WINDOWED | {"use_sliding_window": True, "no_rope_layer_interval": 2},
    "olmo2": GROUPED | {"attention_bias": True},
    "olmo3": GROUPED | WINDOWED,
    "granite": GROUPED | {"residual_multiplier": 0.3, "attention_multiplier": 0.2},
    "qwen2": GROUPED | WINDOWED | {"use_sliding_window": True},
    "qwen3": GROUPED | WINDOWED | {"use_sliding_window": True},
    "gemma2": GEMMA | {"attn_logit_softcapping": 2.0},
    "gemma3_text": GEMMA,
    "gemma3": {"text_config": GEMMA, "vision_config": VISION, "mm_tokens_per_image": 4},
    "phi3": GROUPED | {"sliding_window": 8, "original_max_position_embeddings": 512},
    "gpt2": SHAPE | {"scale_attn_by_inverse_layer_idx": True},
    "gpt_neox": SHAPE | {"hidden_size": 48},
}


def build(family="llama", attention="eager", **changes):
    torch.manual_seed(0)
    config = AutoConfig.for_model(family, **(CONFIGS.get(family, {}) | changes))
    model = AutoModelForCausalLM.from_config(config, attn_implementation=attention).eval()
    # Biases start at 0 and gains at 1, which would hide a trace that forgot them.
    with torch.no_grad():
        for parameter in model.parameters():
            if parameter.ndim == 1:
                parameter += 0.2 * torch.randn_like(parameter)
    return model


@pytest.fixture
def tiny():
    """Builds a tiny random model of a family."""
    return build


@pytest.fixture
def ids():
    """Draws seeded token ids."""

    def draw(count, seed=0):
        return torch.randint(3, 60, (count,), generator=torch.Generator().manual_seed(seed))

    return draw


@pytest.fixture
def layers_of(monkeypatch):
    """Traces a model, and returns the terms of each layer as the kernels received them."""
    import flow_attrib
    from flow_attrib.contribution import Scorer

    def run(model, tokens):
        seen, rows = [], Scorer.rows
        with monkeypatch.context() as patch:
            patch.setattr(Scorer, "rows", lambda s, t, *rest: seen.append(t) or rows(s, t, *rest))
            flow_attrib.trace(model, tokens)
        return seen

    return run
