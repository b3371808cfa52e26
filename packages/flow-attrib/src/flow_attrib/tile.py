"""What the CPU kernels share: a product that stays in registers."""

from typing import Any

import numba
import numpy as np
from jaxtyping import Float
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import pad

from flow_attrib.compiling import compiled
from flow_attrib.simd import LANES, load, splat

TILE = 6  # its sums fill 12 of AVX2's 16 registers
Floats = NDArray[np.float32]


def tiled(heads: Float[Tensor, "group token size"]) -> Floats:
    """With room for the last tile to run past the end."""
    return pad(heads.float(), (0, 0, 0, TILE)).contiguous().numpy()


@compiled
def lanes_of(vectors: Floats, i: int, count: int) -> Floats:
    """`count` of one head's vectors from the ith on, one to a lane."""
    panel = np.zeros((vectors.shape[1], LANES), np.float32)
    for lane in range(count):
        for k in range(len(panel)):
            panel[k, lane] = vectors[i + lane, k]
    return panel


@numba.njit(inline="always")
def dots(lanes: Floats, at: int, stride: int, rows: Floats, i: int) -> Any:
    """sum_k rows[i + n, k] * (the vector at flat index `at + k * stride`), for each n < TILE."""
    d0 = d1 = d2 = d3 = d4 = d5 = splat(0.0)
    for k in range(rows.shape[1]):
        vector = load(lanes, at + k * stride)
        d0 = d0 + splat(rows[i, k]) * vector
        d1 = d1 + splat(rows[i + 1, k]) * vector
        d2 = d2 + splat(rows[i + 2, k]) * vector
        d3 = d3 + splat(rows[i + 3, k]) * vector
        d4 = d4 + splat(rows[i + 4, k]) * vector
        d5 = d5 + splat(rows[i + 5, k]) * vector
    return d0, d1, d2, d3, d4, d5
