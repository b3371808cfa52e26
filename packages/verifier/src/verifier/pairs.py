"""What the verifier reads, what it finds, and what it learns from. None of this needs torch."""

from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

import numpy as np
from jaxtyping import Float, Int

State: TypeAlias = Literal["supported", "unsupported", "contradicted", "no_claim"]
STATES: tuple[State, ...] = ("supported", "unsupported", "contradicted", "no_claim")
Span: TypeAlias = tuple[int, int]


class Pair(NamedTuple):
    """`context` helps to read the claim, as a question does. It is not a source."""

    source: str
    claim: str
    context: str = ""


@dataclass(frozen=True, eq=False)
class Words:
    """A probability for each word of a text. The spans are in characters."""

    spans: Int[np.ndarray, "word 2"]
    scores: Float[np.ndarray, " word"]


@dataclass(frozen=True, eq=False)
class Finding:
    """The verifier's reading of one pair. Its probabilities are not calibrated.

    Attributes:
        logits: One for each of `STATES`.
        words: For each word of the claim, the probability that it is wrong.
        evidence: For each word of the source, the probability that it decides the matter.
    """

    logits: Float[np.ndarray, " 4"]
    words: Words
    evidence: Words

    @property
    def probabilities(self) -> dict[State, float]:
        shares = np.exp(self.logits - np.logaddexp.reduce(self.logits))
        return dict(zip(STATES, shares.tolist(), strict=True))

    @property
    def state(self) -> State:
        return STATES[int(self.logits.argmax())]

    @property
    def odds(self) -> float:
        """The log-odds that nothing is wrong: the claim is supported, or claims nothing."""
        supported, unsupported, contradicted, no_claim = self.logits
        return float(np.logaddexp(supported, no_claim) - np.logaddexp(unsupported, contradicted))


@dataclass(frozen=True)
class Labelled:
    """A pair to learn from.

    Attributes:
        states: Its state; or several, if only that much is known.
        wrong: The wrong spans of the claim. None if they are not known.
        evidence: The spans of the source that decide it. None if they are not known.
    """

    pair: Pair
    states: tuple[State, ...]
    wrong: tuple[Span, ...] | None = None
    evidence: tuple[Span, ...] | None = None

    def __post_init__(self) -> None:
        if not self.states or not set(self.states) <= set(STATES):
            raise ValueError(f"`states` must be some of {', '.join(STATES)}; got {self.states!r}.")
