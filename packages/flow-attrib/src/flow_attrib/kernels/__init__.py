"""The two reductions behind a contribution matrix, for each kind of device.

`projected` holds W_O^h v^h_j as [source, head, padded width]. Both return
sum_k (|y_ik| - |y_ik - a_ijk|) without forming a row x source x width tensor:

- `block` for every source of a run of rows, leaving x out of the diagonal;
- `entries` for a list of (row, source) pairs, adding x_i where `own` is set.
"""

from collections.abc import Callable
from dataclasses import dataclass
from importlib.util import find_spec

import torch

from flow_attrib.kernels import blocked, cpu


@dataclass(frozen=True)
class Kernels:
    block: Callable[[torch.Tensor, torch.Tensor, torch.Tensor], torch.Tensor]
    entries: Callable[..., torch.Tensor]


def kernels_for(device: torch.device) -> Kernels:
    """numba on the CPU, Triton on CUDA where it is installed, and blocked torch elsewhere."""
    if device.type == "cpu":
        return Kernels(cpu.block, cpu.entries)
    if device.type == "cuda" and find_spec("triton"):
        from flow_attrib.kernels import cuda

        return Kernels(cuda.block, blocked.entries)
    return Kernels(blocked.block, blocked.entries)
