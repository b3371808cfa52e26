"""A test of thresholds that holds however the rows of one group depend on each other.

At a threshold, a group's excess is the mean over its rows of `accepted * (wrong - max_risk)`. The
threshold is too risky when the expected excess is positive. A bettor stakes a share of their
wealth against that, once on each group:

    wealth = product over groups of (1 - stake * excess / (1 - max_risk))

No excess is above `1 - max_risk`, so no factor is negative. Groups are independent, so at a
threshold that is too risky the expected wealth is at most 1, and by Markov's inequality
`1 / wealth` is a p-value. The same holds for the average wealth of several bettors.

The argument needs thresholds and stakes that are fixed in advance. They therefore depend on the
risk, the confidence and the number of groups, and not on the labels or even the probabilities.
"""

import math

import numpy as np
from jaxtyping import Bool, Float, Int

# Thresholds are 0.05 apart in log-odds, and are named by their steps above `1 - max_risk`.
STEP = 0.05
STEPS = np.arange(240, -241, -1)
# Further places to start testing, and how they divide what the main start leaves.
SPARE_STARTS = {80: 0.05, 40: 0.1, 20: 0.25, -15: 0.3, -30: 0.15, -45: 0.1, -60: 0.05}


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
    thresholds = _thresholds(max_risk)
    groups = int(group.max()) + 1
    starts, stakes = _starts(groups, max_risk, confidence), _stakes(groups, max_risk, confidence)
    log_wealth = _log_wealth(probability, wrong, eligible, group, thresholds, stakes, max_risk)
    p_values = np.exp(-np.maximum(log_wealth, 0))

    lowest, level = None, 0.0
    for step, threshold, p_value in zip(STEPS.tolist(), thresholds, p_values, strict=True):
        level += starts.get(step, 0) * (1 - confidence)
        if level and p_value <= level:
            lowest = float(threshold)
        else:
            level = 0.0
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


def _stakes(groups: int, max_risk: float, confidence: float) -> Float[np.ndarray, " bettor"]:
    """The best stakes for groups that are as informative as about 2, 6 and 16 separate rows."""
    for_one_row = math.sqrt(-2 * math.log1p(-confidence) * (1 - max_risk) / (groups * max_risk))
    # A stake of 1 would lose everything on one wholly wrong group, and its logarithm is infinite.
    return np.array([min(for_one_row * factor, 0.999) for factor in (1.5, 2.5, 4)])


def _log_wealth(
    probability: Float[np.ndarray, " row"],
    wrong: Bool[np.ndarray, " row"],
    eligible: Bool[np.ndarray, " row"],
    group: Int[np.ndarray, " row"],
    thresholds: Float[np.ndarray, " test"],
    stakes: Float[np.ndarray, " bettor"],
    max_risk: float,
) -> Float[np.ndarray, " test"]:
    """The logarithm of the bettors' average wealth at each threshold.

    Accepting a row changes only its own group's factor, so the changes are summed row by row.
    """
    sizes = np.bincount(group)
    first_test = np.searchsorted(-thresholds, -probability[eligible])
    wrong, group = wrong[eligible], group[eligible]
    # Correct rows go before wrong ones, so that even rounding ignores the order of the rows.
    order = np.lexsort((wrong, first_test, group))
    first_test, wrong, group = first_test[order], wrong[order], group[order]

    group_start = np.searchsorted(group, group)
    accepted_before = np.arange(len(group)) - group_start
    errors_before = wrong.cumsum() - wrong
    errors_before -= errors_before[group_start]
    before = (errors_before - max_risk * accepted_before) / sizes[group]
    after = (errors_before + wrong - max_risk * (accepted_before + 1)) / sizes[group]

    bets = stakes[:, None] / (1 - max_risk)
    changes = np.log1p(-bets * after) - np.log1p(-bets * before)
    each = np.array([np.bincount(first_test, row, len(thresholds)).cumsum() for row in changes])
    return np.asarray(np.logaddexp.reduce(each, axis=0) - math.log(len(stakes)))
