"""The encoder with the verifier's own heads."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from jaxtyping import Float
from torch import Tensor, nn
from torch.nn import functional as F  # noqa: N812

from verifier.deberta import Deberta
from verifier.encoding import ROLES, Encoded
from verifier.pairs import STATES


class Output(NamedTuple):
    """Logits. Each token has one for being wrong, and one for being evidence."""

    states: Float[Tensor, "pair 4"]
    tokens: Sequence[Float[Tensor, "sequence 2"]]


class Heads(nn.Module):
    """All that the verifier adds to the entailment model, beside its low-rank updates."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.roles = nn.Parameter(torch.zeros(ROLES, width))
        self.pooled = nn.Linear(width, len(STATES))
        self.claim = nn.Linear(width, len(STATES), bias=False)
        self.tokens = nn.Linear(width, 2)

    @torch.no_grad()
    def start_from(self, weight: Float[Tensor, "3 width"], bias: Float[Tensor, " 3"]) -> None:
        """Judge as a classifier of entailment, neutral and contradiction does."""
        for parameter in self.parameters():
            parameter.zero_()
        self.pooled.weight[:3], self.pooled.bias[:3] = weight, bias
        self.pooled.bias[3], self.tokens.bias[:] = -4, -2.5


class Network(nn.Module):
    """`frozen` is the number of lower blocks that never learn. The roles enter above them."""

    def __init__(self, config: Mapping[str, Any], frozen: int) -> None:
        super().__init__()
        self.encoder, self.heads = Deberta(config), Heads(config["hidden_size"])
        self.frozen = frozen

    def forward(self, batch: Sequence[Encoded]) -> Output:
        encoder, heads, lengths = self.encoder, self.heads, [len(one.ids) for one in batch]
        ids, roles = (
            torch.from_numpy(np.concatenate(parts)).to(heads.roles.device)
            for parts in zip(*((one.ids, one.roles) for one in batch), strict=True)
        )
        with torch.no_grad():
            x = encoder.run(encoder.embed(ids), lengths, range(self.frozen))
        x = x + F.embedding(roles, heads.roles).to(x.dtype)
        x = encoder.run(x, lengths, range(self.frozen, len(encoder.blocks))).float()
        with torch.autocast(x.device.type, enabled=False):
            each = x.split(lengths)
            first = F.gelu(encoder.pooler(torch.stack([own[0] for own in each])))
            claims = [
                own[one.claim.at.start :].mean(0) for own, one in zip(each, batch, strict=True)
            ]
            states = heads.pooled(first) + heads.claim(torch.stack(claims))
            return Output(states, heads.tokens(x).split(lengths))


def in_batches(encoded: Sequence[Encoded], tokens: int) -> Iterator[slice]:
    """Neighbours, up to so many tokens."""
    start = size = 0
    for at, one in enumerate(encoded):
        if size and size + len(one.ids) > tokens:
            yield slice(start, at)
            start, size = at, 0
        size += len(one.ids)
    if size:
        yield slice(start, len(encoded))
