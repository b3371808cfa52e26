"""A question with its extraction and its label, and columns of many."""

from dataclasses import dataclass

import numpy as np
from flowtrust.detector import Labelled
from flowtrust.extraction import Extraction
from flowtrust.judge import Judgement

from repro.data import Question
from repro.data.question import digest
from repro.splits import Split, split_of


@dataclass(frozen=True)
class Row:
    question: Question
    extraction: Extraction
    judgement: Judgement

    @property
    def labelled(self) -> Labelled:
        question = self.question
        return Labelled(
            self.extraction, self.judgement.correct, question.group, question.answerable
        )


class Rows(list[Row]):
    def of(self, dataset: str) -> "Rows":
        return Rows(row for row in self if row.question.dataset == dataset)

    def within(self, *splits: Split) -> "Rows":
        return Rows(row for row in self if split_of(row.question.group) in splits)

    def feature(self, name: str) -> np.ndarray:
        return np.array([row.extraction.features[name] for row in self])

    @property
    def extractions(self) -> list[Extraction]:
        return [row.extraction for row in self]

    @property
    def labelled(self) -> list[Labelled]:
        return [row.labelled for row in self]

    @property
    def labels(self) -> np.ndarray:
        return np.array([row.judgement.correct for row in self])

    @property
    def answerable(self) -> np.ndarray:
        return np.array([row.question.answerable for row in self])

    @property
    def groups(self) -> np.ndarray:
        return np.array([row.question.group for row in self])

    @property
    def passages(self) -> np.ndarray:
        """A name for each row's context."""
        return np.array([digest(repr(row.question.example.passages)) for row in self])
