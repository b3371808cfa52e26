"""A `Case` is one labelled row. `Cases` is a list of them, with filters and column views."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from flowtrust.research.fitting import Labelled, Traits
from flowtrust.research.labelling import Judgement
from flowtrust.research.running import Record
from flowtrust.research.tracing import Layouts, paper_features
from relevance_shapley import Explanation

from repro.data import Question
from repro.data.question import digest
from repro.data.splits import Split, fold_of, split_of


@dataclass(frozen=True)
class Case:
    """A question, the record of its answer, and the judge's label for that answer.

    `signals` holds the values that the baselines score from, by name.
    """

    question: Question
    record: Record
    judgement: Judgement
    signals: Mapping[str, Any] = field(default_factory=dict)

    @property
    def layouts(self) -> Layouts:
        assert self.record.layouts is not None
        return self.record.layouts

    @property
    def relevance(self) -> Explanation:
        assert self.record.relevance is not None
        return self.record.relevance

    def with_relevance(self, relevance: Explanation) -> "Case":
        """With the paper's features made anew. The other features keep the old relevance."""
        features = {**self.record.features, **paper_features(self.layouts, relevance)}
        return replace(self, record=replace(self.record, features=features, relevance=relevance))

    @property
    def labelled(self) -> Labelled:
        question = self.question
        known = self.judgement.correct, question.group, question.answerable
        return Labelled(self.record, *known, Traits.of(question.example))


class Cases(list[Case]):
    def of(self, dataset: str) -> "Cases":
        return Cases(row for row in self if row.question.dataset == dataset)

    def within(self, *splits: Split) -> "Cases":
        return Cases(row for row in self if split_of(row.question.group) in splits)

    def where(self, chosen: Iterable[bool]) -> "Cases":
        return Cases(row for row, keep in zip(self, chosen, strict=True) if keep)

    def with_signals(self, by_id: Mapping[str, Mapping[str, Any]]) -> "Cases":
        """A copy of the rows, with the signals in `by_id` added by question id."""
        return Cases(
            replace(row, signals={**row.signals, **by_id.get(row.question.id, {})}) for row in self
        )

    def out_of_fold(
        self, score: Callable[["Cases", "Cases"], np.ndarray], folds: np.ndarray | None = None
    ) -> np.ndarray:
        """Score each fold with `score(fitted, rows)`, where `fitted` is all the other folds."""
        folds = np.array([*map(fold_of, self.groups)]) if folds is None else folds
        scores = np.empty(len(self))
        for fold in np.unique(folds):
            scores[folds == fold] = score(self.where(folds != fold), self.where(folds == fold))
        return scores

    def frame(self, columns: Mapping[str, Any]) -> pd.DataFrame:
        """A table of `columns` with each row's ids and labels. It holds no data set text."""
        known = {
            "id": [row.question.id for row in self],
            "dataset": [row.question.dataset for row in self],
            "passage": self.passages,
            "split": [*map(split_of, self.groups)],
            "answerable": self.answerable,
            "correct": self.labels,
            "judge_score": [row.judgement.score for row in self],
        }
        return pd.DataFrame(known | dict(columns))

    def signal(self, name: str) -> np.ndarray:
        """Each row's value of a signal, or NaN where the row has none."""
        return np.array([row.signals.get(name, np.nan) for row in self], float)

    def feature(self, name: str) -> np.ndarray:
        return np.array([row.record.features[name] for row in self])

    @property
    def records(self) -> list[Record]:
        return [row.record for row in self]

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
        """A hash of each row's passages, which is equal for rows that share a context."""
        return np.array([digest(repr(row.question.example.passages)) for row in self])
