"""The supported model families, and where each keeps the parts that a trace reads."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import nn
from transformers import PreTrainedModel
from transformers.pytorch_utils import Conv1D

from flow_attrib.packed.linear import PackedLinear


class UnsupportedModelError(ValueError):
    """The model cannot be traced faithfully; the message says which model and why."""


@dataclass(frozen=True)
class Family:
    """Module paths: the first three from the model, the rest from one of its blocks."""

    name: str
    decoder: str = "model"
    blocks: str = "layers"
    final_norm: str = "norm"
    output: str = "self_attn.o_proj"
    # The module whose input is y. A parallel block has none: there y is x plus attention's output.
    reads_y: str | None = "post_attention_layernorm"
    # An RMS norm with gain 1 + weight, between attention and the residual sum.
    output_norm: str | None = None
    mlp: str = "mlp"


_GEMMA = {"reads_y": "pre_feedforward_layernorm", "output_norm": "post_attention_layernorm"}

FAMILIES = {
    "llama": Family("Llama"),
    "mistral": Family("Mistral"),
    "qwen2": Family("Qwen 2"),
    "qwen3": Family("Qwen 3"),
    "gemma2": Family("Gemma 2", **_GEMMA),
    "gemma3_text": Family("Gemma 3", **_GEMMA),
    "gemma3": Family("Gemma 3", "model.language_model", **_GEMMA),
    "phi3": Family("Phi-3"),
    "gpt2": Family("GPT-2", "transformer", "h", "ln_f", "attn.c_proj", "ln_2"),
    "gpt_neox": Family(
        "GPT-NeoX", "gpt_neox", "layers", "final_layer_norm", "attention.dense", None
    ),
}


@dataclass(frozen=True)
class Block:
    """One transformer block's modules, in the roles that `Family` names."""

    module: nn.Module
    output: nn.Linear | Conv1D | PackedLinear
    reads_y: nn.Module | None
    output_norm: nn.Module | None
    mlp: nn.Module

    @property
    def output_weight(self) -> torch.Tensor:
        """W_O as [heads x head size, width]; GPT-2 stores it that way, the others transposed."""
        weight = self.output.weight
        return weight if isinstance(self.output, Conv1D) else weight.T


@dataclass(frozen=True)
class Anatomy:
    """A model with its traceable parts located."""

    model: PreTrainedModel
    blocks: tuple[Block, ...]
    final_norm: nn.Module
    window: int

    @property
    def name(self) -> str:
        return _name(self.model)


def family_of(model_type: str, name: str) -> Family:
    """The table row for a config's `model_type`; `name` goes in the refusal if there is none."""
    if model_type not in FAMILIES:
        supported = ", ".join(dict.fromkeys(family.name for family in FAMILIES.values()))
        raise UnsupportedModelError(
            f"{name} is a {model_type!r} model, which cannot be traced; "
            f"the supported families are {supported}."
        )
    return FAMILIES[model_type]


def dissect(model: PreTrainedModel) -> Anatomy:
    """Locate a model's parts, or refuse it by name."""
    name = _name(model)
    if not isinstance(model, PreTrainedModel):
        raise UnsupportedModelError(
            f"{name} is not a transformers model; if it holds LoRA adapters, "
            "pass model.merge_and_unload() instead."
        )
    family = family_of(model.config.model_type, name)
    if model.get_output_embeddings() is None:
        raise UnsupportedModelError(
            f"{name} has no language-model head; load it with AutoModelForCausalLM."
        )
    devices = sorted({str(parameter.device) for parameter in model.parameters()})
    if len(devices) > 1 or devices == ["meta"]:
        raise UnsupportedModelError(
            f"{name} has layers on several devices or offloaded ({', '.join(devices)}); "
            "load it on one device."
        )
    decoder = model.get_submodule(family.decoder)
    blocks = decoder.get_submodule(family.blocks).children()
    return Anatomy(
        model,
        tuple(_block(block, family, name) for block in blocks),
        decoder.get_submodule(family.final_norm),
        _window(model),
    )


def _block(module: nn.Module, family: Family, name: str) -> Block:
    output: Any = module.get_submodule(family.output)
    if hasattr(output, "lora_A"):
        raise UnsupportedModelError(f"{name} has unmerged LoRA adapters; merge them first.")
    # Quantised layers often subclass Linear, so only the exact types are trusted.
    trusted = type(output) in (nn.Linear, Conv1D, PackedLinear)
    if not trusted or not output.weight.is_floating_point():
        raise UnsupportedModelError(
            f"{name} has packed or quantised weights ({type(output).__name__}); "
            "load it in float32, bfloat16 or float16."
        )
    reads_y = module.get_submodule(family.reads_y) if family.reads_y else None
    output_norm = module.get_submodule(family.output_norm) if family.output_norm else None
    return Block(module, output, reads_y, output_norm, module.get_submodule(family.mlp))


def _window(model: PreTrainedModel) -> int:
    config = model.config.get_text_config()
    rope = getattr(config, "rope_parameters", None) or {}
    # Past its original window LongRoPE re-encodes every earlier token, so rows would no longer
    # depend on their own prefix alone.
    if rope.get("rope_type") == "longrope":
        return int(rope["original_max_position_embeddings"])
    return int(config.max_position_embeddings)


def _name(model: nn.Module) -> str:
    path = getattr(model, "name_or_path", "")
    return f"{path} ({type(model).__name__})" if path else type(model).__name__
