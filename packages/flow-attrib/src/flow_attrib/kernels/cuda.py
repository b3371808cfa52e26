"""The exact form as a Triton kernel: one program for each source and tile of rows."""

from typing import Any

import torch
import triton
import triton.language as tl
from jaxtyping import Float
from torch import Tensor

_ROWS, _LANES = 32, 64


def block(
    weights: Float[Tensor, "head row source"],
    projected: Float[Tensor, "source head padded"],
    y: Float[Tensor, "row width"],
) -> Float[Tensor, "row source"]:
    """Scores of the last `row` tokens against every source; see `flow_attrib.kernels`."""
    heads, rows, sources = weights.shape
    scores = weights.new_zeros(rows, sources)
    arrays = weights.contiguous(), projected, y.contiguous(), scores
    sizes = heads, rows, sources, y.shape[1], projected.shape[2]
    # tl.dot needs each side to be a power of two, and at least 16.
    tile = max(16, triton.next_power_of_2(heads)), _ROWS, _LANES
    with torch.cuda.device_of(scores):
        _block[sources, triton.cdiv(rows, _ROWS)](*arrays, *sizes, *tile)
    return scores


@triton.jit  # type: ignore[untyped-decorator]
def _block(
    weights: Any,
    projected: Any,
    y: Any,
    scores: Any,
    heads: int,
    rows: int,
    sources: int,
    width: tl.constexpr,
    padded: int,
    tile_heads: tl.constexpr,
    tile_rows: tl.constexpr,
    lanes: tl.constexpr,
) -> None:
    j = tl.program_id(0).to(tl.int64)
    first = tl.program_id(1) * tile_rows
    if j < sources - rows + first + tile_rows:
        i, h = first + tl.arange(0, tile_rows), tl.arange(0, tile_heads)
        real_row, real_head = i < rows, h < heads
        at = weights + (h[None, :] * rows + i[:, None]) * sources + j
        w = tl.load(at, real_row[:, None] & real_head[None, :], 0.0)
        loss = tl.zeros((tile_rows, lanes), tl.float32)
        for offset in range(0, width, lanes):
            k = (offset + tl.arange(0, lanes))[None, :]
            source = projected + (j * heads + h[:, None]) * padded + k
            value = tl.load(source, real_head[:, None] & (k < width), 0.0)
            stream = tl.load(y + i[:, None] * width + k, real_row[:, None] & (k < width), 0.0)
            # The default, TF32, would round away the small shares.
            share = tl.dot(w, value, input_precision="ieee")
            loss += tl.abs(stream) - tl.abs(stream - share)
        tl.store(scores + i * sources + j, tl.sum(loss, 1), real_row)
