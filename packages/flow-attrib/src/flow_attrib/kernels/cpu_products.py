"""CPU kernels for products over the head size, which is too short for BLAS to do well."""

import math

import numba
import numpy as np
import torch
from jaxtyping import Float, Int
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import pad

from flow_attrib.kernels import blocked
from flow_attrib.kernels.tile import TILE, Floats, dots, threads
from flow_attrib.layer import Layer
from flow_attrib.simd import LANES, exp2, larger, load, splat, store

# Weights never fall below 2 to this power, because arithmetic on denormal numbers is slow.
_FLOOR = -60.0
_WORTH_PANELS = 64  # fewer tokens don't repay the copying of W_O into panels


def project(
    layer: Layer, columns: slice | Tensor, out: Float[Tensor, "column head padded"]
) -> Float[Tensor, "column head padded"]:
    """See `flow_attrib.kernels`."""
    if len(out) < _WORTH_PANELS:
        return blocked.project(layer, columns, out)
    threads()
    _project(_tiled(layer.attention.value[:, columns]), layer.output_panels.numpy(), out.numpy())
    return out


def bounds(
    layer: Layer, g: Float[Tensor, "row head size"], out: Float[Tensor, "row source"], count: int
) -> tuple[Int[Tensor, "row count"], Float[Tensor, "row count head"]]:
    """See `flow_attrib.kernels`."""
    attention = layer.attention
    if attention.softcap is not None:
        return blocked.bounds(layer, g, out, count)
    query = attention.query.transpose(0, 1).float() * (attention.scaling / math.log(2))
    scale = torch.ones(len(g)) if layer.scale is None else layer.scale
    chosen, weights = torch.full((len(g), count), -1), torch.zeros(len(g), count, g.shape[1])
    keys, values = _tiled(attention.key), _tiled(attention.value)
    queries, gs, scales = (part.contiguous().numpy() for part in (query, g, scale))
    results = out.numpy(), chosen.numpy(), weights.numpy()
    window = attention.window or out.shape[1]
    _bounds(keys, values, queries, gs, scales, *results, window, threads())
    return chosen, weights


def _tiled(vectors: Float[Tensor, "group token size"]) -> Floats:
    """With room for the last tile to run past the end."""
    return pad(vectors.float(), (0, 0, 0, TILE)).contiguous().numpy()


@numba.njit(parallel=True, cache=True, nogil=True)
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


@numba.njit(parallel=True, cache=True, nogil=True)
def _bounds(
    key: Floats,
    value: Floats,
    query: Floats,
    g: Floats,
    scale: Floats,
    out: Floats,
    chosen: NDArray[np.int64],
    chosen_weights: Floats,
    window: int,
    workers: int,
) -> None:
    """Sixteen rows at a time, one to a lane. Their attention weights never leave the cache."""
    (rows, heads, size), sources = query.shape, out.shape[1]
    for worker in numba.prange(workers):
        panel, factors = np.zeros((size, LANES), np.float32), np.zeros((heads, LANES), np.float32)
        weights = np.zeros((heads, sources + TILE, LANES), np.float32)
        bound = np.zeros((sources + TILE, LANES), np.float32)
        for i in range(worker * LANES, rows, workers * LANES):
            lanes, position = min(LANES, rows - i), sources - rows + i
            first, end = max(0, position - window + 1), position + lanes
            bound[first:end] = 0
            for h in range(heads):
                group, w = h // (heads // len(key)), weights[h]
                _transpose(query, i, lanes, h, panel)
                for j in range(first, end, TILE):
                    for n, logits in enumerate(dots(panel, 0, LANES, key[group], j)):
                        store(w, (j + n) * LANES, logits)
                _exponentiate(w, first, end, position, window, factors[h])
                for lane in range(lanes):
                    factors[h, lane] = scale[i + lane] / factors[h, lane]
                factor = load(factors, h * LANES)
                _transpose(g, i, lanes, h, panel)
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


@numba.njit(cache=True)
def _transpose(vectors: Floats, i: int, lanes: int, h: int, panel: Floats) -> None:
    for lane in range(lanes):
        for k in range(len(panel)):
            panel[k, lane] = vectors[i + lane, h, k]


@numba.njit(cache=True)
def _exponentiate(
    w: Floats, first: int, end: int, position: int, window: int, sums: Floats
) -> None:
    """Base-2 logits to unnormalised weights, in place. Lane n holds the row at `position` + n."""
    for lane in range(end - position):
        w[first : max(first, position + lane - window + 1), lane] = -np.inf
        w[position + lane + 1 : end, lane] = -np.inf
    peak, total = splat(-np.inf), splat(0.0)
    for j in range(first, end):
        peak = larger(load(w, j * LANES), peak)
    for j in range(first, end):
        weight = exp2(larger(load(w, j * LANES) - peak, splat(_FLOOR)))
        store(w, j * LANES, weight)
        total = total + weight
    store(sums, 0, total)


@numba.njit(cache=True)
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
