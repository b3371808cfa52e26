"""Where each head's attention goes, without the weights ever leaving the processor's cache."""

import numba
import numpy as np
import torch
from jaxtyping import Float, Int
from numpy.typing import NDArray
from torch import Tensor

from flow_attrib.attention import Attention
from flow_attrib.compiling import in_parallel, threads
from flow_attrib.kernels.cpu_attention import queries_and_keys, weigh
from flow_attrib.simd import LANES, larger, load, splat, store
from flow_attrib.tile import TILE, Floats, lanes_of


def shares(
    attention: Attention, context: range, same: Int[Tensor, "2 pair"]
) -> Float[Tensor, "row head 4"]:
    """See `flow_attrib.kernels.head_shares`."""
    heads, rows, _ = attention.query.shape
    out = torch.zeros(rows, heads, 4, dtype=torch.float32)
    window = attention.window or attention.key.shape[1]
    starts = torch.searchsorted(same[0].contiguous(), torch.arange(rows + 2)).numpy()
    where = context.start, context.stop, starts, same[1].contiguous().numpy()
    query, key = queries_and_keys(attention)
    _shares(query, key, *where, out.numpy(), attention.start, window, threads())
    return out


@in_parallel
def _shares(
    query: Floats,
    key: Floats,
    low: int,
    high: int,
    starts: NDArray[np.int64],
    twins: NDArray[np.int64],
    out: Floats,
    start: int,
    window: int,
    workers: int,
) -> None:
    """Row i's token is also at the positions `twins[starts[i] : starts[i + 1]]`."""
    rows, heads, _ = out.shape
    for worker in numba.prange(workers):
        w, sums = np.zeros((start + rows + TILE, LANES), np.float32), np.zeros(LANES, np.float32)
        found, tiles = np.zeros((2, LANES), np.float32), -(-rows // LANES)
        for task in range(worker, heads * tiles, workers):
            h, i = task // tiles, task % tiles * LANES
            lanes, position = min(LANES, rows - i), start + i
            first, end = max(0, position - window + 1), position + lanes
            group = h // (heads // len(key))
            weigh(lanes_of(query[h], i, lanes), key[group], position, end, window, w, sums)
            total = peak = splat(0.0)
            for j in range(max(first, low), min(end, high)):
                weight = load(w, j * LANES)
                total, peak = total + weight, larger(weight, peak)
            store(found, 0, total)
            store(found, LANES, peak)
            for lane in range(lanes):
                row, own = i + lane, out[i + lane, h]
                own[0], own[1] = found[0, lane], found[1, lane]
                for ahead in range(2):
                    for j in twins[starts[row + ahead] : starts[row + ahead + 1]]:
                        if first <= j < end:
                            own[2 + ahead] += w[j, lane]
                for k in range(4):
                    own[k] /= sums[lane]
