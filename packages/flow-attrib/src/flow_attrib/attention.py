"""Causal attention for the last rows of a sequence, a block of rows at a time."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeAlias

import torch
from jaxtyping import Float
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention

# Attention weights held at once: small enough to stay in cache between the steps that use them.
_BLOCK_ELEMENTS = 1 << 20
_BLOCK_ROWS = range(24, 97, 24)
# An accelerator pays for each launch instead, so there only memory limits a block.
_DEVICE_BLOCK_ELEMENTS = 1 << 26

# A layer's scaling, window and soft cap.
Rule: TypeAlias = tuple[float, int | None, float | None]


@dataclass(frozen=True)
class Attention:
    """One layer's queries for the last `row` tokens, and keys and values for all of them."""

    query: Float[Tensor, "head row size"]
    key: Float[Tensor, "group token size"]
    value: Float[Tensor, "group token size"]
    scaling: float
    window: int | None = None
    softcap: float | None = None
    # Blocks of weights that `output` was asked to keep, by their first and last row.
    kept: dict[tuple[int, int], Tensor] = field(default_factory=dict, repr=False)
    # Positions that have no key. A window still counts them. Only `weights` and `output` heed this.
    forgotten: range = range(0)

    @property
    def start(self) -> int:
        """The position of the first query."""
        return self.key.shape[1] - self.query.shape[1]

    def blocks(self) -> Iterator[slice]:
        """Consecutive runs of rows whose weights are few enough to hold."""
        heads, rows, _ = self.query.shape
        each = heads * self.key.shape[1]
        if self.query.is_cpu:
            step = min(max(_BLOCK_ELEMENTS // each // 24 * 24, _BLOCK_ROWS[0]), _BLOCK_ROWS[-1])
        else:
            step = max(_DEVICE_BLOCK_ELEMENTS // each // 64, 1) * 64
        return (slice(first, min(first + step, rows)) for first in range(0, rows, step))

    def weights(self, rows: slice) -> Float[Tensor, "head block source"]:
        """A^h_ij in float32, with as many columns as the last of `rows` can see."""
        if (known := self.kept.get((rows.start, rows.stop))) is not None:
            return known
        if self._whole is not None:
            return self._whole[:, rows, : self.start + rows.stop]
        return self._weights(rows)

    @cached_property
    def _whole(self) -> Float[Tensor, "head row source"] | None:
        """On an accelerator, rows that make one block are computed once for all their readers."""
        if self.query.is_cpu:
            return None
        first, *others = self.blocks()
        return None if others else self._weights(first)

    def _weights(self, rows: slice) -> Float[Tensor, "head block source"]:
        first, end = self.start + rows.start, self.start + rows.stop
        logits = grouped_dot(self.query[:, rows].float() * self.scaling, self.key[:, :end].float())
        if self.softcap is not None:
            logits.div_(self.softcap).tanh_().mul_(self.softcap)
        if end - first > 1:
            future = logits.new_full((end - first, end - first), -torch.inf).triu_(1)
            logits[:, :, first:].add_(future)
        if self.window is not None and self.forgotten:
            places = torch.arange(end, device=logits.device)
            places[self.forgotten.start :] += len(self.forgotten)
            logits.masked_fill_(places[first:, None] - places >= self.window, -torch.inf)
        elif self.window is not None and end > self.window:
            logits += logits.new_full((end - first, end), -torch.inf).tril_(first - self.window)
        return torch.softmax(logits, -1, out=logits)

    def mix(self, weights: Float[Tensor, "head block source"]) -> Float[Tensor, "head block size"]:
        """sum_j A^h_ij v^h_j, each head reading its own key-value group."""
        heads, rows, sources = weights.shape
        value = self.value[:, :sources].float()
        return torch.bmm(weights.reshape(len(value), -1, sources), value).view(heads, rows, -1)

    def output(self, keep: bool = False) -> Float[Tensor, "head row size"]:
        """What the model's own attention would have returned. `keep` saves the weights."""
        if keep:
            self.kept.update(
                {(rows.start, rows.stop): self.weights(rows) for rows in self.blocks()}
            )
        unlimited = self.window is None or self.key.shape[1] + len(self.forgotten) <= self.window
        step = self.query.shape[1] == 1
        # Stock attention rounds differently in half precision, so an accelerator uses it even with
        # the weights at hand. Otherwise the answer would depend on the method that traces it.
        reuse = keep and self.query.is_cpu
        if (self.start == 0 or step) and unlimited and self.softcap is None and not reuse:
            query, key, value = self.query[None], self.key[None], self.value[None]
            return scaled_dot_product_attention(
                query, key, value, is_causal=not step, scale=self.scaling, enable_gqa=True
            )[0]
        mixed = [self.mix(self.weights(rows)) for rows in self.blocks()]
        return torch.cat(mixed, 1).to(self.query.dtype)


def grouped_dot(
    per_head: Float[Tensor, "head row size"], per_group: Float[Tensor, "group source size"]
) -> Float[Tensor, "head row source"]:
    """Each head's vectors against those of its key-value group, without repeating the groups."""
    heads, rows, size = per_head.shape
    return torch.bmm(per_head.reshape(len(per_group), -1, size), per_group.mT).view(heads, rows, -1)
