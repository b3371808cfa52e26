"""How a pipeline is doing: its change since an earlier run, and a share corrected by labels."""

import numpy as np
from numpy.typing import ArrayLike

from calibrate.inputs import as_groups, as_labels, as_probabilities, as_scores
from calibrate.intervals import Estimate

_HALVES = 1999
_TAIL = 50  # of those, so that each tail is (49 + 1) / 2000 = 2.5%
_ROUNDING = 0.001  # what another processor or batch can do to a mean probability


def paired_change(
    before: ArrayLike, after: ArrayLike, groups: ArrayLike | None = None, seed: int = 0
) -> Estimate:
    """The mean of `after - before`, with the interval that inverts a sign-flip test of groups.

    That interval is the middle of the means of random halves (Hartigan, 1969). If the two runs are
    interchangeable, it lies above 0 at most 2.5% of the time, however few rows differ. A bootstrap
    does not. With fewer than six groups nothing can be shown, and the bounds are NaN.
    """
    first = as_scores(before, "earlier values")
    change = as_scores(after, "later values", len(first)) - first
    group = as_groups(groups, len(first))
    totals = np.array([np.bincount(group, change), np.bincount(group)])
    random, count = np.random.default_rng(seed), totals.shape[1]
    pieces = np.array_split(totals, -(-count // 1000), axis=1)  # to bound the memory
    sums, sizes = np.sum(
        [
            piece @ random.integers(2, size=(piece.shape[1], _HALVES), dtype=bool)
            for piece in pieces
        ],
        axis=0,
    )
    means = np.sort(sums[sizes > 0] / sizes[sizes > 0])
    place = _TAIL - 1 - (_HALVES - len(means))  # an empty half counts against both bounds
    low, high = (means[place], means[-1 - place]) if place >= 0 else (np.nan, np.nan)
    return Estimate(float(change.mean()), float(low), float(high))


def shows_rise(change: Estimate) -> bool:
    """Whether a change in a mean probability is a rise beyond chance and rounding."""
    return change.low > _ROUNDING


def corrected_share(
    probabilities: ArrayLike, sample: ArrayLike, labels: ArrayLike, groups: ArrayLike | None = None
) -> Estimate:
    """The share of rows with label 1, from each row's probability of it and a sample's labels.

    `sample` holds the indices of the labelled rows, which must have been drawn at random. This is
    prediction-powered inference (Angelopoulos et al., PPI++). The probabilities need not be
    calibrated: useless ones get no weight, which leaves the labels' own mean.

    A normal interval is too short when few labels are 1. So this one is Clopper and Pearson's, for
    the number of independent labels that would be as precise (Korn and Graubard).
    """
    from scipy.special import betaincinv  # slow to import

    probability, rows = as_probabilities(probabilities), np.asarray(sample, int)
    label = as_labels(labels, len(rows)).astype(float)
    group = as_groups(groups, len(probability))
    shift, centred = probability - probability.mean(), label - label.mean()
    own = shift[rows] - shift[rows].mean()
    weight = np.clip(own @ centred / max(own @ own, 1e-12), 0, 1)
    share = float(np.clip(label.mean() - weight * shift[rows].mean(), 0, 1))

    influence = weight * shift / len(shift)
    influence[rows] += (centred - weight * own) / len(rows)
    sampled = len(np.unique(group[rows]))
    variance = (np.bincount(group, influence) ** 2).sum() * sampled / max(sampled - 2, 1)
    # Half a label's worth of surprise, since a small sample may hold none of the scores' misses.
    variance += 0.5 / len(rows) ** 2
    size = share * (1 - share) / variance
    if sampled < 3 or not 0 < share < 1 or not centred.any():
        size = sampled
    ones, zeros = size * share, size * (1 - share)
    low = betaincinv(ones, zeros + 1, 0.025) if ones else 0
    return Estimate(share, float(low), float(betaincinv(ones + 1, zeros, 0.975) if zeros else 1))
