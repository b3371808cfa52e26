"""The probability that a statement is supported.

One probe reads each word, one reads the whole statement, and a third weighs the two.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from jaxtyping import Float
from layer_ensemble import NetworkProbe
from scipy.special import expit, logsumexp

from flowtrust.checking.signals import Signals
from flowtrust.errors import FlowtrustError


@dataclass(frozen=True)
class Inputs:
    """The names of what the probes read."""

    features: tuple[str, ...]
    word_features: tuple[str, ...]
    states: tuple[str, ...]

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


def _by_statement(scores: np.ndarray, some: Sequence[Signals]) -> list[np.ndarray]:
    return np.split(scores, np.cumsum([len(one.words) for one in some])[:-1])


def _stacked(
    inputs: Inputs, some: Sequence[Signals], words: Sequence[np.ndarray], whole: np.ndarray
) -> np.ndarray:
    pooled = [(one.max(), np.sort(one)[-3:].mean(), one.mean(), logsumexp(one)) for one in words]
    return np.column_stack([inputs.scalars(some), pooled, whole])
