"""Faster ways to run a model's own layers on a CPU, which last only while it is traced."""

from collections.abc import Callable
from contextlib import ExitStack
from functools import partial

import torch
from torch import Tensor, nn

from flow_attrib.families import Anatomy
from flow_attrib.weights import quantiser_of

_FEW = range(2, 129)
_SLICE = 384  # tokens


def speed_up(anatomy: Anatomy, stack: ExitStack) -> None:
    """Use the shortcuts until `stack` closes."""

    def replace(module: nn.Module, forward: Callable[..., Tensor]) -> None:
        if "forward" not in vars(module):  # or another library has replaced it
            vars(module)["forward"] = partial(forward, module)
            stack.callback(vars(module).pop, "forward")

    if anatomy.device.type != "cpu":
        return
    for module in anatomy.model.modules():
        plain = type(module) is nn.Linear and not quantiser_of(module)
        if plain and module.weight.dtype is torch.float32:
            replace(module, _linear)
    for block in anatomy.blocks:
        replace(block.mlp, _in_slices)


def _linear(module: nn.Linear, x: Tensor) -> Tensor:
    """For a handful of rows, torch computes (W x^T)^T up to twice as fast as x W^T."""
    if x.numel() // x.shape[-1] not in _FEW:
        return nn.Linear.forward(module, x)
    product: Tensor = (module.weight @ x.flatten(0, -2).T).T.contiguous().unflatten(0, x.shape[:-1])
    return product if module.bias is None else product.add_(module.bias)


def _in_slices(mlp: nn.Module, x: Tensor) -> Tensor:
    """An MLP treats each token alone. With a few at a time, its wide activations stay in cache."""
    outputs = [type(mlp).forward(mlp, part) for part in x.tensor_split(-(-x.shape[1] // _SLICE), 1)]
    return outputs[0] if len(outputs) == 1 else torch.cat(outputs, 1)
