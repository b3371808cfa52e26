"""A threshold above which answers are wrong no more often than a chosen risk."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from jaxtyping import Bool, Float, Int
from numpy.typing import ArrayLike

from calibrate.grouped import lowest_threshold
from calibrate.inputs import as_eligible, as_groups, as_labels, as_probabilities

_LEAST_RISK = 1e-100  # a smaller one overflows, and no rows could certify either


@dataclass(frozen=True)
class Guarantee:
    """The outcome of `certify`."""

    threshold: float | None  # None when none can be certified
    max_risk: float
    confidence: float
    coverage: float  # the share of the rows that the threshold accepts
    rows: int
    rows_needed: int  # the fewest accepted rows (or groups) that can certify this risk, if correct
    groups: int | None = None  # None when the rows were taken to be independent
    eligible_rows: int | None = None  # None when every row was eligible

    def accepts(self, probability: float, *, eligible: bool = True) -> bool:
        """Whether to accept an answer. Without a threshold, none is accepted."""
        return self.threshold is not None and bool(eligible and probability >= self.threshold)

    @property
    def statement(self) -> str:
        """The outcome in one plain sentence."""
        risk, confidence = f"{100 * self.max_risk:g}%", f"{100 * self.confidence:g}%"
        answers = "answers" if self.eligible_rows is None else "eligible answers"
        rows = f"{self.rows} rows"
        if self.groups is not None:
            rows += f" in {self.groups} group{'s' if self.groups > 1 else ''}"
        if self.threshold is not None:
            weighting = "" if self.groups is None else ", each group counting equally"
            return (
                f"With {confidence} confidence, {answers} with a probability of at least "
                f"{self.threshold:.3f} are wrong at most {risk} of the time{weighting}; that "
                f"accepts {self.coverage:.0%} of the {rows} it was certified on."
            )
        refusal = (
            f"No threshold can be certified for a risk of {risk} with {confidence} confidence "
            f"from {rows}"
        )
        needed = self.rows_needed
        if self.groups is not None and self.groups < needed:
            return f"{refusal}: at least {needed} groups would be needed, all of them correct."
        if self.eligible_rows is not None and self.eligible_rows < needed:
            return (
                f"{refusal}: at least {needed} eligible rows would be needed, all of them "
                f"correct, and the number eligible is {self.eligible_rows}."
            )
        if self.rows < needed:
            return f"{refusal}: at least {needed} would be needed, all of them correct."
        if self.groups is not None:
            return (
                f"{refusal}: there are too few groups, or too many of the most confident "
                f"{answers} are wrong (at least {needed} wholly accepted groups would be needed, "
                "and more when groups are partly accepted or answers are wrong)."
            )
        return (
            f"{refusal}: too many of the most confident {answers} are wrong (at least "
            f"{needed} accepted rows would be needed, and more for each wrong one)."
        )


def certify(
    probabilities: ArrayLike,
    labels: ArrayLike,
    max_risk: float,
    confidence: float = 0.9,
    *,
    groups: ArrayLike | None = None,
    eligible: ArrayLike | None = None,
) -> Guarantee:
    """The lowest threshold at which accepted answers are provably wrong at most `max_risk`.

    This is Learn then Test (Angelopoulos et al.): thresholds get an exact binomial test in a fixed
    sequence, from the highest down, until one fails. The chance, over the draw of the rows, of
    certifying a threshold whose true risk is higher is at most `1 - confidence`.

    It assumes that:
    - the rows are independent draws from the same source as the answers to come (for questions
      that share a passage, pass `groups`), and their labels are the truth;
    - the rows played no part in fitting or choosing whatever gave the probabilities;
    - `max_risk` and `confidence` were chosen before seeing the outcome;
    - a higher probability never means a higher chance of being wrong. Calibration is not needed.

    The risk is an average over accepted answers, not a promise about any one of them.

    `groups` names each row's group. The groups must be independent draws from the same source as
    the groups to come, and rows within one may depend on each other in any way. The test is then
    the one in `calibrate.grouped`, which does not need the last assumption, and which certifies
    most when the probabilities are roughly calibrated. Each group counts equally: draw a group,
    then one of its rows; the risk is the chance that this row is wrong, given that it is accepted.
    If large groups are wrong more often than small ones, the risk over all rows can be higher.
    When every group has one row, the rows are taken to be independent.

    `eligible` is False for rows that a veto rule refuses whatever their probability. The rule must
    be chosen without these labels, and applied to the answers to come. Coverage is still a share
    of all rows.
    """
    needed, risk = fewest_rows(max_risk, confidence), max(max_risk, _LEAST_RISK)
    probability = as_probabilities(probabilities)
    rows = len(probability)
    wrong = ~as_labels(labels, rows)
    allowed = as_eligible(eligible, rows)
    group = as_groups(groups, rows)
    group_count = int(group.max()) + 1

    if group_count < rows:
        threshold = lowest_threshold(probability, wrong, allowed, group, risk, confidence)
    else:
        threshold = _binomial_threshold(probability[allowed], wrong[allowed], risk, confidence)
    coverage = 0.0 if threshold is None else float((allowed & (probability >= threshold)).mean())
    return Guarantee(
        threshold,
        max_risk,
        confidence,
        coverage,
        rows,
        needed,
        groups=group_count if group_count < rows else None,
        eligible_rows=None if allowed.all() else int(allowed.sum()),
    )


def fewest_rows(max_risk: float, confidence: float) -> int:
    """How many accepted rows, or groups, certify this risk if all are correct."""
    for name, value in [("max_risk", max_risk), ("confidence", confidence)]:
        if not 0 < value < 1:
            raise ValueError(f"Expected {name} strictly between 0 and 1, got {value}.")
    return math.ceil(math.log1p(-confidence) / math.log1p(-max(max_risk, _LEAST_RISK)))


def _binomial_threshold(
    probability: Float[np.ndarray, " row"],
    wrong: Bool[np.ndarray, " row"],
    max_risk: float,
    confidence: float,
) -> float | None:
    """The last threshold to pass before one fails, for independent rows."""
    from scipy.stats import binom

    if not len(probability):
        return None
    order = np.argsort(-probability)
    ranked = probability[order]

    thresholds = ranked[_sizes_to_test(len(ranked), max_risk, confidence) - 1]
    accepted = np.searchsorted(-ranked, -thresholds, side="right")  # tied rows are accepted too
    errors = wrong[order].cumsum()[accepted - 1]
    p_values = binom.cdf(errors, accepted, max_risk)
    passed = int(np.logical_and.accumulate(p_values <= 1 - confidence).sum())
    return float(thresholds[passed - 1]) if passed else None


@lru_cache(maxsize=64)
def _sizes_to_test(rows: int, max_risk: float, confidence: float) -> Int[np.ndarray, " test"]:
    """How many of the most confident rows each test accepts. The labels play no part in this.

    The first failed test ends the sequence, so needless tests are left out: a size is tested only
    if it can pass with one more wrong answer than the size before. The first test accepts about
    `max_risk / 2` of the rows. With fewer, one unlucky wrong answer would fail it. With more, the
    true risk may already be too high.
    """
    from scipy.stats import binom

    sizes = np.arange(1, rows + 1)
    first_failing = binom.ppf(1 - confidence, sizes, max_risk)
    steps = np.union1d(sizes[np.diff(first_failing, prepend=0) > 0], [rows])
    start = np.searchsorted(steps, rows * max_risk / 2, side="right") - 1
    return steps[max(start, 0) :]
