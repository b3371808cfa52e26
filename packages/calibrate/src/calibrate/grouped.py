"""A test of thresholds that holds however the rows of one group depend on each other.

At a threshold, a group's excess is the mean over its rows of `accepted * (wrong - max_risk)`. The
threshold is too risky when the expected excess is positive. Groups are independent, and no excess
is above `1 - max_risk`, so Gaffke's test for a bounded mean applies. It adds one group of that
worst excess, and gives every group a weight from the exponential distribution:

    p-value = the chance that the weighted sum of the excesses is 0 or more

With one row in each group, this is the exact binomial test. Gaffke proposed it, and Vlassis and
Thomas (arXiv:2607.08415) proved that it holds at any sample size.

The argument needs thresholds that are fixed in advance. They therefore depend on the risk, the
confidence and the number of groups, and not on the labels or even the probabilities.
"""

import math

import numpy as np
from jaxtyping import Bool, Float, Int

# Thresholds are 0.05 apart in log-odds, and are named by their steps above `1 - max_risk`.
STEP = 0.05
STEPS = np.arange(240, -241, -1)
# Further places to start testing, and how they divide what the main start leaves.
SPARE_STARTS = {80: 0.05, 40: 0.1, 20: 0.25, -15: 0.3, -30: 0.15, -45: 0.1, -60: 0.05}

_NODES, _SPACING = np.arange(100), 0.1  # of the trapezoid rule in `p_value`


def lowest_threshold(
    probability: Float[np.ndarray, " row"],
    wrong: Bool[np.ndarray, " row"],
    eligible: Bool[np.ndarray, " row"],
    group: Int[np.ndarray, " row"],
    max_risk: float,
    confidence: float,
) -> float | None:
    """The lowest threshold that passes, or None. Groups are numbered from 0.

    Thresholds are tested from the highest down. A test that passes hands its level to the next,
    and one that fails loses it. This is the fallback procedure: the chance that any threshold
    passes wrongly is at most the sum of the levels given out at the starts.
    """
    sizes = np.bincount(group)
    starts, thresholds = _starts(len(sizes), max_risk, confidence), _thresholds(max_risk)
    counts = eligible.sum() - np.searchsorted(np.sort(probability[eligible]), thresholds)

    lowest, level, last_passed = None, 0.0, None
    for step, threshold, count in zip(STEPS.tolist(), thresholds, counts, strict=True):
        already = level and count == last_passed  # the same rows passed at a level no higher
        level += starts.get(step, 0) * (1 - confidence)
        if level and not already:
            accepted = eligible & (probability >= threshold)
            errors, taken = np.bincount(group, accepted & wrong), np.bincount(group, accepted)
            if not _passes((errors - max_risk * taken) / sizes / (1 - max_risk), level):
                level = 0.0
        if level:
            lowest, last_passed = float(threshold), count
    return lowest


def _thresholds(max_risk: float) -> Float[np.ndarray, " test"]:
    """From the highest down to 0. They are rounded so that `1 - max_risk` is met exactly."""
    odds = (1 - max_risk) / max_risk * np.exp(STEP * STEPS[:-1])
    return np.append((odds / (1 + odds)).round(12), 0.0)


def _starts(groups: int, max_risk: float, confidence: float) -> dict[int, float]:
    """The steps at which testing starts, and the share of `1 - confidence` that each may spend.

    Calibrated probabilities have their lowest expected excess at `1 - max_risk`, so most is spent
    there. The other starts serve probabilities that are too high or too low. With few groups,
    there is little to spare for them.
    """
    surplus = groups * max_risk + math.log1p(-confidence)  # about 0 at the fewest groups needed
    spare = min(max(surplus / 100, 0), 0.3)
    return {0: 1 - spare} | {step: spare * share for step, share in SPARE_STARTS.items()}


def _passes(excess: Float[np.ndarray, " group"], level: float) -> bool:
    """Most tests are far from their level, and Chernoff's bound settles those cheaply."""
    if excess.sum() >= 0:
        return False
    tilt = min(-excess.sum() / (excess @ excess + 1), 0.5)
    bound = -np.log1p(-tilt * excess).sum() - math.log1p(-tilt)
    return bool(bound <= math.log(level) or p_value(excess) <= level)


def p_value(excess: Float[np.ndarray, " group"]) -> float:
    """Gaffke's p-value, for excesses scaled so that the worst possible is 1. Some must be below 0.

    The weighted sum has the moment generating function M(s) = product of 1 / (1 - s * excess).
    Its chance of being positive is the integral of M(s) / (2 pi i s) up any vertical line between
    0 and 1. On the line through the saddle point, that is one smooth peak.
    """
    from scipy.optimize import brentq  # slow to import

    values, counts = np.unique(np.append(excess, 1.0), return_counts=True)
    saddle = brentq(lambda s: counts @ (values / (1 - s * values)) - 1 / s, 1e-12, 1 - 1e-12)
    width = (counts @ (values / (1 - saddle * values)) ** 2 + saddle**-2) ** -0.5
    # Heights grow as sinh, which reaches far into the slow tail that few groups leave.
    line = saddle + 1j * width * np.sinh(_SPACING * _NODES)
    heights = (np.exp(-np.log(1 - line[:, None] * values) @ counts) / line).real
    return float(np.trapezoid(heights * width * np.cosh(_SPACING * _NODES), dx=_SPACING) / np.pi)
