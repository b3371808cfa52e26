"""A span of the answer: the unit that features and evidence are computed for."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from jaxtyping import Float
from relevance_shapley import sentence_spans

from flowtrust.text.alignment import Grouping
from flowtrust.tracing.trace import AnswerTrace


@dataclass(frozen=True, eq=False)
class Span:
    """The characters of a traced answer from `start` to `end`.

    Attributes:
        shares: How much of each of the answer's tokens lies in the span. An empty answer has no
            token, and the position that would have predicted one stands in.
    """

    trace: AnswerTrace
    start: int
    end: int
    shares: Float[np.ndarray, " target"]

    @classmethod
    def whole(cls, trace: AnswerTrace) -> Self:
        return cls(trace, 0, len(trace.answer), np.ones(len(trace.reads), np.float32))

    @classmethod
    def sentences(cls, trace: AnswerTrace) -> list[Self]:
        if not len(trace.answer_spans):
            return []
        bounds = sentence_spans(trace.answer)
        shares = Grouping(trace.answer_spans, bounds).shares
        return [cls(trace, *one, own) for one, own in zip(bounds, shares, strict=True)]

    @property
    def text(self) -> str:
        return self.trace.answer[self.start : self.end]

    @cached_property
    def targets(self) -> slice:
        """The span's rows in the trace's flow."""
        inside = np.flatnonzero(self.shares)
        return slice(int(inside[0]), int(inside[-1]) + 1)

    @property
    def length(self) -> int:
        """How many tokens it has."""
        return len(self.trace.answer_spans[self.targets])

    @property
    def positions(self) -> slice:
        """Where in the read-outs its tokens are predicted."""
        first = self.trace.answer_position
        return slice(first + self.targets.start, first + self.targets.stop)

    @property
    def last_position(self) -> int:
        """Where in the read-outs its last token has just been read."""
        return int(self.positions.start + self.length)

    @cached_property
    def read(self) -> Float[np.ndarray, " token"]:
        """What its tokens took from each token of the context in one step."""
        return np.asarray((self.shares[:, None] * self.trace.reads).sum(0))

    @property
    def read_in_all(self) -> float:
        """What its tokens took from the whole prompt in one step.

        The first of them is predicted at the prompt's last token, so what it takes from there is
        its own residual stream, and is left out.
        """
        reads = self.trace.flow.reads
        return float(self.shares @ reads.sum(1) - self.shares[0] * reads[0, -1])
