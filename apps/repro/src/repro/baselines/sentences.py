"""The sentence checker's baselines: a logistic regression on one kind of signal each.

They learn from the checker's own rows, weights and folds, and their sentences are combined into
an answer's score in the same way. `UNFITTED` has those that need no training rows.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from flowtrust.research import (
    Lesson,
    Signals,
    by_answer,
    fit_independence,
    folds_of,
    statements_of,
)
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.preprocessing import StandardScaler


def _features(prefix: str) -> Callable[[Signals], Any]:
    return lambda one: [value for name, value in one.features.items() if name.startswith(prefix)]


SIGNALS: dict[str, Callable[[Signals], Any]] = {
    "Length": _features("form_length"),
    "Word overlap": _features("wording"),
    "Entailment alone": _features("entailment"),
    # The first of each head's four columns is its share of attention on the passages.
    "Lookback Lens": lambda one: one.states["heads"][::4],
    "Hidden-state probe": lambda one: one.states["hidden"],
}
_STRENGTHS = (1e-4, 1e-3, 1e-2, 1.0)


@dataclass(frozen=True)
class Baseline:
    """A fitted regression, in plain numbers that can be stored. `weights` take unscaled signals."""

    name: str
    weights: list[float]
    bias: float
    independence: float

    def odds(self, parts: Sequence[Signals]) -> float:
        """The log-odds that some part supports a claim."""
        table = np.array([*map(SIGNALS[self.name], parts)], float)
        return float((table @ self.weights).max() + self.bias)


def fit_baseline(name: str, rows: Sequence[Lesson]) -> tuple[Baseline, list[np.ndarray]]:
    """Also the out-of-fold log-odds of each row's claims. The penalty is chosen on one fold."""
    taught = [one for some in map(statements_of, rows, folds_of(rows)) for one in some]
    scaler = StandardScaler()
    table = scaler.fit_transform(np.array([SIGNALS[name](one.signals) for one in taught], "f4"))
    labels, fold = np.array([(not one.unsupported, one.fold) for one in taught]).T
    weights = np.array([one.weight * (one.unsupported is not None) for one in taught], "f4")

    def fitted(strength: float, some: np.ndarray) -> Any:
        # Newton's method is exact in a few steps, however alike the columns are.
        regression = LogisticRegression(C=strength, solver="newton-cholesky", tol=1e-3)
        return regression.fit(table[some], labels[some], weights[some])

    def loss(strength: float) -> float:
        found = fitted(strength, fold > 0).predict_proba(table[fold == 0])
        return float(
            log_loss(labels[fold == 0], found, sample_weight=weights[fold == 0], labels=[0, 1])
        )

    strength, odds = min(_STRENGTHS, key=loss), np.zeros(len(table))
    for held in (fold == at for at in np.unique(fold)):
        odds[held] = fitted(strength, ~held).decision_function(table[held])
    own, whole = by_answer(rows, odds), fitted(strength, fold >= 0)
    unscaled = whole.coef_[0] / scaler.scale_
    bias = float(whole.intercept_[0] - unscaled @ scaler.mean_)
    return Baseline(name, unscaled.tolist(), bias, fit_independence(rows, own)), own


@dataclass(frozen=True)
class Unfitted:
    """One feature as it stands, so its scores only rank. An answer scores as its weakest claim."""

    signal: Callable[[Signals], float]
    independence: float = 0

    def odds(self, parts: Sequence[Signals]) -> float:
        return max(map(self.signal, parts))


UNFITTED = {
    # Each word takes about a hundredth off the logarithm, so answers rank by their whole length.
    "Length, unfitted": Unfitted(lambda one: np.log(100) - one.features["form_length"], 1),
    "Word overlap, unfitted": Unfitted(lambda one: one.features["wording_in_context_mean"]),
    "Entailment, unfitted": Unfitted(lambda one: one.features["entailment_entails"]),
}
