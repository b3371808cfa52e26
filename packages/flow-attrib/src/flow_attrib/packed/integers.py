"""Matrix products in 16-bit integers, which a CPU multiplies twice as fast as float32.

Each run of `BLOCK` numbers, in a row of the input or of the weights, has a scale of its own. It is
chosen so that the run's length as a vector is under 2^15.5. By the Cauchy-Schwarz inequality, the
dot product of two runs then always fits in an int32.
"""

from typing import Any

import numba
import numpy as np
from numpy.typing import NDArray

from flow_attrib.simd import (
    LANES,
    add_pair_products,
    as_floats,
    load,
    prefetch,
    splat,
    store,
    zero_sums,
)
from flow_attrib.tile import TILE, Floats

BLOCK = 128
LONGEST = 46_300  # a little under 2^15.5, as rounding can lengthen a run
_LARGEST = 32_767
_CACHED_BYTES = 160_000  # of input rows, which stay in cache while the weights stream past

Pairs = NDArray[np.int32]  # two int16 in each


@numba.njit(cache=True, nogil=True, fastmath={"reassoc", "contract"}, error_model="numpy")
def _round_row(row: Floats, integers: NDArray[np.int16], scales: Floats) -> None:
    for block in range(len(scales)):
        run, out = row[block * BLOCK : (block + 1) * BLOCK], integers[block * BLOCK :]
        bits, squares, peak = run.view(np.int32), np.float32(0), np.int32(0)
        for k in range(len(run)):
            squares += run[k] * run[k]
            peak = max(peak, np.int32(bits[k] & 0x7FFFFFFF))  # magnitudes sort as their bits do
        scale = np.float32(
            max(np.sqrt(squares) / LONGEST, np.int32(peak).view(np.float32) / _LARGEST)
        )
        # A run that is not finite stays zero, and its scale makes the product NaN.
        scales[block] = scale if np.isfinite(squares) else np.nan
        if scales[block] > 1e-30:
            factor = np.float32(1) / scale
            for k in range(len(run)):
                out[k] = np.int32(np.rint(run[k] * factor))


@numba.njit(parallel=True, cache=True, nogil=True)
def rounded(rows: Floats, multiple: int) -> tuple[Pairs, Floats]:
    """Rows as pairs of int16, and each run's scale. Rows of zeros fill up to a `multiple`."""
    count, width = rows.shape
    height = -(-count // multiple) * multiple
    pairs = np.empty((height, -(-width // 2)), np.int32)
    scales = np.empty((height, -(-width // BLOCK)), np.float32)
    for i in numba.prange(height):
        pairs[i], scales[i] = 0, 0
        if i < count:
            _round_row(rows[i], pairs[i].view(np.int16), scales[i])
    return pairs, scales


@numba.njit(inline="always")
def pair_dots(panel: Pairs, x: Pairs, i: int, first: int, end: int, ahead: int, stride: int) -> Any:
    """Rows i to i + TILE against each lane of a [pair, lane] panel, over pairs `first` to `end`.

    Each step also prefetches the panel's memory at `ahead`, which moves on by `stride`.
    """
    x0, x1, x2, x3, x4, x5 = x[i], x[i + 1], x[i + 2], x[i + 3], x[i + 4], x[i + 5]
    s0 = s1 = s2 = s3 = s4 = s5 = zero_sums()
    for k in range(np.uint64(first), np.uint64(end)):  # unsigned, so never counted from the end
        at = np.int64(k) * LANES
        prefetch(panel, ahead + np.int64(k) * stride)
        s0 = add_pair_products(s0, panel, at, x0[k])
        s1 = add_pair_products(s1, panel, at, x1[k])
        s2 = add_pair_products(s2, panel, at, x2[k])
        s3 = add_pair_products(s3, panel, at, x3[k])
        s4 = add_pair_products(s4, panel, at, x4[k])
        s5 = add_pair_products(s5, panel, at, x5[k])
    return as_floats(s0), as_floats(s1), as_floats(s2), as_floats(s3), as_floats(s4), as_floats(s5)


@numba.njit(cache=True, nogil=True)
def _tile(
    x: Pairs,
    x_scales: Floats,
    i: int,
    panel: Pairs,
    scales: Floats,
    out: Floats,
    ahead: int,
    stride: int,
) -> None:
    """Add the products of rows i to i + TILE with one panel's LANES outputs to `out`."""
    for block in range(len(scales)):
        first, end = block * BLOCK // 2, min((block + 1) * BLOCK // 2, len(panel))
        sums, scale = pair_dots(panel, x, i, first, end, ahead, stride), load(scales, block * LANES)
        for n in range(TILE):
            both = scale * splat(x_scales[i + n, block])
            store(out, n * LANES, load(out, n * LANES) + sums[n] * both)


@numba.njit(parallel=True, cache=True, nogil=True)
def product(
    rows: Floats, panels: Pairs, scales: Floats, bias: Floats, out: Floats, workers: int
) -> None:
    """out = rows W^T + bias.

    W is in `panels`, [panel, pair, lane], and its runs' scales in `scales`, [panel, run, lane].
    """
    x, x_scales = rounded(rows, TILE)
    (count, width), size = out.shape, panels[0].size
    chunks = max(1, -(-4 * x.size // _CACHED_BYTES))
    step = max(1, -(-len(x) // (chunks * TILE))) * TILE
    for worker in numba.prange(workers):
        sums = np.empty((TILE, LANES), np.float32)
        own = len(panels) * worker // workers, len(panels) * (worker + 1) // workers
        for first in range(0, count, step):
            end = min(first + step, count)
            # The tiles share the fetching of the next panel, so that none waits for memory.
            stride = -(-LANES // -(-(end - first) // TILE))
            for p in range(own[0], own[1]):
                for i in range(first, end, TILE):
                    for n in range(TILE):
                        store(sums, n * LANES, load(bias, p * LANES))
                    ahead = size + min((i - first) // TILE * stride, LANES - stride) * x.shape[1]
                    _tile(x, x_scales, i, panels[p], scales[p], sums, ahead, stride)
                    for n in range(min(TILE, count - i)):
                        store(out, (i + n) * width + p * LANES, load(sums, n * LANES))
