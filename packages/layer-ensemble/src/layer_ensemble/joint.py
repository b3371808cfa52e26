"""One probe on many read-outs at once, which can weigh one against another."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Self

import numpy as np
from jaxtyping import Float
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from layer_ensemble import storage
from layer_ensemble.folds import assign_folds
from layer_ensemble.inputs import one_per_row


class JointProbe(BaseEstimator):  # type: ignore[misc]
    """A ridge regression of two classes on blocks of read-outs, each [n, ...].

    Columns are standardised, and then scaled so that each block's total variance equals its
    weight. A block of a few strong columns thus counts as much as one of thousands of weak ones.

    Args:
        weights: One for each block. By default all are 1.
        penalty: The fit minimises the sum of squared errors + penalty |coefficients|^2.
        folds: How many folds `oof_score_` is computed with.

    Attributes:
        coef_, intercept_: The score is `columns @ coef_ + intercept_`, where the columns are the
            raw blocks, flattened and put side by side.
        oof_score_: [n], each training row's score from a fit that never saw its fold.
    """

    def __init__(
        self, weights: Sequence[float] | None = None, penalty: float = 4.0, folds: int = 5
    ) -> None:
        self.weights = weights
        self.penalty = penalty
        self.folds = folds

    def fit(
        self, blocks: Sequence[ArrayLike], labels: ArrayLike, groups: ArrayLike | None = None
    ) -> Self:
        """Learn from `blocks` and `labels` [n] of two classes.

        Rows that share a value in `groups` [n] stay in one fold.
        """
        # Slow to import, and scoring needs neither.
        from sklearn.linear_model import Ridge
        from sklearn.preprocessing import StandardScaler

        table, widths = _side_by_side(blocks)
        weights = np.ones(len(widths)) if self.weights is None else np.asarray(self.weights)
        if weights.shape != (len(widths),) or not (weights > 0).all():
            raise ValueError(f"expected {len(widths)} positive weights, got {self.weights}")
        labels = one_per_row("labels", labels, len(table))
        groups = None if groups is None else one_per_row("groups", groups, len(table))
        fold = assign_folds(labels, groups, self.folds)
        targets = (labels == np.unique(labels)[1]).astype(np.float32)

        scaler = StandardScaler().fit(table)
        scale = np.repeat(np.sqrt(weights / widths), widths) / scaler.scale_
        table -= scaler.mean_
        table *= scale
        self.oof_score_ = np.empty(len(table))
        for held in (fold == f for f in range(self.folds)):
            ridge = Ridge(self.penalty).fit(table[~held], targets[~held])
            # The training base rate is subtracted. It is low just when the held-out fold's is
            # high, so leaving it in would bias the scores against the labels.
            self.oof_score_[held] = ridge.predict(table[held]) - targets[~held].mean()
        ridge = Ridge(self.penalty).fit(table, targets)
        self.coef_ = ridge.coef_ * scale
        self.intercept_ = ridge.intercept_ - targets.mean() - scaler.mean_ @ self.coef_
        return self

    def decision_function(self, blocks: Sequence[ArrayLike]) -> Float[np.ndarray, " n"]:
        """How much likelier the second class is than its base rate; a score, not a probability."""
        check_is_fitted(self)
        table, _ = _side_by_side(blocks)
        if table.shape[1] != len(self.coef_):
            raise ValueError(f"expected {len(self.coef_)} columns, as in fit, got {table.shape[1]}")
        return np.asarray(table @ self.coef_ + self.intercept_)

    def save(self, folder: str | PathLike[str]) -> None:
        """Write the same two files as `LayerEnsemble.save`, so give it a folder of its own."""
        check_is_fitted(self)
        weights = None if self.weights is None else [*map(float, self.weights)]
        settings = {"weights": weights, "penalty": float(self.penalty), "folds": int(self.folds)}
        arrays = {"coef_": self.coef_, "intercept_": np.asarray(self.intercept_)}
        storage.write(Path(folder), settings, arrays)

    @classmethod
    def load(cls, folder: str | PathLike[str]) -> Self:
        """Read what `save` wrote. Damaged files and other format versions raise ValueError."""
        settings, arrays = storage.read(Path(folder))
        probe = cls(settings["weights"], settings["penalty"], settings["folds"])
        probe.coef_, probe.intercept_ = arrays["coef_"], arrays["intercept_"][()]
        return probe


def _side_by_side(blocks: Sequence[ArrayLike]) -> tuple[Float[np.ndarray, "n column"], list[int]]:
    arrays = [np.asarray(block, np.float32) for block in blocks]
    shapes = [list(array.shape) for array in arrays]
    if len({tuple(shape[:1]) for shape in shapes}) != 1 or any(not s or 0 in s for s in shapes):
        raise ValueError(f"expected blocks with the same rows, and none empty, got {shapes}")
    table = np.hstack([array.reshape(len(array), -1) for array in arrays])
    if not np.isfinite(table).all():
        raise ValueError("expected finite blocks")
    return table, [array[0].size for array in arrays]
