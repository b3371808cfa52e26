"""The scikit-learn estimator that stacks one probe per layer."""

from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
from jaxtyping import Float, Shaped
from numpy.typing import ArrayLike
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted
from threadpoolctl import threadpool_limits

from layer_ensemble import storage
from layer_ensemble.folds import assign_folds
from layer_ensemble.inputs import as_readouts, one_per_row
from layer_ensemble.logistic import fit_non_negative
from layer_ensemble.probe import fit_probe

# A normal prior with a standard deviation of 0.5, which spreads the weight over similar layers.
_STACK_PENALTY = 4.0
_STORED = ("coef_", "intercept_", "penalties_", "weights_", "bias_")


class LayerEnsemble(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A binary classifier of per-layer read-outs: a probe for each layer, and a stack of them.

    A probe is a ridge regression on standardised read-outs followed by a logistic link. The stack
    is a logistic regression on the probes' logits, with non-negative weights. Penalties, links and
    stack are all fitted on out-of-fold scores.

    The `oof_` attributes are for training a further model on the same rows. They come from nested
    cross-validation: no label in a row's fold reaches that row's outputs through any step. Don't
    use `predict_proba` or `votes` on the training rows for that, since the probes have seen them.

    Args:
        folds: How many folds to use, at least 3. The time to fit grows with its square.

    Attributes:
        classes_: The two labels, sorted. Votes and probabilities are for the second.
        coef_, intercept_: [layer, k] and [layer], from raw read-outs to each probe's logit.
        penalties_: [layer], the ridge penalty that each probe chose.
        weights_, bias_: [layer] and a scalar, from the probes' logits to the stack's.
        oof_probability_: [n], the stacked probability of each training row.
        oof_votes_: [n, layer].
        oof_disagreement_: [n].
    """

    def __init__(self, folds: int = 5) -> None:
        self.folds = folds

    def fit(self, readouts: ArrayLike, labels: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Learn from `readouts` [n, layer, k] and `labels` [n] of two classes.

        Rows that share a value in `groups` [n], such as their article, stay in one fold.
        """
        readouts = as_readouts(readouts)
        labels = one_per_row("labels", labels, len(readouts))
        groups = None if groups is None else one_per_row("groups", groups, len(readouts))
        fold = assign_folds(labels, groups, self.folds)
        self.classes_ = np.unique(labels)
        targets = (labels == self.classes_[1]).astype(np.float64)

        layers = readouts.swapaxes(0, 1)
        # NumPy and SciPy each have a pool of BLAS threads, and the two compete for the cores.
        with threadpool_limits(1, "blas"):
            probes = [fit_probe(layer.astype(np.float64), targets, fold) for layer in layers]
        self.coef_ = np.array([probe.coefficients for probe in probes])
        self.intercept_ = np.array([probe.intercept for probe in probes])
        self.penalties_ = np.array([probe.penalty for probe in probes])
        logits = np.column_stack([probe.logits for probe in probes])
        self.weights_, self.bias_ = fit_non_negative(logits, targets, _STACK_PENALTY)

        self.oof_probability_, self.oof_votes_ = np.empty(len(logits)), np.empty(logits.shape)
        for f in range(self.folds):
            held = fold == f
            logits = np.column_stack([probe.nested_logits[f] for probe in probes])
            weights, bias = fit_non_negative(logits[~held], targets[~held], _STACK_PENALTY)
            self.oof_probability_[held] = expit(logits[held] @ weights + bias)
            self.oof_votes_[held] = expit(logits[held])
        self.oof_disagreement_ = self.oof_votes_.std(axis=1)
        return self

    def predict_proba(self, readouts: ArrayLike) -> Float[np.ndarray, "n 2"]:
        """The stacked probability of each class, in the order of `classes_`."""
        logit = self._logits(readouts) @ self.weights_ + self.bias_
        return np.column_stack([expit(-logit), expit(logit)])

    def predict(self, readouts: ArrayLike) -> Shaped[np.ndarray, " n"]:
        """The likelier label of each row."""
        likelier = self.predict_proba(readouts).argmax(axis=1)
        return np.asarray(self.classes_[likelier])

    def votes(self, readouts: ArrayLike) -> Float[np.ndarray, "n layer"]:
        """Each layer's own probability of the second class."""
        return np.asarray(expit(self._logits(readouts)))

    def disagreement(self, readouts: ArrayLike) -> Float[np.ndarray, " n"]:
        """The standard deviation of each row's votes, from 0 to 0.5."""
        return np.asarray(self.votes(readouts).std(axis=1))

    def save(self, folder: str | PathLike[str]) -> None:
        """Write `layer-ensemble.json` and `layer-ensemble.safetensors` into `folder`.

        The `oof_` attributes describe the training rows, and are left out.
        """
        check_is_fitted(self)
        settings = {"folds": int(self.folds), "classes": self.classes_.tolist()}
        arrays = {name: np.asarray(getattr(self, name)) for name in _STORED}
        storage.write(Path(folder), settings, arrays)

    @classmethod
    def load(cls, folder: str | PathLike[str]) -> Self:
        """Read what `save` wrote. Damaged files and other format versions raise ValueError."""
        settings, arrays = storage.read(Path(folder))
        ensemble = cls(folds=settings["folds"])
        ensemble.classes_ = np.array(settings["classes"])
        for name in _STORED:
            setattr(ensemble, name, arrays[name][()])  # `[()]` unwraps the scalar bias
        return ensemble

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array, tags.input_tags.three_d_array = False, True
        tags.classifier_tags.multi_class = False
        return tags

    def _logits(self, readouts: ArrayLike) -> Float[np.ndarray, "n layer"]:
        check_is_fitted(self)
        readouts = as_readouts(readouts)
        if readouts.shape[1:] != self.coef_.shape:
            layers, width = self.coef_.shape
            raise ValueError(
                f"expected read-outs of shape [n, {layers}, {width}], as in fit, "
                f"got {list(readouts.shape)}"
            )
        return np.asarray(np.einsum("nlk,lk->nl", readouts, self.coef_) + self.intercept_)
