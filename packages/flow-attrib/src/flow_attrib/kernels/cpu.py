"""CPU kernels for exact scores: each share a_ij is formed in registers and reduced at once."""

from typing import Any

import numba
import numpy as np
import torch
from jaxtyping import Bool, Float, Int
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import pad

from flow_attrib.compiling import in_parallel, threads
from flow_attrib.simd import LANES, load, magnitude, splat, store, total
from flow_attrib.tile import TILE, Floats, dots


def block(
    weights: Float[Tensor, "head row source"],
    projected: Float[Tensor, "source head padded"],
    y: Float[Tensor, "row width"],
) -> Float[Tensor, "row source"]:
    """Scores of the last `row` tokens against every source; see `flow_attrib.kernels`."""
    _, rows, sources = weights.shape
    # y is read one vector of every row at a time, so store it in that order.
    y = pad(y, (0, -y.shape[1] % LANES, 0, -rows % TILE)).unflatten(1, (-1, LANES)).transpose(0, 1)
    scores = torch.zeros(rows, sources, dtype=torch.float32)
    _block(weights.numpy(), projected.numpy(), y.contiguous().numpy(), scores.numpy(), threads())
    return scores


def entries(
    weights: Float[Tensor, "pair head"],
    projected: Float[Tensor, "source head padded"],
    rows: Int[Tensor, " pair"],
    sources: Int[Tensor, " pair"],
    own: Bool[Tensor, " pair"],
    x: Float[Tensor, "row width"],
    y: Float[Tensor, "row width"],
) -> Float[Tensor, " pair"]:
    """Scores of chosen pairs; see `flow_attrib.kernels`."""
    if extra := -y.shape[1] % LANES:
        x, y = pad(x, (0, extra)), pad(y, (0, extra))
    arrays = [part.contiguous().numpy() for part in (weights, projected, rows, sources, own, x, y)]
    return torch.from_numpy(_entries(*arrays))


@numba.njit(inline="always")
def _loss(y: Any, share: Any) -> Any:
    return magnitude(y) - magnitude(y - share)


@numba.njit(inline="always")
def _add_loss(sums: Floats, i: int, y: Floats, at: int, share: Any) -> None:
    store(sums, i * LANES, load(sums, i * LANES) + _loss(load(y, at), share))


@in_parallel
def _block(weights: Floats, projected: Floats, y: Floats, scores: Floats, workers: int) -> None:
    heads, rows, sources = weights.shape
    padded, (panels, height, _) = projected.shape[2], y.shape
    for worker in numba.prange(workers):
        w, sums = np.zeros((height, heads), np.float32), np.zeros((height, LANES), np.float32)
        # Later sources are seen by fewer rows, so workers take them in turn to stay level.
        for j in range(worker, sources, workers):
            first = max(0, j - (sources - rows)) // TILE * TILE
            for i in range(first, rows):
                store(sums, i * LANES, splat(0.0))
                for h in range(heads):
                    w[i, h] = weights[h, i, j]
            for panel in range(panels):
                for i in range(first, rows, TILE):
                    a = dots(projected, j * heads * padded + panel * LANES, padded, w, i)
                    at = (panel * height + i) * LANES
                    _add_loss(sums, i, y, at, a[0])
                    _add_loss(sums, i + 1, y, at + LANES, a[1])
                    _add_loss(sums, i + 2, y, at + 2 * LANES, a[2])
                    _add_loss(sums, i + 3, y, at + 3 * LANES, a[3])
                    _add_loss(sums, i + 4, y, at + 4 * LANES, a[4])
                    _add_loss(sums, i + 5, y, at + 5 * LANES, a[5])
            for i in range(first, rows):
                scores[i, j] = total(load(sums, i * LANES))


@in_parallel
def _entries(
    weights: Floats,
    projected: Floats,
    rows: NDArray[np.int64],
    sources: NDArray[np.int64],
    own: NDArray[np.bool_],
    x: Floats,
    y: Floats,
) -> Floats:
    pairs, heads = weights.shape
    padded, width = projected.shape[2], y.shape[1]
    scores = np.empty(pairs, np.float32)
    for pair in numba.prange(pairs):
        i, j = rows[pair], sources[pair]
        score = splat(0.0)
        for k in range(0, width, LANES):
            share = load(x, i * width + k) if own[pair] else splat(0.0)
            for h in range(heads):
                share = share + splat(weights[pair, h]) * load(
                    projected, (j * heads + h) * padded + k
                )
            score = score + _loss(load(y, i * width + k), share)
        scores[pair] = total(score)
    return scores
