"""Entropies of answers, in nats."""

import math
from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike


def entropy(masses: Iterable[float]) -> float:
    """The Shannon entropy of masses that sum to 1."""
    return max(0.0, -math.fsum(mass * math.log(mass) for mass in masses if mass > 0))


def regular_entropy(mean_log_probabilities: ArrayLike) -> float:
    """Minus the mean, over sampled answers, of each one's mean token log-probability.

    This is the length-normalised Monte Carlo estimate of Malinin and Gales (2021). It reads the
    model's probabilities and not the texts, so identical samples score 0 only if they were certain.
    """
    means = np.asarray(mean_log_probabilities, dtype=np.float64)
    if means.ndim != 1 or not means.size:
        raise ValueError(f"expected one number for each of 1 or more samples, got {means.shape}")
    if (bad := means[~np.isfinite(means) | (means > 0)]).size:
        raise ValueError(f"expected finite log-probabilities of at most 0, got {bad[0]}")
    return abs(float(means.mean()))
