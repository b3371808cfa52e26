"""The probability that a statement is supported.

One probe reads each word, one reads the whole statement, and a third weighs the two.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from jaxtyping import Float
from layer_ensemble import NetworkProbe
from scipy.optimize import minimize
from scipy.special import expit, logsumexp

from flowtrust.errors import FlowtrustError
from flowtrust.signals.claims.record import Signals

# Each feature's name starts with one of these, and each state's name is one.
SIGNALS = ("form", "wording", "probability", "flow", "entailment", "relevance", "hidden", "heads")
PORTABLE = SIGNALS[:-2]  # the last two have the shape of one model
# The third probe reads only these scalars. With the rest, it does worse on texts that it never saw.
_STACKED = ("form", "relevance")

# The penalties were chosen on one fold of the training rows.
SETTINGS: dict[str, dict[str, Any]] = {
    "words": {"width": 32, "penalty": 1.5, "epochs": 3, "rate": 5e-4},
    "whole": {"width": 32, "penalty": 4.0, "epochs": 6, "rate": 5e-4},
    "stack": {"width": 16, "penalty": 0.1, "epochs": 20, "rate": 2e-3},
}


@dataclass(frozen=True)
class Taught:
    """A statement to learn from.

    Attributes:
        unsupported: None if it is not known; the statement is then only scored.
        words: Which of its words are unsupported, if that is known.
        fold: The same for all statements that share a source.
    """

    signals: Signals
    unsupported: bool | None
    words: np.ndarray | None
    fold: int
    weight: float = 1


@dataclass(frozen=True)
class Inputs:
    """The names of what the probes read."""

    features: tuple[str, ...]
    word_features: tuple[str, ...]
    states: tuple[str, ...]

    @classmethod
    def among(cls, one: Signals, signals: Collection[str]) -> Self:
        groups = one.features, one.word_features, one.states
        return cls(*(tuple(n for n in names if n.split("_")[0] in signals) for names in groups))

    def scalars(self, some: Sequence[Signals]) -> Float[np.ndarray, "statement feature"]:
        return np.array([[one.features[name] for name in self.features] for one in some], "f4")

    def whole(self, some: Sequence[Signals]) -> Float[np.ndarray, "statement column"]:
        states = (np.stack([one.states[name] for one in some]) for name in self.states)
        return np.hstack([self.scalars(some).astype("f2"), *states])

    def words(self, some: Sequence[Signals]) -> Float[np.ndarray, "word column"]:
        """A word's own signals, beside its statement's scalars."""
        tables = (
            np.column_stack(
                [
                    np.tile(scalars, (len(one.words), 1)),
                    *(one.word_features[name].astype("f2") for name in self.word_features),
                    *(one.word_states[name] for name in self.states),
                ]
            )
            for one, scalars in zip(some, self.scalars(some).astype("f2"), strict=True)
        )
        first, ends = next(tables), np.cumsum([len(one.words) for one in some])
        whole = np.empty((ends[-1], first.shape[1]), "f2")  # filled in place, as it can be large
        whole[: ends[0]] = first
        for table, end in zip(tables, ends[1:], strict=True):
            whole[end - len(table) : end] = table
        return whole


@dataclass(frozen=True, eq=False)
class Scorer:
    """`line` is the slope and intercept that turn the stack's score into log-odds of support."""

    inputs: Inputs
    words: NetworkProbe
    whole: NetworkProbe
    stack: NetworkProbe
    line: tuple[float, float]

    @classmethod
    def fit(cls, rows: Sequence[Taught], signals: Collection[str]) -> Self:
        some = [row.signals for row in rows]
        inputs, sizes = Inputs.among(some[0], signals), [len(one.words) for one in some]
        labels, fold = np.array([bool(row.unsupported) for row in rows]), [row.fold for row in rows]
        weights = np.array([row.weight * (row.unsupported is not None) for row in rows])
        word_labels, word_weights = map(np.concatenate, zip(*map(_word_labels, rows), strict=True))
        words = NetworkProbe(**SETTINGS["words"])
        words.fit(inputs.words(some), word_labels, np.repeat(fold, sizes), word_weights)
        whole = NetworkProbe(**SETTINGS["whole"]).fit(inputs.whole(some), labels, fold, weights)
        # Out of fold, or the stack would learn to trust the probes too much.
        table = _stacked(inputs, some, _by_statement(words.oof_score_, some), whole.oof_score_)
        # A probe ignores for good a column that is constant while it learns.
        table[:, : len(inputs.features)] *= [name.startswith(_STACKED) for name in inputs.features]
        stack = NetworkProbe(**SETTINGS["stack"]).fit(table, labels, fold, weights)
        slope, intercept = fit_line(-stack.oof_score_, ~labels, weights)
        return cls(inputs, words, whole, stack, (-slope, intercept))

    @property
    def out_of_fold(self) -> np.ndarray:
        """Just after `fit`: each row's log-odds of support, from probes that never saw it."""
        return np.asarray(self.line[0] * self.stack.oof_score_ + self.line[1])

    def scores(self, some: Sequence[Signals]) -> tuple[np.ndarray, list[np.ndarray]]:
        """Each statement's log-odds of support, and how much each of its words is doubted."""
        try:
            words = _by_statement(self.words.decision_function(self.inputs.words(some)), some)
            whole = self.whole.decision_function(self.inputs.whole(some))
        except (KeyError, ValueError) as error:
            raise FlowtrustError(
                "The calibrator reads signals that this model or version doesn't give; leave the "
                "calibrator out, or make one with `flowtrust fit`.",
                kind="calibrator",
            ) from error
        stacked = self.stack.decision_function(_stacked(self.inputs, some, words, whole))
        return self.line[0] * stacked + self.line[1], [*map(expit, words)]


def fit_line(scores: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> tuple[float, float]:
    """Platt scaling of scores that are nearly log-odds already. A prior keeps its slope near 1."""
    signs, weights = np.where(labels, -1, 1), weights / weights[weights > 0].mean()

    def cost(line: np.ndarray) -> float:
        loss = weights @ np.logaddexp(0, signs * (line[0] * scores + line[1]))
        return float(loss + 8 * (line[0] - 1) ** 2 + line[1] ** 2 / 8)

    slope, intercept = minimize(cost, [1.0, 0.0], bounds=[(0.1, 10), (None, None)]).x
    return float(slope), float(intercept)


def _word_labels(row: Taught) -> tuple[np.ndarray, np.ndarray]:
    """Labels and weights. One wrong number must not be drowned by a long invented sentence."""
    if row.words is None:
        return np.zeros(len(row.signals.words)), np.zeros(len(row.signals.words))
    return row.words, row.weight * np.where(row.words, 3 / max(1, row.words.sum()) ** 0.5, 1)


def _by_statement(scores: np.ndarray, some: Sequence[Signals]) -> list[np.ndarray]:
    return np.split(scores, np.cumsum([len(one.words) for one in some])[:-1])


def _stacked(
    inputs: Inputs, some: Sequence[Signals], words: Sequence[np.ndarray], whole: np.ndarray
) -> np.ndarray:
    pooled = [(one.max(), np.sort(one)[-3:].mean(), one.mean(), logsumexp(one)) for one in words]
    return np.column_stack([inputs.scalars(some), pooled, whole])
