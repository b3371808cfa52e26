"""How well scores tell correct answers from wrong ones, with bootstrap intervals.

A resample is a row of weights that counts how often each answer was drawn. The scores are then
sorted once for hundreds of resamples, and each statistic is a few array operations.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from jaxtyping import Bool, Float
from numpy.typing import ArrayLike
from scipy.sparse import csr_array

from calibrate.inputs import as_groups, as_labels, as_probabilities, as_scores
from calibrate.intervals import Estimate

Scores = Float[np.ndarray, " row"]
Labels = Bool[np.ndarray, " row"]
Weights = Float[np.ndarray, "row resample"]
Values = Float[np.ndarray, " resample"]
Statistic = Callable[[Weights], Values]

_BINS = 10
_CHUNK = 2**17  # weights held at once, so that they stay in the processor's cache


@dataclass(frozen=True)
class Metrics:
    """Correct is the positive class. A metric is None where it does not apply."""

    n: int
    auroc: Estimate | None  # None with one class, as is AUPRC
    auprc: Estimate | None  # average precision
    spearman: Estimate | None  # with the judge's scores; None if absent or either is constant
    pearson: Estimate | None
    accuracy: Estimate | None  # at 0.5; this, ECE and Brier are None unless given probabilities
    ece: Estimate | None  # over ten equal bins
    brier: Estimate | None


@dataclass(frozen=True)
class RiskCoverage:
    """What accepting the scores at or above each threshold gives, from the highest down."""

    thresholds: Float[np.ndarray, " level"]
    coverage: Float[np.ndarray, " level"]  # the share of answers accepted
    risk: Float[np.ndarray, " level"]  # the share of accepted answers that are wrong


def evaluate(
    scores: ArrayLike,
    labels: ArrayLike,
    *,
    judge_scores: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    probabilities: bool = True,
    resamples: int = 1000,
    seed: int = 0,
) -> Metrics:
    """Every metric of scores [row], where higher means more likely correct.

    Pass `probabilities=False` for scores on another scale. With `groups`, whole groups are
    resampled. ECE is biased upwards on few rows, and its interval more so.
    """
    score = as_probabilities(scores) if probabilities else as_scores(scores)
    correct = as_labels(labels, len(score))
    statistics: dict[str, Statistic] = {}
    if correct.any() and not correct.all():
        statistics |= {"auroc": _auroc(score, correct), "auprc": _auprc(score, correct)}
    if judge_scores is not None:
        judge = as_scores(judge_scores, "judge scores", len(score))
        if np.ptp(score) and np.ptp(judge):
            statistics |= {"spearman": _spearman(score, judge), "pearson": _pearson(score, judge)}
    if probabilities:
        statistics |= {
            "accuracy": partial(_mean, (score >= 0.5) == correct),
            "ece": _ece(score, correct),
            "brier": partial(_mean, (score - correct) ** 2),
        }
    found = _bootstrap(list(statistics.values()), len(score), groups, resamples, seed)
    named = dict(zip(statistics, found, strict=True))
    names = ("auroc", "auprc", "spearman", "pearson", "accuracy", "ece", "brier")
    return Metrics(len(score), **{name: named.get(name) for name in names})


def auroc(scores: ArrayLike, labels: ArrayLike, groups: ArrayLike | None = None) -> Estimate:
    """The chance that a correct answer outscores a wrong one, a tie counting half."""
    score = as_scores(scores)
    return _bootstrap([_auroc(score, both_classes(labels, len(score)))], len(score), groups)[0]


def auroc_difference(
    first: ArrayLike, second: ArrayLike, labels: ArrayLike, groups: ArrayLike | None = None
) -> Estimate:
    """The AUROC of `first` minus that of `second`, both taken on the same resamples."""
    one = as_scores(first)
    other = as_scores(second, rows=len(one))
    correct = both_classes(labels, len(one))
    plus, minus = _auroc(one, correct), _auroc(other, correct)
    return _bootstrap([lambda weights: plus(weights) - minus(weights)], len(one), groups)[0]


def grouped_mean(values: ArrayLike, groups: ArrayLike | None = None) -> Estimate:
    """The mean of values [row], with an interval from resampling whole groups."""
    numbers = as_scores(values, "values")
    return _bootstrap([partial(_mean, numbers)], len(numbers), groups)[0]


def ece_by_chance(probabilities: ArrayLike, draws: int = 1000, seed: int = 0) -> Estimate:
    """The ECE that these probabilities would show if they were exactly right.

    Labels are drawn from the probabilities themselves. The estimate is the median of the draws,
    with their middle 95%.
    """
    score = as_probabilities(probabilities)
    labels = np.random.default_rng(seed).random((draws, len(score))) < score
    errors = [_ece(score, correct)(np.ones((len(score), 1)))[0] for correct in labels]
    return Estimate(*np.percentile(errors, [50, 2.5, 97.5]).tolist())


def risk_coverage(scores: ArrayLike, labels: ArrayLike) -> RiskCoverage:
    """The risk-coverage curve, with one point per distinct score."""
    score = as_scores(scores)
    wrong = ~as_labels(labels, len(score))
    negated, level, counts = np.unique(-score, return_inverse=True, return_counts=True)
    accepted = counts.cumsum()
    errors = np.bincount(level, wrong).cumsum()
    return RiskCoverage(-negated, accepted / len(score), errors / accepted)


def both_classes(labels: ArrayLike, rows: int) -> Labels:
    """The labels, after checking that there is both a correct and a wrong answer."""
    correct = as_labels(labels, rows)
    if correct.all() or not correct.any():
        raise ValueError(
            "Ranking needs at least 1 correct and 1 wrong answer, "
            f"got {correct.sum()} correct and {(~correct).sum()} wrong."
        )
    return correct


def probability_bins(probabilities: Scores) -> Scores:
    """The bin, of ten equal ones, of each probability. An edge belongs to the lower bin."""
    return np.searchsorted(np.arange(1, _BINS) / _BINS, probabilities)


def _bootstrap(
    statistics: list[Statistic],
    rows: int,
    groups: ArrayLike | None,
    resamples: int = 1000,
    seed: int = 0,
) -> list[Estimate]:
    if resamples < 1:
        raise ValueError(f"Expected at least 1 resample, got {resamples}.")
    group = as_groups(groups, rows)
    count = int(group.max()) + 1
    random = np.random.default_rng(seed)
    drawn = np.empty((len(statistics), resamples))
    step = max(1, _CHUNK // rows)
    with np.errstate(invalid="ignore", divide="ignore"):  # 0 / 0 marks an undefined resample
        for start in range(0, resamples, step):
            size = min(step, resamples - start)
            cells = random.integers(count, size=(size, count)) * size + np.arange(size)[:, None]
            times = np.bincount(cells.ravel(), minlength=count * size).reshape(count, size)
            weights = times[group].astype(float)
            for values, statistic in zip(drawn, statistics, strict=True):
                values[start : start + size] = statistic(weights)
    estimates = []
    for values, statistic in zip(drawn, statistics, strict=True):
        defined = values[np.isfinite(values)]
        low = high = np.nan
        if count > 1 and 2 * len(defined) >= resamples:
            low, high = np.percentile(defined, [2.5, 97.5])
        estimates.append(Estimate(float(statistic(np.ones((rows, 1)))[0]), float(low), float(high)))
    return estimates


def _tally(keys: Scores, amounts: Scores) -> Callable[[Weights], Weights]:
    """A function that sums each resample's weighted amounts by key, the lowest key first."""
    level = np.unique(keys, return_inverse=True)[1]
    matrix = csr_array((amounts.astype(float), (level, np.arange(len(keys)))))
    return lambda weights: matrix @ weights


