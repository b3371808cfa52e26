"""The supported model families, and where each keeps the parts that a trace reads."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel
from transformers.pytorch_utils import Conv1D

from flow_attrib.packed import PackedLinear
from flow_attrib.weights import is_offloaded, is_readable, weight_and_bias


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
    # An RMS norm between attention and the residual sum.
    output_norm: str | None = None
    mlp: str = "mlp"
    # That norm's gain is its weight plus this number, and this attribute holds its epsilon.
    gain_offset: float = 0
    epsilon: str = "variance_epsilon"
    # Entries of the config: one multiplies attention's output, and one divides the logits.
    output_factor: str | None = None
    logit_divisor: str | None = None


_OLMO: dict[str, Any] = {"reads_y": "mlp", "output_norm": "post_attention_layernorm"}
_GEMMA = dict[str, Any](_OLMO, reads_y="pre_feedforward_layernorm", gain_offset=1, epsilon="eps")

FAMILIES = {
    "llama": Family("Llama"),
    "mistral": Family("Mistral"),
    "mixtral": Family("Mixtral"),
    "qwen2": Family("Qwen 2"),
    "qwen3": Family("Qwen 3"),
    "qwen3_moe": Family("Qwen3-MoE"),
    "smollm3": Family("SmolLM3"),
    "olmo2": Family("OLMo 2", **_OLMO),
    "olmo3": Family("OLMo 3", **_OLMO),
    "granite": Family(
        "Granite", output_factor="residual_multiplier", logit_divisor="logits_scaling"
    ),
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
    def inner_width(self) -> int:
        """Heads x head size."""
        return int(self.output.nx if isinstance(self.output, Conv1D) else self.output.in_features)

    @cached_property
    def has_biases(self) -> bool:
        return any(name.endswith("bias") for name, _ in self.module.named_parameters())


@dataclass(frozen=True)
class Anatomy:
    """A model with its traceable parts located. `device` is where a trace keeps its own work."""

    model: PreTrainedModel
    blocks: tuple[Block, ...]
    final_norm: nn.Module
    window: int
    family: Family
    device: torch.device

    @property
    def name(self) -> str:
        return _name(self.model)

    @property
    def logit_divisor(self) -> float:
        entry = self.family.logit_divisor
        return getattr(self.model.config, entry) if entry else 1

    def output_terms(self, block: Block) -> tuple[Tensor, Tensor | None, Tensor | None]:
        """W_O as [heads x head size, width], its bias, and any gain that follows them."""
        weight, bias = weight_and_bias(block.output, self.device)
        gain = None
        if block.output_norm is not None:
            gain = weight_and_bias(block.output_norm, self.device)[0].float()
            gain = gain + self.family.gain_offset
        if entry := self.family.output_factor:
            gain = torch.full(
                [1],
                float(getattr(self.model.config, entry)),
                dtype=torch.float32,
                device=self.device,
            )
        # GPT-2 stores W_O that way, and the others transposed.
        weight = weight if isinstance(block.output, Conv1D) else weight.T
        return weight.float(), None if bias is None else bias.float(), gain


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
    for path, module in model.named_modules():
        if any(one.is_meta for one in module.parameters(False)) and not is_offloaded(module):
            raise UnsupportedModelError(
                f"{name} has no weights in {path}; load it with from_pretrained."
            )
    decoder = model.get_submodule(family.decoder)
    blocks = decoder.get_submodule(family.blocks).children()
    return Anatomy(
        model,
        tuple(_block(block, family, name) for block in blocks),
        decoder.get_submodule(family.final_norm),
        _window(model),
        family,
        device_of(model),
    )


def device_of(model: nn.Module) -> torch.device:
    """The first accelerator that holds any of the model's weights, or else the CPU."""
    devices = (parameter.device for parameter in model.parameters())
    return next((one for one in devices if one.type not in ("cpu", "meta")), torch.device("cpu"))


def _block(module: nn.Module, family: Family, name: str) -> Block:
    output: Any = module.get_submodule(family.output)
    if hasattr(output, "lora_A"):
        raise UnsupportedModelError(f"{name} has unmerged LoRA adapters; merge them first.")
    if not is_readable(output):
        raise UnsupportedModelError(
            f"{name} has quantised weights ({type(output).__name__}) that cannot be read; "
            "load it unquantised, or with bitsandbytes or torchao."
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
