"""Causal attention on a CPU, sixteen rows at a time, one to a lane.

Unlike torch's fused kernel, it takes rows that follow a cached prefix, and a sliding window.
"""

import math

import numba
import numpy as np
import torch
from jaxtyping import Float
from torch import Tensor

from flow_attrib.attention import Attention
from flow_attrib.compiling import compiled, in_parallel, threads
from flow_attrib.simd import LANES, exp2, larger, load, splat, store
from flow_attrib.tile import TILE, Floats, dots, lanes_of, tiled

# Weights never fall below 2 to this power, because arithmetic on denormal numbers is slow.
_FLOOR = -60.0
_SOURCES_AT_ONCE = 256  # their weights stay in the nearest cache while all the values meet them


def attend(attention: Attention) -> Float[Tensor, "head row size"]:
    """Attention's output, in float32. It knows of no soft cap."""
    heads, rows, size = attention.query.shape
    out, workers = torch.empty(rows, heads, size, dtype=torch.float32), threads()
    window = attention.window or attention.key.shape[1]
    _attend(*queries_and_keys(attention), tiled(attention.value.mT), out.numpy(), window, workers)
    return out.transpose(0, 1)


def queries_and_keys(attention: Attention) -> tuple[Floats, Floats]:
    """Scaled so that their products are logits in base 2."""
    query = attention.query.float() * (attention.scaling / math.log(2))
    return tiled(query), tiled(attention.key)


@in_parallel
def _attend(
    query: Floats, key: Floats, value: Floats, out: Floats, window: int, workers: int
) -> None:
    """`value` is [group, size, token]."""
    (rows, heads, size), sources = out.shape, value.shape[2]
    for worker in numba.prange(workers):
        w, sums = np.zeros((sources + TILE, LANES), np.float32), np.zeros(LANES, np.float32)
        mixed, tiles = np.zeros((size + TILE, LANES), np.float32), -(-rows // LANES)
        for task in range(worker, heads * tiles, workers):
            h, i = task // tiles, task % tiles * LANES
            lanes, position = min(LANES, rows - i), sources - rows + i
            first, end = max(0, position - window + 1), position + lanes
            group = h // (heads // len(key))
            weigh(lanes_of(query[h], i, lanes), key[group], position, end, window, w, sums)
            mixed[:] = 0
            for j in range(first, end, _SOURCES_AT_ONCE):
                some = value[group, :, j : min(j + _SOURCES_AT_ONCE, end)]
                for k in range(0, size, TILE):
                    for n, dot in enumerate(dots(w, j * LANES, LANES, some, k)):
                        store(mixed, (k + n) * LANES, load(mixed, (k + n) * LANES) + dot)
            for lane in range(lanes):
                for k in range(size):
                    out[i + lane, h, k] = mixed[k, lane] / sums[lane]


@compiled
def weigh(
    panel: Floats, key: Floats, position: int, end: int, window: int, w: Floats, sums: Floats
) -> None:
    """Write unnormalised attention weights to `w`, and their totals to `sums`.

    Lane n of `panel` holds the query at `position` + n, and the last of them is at `end` - 1.
    """
    first = max(0, position - window + 1)
    for j in range(first, end, TILE):
        for n, logits in enumerate(dots(panel, 0, LANES, key, j)):
            store(w, (j + n) * LANES, logits)
    for lane in range(end - position):
        w[first : max(first, position + lane - window + 1), lane] = -np.inf
        w[position + lane + 1 : end, lane] = -np.inf
    peak, total = splat(-np.inf), splat(0.0)
    for j in range(first, end):
        peak = larger(load(w, j * LANES), peak)
    for j in range(first, end):
        # In this order `larger` passes a NaN on, so that an overflow in the model is noticed.
        weight = exp2(larger(splat(_FLOOR), load(w, j * LANES) - peak))
        store(w, j * LANES, weight)
        total = total + weight
    store(sums, 0, total)
