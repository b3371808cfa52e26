"""Per-layer and per-token signals that the traced pass yields at almost no cost."""

from dataclasses import dataclass

import numpy as np
import torch
from jaxtyping import Float, Float32, Int
from torch import Tensor

from flow_attrib.families import Anatomy
from flow_attrib.layer import Layer
from flow_attrib.weights import weight_and_bias

TOP_TOKENS = 16


@dataclass(frozen=True)
class Readouts:
    """Signals at each position from `first` to the last token of the answer.

    Index with `position - first`. A position's probabilities describe the token after it; after
    the last position that is the model's likeliest token.
    """

    first: int
    log_probabilities: Float32[np.ndarray, " position"]
    entropies: Float32[np.ndarray, " position"]
    top_tokens: Int[np.ndarray, "position top"]
    top_log_probabilities: Float32[np.ndarray, "position top"]
    # The residual stream after each layer's attention.
    hidden: Float32[np.ndarray, "layer position width"]
    # Each head's attention: its sums on the context and the question, and its peak on the context.
    attention: Float32[np.ndarray, "layer head position 3"]
    # The logit lens: the next token's log-probability among the final top tokens, at each depth.
    lens: Float32[np.ndarray, "layer position"]

    @property
    def settling_depth(self) -> Float32[np.ndarray, " position"]:
        """The share of the layers passed before the next token holds a majority for good."""
        settled = np.logical_and.accumulate(self.lens[::-1] > np.log(0.5))
        return np.asarray(1 - settled.mean(0), np.float32)


class Watch:
    """Collects read-outs while the positions from `first` on pass through the model."""

    def __init__(
        self, layers: int, first: int, context: range, question: range, capacity: int
    ) -> None:
        self.first, self._shape = first, (capacity - first, capacity)
        self._reads: Tensor | None = None
        self._context = slice(context.start, context.stop)
        self._question = slice(question.start, question.stop)
        self._hidden: list[list[Tensor]] = [[] for _ in range(layers)]
        self._attention: list[list[Tensor]] = [[] for _ in range(layers)]
        self._predictions: list[tuple[Tensor, ...]] = []

    def see_layer(self, index: int, layer: Layer) -> None:
        skip = max(0, self.first - layer.attention.start)
        self._hidden[index].append(layer.y[skip:].clone())
        for block in layer.attention.blocks():
            if block.stop > skip:
                weights = layer.attention.weights(slice(max(skip, block.start), block.stop))
                context, question = weights[..., self._context], weights[..., self._question]
                peak = context.amax(-1) if context.numel() else context.sum(-1)
                self._attention[index].append(
                    torch.stack([context.sum(-1), question.sum(-1), peak], -1)
                )

    def see_rows(self, rows: Float[Tensor, "row source"]) -> None:
        """One layer's matrix rows, for the last `len(rows)` of `rows.shape[1]` tokens."""
        end = rows.shape[1]
        if (count := min(len(rows), end - self.first)) > 0:
            if self._reads is None:
                self._reads = rows.new_zeros(self._shape)
            self._reads[end - count - self.first : end - self.first, :end] += rows[-count:]

    def reads(self, tokens: int) -> Float32[np.ndarray, "position source"]:
        """The watched positions' matrix rows, summed over the layers."""
        assert self._reads is not None
        return self._reads[: tokens - self.first, :tokens].cpu().numpy()

    def see_predictions(
        self, log_p: Float[Tensor, "position vocabulary"], known: list[int]
    ) -> None:
        """`known` holds the token after each position but the last."""
        top_log_p, top = log_p.topk(min(TOP_TOKENS, log_p.shape[1]))
        following = torch.cat([top.new_tensor(known), top[-1, :1]])
        entropy = torch.special.entr(log_p.exp()).sum(1)
        chosen = log_p.gather(1, following[:, None])[:, 0]
        self._predictions.append((following, chosen, entropy, top, top_log_p))

    def readouts(self, anatomy: Anatomy, tokens: int) -> Readouts:
        """Everything seen, up to a sequence length of `tokens`."""
        count = tokens - self.first
        following, chosen, entropy, top, top_log_p = (
            torch.cat(parts)[:count] for parts in zip(*self._predictions, strict=True)
        )
        hidden = torch.stack([torch.cat(parts)[:count] for parts in self._hidden])
        attention = torch.stack([torch.cat(parts, 1)[:, :count] for parts in self._attention])
        lens = _lens(anatomy, hidden, following, top)
        arrays = (chosen, entropy, top, top_log_p, hidden, attention, lens)
        return Readouts(self.first, *(array.cpu().numpy() for array in arrays))


def _lens(anatomy: Anatomy, hidden: Tensor, following: Tensor, top: Tensor) -> Tensor:
    # Only the final contenders compete: the whole vocabulary at every depth would cost a pass.
    contenders = torch.cat([following[:, None], top], 1)
    head, norm = anatomy.model.get_output_embeddings(), anatomy.final_norm
    unembedding = weight_and_bias(head, None)[0]
    rows = unembedding[contenders.to(unembedding.device)].to(hidden)
    normed = norm(hidden.to(anatomy.model.dtype)).to(hidden) / anatomy.logit_divisor
    logits = torch.einsum("lpw,pcw->lpc", normed, rows)
    logits[:, :, 1:].masked_fill_(top == following[:, None], -torch.inf)
    return logits.log_softmax(-1)[:, :, 0]
