"""Ways to tell whether two answers mean the same."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from ambiguity.spelling import normalise

Pair = tuple[str, str]


class Equivalence(Protocol):
    """Judges a batch of pairs of answers. The order within a pair must not matter."""

    def __call__(self, pairs: Sequence[Pair], /) -> Sequence[bool]:
        """For each pair, whether its two answers mean the same."""
        ...


@dataclass(frozen=True)
class StringEquivalence:
    """Matches texts that differ only in case, spacing, punctuation or English articles.

    It works in any script. Numbers keep their sign and decimal point: "3.5" is not "35", though
    "1,000" is "1000".
    """

    def __call__(self, pairs: Sequence[Pair], /) -> list[bool]:
        return [normalise(first) == normalise(second) for first, second in pairs]


@dataclass(frozen=True)
class EntailmentEquivalence:
    """Matches two answers if each entails the other (Kuhn et al., 2023).

    The question is put in front of each answer, since a bare name or date states nothing.

    `entails` is called at most twice: for one direction of every pair, then for the other direction
    of those that passed. It never sees an empty answer or a pair that `StringEquivalence` accepts.

    Attributes:
        entails: Maps (premise, hypothesis) pairs to one probability of entailment each.
        question: What the answers reply to.
        threshold: The least probability that counts as entailment.
    """

    entails: Callable[[Sequence[Pair]], ArrayLike]
    question: str
    threshold: float = 0.5

    def __post_init__(self) -> None:
        if not 0 < self.threshold <= 1:
            raise ValueError(f"expected 0 < threshold <= 1, got {self.threshold}")

    def __call__(self, pairs: Sequence[Pair], /) -> list[bool]:
        alike = StringEquivalence()(pairs)
        undecided = dict.fromkeys(
            pair
            for pair, settled in zip(pairs, alike, strict=True)
            if not settled and all(map(normalise, pair))
        )
        one_way = self._entailed(list(undecided))
        both_ways = set(self._entailed([(second, first) for first, second in one_way]))
        return [same or pair[::-1] in both_ways for pair, same in zip(pairs, alike, strict=True)]

    def _entailed(self, pairs: list[Pair]) -> list[Pair]:
        """The pairs whose first answer entails the second."""
        if not pairs:
            return []
        statements = [(self._state(first), self._state(second)) for first, second in pairs]
        scores = np.asarray(self.entails(statements), dtype=np.float64)
        if scores.shape != (len(pairs),):
            raise ValueError(
                f"expected one probability for each of {len(pairs)} pairs from entails, "
                f"got shape {list(scores.shape)}"
            )
        if (bad := scores[~((scores >= 0) & (scores <= 1))]).size:
            raise ValueError(f"expected probabilities from 0 to 1 from entails, got {bad[0]}")
        return list(compress(pairs, scores >= self.threshold))

    def _state(self, answer: str) -> str:
        return f"{self.question.strip()} {answer.strip()}".strip()
