"""What a judge is, and what it returns."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Protocol

from flowtrust.example import Example

PairScorer = Callable[[Sequence[tuple[str, str]]], Iterable[float]]
"""(premise, hypothesis) pairs -> the probability that each hypothesis follows."""


@dataclass(frozen=True)
class Judgement:
    """A label, and the judge's raw score in [0, 1] that it was cut from."""

    correct: bool
    score: float


class Judge(Protocol):
    @property
    def name(self) -> str: ...

    def judge(self, question: str, answer: str, gold: Sequence[str]) -> Judgement:
        """Judge `answer`. Empty `gold` means that the question is unanswerable."""
        ...


def label(example: Example, answer: str, judge: Judge) -> Judgement | None:
    """The example's ready label, or else the judge's; None if it has no gold answers either."""
    if example.correct is not None:
        return Judgement(example.correct, float(example.correct))
    if example.unsupported is not None and example.answer is not None:
        return Judgement(not example.unsupported, float(not example.unsupported))
    if example.answers is None:
        return None
    return judge.judge(example.question, answer, example.answers)
