"""CPU kernels for products over the head size, which is too short for BLAS to do well."""

import numba
import numpy as np
import torch
from jaxtyping import Float, Int
from numpy.typing import NDArray
from torch import Tensor

from flow_attrib.compiling import compiled, in_parallel, threads
from flow_attrib.kernels import blocked
from flow_attrib.kernels.cpu_attention import queries_and_keys, weigh
from flow_attrib.layer import Layer
from flow_attrib.simd import LANES, load, store
from flow_attrib.tile import TILE, Floats, dots, lanes_of, tiled

_WORTH_PANELS = 64  # fewer tokens don't repay the copying of W_O into panels


def project(
    layer: Layer, columns: slice | Tensor, out: Float[Tensor, "column head padded"]
) -> Float[Tensor, "column head padded"]:
    """See `flow_attrib.kernels`."""
    if len(out) < _WORTH_PANELS:
        return blocked.project(layer, columns, out)
    _project(tiled(layer.attention.value[:, columns]), layer.output_panels.numpy(), out.numpy())
    return out


def bounds(
    layer: Layer, g: Float[Tensor, "row head size"], out: Float[Tensor, "row source"], count: int
) -> tuple[Int[Tensor, "row count"], Float[Tensor, "row count head"]]:
    """See `flow_attrib.kernels`."""
    attention = layer.attention
    if attention.softcap is not None:
        return blocked.bounds(layer, g, out, count)
    scale = (
        torch.ones(len(g), dtype=torch.float32) if layer.scale is None else layer.scale.contiguous()
    )
    chosen = torch.full((len(g), count), -1)
    weights = torch.zeros(len(g), count, g.shape[1], dtype=torch.float32)
    window, workers = attention.window or out.shape[1], threads()
    gs, values = tiled(g.transpose(0, 1)), tiled(attention.value)
    results = out.numpy(), chosen.numpy(), weights.numpy()
    _bounds(*queries_and_keys(attention), gs, values, scale.numpy(), *results, window, workers)
    return chosen, weights


@in_parallel
def _project(value: Floats, panels: Floats, out: Floats) -> None:
    heads, count, size, _ = panels.shape
    sources, _, padded = out.shape
    for task in numba.prange(heads * -(-sources // TILE)):
        h, first = divmod(np.int64(task), -(-sources // TILE))
        j, group = first * TILE, h // (heads // len(value))
        for panel in range(count):
            tile = dots(panels, (h * count + panel) * size * LANES, LANES, value[group], j)
            for n in range(min(TILE, sources - j)):
                store(out, ((j + n) * heads + h) * padded + panel * LANES, tile[n])


@in_parallel
def _bounds(
    query: Floats,
    key: Floats,
    g: Floats,
    value: Floats,
    scale: Floats,
    out: Floats,
    chosen: NDArray[np.int64],
    chosen_weights: Floats,
    window: int,
    workers: int,
) -> None:
    """Sixteen rows at a time, one to a lane. Their attention weights never leave the cache."""
    (rows, sources), heads = out.shape, len(query)
    for worker in numba.prange(workers):
        factors = np.zeros((heads, LANES), np.float32)
        weights = np.zeros((heads, sources + TILE, LANES), np.float32)
        bound = np.zeros((sources + TILE, LANES), np.float32)
        for i in range(worker * LANES, rows, workers * LANES):
            lanes, position = min(LANES, rows - i), sources - rows + i
            first, end = max(0, position - window + 1), position + lanes
            bound[first:end] = 0
            for h in range(heads):
                group, w = h // (heads // len(key)), weights[h]
                panel = lanes_of(query[h], i, lanes)
                weigh(panel, key[group], position, end, window, w, factors[h])
                for lane in range(lanes):
                    factors[h, lane] = scale[i + lane] / factors[h, lane]
                factor = load(factors, h * LANES)
                panel = lanes_of(g[h], i, lanes)
                for j in range(first, end, TILE):
                    for n, dot in enumerate(dots(panel, 0, LANES, value[group], j)):
                        at = (j + n) * LANES
                        store(bound, at, load(bound, at) + load(w, at) * factor * dot)
            for lane in range(lanes):
                row, seen = i + lane, max(0, position + lane - window + 1)
                for j in range(seen, position + lane + 1):
                    out[row, j] = bound[j, lane]
                _choose(out[row, : position + lane + 1], chosen[row])
                for slot, j in enumerate(chosen[row]):
                    for h in range(heads if j >= seen else 0):
                        chosen_weights[row, slot, h] = weights[h, j, lane] * factors[h, lane]


@compiled
def _choose(bound: Floats, chosen: NDArray[np.int64]) -> None:
    """The last source, the first, and then the largest positive bounds in falling order."""
    own, last = len(bound) - 1, len(chosen) - 1
    chosen[0], chosen[1] = own, 0 if own else -1
    least = np.float32(0)
    for j in range(1, own):
        if bound[j] > least:
            slot = last
            while slot > 2 and (chosen[slot - 1] < 0 or bound[chosen[slot - 1]] < bound[j]):
                chosen[slot] = chosen[slot - 1]
                slot -= 1
            chosen[slot] = j
            least = bound[chosen[last]] if chosen[last] >= 0 else least
