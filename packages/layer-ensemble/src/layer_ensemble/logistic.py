"""Logistic regression whose weights cannot be negative."""

import numpy as np
from jaxtyping import Float
from scipy.optimize import minimize
from scipy.special import expit, log_expit


def fit_non_negative(
    scores: Float[np.ndarray, "row score"], targets: Float[np.ndarray, " row"], penalty: float
) -> tuple[Float[np.ndarray, " score"], float]:
    """The weights w >= 0 and the bias that minimise summed log loss + penalty |w|^2 / 2.

    An out-of-fold score that falls as the label rises is noise. It gets a weight of 0, where an
    ordinary regression would give it a negative one.
    """
    mean = scores.mean(axis=0)
    design = np.column_stack([scores - mean, np.ones(len(scores))])
    penalties = np.append(np.full(len(mean), penalty), 0.0)

    def loss(theta: Float[np.ndarray, " theta"]) -> tuple[float, Float[np.ndarray, " theta"]]:
        logits = design @ theta
        value = (1 - targets) @ logits - log_expit(logits).sum() + penalties @ theta**2 / 2
        return value, design.T @ (expit(logits) - targets) + penalties * theta

    bounds = [(0.0, np.inf)] * len(mean) + [(-np.inf, np.inf)]
    theta = minimize(loss, np.zeros(len(bounds)), jac=True, method="L-BFGS-B", bounds=bounds).x
    return theta[:-1], float(theta[-1] - mean @ theta[:-1])
