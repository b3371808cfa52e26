"""A faster order of multiplication for the few tokens of a batched decoding step.

For a handful of rows, torch's CPU BLAS computes (W x^T)^T up to twice as fast as x W^T, which makes
a step for four answers cost little more than a step for one.
"""

from contextlib import ExitStack
from functools import partial

import torch
from torch import Tensor, nn

_FEW = range(2, 129)


def speed_up(model: nn.Module, stack: ExitStack) -> None:
    """Use that order in the model's plain float32 CPU layers, until `stack` closes."""
    for module in model.modules():
        if type(module) is not nn.Linear or "forward" in vars(module):
            continue
        if module.weight.is_cpu and module.weight.dtype is torch.float32:
            vars(module)["forward"] = partial(_linear, module)
            stack.callback(vars(module).pop, "forward")


def _linear(module: nn.Linear, x: Tensor) -> Tensor:
    if x.numel() // x.shape[-1] not in _FEW:
        return nn.Linear.forward(module, x)
    product: Tensor = (module.weight @ x.flatten(0, -2).T).T.contiguous().unflatten(0, x.shape[:-1])
    return product if module.bias is None else product.add_(module.bias)
