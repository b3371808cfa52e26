"""Fused CPU kernels: each share a_ij is formed in registers and reduced at once."""

from typing import Any

import numba
import numpy as np
import torch
from jaxtyping import Bool, Float, Int
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import pad

from flow_attrib.kernels.simd import LANES, load, magnitude, splat, total

# Rows that share each load of a projected value: four sums of 16 lanes fill half of AVX2's registers.
_TILE = 4
Floats = NDArray[np.float32]


def block(
    weights: Float[Tensor, "head row source"],
    projected: Float[Tensor, "source head padded"],
    y: Float[Tensor, "row width"],
) -> Float[Tensor, "row source"]:
    """Scores of the last `row` tokens against every source; see `flow_attrib.kernels`."""
    _, rows, sources = weights.shape
    y = pad(y, (0, -y.shape[1] % LANES, 0, -rows % _TILE))
    scores = torch.zeros(len(y), sources)
    _block(weights.numpy(), projected.numpy(), y.numpy(), scores.numpy(), _threads())
    return scores[:rows]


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
    _threads()
    return torch.from_numpy(_entries(*arrays))


def _threads() -> int:
    """Give numba the thread count that the user gave torch."""
    wanted = torch.get_num_threads()
    threads: int = min(wanted, vars(numba.config)["NUMBA_NUM_THREADS"])
    numba.set_num_threads(threads)
    # numba's first start sets the OpenMP thread count that it shares with torch.
    if torch.get_num_threads() != wanted:
        torch.set_num_threads(wanted)
    return threads


@numba.njit(inline="always")
def _loss(y: Any, share: Any) -> Any:
    return magnitude(y) - magnitude(y - share)


@numba.njit(parallel=True, cache=True, nogil=True)
def _block(weights: Floats, projected: Floats, y: Floats, scores: Floats, threads: int) -> None:
    heads, rows, sources = weights.shape
    padded, width = projected.shape[2], y.shape[1]
    values, stream = projected.ravel(), y.ravel()
    for thread in numba.prange(threads):
        w = np.zeros((heads, _TILE), np.float32)
        # Later sources are seen by fewer rows, so threads take them in turn to stay level.
        for j in range(thread, sources, threads):
            first = max(0, j - (sources - rows))
            for i in range(first - first % _TILE, rows, _TILE):
                for h in range(heads):
                    for row in range(min(_TILE, rows - i)):
                        w[h, row] = weights[h, i + row, j]
                s0 = s1 = s2 = s3 = splat(0.0)
                for k in range(0, width, LANES):
                    a0 = a1 = a2 = a3 = splat(0.0)
                    for h in range(heads):
                        value = load(values, (j * heads + h) * padded + k)
                        a0 = a0 + splat(w[h, 0]) * value
                        a1 = a1 + splat(w[h, 1]) * value
                        a2 = a2 + splat(w[h, 2]) * value
                        a3 = a3 + splat(w[h, 3]) * value
                    s0 = s0 + _loss(load(stream, i * width + k), a0)
                    s1 = s1 + _loss(load(stream, (i + 1) * width + k), a1)
                    s2 = s2 + _loss(load(stream, (i + 2) * width + k), a2)
                    s3 = s3 + _loss(load(stream, (i + 3) * width + k), a3)
                scores[i, j], scores[i + 1, j] = total(s0), total(s1)
                scores[i + 2, j], scores[i + 3, j] = total(s2), total(s3)


@numba.njit(parallel=True, cache=True, nogil=True)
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
    values, before, after = projected.ravel(), x.ravel(), y.ravel()
    scores = np.empty(pairs, np.float32)
    for pair in numba.prange(pairs):
        i, j = rows[pair], sources[pair]
        score = splat(0.0)
        for k in range(0, width, LANES):
            share = load(before, i * width + k) if own[pair] else splat(0.0)
            for h in range(heads):
                share = share + splat(weights[pair, h]) * load(values, (j * heads + h) * padded + k)
            score = score + _loss(load(after, i * width + k), share)
        scores[pair] = total(score)
    return scores
