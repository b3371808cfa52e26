"""Dot products of heads' vectors, as of queries with keys: in float32, or in 16-bit integers."""

from typing import Any, NamedTuple

import numba
import numpy as np
from jaxtyping import Float
from numba.extending import overload
from torch import Tensor
from torch.nn.functional import pad

from flow_attrib.compiling import compiled
from flow_attrib.packed.integers import BLOCK, rounded
from flow_attrib.simd import LANES, load, pair_dots, splat
from flow_attrib.tile import TILE, Floats, dots

_pair_dots = pair_dots(TILE, 1)


class Vectors(NamedTuple):
    """`numbers` is [head, token, size] of float32, or of pairs of int16 that `scales` multiply."""

    numbers: np.ndarray
    scales: Floats  # [head, token]


def vectors(heads: Float[Tensor, "head token size"], packed: bool) -> Vectors:
    numbers = tiled(heads)
    if not packed or heads.shape[2] > BLOCK:
        return Vectors(numbers, np.ones(numbers.shape[:2], np.float32))
    pairs, scales = rounded(numbers.reshape(-1, heads.shape[2]), 1)
    return Vectors(pairs.reshape(*numbers.shape[:2], -1), scales.reshape(numbers.shape[:2]))


def tiled(heads: Float[Tensor, "group token size"]) -> Floats:
    """With room for the last tile to run past the end."""
    return pad(heads.float(), (0, 0, 0, TILE)).contiguous().numpy()


@compiled
def lanes_of(numbers: np.ndarray, scales: Floats, i: int, count: int) -> tuple[np.ndarray, Floats]:
    """`count` of one head's vectors from the ith on, one to a lane, and their scales."""
    panel, factors = np.zeros((numbers.shape[1], LANES), numbers.dtype), np.zeros(LANES, np.float32)
    for lane in range(count):
        factors[lane] = scales[i + lane]
        for k in range(len(panel)):
            panel[k, lane] = numbers[i + lane, k]
    return panel, factors


def products(
    panel: np.ndarray, factors: Floats, numbers: np.ndarray, scales: Floats, j: int
) -> Any:
    """Each lane of a panel times each of one head's vectors j to j + TILE. Only for kernels."""


@overload(products, inline="always", strict=False)
def _products(panel: Any, factors: Any, numbers: Any, scales: Any, j: Any) -> Any:
    def in_floats(panel: Any, factors: Any, numbers: Any, scales: Any, j: Any) -> Any:
        return dots(panel, 0, LANES, numbers, j)

    def in_integers(panel: Any, factors: Any, numbers: Any, scales: Any, j: Any) -> Any:
        sums, own = _pair_dots(panel, 0, numbers, j, 0, len(panel), 0, 0), load(factors, 0)
        return (
            sums[0] * (own * splat(scales[j])),
            sums[1] * (own * splat(scales[j + 1])),
            sums[2] * (own * splat(scales[j + 2])),
            sums[3] * (own * splat(scales[j + 3])),
            sums[4] * (own * splat(scales[j + 4])),
            sums[5] * (own * splat(scales[j + 5])),
        )

    return in_floats if numbers.dtype == numba.float32 else in_integers
