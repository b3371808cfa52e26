"""A value with its 95% interval: for a share, for a mean, and as text."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from calibrate.inputs import as_scores


@dataclass(frozen=True)
class Estimate:
    """A value and its 95% interval.

    A bootstrap leaves out the resamples on which the statistic is undefined, such as AUROC on one
    class. The bounds are NaN if that is most of them, or if there is only one group to resample.
    """

    value: float
    low: float
    high: float


def proportion(flags: ArrayLike) -> Estimate | None:
    """The share of `flags` that is true, with Wilson's interval; None if there are no flags."""
    from scipy.stats import binomtest  # slow to import

    counted = np.asarray(flags, bool)
    if not len(counted):
        return None
    test = binomtest(int(counted.sum()), len(counted))
    return Estimate(float(test.statistic), *map(float, test.proportion_ci(method="wilson")))


def mean(values: ArrayLike) -> Estimate:
    """The mean, with a percentile bootstrap interval. Values that are all equal get NaN bounds."""
    from scipy.stats import bootstrap  # slow to import

    numbers = as_scores(values, "values")
    if not np.ptp(numbers):
        return Estimate(float(numbers[0]), np.nan, np.nan)
    bounds = bootstrap([numbers], np.mean, method="percentile", rng=0).confidence_interval
    return Estimate(float(numbers.mean()), float(bounds.low), float(bounds.high))


def with_interval(estimate: Estimate | None, sign: str = "") -> str:
    """Text such as "0.854 [0.823, 0.883]", or "-" for None. With `sign="+"`, gains show a plus."""
    if estimate is None:
        return "-"
    interval = f" [{estimate.low:{sign}.3f}, {estimate.high:{sign}.3f}]"
    return f"{estimate.value:{sign}.3f}" + (interval if estimate.low <= estimate.high else "")
