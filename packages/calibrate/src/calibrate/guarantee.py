"""A threshold above which answers are wrong no more often than a chosen risk."""

import math
from dataclasses import dataclass

import numpy as np
from jaxtyping import Int
from numpy.typing import ArrayLike

from calibrate.inputs import as_labels, as_probabilities


@dataclass(frozen=True)
class Guarantee:
    """The outcome of `certify`."""

    threshold: float | None  # None when none can be certified
    max_risk: float
    confidence: float
    coverage: float  # the share of the rows that the threshold accepts
    rows: int
    rows_needed: int  # the fewest accepted rows that can certify this risk, if all are correct

    def accepts(self, probability: float) -> bool:
        """Whether to accept an answer. Without a threshold, none is accepted."""
        return self.threshold is not None and bool(probability >= self.threshold)

    @property
    def statement(self) -> str:
        """The outcome in one plain sentence."""
        risk, confidence = f"{100 * self.max_risk:g}%", f"{100 * self.confidence:g}%"
        if self.threshold is not None:
            return (
                f"With {confidence} confidence, answers with a probability of at least "
                f"{self.threshold:.3f} are wrong at most {risk} of the time; that accepts "
                f"{self.coverage:.0%} of the {self.rows} rows it was certified on."
            )
        refusal = (
            f"No threshold can be certified for a risk of {risk} with {confidence} confidence "
            f"from {self.rows} rows"
        )
        if self.rows < self.rows_needed:
            return f"{refusal}: at least {self.rows_needed} would be needed, all of them correct."
        return (
            f"{refusal}: too many of the most confident answers are wrong (at least "
            f"{self.rows_needed} accepted rows would be needed, and more for each wrong one)."
        )


def certify(
    probabilities: ArrayLike, labels: ArrayLike, max_risk: float, confidence: float = 0.9
) -> Guarantee:
    """The lowest threshold at which accepted answers are provably wrong at most `max_risk`.

    This is Learn then Test (Angelopoulos et al.): thresholds get an exact binomial test in a fixed
    sequence, from the highest down, until one fails. The chance, over the draw of the rows, of
    certifying a threshold whose true risk is higher is at most `1 - confidence`.

    It assumes that:
    - the rows are independent draws from the same source as the answers to come (questions that
      share a passage are only roughly so), and their labels are the truth;
    - the rows played no part in fitting or choosing whatever gave the probabilities;
    - `max_risk` and `confidence` were chosen before seeing the outcome;
    - a higher probability never means a higher chance of being wrong. Calibration is not needed.

    The risk is an average over accepted answers, not a promise about any one of them.
    """
    from scipy.stats import binom

    for name, value in [("max_risk", max_risk), ("confidence", confidence)]:
        if not 0 < value < 1:
            raise ValueError(f"Expected {name} strictly between 0 and 1, got {value}.")
    probability = as_probabilities(probabilities)
    rows = len(probability)
    wrong = ~as_labels(labels, rows)
    order = np.argsort(-probability)
    ranked = probability[order]

    thresholds = ranked[_sizes_to_test(rows, max_risk, confidence) - 1]
    accepted = np.searchsorted(-ranked, -thresholds, side="right")  # tied rows are accepted too
    errors = wrong[order].cumsum()[accepted - 1]
    p_values = binom.cdf(errors, accepted, max_risk)
    passed = int(np.logical_and.accumulate(p_values <= 1 - confidence).sum())

    threshold, coverage = None, 0.0
    if passed:
        threshold, coverage = float(thresholds[passed - 1]), float(accepted[passed - 1] / rows)
    needed = math.ceil(math.log1p(-confidence) / math.log1p(-max_risk))
    return Guarantee(threshold, max_risk, confidence, coverage, rows, needed)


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
