"""The heavy steps behind a contribution matrix, for each kind of device.

- `project` writes W_O^h v^h_j for some tokens into a [source, head, padded width] buffer.
- `block` gives sum_k (|y_ik| - |y_ik - a_ijk|) for every source of a run of rows, leaving x out of
  the diagonal. It never forms a row x source x width tensor.
- `entries` gives the same for a list of (row, source) pairs, adding x_i where `own` is set.
- `bounds` writes sum_h A^h_ij (g^h_i . v^h_j) for every pair. It returns `count` sources for each
  row, with their attention weights: the first token, the row's own, and those with the largest
  positive bounds. -1 fills the rest, since a bound that is not positive means a score of zero.

The Triton kernels in `cuda` write straight into the matrix instead, so that the host never waits.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec

import torch
from torch import Tensor

from flow_attrib.attention import Attention
from flow_attrib.kernels import blocked, cpu, cpu_attention, cpu_products, cpu_shares
from flow_attrib.layer import Layer
from flow_attrib.simd import LANES


@dataclass(frozen=True)
class Kernels:
    project: Callable[[Layer, slice | Tensor, Tensor], Tensor]
    block: Callable[[Tensor, Tensor, Tensor], Tensor]
    entries: Callable[..., Tensor]
    bounds: Callable[[Layer, Tensor, Tensor, int], tuple[Tensor, Tensor]]


BLOCKED = Kernels(blocked.project, blocked.block, blocked.entries, blocked.bounds)


def kernels_for(device: torch.device) -> Kernels:
    """numba on the CPU, and blocked torch elsewhere."""
    if device.type == "cpu":
        return Kernels(cpu_products.project, cpu.block, cpu.entries, cpu_products.bounds)
    return BLOCKED


def attention_output(attention: Attention) -> Tensor:
    """`attention.output()`, from the CPU kernel where that has enough rows to fill its lanes."""
    query = attention.query
    unusual = attention.softcap is not None or (attention.window and attention.forgotten)
    if not query.is_cpu or unusual or query.shape[1] < LANES // 2:
        return attention.output()
    return cpu_attention.attend(attention).to(query.dtype)


def head_shares(attention: Attention, context: range, same: Tensor) -> Tensor:
    """[row, head, 4]: four summaries of each head's attention on the context.

    They are its sum, its peak, and its sums on the copies of the row's own token and of the next
    row's. `same` lists those copies as (row, position) columns, in order.
    """
    if attention.query.is_cpu and attention.softcap is None:
        return cpu_shares.shares(attention, context, same)
    return blocked.shares(attention, context, same)


@cache
def runs_triton(device: torch.device) -> bool:
    """Whether Triton is installed and the device is an NVIDIA card with TF32: Ampere or later."""
    if device.type != "cuda" or torch.version.hip or not find_spec("triton"):
        return False
    return torch.cuda.get_device_capability(device) >= (8, 0)
