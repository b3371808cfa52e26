"""Pack a model's weights in float16: half the memory, and faster on x86."""

from collections import Counter
from typing import Any

import torch
from torch import nn
from transformers import PreTrainedModel
from transformers.pytorch_utils import Conv1D

from flow_attrib.families import FAMILIES
from flow_attrib.packed import PackedLinear

_WORTH_PACKING = 1 << 16  # weights


def pack(model: PreTrainedModel) -> bool:
    """Replace a model's large linear layers by packed ones, for good. Returns whether it did.

    It does so only for float32 weights on an x86 CPU with AVX2. The model can then be run and
    traced, but not trained, moved or saved.
    """
    plain = (type(p) is nn.Parameter and p.dtype == torch.float32 for p in model.parameters())
    if not can_pack() or not all(plain) or not all(p.is_cpu for p in model.parameters()):
        return False
    owners = Counter(id(weight) for _, weight in model.named_parameters(remove_duplicate=False))
    # A trace reads attention's output weights, and the unembedding, as floats.
    family, unembedding = FAMILIES.get(model.config.model_type), model.get_output_embeddings()
    # By name, and one at a time, so that each layer's floats are freed before the next is packed.
    for name in [
        name for name, layer in model.named_modules() if type(layer) in (nn.Linear, Conv1D)
    ]:
        layer: Any = model.get_submodule(name)
        if layer.weight.numel() >= _WORTH_PACKING:
            weight = layer.weight.T if isinstance(layer, Conv1D) else layer.weight
            # Weights that are tied to the embeddings stay in memory anyway.
            read = family and (name.endswith(family.output) or layer is unembedding)
            stays = bool(read) or owners[id(layer.weight)] > 1
            model.set_submodule(name, PackedLinear(weight, layer.bias, stays))
    return True


def can_pack() -> bool:
    """Whether torch's FBGEMM runs on this processor."""
    return torch.backends.quantized.engine in ("x86", "fbgemm") and torch.cpu._is_avx2_supported()
