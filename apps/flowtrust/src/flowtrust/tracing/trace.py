"""All that the models yield for one example. Every signal is read from it."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from ambiguity import Candidate
from flow_attrib import Continuation, Readouts
from jaxtyping import Float
from relevance_shapley import Explanation

from flowtrust.example import Example
from flowtrust.text.alignment import Grouping, Spans
from flowtrust.text.wording import Wording
from flowtrust.tracing.flow import Flow
from flowtrust.tracing.prompt import Prompt


@dataclass(frozen=True, eq=False)
class AnswerTrace:
    """An answer, how information flowed into it, and how relevant each word of its context is.

    Attributes:
        answer_spans: The characters of `answer` that each of its tokens holds.
        candidates: The answer, and then its branches.
        by_passage: Where there are several passages, the likely answer from each alone.
        samples: Answers drawn at temperature 1, with their text, if any were asked for.
    """

    prompt: Prompt
    relevance: Explanation
    answer: str
    answer_spans: Spans
    readouts: Readouts
    flow: Flow
    candidates: tuple[Candidate, ...]
    by_passage: Mapping[int, Candidate]
    samples: tuple[tuple[str, Continuation], ...]

    @property
    def example(self) -> Example:
        return self.prompt.example

    @property
    def question_positions(self) -> slice:
        """Where in the read-outs the question's tokens are predicted."""
        question, first = self.prompt.question_tokens, self.readouts.first + 1
        return slice(question.start - first, question.stop - first)

    @property
    def answer_position(self) -> int:
        """Where in the read-outs the answer's first token is predicted: the prompt's end."""
        return len(self.prompt.tokens) - 1 - self.readouts.first

    @property
    def positions(self) -> slice:
        """Where its tokens are predicted. An empty answer has the place that would predict one."""
        return slice(self.answer_position, self.answer_position + len(self.reads))

    @property
    def last_position(self) -> int:
        """Where in the read-outs the answer's last token has just been read."""
        return self.answer_position + len(self.answer_spans)

    @cached_property
    def words(self) -> Grouping:
        """Carries values from the context's tokens to its words."""
        return Grouping(self.prompt.context_spans, self.relevance.spans)

    @cached_property
    def sentences(self) -> Grouping:
        """Carries values from the context's tokens to its sentences."""
        return Grouping(self.prompt.context_spans, self.relevance.sentences)

    @cached_property
    def wording(self) -> Wording:
        return Wording(self.prompt.context, self.relevance.sentences)

    @cached_property
    def reads(self) -> Float[np.ndarray, "target token"]:
        """What each answer token took from each context token in one step, summed over layers."""
        return self.flow.reads[:, self.prompt.context_tokens]

    @cached_property
    def read(self) -> Float[np.ndarray, " token"]:
        """The same for the whole answer."""
        return np.asarray(self.reads.sum(0))
