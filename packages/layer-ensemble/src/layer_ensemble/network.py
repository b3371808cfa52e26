"""A probe with one hidden layer, for when there are rows enough to learn how signals interact."""

from collections.abc import Iterator
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
from jaxtyping import Float
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from layer_ensemble import storage
from layer_ensemble.inputs import one_per_row

_BATCH, _BATCHES_AT_ONCE, _FEWEST_BATCHES = 128, 32, 300
_FAR = 6  # standard deviations; a value further out counts as this far
_ARRAYS = ("mean_", "scale_", "inner_", "inner_bias_", "outer_", "outer_bias_")


class NetworkProbe(BaseEstimator):  # type: ignore[misc]
    """One small network for each fold, fitted without that fold. Their log-odds are averaged.

    Each network's weights are its average over the second half of its training, which removes most
    of the noise of the last steps. With a few hundred rows, prefer `JointProbe`.

    Args:
        width: Units in the hidden layer.
        penalty: scikit-learn's `alpha`, on the squared weights.
        epochs: Passes over the rows. There are more where the rows are few.
        rate: Adam's step size.

    Attributes:
        oof_score_: [n], each training row's log-odds from the network that never saw its fold.
    """

    def __init__(
        self, width: int = 32, penalty: float = 0.1, epochs: int = 4, rate: float = 1e-3
    ) -> None:
        self.width = width
        self.penalty = penalty
        self.epochs = epochs
        self.rate = rate

    def fit(
        self,
        table: Float[np.ndarray, "n column"],
        labels: ArrayLike,
        fold: ArrayLike,
        weights: ArrayLike | None = None,
    ) -> Self:
        """Learn `labels` of 0 and 1. A row whose weight is 0 is only scored.

        `table` may be float16; it is never copied whole. Probes that are to be stacked must be
        given the same `fold` for rows that belong together.
        """
        from sklearn.neural_network import MLPClassifier  # slow to import, and scoring needs none

        count = len(table)
        labels, fold = one_per_row("labels", labels, count), one_per_row("fold", fold, count)
        weights = np.ones(count) if weights is None else one_per_row("weights", weights, count)
        taught = np.flatnonzero(weights > 0)
        if len(folds := np.unique(fold[taught])) < 2:
            raise ValueError(f"expected rows in at least 2 folds, got {len(folds)}")
        weights = weights / weights[taught].mean()
        sample = table[taught[:: -(-len(taught) // 20_000)]].astype(np.float32)
        spread = sample.std(0)
        self.mean_, self.scale_ = sample.mean(0), np.where(spread > 1e-4, spread, np.inf)

        options = {"alpha": self.penalty, "learning_rate_init": self.rate, "shuffle": False}
        networks = [
            MLPClassifier((self.width,), random_state=at, **options) for at in range(len(folds))
        ]
        draws, sums = [*self._draws(taught)], [[0.0] * 4 for _ in folds]
        for step, rows in enumerate(draws):
            columns = self._standardised(table[rows])
            for network, held, total in zip(networks, folds, sums, strict=True):
                if (own := fold[rows] != held).any():
                    network.batch_size = min(_BATCH, own.sum())
                    known = labels[rows[own]].astype(int), weights[rows[own]].astype(np.float32)
                    network.partial_fit(columns[own], *known, classes=[0, 1])
                if step >= len(draws) // 2:
                    now = *network.coefs_, *network.intercepts_
                    total[:] = [old + new for old, new in zip(total, now, strict=True)]
        averaged = [
            np.array(one) / (len(draws) - len(draws) // 2) for one in zip(*sums, strict=True)
        ]
        # Half precision halves the file, and the scores are those of the weights as stored.
        self.inner_ = (
            averaged[0].transpose(1, 0, 2).astype(np.float16).astype(np.float32, order="C")
        )
        self.outer_, self.inner_bias_ = averaged[1][..., 0], averaged[2]
        self.outer_bias_ = averaged[3][:, 0]
        scores = self._scores(table)
        unseen = fold[:, None] == folds
        self.oof_score_ = np.where(unseen.any(1), (scores * unseen).sum(1), scores.mean(1))
        return self

    def decision_function(self, table: Float[np.ndarray, "n column"]) -> Float[np.ndarray, " n"]:
        """The log-odds of the label 1."""
        check_is_fitted(self)
        if table.shape[1:] != self.mean_.shape:
            raise ValueError(
                f"expected {len(self.mean_)} columns, as in fit, got {table.shape[1:]}"
            )
        return np.asarray(self._scores(table).mean(1), float)

    def save(self, folder: str | PathLike[str]) -> None:
        """Write the same two files as `LayerEnsemble.save`, so give it a folder of its own."""
        check_is_fitted(self)
        arrays = {name: np.ascontiguousarray(getattr(self, name), np.float32) for name in _ARRAYS}
        storage.write(
            Path(folder), self.get_params(), arrays | {"inner_": self.inner_.astype(np.float16)}
        )

    @classmethod
    def load(cls, folder: str | PathLike[str]) -> Self:
        """Read what `save` wrote. Damaged files and other format versions raise ValueError."""
        settings, arrays = storage.read(Path(folder))
        probe = cls(**settings)
        for name in _ARRAYS:
            setattr(probe, name, arrays[name].astype(np.float32))
        return probe

    def _draws(self, rows: np.ndarray) -> Iterator[np.ndarray]:
        """Shuffled rows, a few batches at a time."""
        generator, batches = np.random.default_rng(0), -(-len(rows) // _BATCH)
        epochs = max(self.epochs, -(-_FEWEST_BATCHES // batches))
        order = np.concatenate([generator.permutation(rows) for _ in range(epochs)])
        yield from np.array_split(order, max(4, len(order) // (_BATCH * _BATCHES_AT_ONCE)))

    def _standardised(self, table: np.ndarray) -> Any:
        columns = table.astype(np.float32)
        columns -= self.mean_
        columns /= self.scale_
        return columns.clip(-_FAR, _FAR, out=columns)

    def _scores(self, table: np.ndarray) -> Float[np.ndarray, "n fold"]:
        inner, scores = self.inner_.reshape(len(self.mean_), -1), []
        for rows in np.array_split(table, max(1, len(table) // 4096)):
            hidden = (self._standardised(rows) @ inner).reshape(len(rows), *self.inner_bias_.shape)
            scores.append(((hidden + self.inner_bias_).clip(0) * self.outer_).sum(2))
        return np.asarray(np.concatenate(scores) + self.outer_bias_)
