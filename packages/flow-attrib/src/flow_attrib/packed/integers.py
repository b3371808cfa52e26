"""Matrix products in 16-bit integers, which a CPU multiplies twice as fast as float32.

Each run of `BLOCK` numbers, in a row of the input or of the weights, has a scale of its own. It is
chosen so that the run's length as a vector is under 2^15.5. By the Cauchy-Schwarz inequality, the
dot product of two runs then always fits in an int32.
"""

from functools import partial

import numba
import numpy as np
from numpy.typing import NDArray

from flow_attrib.compiling import compiled, in_parallel
from flow_attrib.simd import HAS_VNNI, LANES, load, pair_dots, splat, store
from flow_attrib.tile import TILE, Floats

BLOCK = 128
LONGEST = 46_300  # a little under 2^15.5, as rounding can lengthen a run
_LARGEST = 32_767
_CACHED_BYTES = 160_000  # of input rows, which stay in cache while the weights stream past
# Panels that are multiplied together. AVX-512 has the registers, and Intel's needs that many sums
# under way to be busy.
ABREAST = 4 if HAS_VNNI else 1
_dots = pair_dots(TILE, ABREAST)

Pairs = NDArray[np.int32]  # two int16 in each


@partial(compiled, fastmath={"reassoc", "contract"}, error_model="numpy")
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


@in_parallel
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


@in_parallel
def in_panels(weight: Floats) -> tuple[Pairs, Floats]:
    """Rounded weights and their scales, as `product` takes them."""
    count, width = weight.shape
    height = -(-count // (LANES * ABREAST)) * ABREAST
    panels = np.empty((height, -(-width // 2), LANES), np.int32)
    scales = np.empty((height, -(-width // BLOCK), LANES), np.float32)
    for p in numba.prange(height):
        pairs = np.zeros((LANES, panels.shape[1]), np.int32)
        own = np.zeros((LANES, scales.shape[1]), np.float32)
        for lane in range(min(LANES, count - p * LANES)):
            _round_row(weight[p * LANES + lane], pairs[lane].view(np.int16), own[lane])
        for lane in range(LANES):
            for k in range(panels.shape[1]):
                panels[p, k, lane] = pairs[lane, k]
            for k in range(scales.shape[1]):
                scales[p, k, lane] = own[lane, k]
    return panels, scales


@compiled
def _tile(
    x: Pairs,
    x_scales: Floats,
    i: int,
    panels: Pairs,
    scales: Floats,
    out: Floats,
    ahead: int,
    stride: int,
) -> None:
    """Add the products of rows i to i + TILE with ABREAST panels to `out`, [panel, row, lane]."""
    pairs, blocks = panels.shape[1], scales.shape[1]
    for block in range(blocks):
        first, end = block * BLOCK // 2, min((block + 1) * BLOCK // 2, pairs)
        sums = _dots(panels, pairs * LANES, x, i, first, end, ahead, stride)
        for p in range(ABREAST):
            scale = load(scales, (p * blocks + block) * LANES)
            for n in range(TILE):
                at, both = p * TILE + n, scale * splat(x_scales[i + n, block])
                store(out, at * LANES, load(out, at * LANES) + sums[at] * both)


@in_parallel
def product(
    x: Pairs,
    x_scales: Floats,
    panels: Pairs,
    scales: Floats,
    bias: Floats,
    out: Floats,
    workers: int,
) -> None:
    """out = x W^T + bias, where `x` is rounded to a multiple of TILE rows.

    W is in `panels`, [panel, pair, lane], and its runs' scales in `scales`, [panel, run, lane].
    The number of panels is a multiple of ABREAST.
    """
    (count, width), size, groups = out.shape, panels[:ABREAST].size, len(panels) // ABREAST
    chunks = max(1, -(-4 * x.size // _CACHED_BYTES))
    step = max(1, -(-len(x) // (chunks * TILE))) * TILE
    for worker in numba.prange(workers):
        sums = np.empty((ABREAST, TILE, LANES), np.float32)
        own = groups * worker // workers, groups * (worker + 1) // workers
        for first in range(0, count, step):
            end = min(first + step, count)
            # The tiles share the fetching of the next panels, so that none waits for memory.
            stride = -(-LANES // -(-(end - first) // TILE))
            for p in range(own[0] * ABREAST, own[1] * ABREAST, ABREAST):
                some, their_scales = panels[p : p + ABREAST], scales[p : p + ABREAST]
                for i in range(first, end, TILE):
                    for at in range(ABREAST * TILE):
                        store(sums, at * LANES, load(bias, (p + at // TILE) * LANES))
                    ahead = size + min((i - first) // TILE * stride, LANES - stride) * x.shape[1]
                    _tile(x, x_scales, i, some, their_scales, sums, ahead, stride)
                    for n in range(min(TILE, count - i)):
                        for q in range(ABREAST):
                            done = load(sums, (q * TILE + n) * LANES)
                            store(out, (i + n) * width + (p + q) * LANES, done)
