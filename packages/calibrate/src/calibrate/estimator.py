"""The estimator that turns features into the probability that an answer is correct."""

from pathlib import Path
from typing import Self

import numpy as np
from jaxtyping import Float, Float32, Int
from numpy.typing import ArrayLike
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from calibrate import storage
from calibrate.forest import Forest
from calibrate.inputs import as_groups, as_labels
from calibrate.splits import fold_rows
from calibrate.training import train
from calibrate.walking import Walker

MIN_PER_CLASS = 5
_FOLDS = 4


class BoostedTrees(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """XGBoost tuned by Optuna, as in "Information Flow Reveals When to Trust Language Models".

    The paper tunes on one validation split, which is too noisy with a few hundred rows. Here each
    of `trials` settings is trained on four grouped folds, and stopped early on their pooled log
    loss. The best setting's four boosters are averaged, and a sigmoid fitted to their out-of-fold
    margins corrects the scale. A fit uses one thread and depends only on the rows and `seed`.

    Attributes:
        settings_: The chosen XGBoost settings and number of rounds.
        base_log_odds_: The log-odds when no feature is known. `contributions` start from it.
        n_features_in_: The number of features.
        classes_: 0 for wrong, 1 for correct.
    """

    def __init__(self, trials: int = 50, seed: int = 0) -> None:
        self.trials = trials
        self.seed = seed

    def fit(self, features: ArrayLike, labels: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Tune and train on features [row, feature], with at least five rows of each label.

        Rows of one group stay in one fold. Fewer than four groups cannot fill the folds, so their
        rows are split one by one, and the fit then says little about other groups.

        On macOS, XGBoost runs in a child interpreter, because it can crash beside torch there.
        """
        if self.trials < 1:
            raise ValueError(f"Expected at least 1 trial, got {self.trials}.")
        table = _as_features(features)
        correct = as_labels(labels, len(table))
        if min(correct.sum(), (~correct).sum()) < MIN_PER_CLASS:
            raise ValueError(
                f"Fitting needs at least {MIN_PER_CLASS} correct and {MIN_PER_CLASS} wrong "
                f"answers, got {correct.sum()} correct and {(~correct).sum()} wrong."
            )
        if as_groups(groups, len(table)).max() + 1 < _FOLDS:
            groups = None
        folds = fold_rows(correct, groups, _FOLDS, self.seed)
        forest, intercept, settings = train(table, correct, folds, self.trials, self.seed)
        return self._adopt(forest, table.shape[1], intercept, settings)

    def predict_proba(self, features: ArrayLike) -> Float[np.ndarray, "row 2"]:
        """The probabilities of wrong and of correct."""
        table = self._checked(features)
        correct = expit(self._walker.margins(table) + self._intercept)
        return np.column_stack([1 - correct, correct])

    def predict(self, features: ArrayLike) -> Int[np.ndarray, " row"]:
        """1 where correct is at least as likely as wrong, else 0."""
        return (self.predict_proba(features)[:, 1] >= 0.5).astype(int)

    def contributions(self, features: ArrayLike) -> Float[np.ndarray, "row feature"]:
        """How far each feature moved each row's log-odds, by path-dependent TreeSHAP.

        A row's sum plus `base_log_odds_` is the log-odds of its probability.
        """
        table = self._checked(features)
        return self._walker.contributions(table)

    def save(self, folder: str | Path) -> None:
        """Write `calibrator.json` and `trees.safetensors` into `folder`, creating it if need be."""
        check_is_fitted(self)
        record = {
            "trials": int(self.trials),
            "seed": int(self.seed),
            "features": self.n_features_in_,
            "intercept": self._intercept,
            "settings": self.settings_,
        }
        storage.write(Path(folder), record, self._forest)

    @classmethod
    def load(cls, folder: str | Path) -> Self:
        """Read what `save` wrote.

        Raises FileNotFoundError if `calibrator.json` is missing, and ValueError if the files are
        damaged or have another format version.
        """
        record, forest = storage.read(Path(folder))
        trees = cls(record["trials"], record["seed"])
        return trees._adopt(forest, record["features"], record["intercept"], record["settings"])

    def _adopt(
        self, forest: Forest, width: int, intercept: float, settings: dict[str, float]
    ) -> Self:
        self._forest, self._intercept = forest, intercept
        self._walker = Walker(forest)
        self.classes_ = np.array([0, 1])
        self.n_features_in_ = width
        self.settings_ = settings
        self.base_log_odds_ = intercept + self._walker.mean_margin()
        return self

    def _checked(self, features: ArrayLike) -> Float32[np.ndarray, "row feature"]:
        check_is_fitted(self)
        table = _as_features(features)
        if table.shape[1] != self.n_features_in_:
            raise ValueError(f"Expected {self.n_features_in_} features, got {table.shape[1]}.")
        return table


Calibrator = BoostedTrees  # the paper's name for it


def _as_features(features: ArrayLike) -> Float32[np.ndarray, "row feature"]:
    table = np.asarray(features, dtype=float)
    if table.ndim != 2 or not table.size:
        raise ValueError(f"Expected features of shape (rows, features), got {table.shape}.")
    if len(bad := np.argwhere(~(np.abs(table) <= np.finfo(np.float32).max))):
        row, column = bad[0]
        raise ValueError(
            f"Expected finite float32 features, got {table[row, column]} "
            f"in row {row}, column {column}."
        )
    return table.astype(np.float32)
