"""Standardised ridge regression on any subset of folds, from one pass over the rows."""

from collections.abc import Collection

import numpy as np
from jaxtyping import Float, Int
from scipy.linalg import cho_factor, cho_solve


class FoldedRidge:
    """Keeps each fold's sums of products, so that a fit need not read the rows again."""

    def __init__(
        self,
        features: Float[np.ndarray, "row feature"],
        targets: Float[np.ndarray, " row"],
        fold: Int[np.ndarray, " row"],
    ) -> None:
        # Centring changes no fit, but keeps a small variance from being lost to rounding.
        self._origin = features.mean(axis=0)
        table = np.column_stack([features - self._origin, targets, np.ones(len(targets))])
        parts = (table[fold == f] for f in range(fold.max() + 1))
        self._products = [part.T @ part for part in parts]

    def fit(
        self, penalties: Float[np.ndarray, " penalty"], without: Collection[int] = ()
    ) -> tuple[Float[np.ndarray, "feature penalty"], Float[np.ndarray, " penalty"]]:
        """Minimise mean squared error + penalty |w|^2, with features standardised on the same rows.

        Returns coefficients and intercepts that apply to the raw features. The scores they give
        have mean 0 on those rows: the base rate is left to the logistic link.
        """
        products = np.add.reduce([p for f, p in enumerate(self._products) if f not in without])
        moments = products[:-1] / products[-1, -1]
        mean = moments[:, -1]
        covariance = moments[:, :-1] - np.outer(mean, mean)
        variance = covariance.diagonal()[:-1]
        varies = variance > 1e-10 * moments.diagonal()[:-1]  # any less is rounding error
        inverse_scale = np.where(varies, variance, np.inf) ** -0.5
        correlation = covariance[:-1, :-1] * np.outer(inverse_scale, inverse_scale)
        signal = covariance[:-1, -1] * inverse_scale

        # For a handful of penalties, Cholesky factors cost less than one eigendecomposition.
        coefficients = np.empty((len(signal), len(penalties)))
        for p, penalty in enumerate(penalties):
            system = correlation.copy()
            np.fill_diagonal(system, correlation.diagonal() + penalty)
            factor = cho_factor(system.T, lower=True, overwrite_a=True, check_finite=False)
            coefficients[:, p] = cho_solve(factor, signal, check_finite=False) * inverse_scale
        return coefficients, -(self._origin + mean[:-1]) @ coefficients
