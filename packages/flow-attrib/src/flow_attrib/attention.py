"""Causal attention for the last rows of a sequence, a block of rows at a time."""

from collections.abc import Iterator
from dataclasses import dataclass

import torch
from jaxtyping import Float
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention

# Attention weights held at once: small enough to stay in cache between the steps that use them.
_BLOCK_ELEMENTS = 1 << 20
_MIN_BLOCK_ROWS = 32


@dataclass(frozen=True)
class Attention:
    """One layer's queries for the last `row` tokens, and keys and values for all of them."""

    query: Float[Tensor, "head row size"]
    key: Float[Tensor, "group token size"]
    value: Float[Tensor, "group token size"]
    scaling: float
    window: int | None = None
    softcap: float | None = None

    @property
    def start(self) -> int:
        """The position of the first query."""
        return self.key.shape[1] - self.query.shape[1]

    def blocks(self) -> Iterator[slice]:
        """Consecutive runs of rows whose weights fit in cache."""
        heads, rows, _ = self.query.shape
        step = max(_MIN_BLOCK_ROWS, _BLOCK_ELEMENTS // (heads * self.key.shape[1]) // 16 * 16)
        return (slice(first, min(first + step, rows)) for first in range(0, rows, step))

    def weights(self, rows: slice) -> Float[Tensor, "head block source"]:
        """A^h_ij in float32, with as many columns as the last of `rows` can see."""
        first, end = self.start + rows.start, self.start + rows.stop
        logits = grouped_dot(self.query[:, rows].float() * self.scaling, self.key[:, :end].float())
        if self.softcap is not None:
            logits.div_(self.softcap).tanh_().mul_(self.softcap)
        if end - first > 1:
            future = torch.ones(end - first, end - first, dtype=torch.bool, device=logits.device)
            logits[:, :, first:].masked_fill_(future.triu_(1), -torch.inf)
        if self.window is not None and end > self.window:
            forgotten = torch.ones(end - first, end, dtype=torch.bool, device=logits.device)
            logits.masked_fill_(forgotten.tril_(first - self.window), -torch.inf)
        return torch.softmax(logits, -1, out=logits)

    def mix(self, weights: Float[Tensor, "head block source"]) -> Float[Tensor, "head block size"]:
        """sum_j A^h_ij v^h_j, each head reading its own key-value group."""
        heads, rows, sources = weights.shape
        value = self.value[:, :sources].float()
        return torch.bmm(weights.reshape(len(value), -1, sources), value).view(heads, rows, -1)

    def output(self) -> Float[Tensor, "head row size"]:
        """What the model's own attention would have returned."""
        unlimited = self.window is None or self.key.shape[1] <= self.window
        if self.start == 0 and unlimited and self.softcap is None:
            query, key, value = self.query[None], self.key[None], self.value[None]
            return scaled_dot_product_attention(
                query, key, value, is_causal=True, scale=self.scaling, enable_gqa=True
            )[0]
        mixed = [self.mix(self.weights(rows)) for rows in self.blocks()]
        return torch.cat(mixed, 1).to(self.query.dtype)


def grouped_dot(
    per_head: Float[Tensor, "head row size"], per_group: Float[Tensor, "group source size"]
) -> Float[Tensor, "head row source"]:
    """Each head's vectors against those of its key-value group, without repeating the groups."""
    heads, rows, size = per_head.shape
    return torch.bmm(per_head.reshape(len(per_group), -1, size), per_group.mT).view(heads, rows, -1)
