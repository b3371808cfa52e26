"""The kernels in plain torch, for any device: shares are formed a bounded block at a time."""

import torch
from jaxtyping import Bool, Float, Int
from torch import Tensor

_BLOCK_ELEMENTS = 1 << 24


def block(
    weights: Float[Tensor, "head row source"],
    projected: Float[Tensor, "source head padded"],
    y: Float[Tensor, "row width"],
) -> Float[Tensor, "row source"]:
    """Scores of the last `row` tokens against every source; see `flow_attrib.kernels`."""
    step = max(1, _BLOCK_ELEMENTS // y.numel())
    values = projected[:, :, : y.shape[1]].split(step)
    parts = zip(weights.permute(2, 1, 0).split(step), values, strict=True)
    return torch.cat([_loss(y, part @ value) for part, value in parts]).T.contiguous()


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
    step = max(1, _BLOCK_ELEMENTS // projected[0].numel())
    scores = []
    for first in range(0, len(rows), step):
        part = slice(first, first + step)
        share = (weights[part, None] @ projected[sources[part], :, : y.shape[1]])[:, 0]
        scores.append(_loss(y[rows[part]], share + x[rows[part]] * own[part, None]))
    return torch.cat(scores)


def _loss(y: Tensor, share: Tensor) -> Tensor:
    return (y.abs() - (y - share).abs()).sum(-1)
