"""Rows of a contribution matrix from one layer's terms: exactly, or by an approximation."""

from dataclasses import replace
from functools import lru_cache

import torch
from jaxtyping import Float
from torch import Tensor

from flow_attrib import reference
from flow_attrib.kernels import blocked, kernels_for
from flow_attrib.layer import Layer
from flow_attrib.simd import LANES

METHODS = ("exact", "fast", "lowrank", "reference", "auto")
# "auto" is exact up to this many tokens; past it the exact form's T^2 H d work dominates.
EXACT_UP_TO = 512
# How many of a row's largest bounds "fast" replaces by exact scores, beside column 0 and i itself.
_EXACT_ENTRIES = 8
_SOURCES_AT_ONCE = 128
_TRITON_SOURCES_AT_ONCE = 1024


def resolve(method: str, tokens: int) -> str:
    """The method that will run on a sequence of this length."""
    if method not in METHODS:
        raise ValueError(f"Unknown method {method!r}; choose from {', '.join(METHODS)}.")
    if method == "auto":
        return "exact" if tokens <= EXACT_UP_TO else "fast"
    return method


class Scorer:
    """Turns layers into matrix rows. It reuses its buffers, since fresh memory is slow to touch."""

    def __init__(self, device: torch.device, rank: int) -> None:
        self._kernels = kernels_for(device)
        self._rank = rank
        self._buffer = torch.zeros(0, 0, 0, dtype=torch.float32, device=device)
        self._scores = torch.zeros(0, dtype=torch.float32, device=device)

    def rows(self, layer: Layer, method: str, shared: int = 0) -> Float[Tensor, "row source"]:
        """C_ij for the layer's rows, valid until the next call.

        The first `shared` tokens are those of the previous call, on the same layer and method, so
        their projected values are still in the buffer.
        """
        match method:
            case "exact":
                scores = self._exact(layer, shared)
            case "fast":
                scores = self._fast(layer)
            case "lowrank":
                scores = self._exact(_narrowed(layer, self._rank), shared)
            case _:
                scores = reference.scores(layer)
        return normalise(scores)

    def _exact(self, layer: Layer, shared: int) -> Tensor:
        rows, start = len(layer.y), layer.attention.start
        projected = self._room(layer, start + rows)
        self._kernels.project(layer, slice(shared, None), projected[shared:])
        scores = self._blank(layer)
        own_weights = []
        for block in layer.attention.blocks():
            weights, end = layer.weights(block), start + block.stop
            scores[block, :end] = self._kernels.block(weights, projected[:end], layer.y[block])
            own_weights.append(weights.diagonal(start + block.start, 1, 2).T.clone())
        i = torch.arange(rows, device=scores.device)
        scores[i, start + i] = self._kernels.entries(
            torch.cat(own_weights), projected, i, start + i, i >= 0, layer.x, layer.y
        )
        return scores

    def _fast(self, layer: Layer) -> Tensor:
        """s_ij <= sum_h A^h_ij (g^h_i . v^h_j), with g^h_i = (W_O^h)^T sign(y_i)."""
        g = layer.through_output(layer.y.sign())
        scores = self._blank(layer)
        self._refine(layer, *self._kernels.bounds(layer, g, scores, _EXACT_ENTRIES + 2), scores)
        return scores

    def _refine(self, layer: Layer, j: Tensor, weights: Tensor, scores: Tensor) -> None:
        """Replace the bounds of each row's chosen sources by their exact scores."""
        i, slot = torch.nonzero(j >= 0, as_tuple=True)
        scores[i, j[i, slot]] = self._entries(layer, i, j[i, slot], weights[i, slot])

    def _entries(self, layer: Layer, i: Tensor, j: Tensor, weights: Tensor) -> Tensor:
        """Exact scores of chosen pairs, projecting only their sources, a few at a time."""
        sources, slot = j.unique(return_inverse=True)
        order = slot.argsort()
        counts = torch.bincount(slot // _SOURCES_AT_ONCE).tolist()
        scores = weights.new_empty(len(j))
        for columns, pairs in zip(
            sources.split(_SOURCES_AT_ONCE), order.split(counts), strict=True
        ):
            projected = self._kernels.project(layer, columns, self._room(layer, len(columns)))
            own = j[pairs] == i[pairs] + layer.attention.start
            where = i[pairs], slot[pairs] % _SOURCES_AT_ONCE, own
            scores[pairs] = self._kernels.entries(
                weights[pairs], projected, *where, layer.x, layer.y
            )
        return scores

    def _blank(self, layer: Layer) -> Float[Tensor, "row source"]:
        rows, sources = len(layer.y), layer.attention.key.shape[1]
        if len(self._scores) < rows * sources:
            self._scores = self._scores.new_empty(rows * sources)
        return self._scores[: rows * sources].view(rows, sources).zero_()

    def _room(self, layer: Layer, sources: int) -> Float[Tensor, "source head padded"]:
        heads, _, width = layer.output.shape
        # Whole vectors, and an odd number of them so that the heads fall in different cache sets.
        shape = (heads, (-(-width // LANES) | 1) * LANES)
        if self._buffer.shape[1:] != shape:
            self._buffer = self._buffer.new_zeros(0, *shape)
        if sources > len(self._buffer):
            grown = self._buffer.new_zeros(sources, *shape)
            grown[: len(self._buffer)] = self._buffer
            self._buffer = grown
        return self._buffer[:sources]


class TritonScorer(Scorer):
    """The same rows from Triton kernels, in few launches and with no wait for the device."""

    def _exact(self, layer: Layer, shared: int) -> Tensor:
        from flow_attrib.kernels import cuda

        projected, scores = self._room(layer, layer.attention.key.shape[1]), self._blank(layer)
        blocked.project(layer, slice(shared, None), projected[shared:])
        for rows in layer.attention.blocks():
            cuda.block(layer, rows, projected, scores)
        return scores

    def _refine(self, layer: Layer, j: Tensor, weights: Tensor, scores: Tensor) -> None:
        from flow_attrib.kernels import cuda

        # Projecting every source is cheaper than asking the device which ones were chosen.
        for first in range(0, scores.shape[1], _TRITON_SOURCES_AT_ONCE):
            end = min(first + _TRITON_SOURCES_AT_ONCE, scores.shape[1])
            projected = blocked.project(layer, slice(first, end), self._room(layer, end - first))
            cuda.entries(layer, j, weights, projected, scores, first_source=first)


def normalise(scores: Float[Tensor, "row source"]) -> Float[Tensor, "row source"]:
    """C_ij from raw scores, in place. A row with no positive score puts 1 on its diagonal."""
    rows, sources = scores.shape
    totals = scores.clamp_(min=0).sum(1)
    empty = totals == 0
    scores.diagonal(sources - rows).add_(empty)
    return scores.div_((totals + empty)[:, None])


def _narrowed(layer: Layer, rank: int) -> Layer:
    """The layer with its residual stream projected down to `rank` dimensions."""
    width = layer.y.shape[1]
    if rank >= width:
        return layer
    down = _projection(width, rank).to(layer.y.device)
    return replace(layer, x=layer.x @ down, y=layer.y @ down, output=layer.output @ down, bias=None)


@lru_cache(maxsize=4)
def _projection(width: int, rank: int) -> Float[Tensor, "width rank"]:
    return torch.randn(width, rank, generator=torch.Generator().manual_seed(0), dtype=torch.float32)
