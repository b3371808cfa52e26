"""The slow twin of every kernel: the paper's formula as written, T x T x d tensor and all.

a_ij = [i = j] x_i + sum_h A^h_ij W_O^h v^h_j
s_ij = max(0, sum_k (|y_ik| - |y_ik - a_ijk|))
"""

import torch
from jaxtyping import Float
from torch import Tensor

from flow_attrib.layer import Layer


def shares(layer: Layer) -> Float[Tensor, "row source width"]:
    """a_ij: what token j adds to token i's residual stream."""
    weights = layer.weights(slice(0, len(layer.y)))
    value = layer.attention.value.float()
    value = value.repeat_interleave(len(weights) // len(value), 0)
    a = torch.einsum("hij,hjk->ijk", weights, value @ layer.output)
    rows = torch.arange(len(a))
    a[rows, rows + layer.attention.start] += layer.x
    return a


def scores(layer: Layer) -> Float[Tensor, "row source"]:
    """s_ij before it is cut at zero: how much of y_i's L1 norm goes when a_ij is taken away."""
    y = layer.y[:, None]
    return (y.abs() - (y - shares(layer)).abs()).sum(-1)
