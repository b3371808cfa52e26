"""A data set's question, with what its publishers marked."""

import hashlib
from dataclasses import dataclass

from flowtrust import Example


@dataclass(frozen=True)
class Mark:
    """Evidence according to the data set: `passages[passage][start:end]`."""

    passage: int
    start: int
    end: int


@dataclass(frozen=True)
class Question:
    """An example whose `id`, `group` and `answers` are all set.

    Attributes:
        marks: SQuAD's answer spans, HotpotQA's supporting sentences, MS MARCO's selected passages
            or RAMDocs' correct ones.
        passage_types: RAMDocs only: "correct", "misinfo" or "noise" for each passage.
        passage_answers: RAMDocs only: the answer that each passage gives; None for noise.
        wrong_answers: RAMDocs only: the answers that its misinformation gives.
    """

    example: Example
    dataset: str
    marks: tuple[Mark, ...] = ()
    passage_types: tuple[str, ...] = ()
    passage_answers: tuple[str | None, ...] = ()
    wrong_answers: tuple[str, ...] = ()

    @property
    def id(self) -> str:
        """`<dataset>:<the publisher's id>`, or a digest of the question where it has none."""
        return str(self.example.id)

    @property
    def group(self) -> str:
        """The article for SQuAD, and the question's own id for the others."""
        return str(self.example.group)

    @property
    def answerable(self) -> bool:
        return bool(self.example.answers)


def digest(text: str) -> str:
    """A short hash of a text, which is the same in every process and on every machine."""
    return hashlib.sha256(text.encode()).hexdigest()[:16]
