"""An answer's flow over its context, pooled over the answer's tokens: small enough to store."""

from dataclasses import dataclass
from typing import Literal, Self, TypeAlias

import numpy as np
from jaxtyping import Float

from flowtrust.tracing.answerer import Answer
from flowtrust.tracing.prompt import Spans

# How layouts combine over an answer's tokens: the paper takes the mean, its code the maximum.
Pooling: TypeAlias = Literal["mean", "max"]


@dataclass(frozen=True, eq=False)
class Layouts:
    """A value for each token of the context. `tokens` are their spans in the joined passages."""

    tokens: Spans
    order: Float[np.ndarray, " token"]
    contribution: Float[np.ndarray, " token"]
    principal: Float[np.ndarray, " token"]
    # What the answer read in one step, summed over the layers: the source of its evidence.
    read: Float[np.ndarray, " token"]

    @classmethod
    def of(cls, answer: Answer, pooling: Pooling = "mean") -> Self:
        flow, context = answer.flow, answer.prompt.context_tokens
        pool = np.mean if pooling == "mean" else np.max
        return cls(
            answer.prompt.context_spans,
            flow.order[:, context].mean(0),
            pool(flow.contribution[:, context], axis=0),
            pool(flow.principal[:, context], axis=0),
            flow.direct[:, :, context].sum((0, 1)),
        )