def _mean(values: Scores, weights: Weights) -> Values:
    return np.asarray(values @ weights / weights.sum(0))


def _auroc(score: Scores, correct: Labels) -> Statistic:
    tally_right, tally_wrong = _tally(score, correct), _tally(score, ~correct)

    def statistic(weights: Weights) -> Values:
        right, wrong = tally_right(weights), tally_wrong(weights)
        beaten = wrong.cumsum(0) - wrong / 2
        return np.asarray((right * beaten).sum(0) / (right.sum(0) * wrong.sum(0)))

    return statistic


def _auprc(score: Scores, correct: Labels) -> Statistic:
    tally_right, tally_all = _tally(-score, correct), _tally(-score, np.ones_like(score))

    def statistic(weights: Weights) -> Values:
        right = tally_right(weights)
        found, accepted = right.cumsum(0), tally_all(weights).cumsum(0)
        average = (right * found / np.maximum(accepted, 1)).sum(0) / found[-1]
        return np.where(found[-1] < accepted[-1], average, np.nan)

    return statistic


def _ece(score: Scores, correct: Labels) -> Statistic:
    gaps = _tally(probability_bins(score), score - correct)
    return lambda weights: np.abs(gaps(weights)).sum(0) / weights.sum(0)


def _pearson(score: Scores, judge: Scores) -> Statistic:
    x, y = ((values - values.mean()) / values.std() for values in (score, judge))
    moments = np.stack([x, y, x * x, y * y, x * y])

    def statistic(weights: Weights) -> Values:
        mx, my, xx, yy, xy = _mean(moments, weights)
        vx, vy = xx - mx**2, yy - my**2
        varies = (vx > 1e-12 * xx) & (vy > 1e-12 * yy)  # anything less is rounding error
        return np.where(varies, np.clip((xy - mx * my) / np.sqrt(vx * vy), -1, 1), np.nan)

    return statistic


def _spearman(score: Scores, judge: Scores) -> Statistic:
    rank_score, rank_judge = _centred_ranks(score), _centred_ranks(judge)

    def statistic(weights: Weights) -> Values:
        x, y = rank_score(weights), rank_judge(weights)
        xy, xx, yy = (np.einsum("ij,ij,ij->j", weights, *pair) for pair in [(x, y), (x, x), (y, y)])
        return np.asarray(xy / np.sqrt(xx * yy))

    return statistic


def _centred_ranks(values: Scores) -> Callable[[Weights], Weights]:
    """Each row's rank within each resample, averaged over ties, less the mean rank."""
    level = np.unique(values, return_inverse=True)[1]
    tally = _tally(values, np.ones_like(values))

    def ranks(weights: Weights) -> Weights:
        tied = tally(weights)
        below = tied.cumsum(0)
        return np.asarray((below - (tied + below[-1]) / 2)[level])

    return ranks
