"""An answer's flow beside its context's relevance, on the same words and sentences."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from jaxtyping import Float
from relevance_shapley import Explanation

from flowtrust.text.alignment import Grouping
from flowtrust.text.words import Wording
from flowtrust.tracing.answerer import Answer


@dataclass(frozen=True, eq=False)
class Observation:
    """All that the models yield for one example. Features, evidence and rivals are read from it."""

    answer: Answer
    relevance: Explanation

    @cached_property
    def words(self) -> Grouping:
        return Grouping(self.answer.prompt.context_spans, self.relevance.spans)

    @cached_property
    def sentences(self) -> Grouping:
        return Grouping(self.answer.prompt.context_spans, self.relevance.sentences)

    @cached_property
    def wording(self) -> Wording:
        return Wording(self.answer.prompt.context, self.relevance.sentences)

    @cached_property
    def reads(self) -> Float[np.ndarray, "target token"]:
        """What each answer token took from each context token in one step, summed over layers."""
        return np.asarray(self.answer.flow.direct[:, :, self.answer.prompt.context_tokens].sum(0))
