"""A layer's weights as floats, wherever and however the model holds them."""

from contextlib import AbstractContextManager, nullcontext
from copy import copy
from importlib import import_module
from typing import Any

import torch
from torch import Tensor, nn
from transformers.pytorch_utils import Conv1D

from flow_attrib.packed import PackedLinear


def quantiser_of(layer: Any) -> str | None:
    """The library that quantised a linear layer, if it is one whose weights can be read."""
    weight = layer._parameters.get("weight")
    libraries = {type(part).__module__.partition(".")[0] for part in (layer, weight)}
    return next(iter(libraries & {"bitsandbytes", "torchao"}), None)


def is_readable(layer: Any) -> bool:
    # Quantised layers often subclass Linear, so only the exact types are trusted.
    plain = type(layer) in (nn.Linear, Conv1D, PackedLinear) and layer.weight.is_floating_point()
    return plain or quantiser_of(layer) is not None


def is_offloaded(layer: nn.Module) -> bool:
    """Whether accelerate brings the layer's weights in only while it runs."""
    hook = getattr(layer, "_hf_hook", None)
    return any(getattr(one, "offload", False) for one in getattr(hook, "hooks", [hook]))


def weight_and_bias(layer: Any, device: torch.device | None) -> tuple[Tensor, Tensor | None]:
    """Both, on any `device` given. A quantiser's own library dequantises its weights."""
    with _brought_in(layer):
        weight, bias = layer.weight, getattr(layer, "bias", None)
        match quantiser_of(layer):
            case "bitsandbytes":
                weight = _from_bitsandbytes(layer)
            case "torchao":
                weight = weight.dequantize()
        return weight.to(device), None if bias is None else bias.to(device)


def _brought_in(layer: nn.Module) -> AbstractContextManager[Any]:
    if not is_offloaded(layer):
        return nullcontext()
    from accelerate.utils import align_module_device

    context: AbstractContextManager[Any] = align_module_device(layer)
    return context


def _from_bitsandbytes(layer: Any) -> Any:
    library, weight = import_module("bitsandbytes.functional"), layer.weight
    if (state := getattr(weight, "quant_state", None)) is not None:
        data = weight.data
        # On a CPU with bfloat16 instructions, a layer rearranges its weights when it first runs.
        if getattr(state, "packing_format_for_cpu", False):
            # The library's way back leaves the scales transposed, or else quantises them again.
            state = copy(state)
            state.absmax, state.original_nested = state.absmax.T.flatten().float(), False
            data, state = library._convert_weight_packed_for_cpu_inverse(data, state)
        return library.dequantize_4bit(data, state)
    if weight.is_floating_point():
        return weight
    # The scales move from the weight to the layer when it first runs.
    scales = layer.state.SCB if weight.SCB is None else weight.SCB
    return library.int8_vectorwise_dequant(weight.data, scales)
