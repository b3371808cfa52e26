"""Read a given text after a prompt, piece by piece, and report how each token used the context."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from jaxtyping import Float, Float32, Int
from torch import Tensor
from transformers import PreTrainedModel

from flow_attrib.capture import capturing
from flow_attrib.families import dissect
from flow_attrib.kernels import head_shares
from flow_attrib.layer import Layer
from flow_attrib.storage import NoStorage
from flow_attrib.strand import Strand, common_prefix
from flow_attrib.tracing import DEFAULT_RANK, check_tokens

_TOKENS_AT_ONCE = 320  # each needs a row as long as the vocabulary


@dataclass(frozen=True)
class Place:
    """A point in a text to read on from. It never changes, so any number of reads can start there.

    Its last token has not passed through the model: the next read needs that token's prediction.
    """

    strand: Strand
    last: int

    def __len__(self) -> int:
        return len(self.strand.tokens) + 1


@dataclass(frozen=True)
class Reading:
    """Signals for each token of a piece. None depends on a later token.

    Attributes:
        hidden: The residual stream at the token, after attention, at the chosen depths.
        heads: Each head's attention from the token: its sum on the context, its peak there, and
            its sum on the context's copies of the token. Then that last sum again, but from the
            position before, where a head that copies would look.
        log_probabilities: Of the token; of the likeliest token; of the likeliest other token that
            the context has; and of all the context's tokens together.
        rivals: That likeliest other token of the context.
        reads: What the position before the token, and the token itself, took from each token of
            the context in one step, averaged over the chosen layers.
    """

    hidden: Float32[np.ndarray, "token depth width"]
    heads: Float32[np.ndarray, "token layer head 4"]
    log_probabilities: Float32[np.ndarray, "token 4"]
    rivals: Int[np.ndarray, " token"]
    reads: Float32[np.ndarray, "token 2 source"]

    def __getitem__(self, tokens: slice) -> "Reading":
        return Reading(*(array[tokens] for array in vars(self).values()))


class Follower:
    """Follows a text that someone else wrote. It holds no text itself; a `Place` does.

    Args:
        depths: The layers whose residual stream is kept.
        flow_layers: The layers whose contributions are computed, by the method "fast".
    """

    def __init__(
        self, model: PreTrainedModel, depths: Sequence[int], flow_layers: Sequence[int]
    ) -> None:
        self._anatomy = dissect(model)
        self.depths, self.flow_layers = tuple(depths), frozenset(flow_layers)
        layers = range(len(self._anatomy.blocks))
        if not depths or not flow_layers or not {*depths, *flow_layers} <= {*layers}:
            raise ValueError(
                f"Expected some layers of {layers}, got {list(depths)} and {list(flow_layers)}."
            )

    @property
    def window(self) -> int:
        """The most tokens that a prompt and the text after it may have together."""
        return self._anatomy.window

    def start(self, prompt: Sequence[int], like: Place | None = None) -> Place:
        """The end of a prompt. Whatever start it shares with `like` is not computed again."""
        check_tokens(self._anatomy, list(prompt), 0)
        strand, tokens = Strand(len(self._anatomy.blocks)), list(prompt[:-1])
        with capturing(self._anatomy, DEFAULT_RANK) as capture:
            if like is not None:
                strand.inherit(like.strand, common_prefix(tokens, like.strand.tokens))
            if new := tokens[len(strand.tokens) :]:
                capture.extend([(strand, new)])
        return Place(strand, prompt[-1])

    def read(self, place: Place, tokens: Sequence[int], context: range) -> tuple[Reading, Place]:
        """The signals of `tokens`, and the place after them. `context` is part of the prompt."""
        check_tokens(self._anatomy, [*place.strand.tokens, place.last], len(tokens), tokens)
        if not tokens or not 0 <= context.start < context.stop < len(place):
            raise ValueError(
                f"Expected tokens to read, and a context before position {len(place) - 1}; "
                f"got {len(tokens)} tokens and {context}."
            )
        pieces = []
        with capturing(self._anatomy, DEFAULT_RANK) as capture:
            for first in range(0, len(tokens), _TOKENS_AT_ONCE):
                new = [place.last, *tokens[first : first + _TOKENS_AT_ONCE]]
                watch = _Watch(self, place, new, context, self._anatomy.device)
                strand = Strand(place.strand.layers, "fast", NoStorage(), watch)
                strand.traced_from, strand.scored_layers = watch.first, self.flow_layers
                strand.inherit(place.strand, watch.first)
                capture.extend([(strand, new)])
                capture.settle([strand])
                pieces.append(watch.arrays())
                place = Place(strand.fork(len(strand.tokens) - 1), new[-1])
        return Reading(*map(np.concatenate, zip(*pieces, strict=True))), place


class _Watch:
    """Collects a `Reading` from one pass, whose first row is the position before the tokens."""

    def __init__(
        self, follower: Follower, place: Place, new: list[int], context: range, device: torch.device
    ) -> None:
        self.first, self._follower, self._context = len(place) - 1, follower, context
        source = torch.tensor(place.strand.tokens[context.start : context.stop], device=device)
        self._new, self._vocabulary = torch.tensor(new, device=device), source.unique()
        self._same = torch.nonzero(self._new[:, None] == source).T
        self._same[1] += context.start
        self._reads = torch.zeros(len(new), len(context), dtype=torch.float32, device=device)
        self._hidden: dict[int, Tensor] = {}
        self._heads: list[Tensor] = []
        self._predictions: tuple[Tensor, ...] = ()

    def see_layer(self, index: int, layer: Layer) -> None:
        if index in self._follower.depths:
            self._hidden[index] = layer.y[1:]
        self._heads.append(head_shares(layer.attention, self._context, self._same))

    def see_rows(self, rows: Float[Tensor, "row source"]) -> None:
        self._reads += rows[:, self._context.start : self._context.stop]

    def see_predictions(self, log_p: Float[Tensor, "row vocabulary"], known: list[int]) -> None:
        log_p, written = log_p[:-1], self._new[1:, None]
        among = log_p[:, self._vocabulary]
        # A finite floor, since the context may have no other token.
        rival, which = among.masked_fill(self._vocabulary == written, -100).max(1)
        columns = log_p.gather(1, written)[:, 0], log_p.amax(1), rival, among.logsumexp(1)
        self._predictions = torch.stack(columns, 1), self._vocabulary[which]

    def arrays(self) -> list[np.ndarray]:
        heads, reads = torch.stack(self._heads, 1), self._reads / len(self._follower.flow_layers)
        tensors = (
            torch.stack([self._hidden[index] for index in self._follower.depths], 1),
            torch.cat([heads[1:, ..., :3], heads[:-1, ..., 3:]], -1),
            *self._predictions,
            torch.stack([reads[:-1], reads[1:]], 1),
        )
        return [tensor.cpu().numpy() for tensor in tensors]
