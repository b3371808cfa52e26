"""The kernels in plain torch, for any device: shares are formed a bounded block at a time."""

import torch
from jaxtyping import Bool, Float, Int
from torch import Tensor

from flow_attrib.attention import Attention, grouped_dot
from flow_attrib.layer import Layer

_BLOCK_ELEMENTS = 1 << 24


def project(
    layer: Layer, columns: slice | Tensor, out: Float[Tensor, "column head padded"]
) -> Float[Tensor, "column head padded"]:
    """See `flow_attrib.kernels`."""
    heads, _, width = layer.output.shape
    value = layer.attention.value[:, columns].float()
    value = value.repeat_interleave(heads // len(value), 0)
    torch.bmm(value, layer.output, out=out[:, :, :width].transpose(0, 1))
    return out


def bounds(
    layer: Layer, g: Float[Tensor, "row head size"], out: Float[Tensor, "row source"], count: int
) -> tuple[Int[Tensor, "row count"], Float[Tensor, "row count head"]]:
    """See `flow_attrib.kernels`."""
    start, value = layer.attention.start, layer.attention.value.float()
    chosen = torch.full((len(g), count), -1, device=g.device)
    chosen_weights = g.new_zeros(len(g), count, g.shape[1])
    for rows in layer.attention.blocks():
        weights, end = layer.weights(rows), start + rows.stop
        bound = grouped_dot(g[rows].transpose(0, 1), value[:, :end]).mul_(weights).sum(0)
        out[rows, :end] = bound
        i = torch.arange(len(bound), device=g.device)
        bound[:, 0].fill_(torch.inf)
        bound.diagonal(start + rows.start).fill_(torch.inf)
        largest, j = bound.topk(min(count, end))
        chosen[rows, : j.shape[1]] = j.where(largest > 0, -1)
        chosen_weights[rows, : j.shape[1]] = weights[:, i[:, None], j].permute(1, 2, 0)
    return chosen, chosen_weights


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


def shares(
    attention: Attention, context: range, same: Int[Tensor, "2 pair"]
) -> Float[Tensor, "row head 4"]:
    copies = torch.zeros(
        attention.query.shape[1] + 1, len(context), dtype=torch.float32, device=same.device
    )
    copies[same[0], same[1] - context.start] = 1
    blocks = []
    for rows in attention.blocks():
        weights = attention.weights(rows)[..., context.start : context.stop]
        own, following = ((weights * some[rows]).sum(-1) for some in (copies, copies[1:]))
        blocks.append(torch.stack([weights.sum(-1), weights.amax(-1), own, following], -1))
    return torch.cat(blocks, 1).transpose(0, 1)
