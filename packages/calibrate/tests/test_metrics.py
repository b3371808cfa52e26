import math
from dataclasses import astuple

import numpy as np
import pytest
from calibrate import auroc, auroc_difference, evaluate, risk_coverage
from scipy import stats
from sklearn import metrics


def slow_metrics(score, correct, judge):
    bins = [
        (score > low / 10 if low else score >= 0) & (score <= (low + 1) / 10) for low in range(10)
    ]
    ece = sum(b.mean() * abs(score[b].mean() - correct[b].mean()) for b in bins if b.any())
    return {
        "auroc": metrics.roc_auc_score(correct, score),
        "auprc": metrics.average_precision_score(correct, score),
        "spearman": stats.spearmanr(score, judge).statistic,
        "pearson": stats.pearsonr(score, judge).statistic,
        "accuracy": metrics.accuracy_score(correct, score >= 0.5),
        "ece": ece,
        "brier": metrics.brier_score_loss(correct, score),
    }


@pytest.mark.parametrize(("decimals", "count"), [(1, 9), (12, 90)])
def test_values_and_intervals_equal_a_plain_loop_over_resamples(draw, decimals, count):
    features, labels, truth = draw(90)
    score, judge = truth.round(decimals), (labels + features[:, 2]).round(decimals)
    groups = np.arange(90) % count
    names = [f"{group:02}" for group in groups]
    found = evaluate(score, labels, judge_scores=judge, groups=names, resamples=30, seed=7)
    resampled = []
    for chosen in np.random.default_rng(7).integers(count, size=(30, count)):
        rows = np.concatenate([np.flatnonzero(groups == group) for group in chosen])
        resampled.append(slow_metrics(score[rows], labels[rows], judge[rows]))
    assert found.n == 90
    for name, value in slow_metrics(score, labels, judge).items():
        bounds = np.percentile([each[name] for each in resampled], [2.5, 97.5])
        assert astuple(getattr(found, name)) == pytest.approx((value, *bounds)), name


def test_copies_of_a_row_narrow_the_interval_only_when_ungrouped(draw):
    _, labels, truth = draw(100)
    copies = np.arange(100).repeat(9)
    found = [
        auroc(truth, labels),
        auroc(truth[copies], labels[copies], copies),
        auroc(truth[copies], labels[copies]),
    ]
    alone, grouped, ungrouped = (each.high - each.low for each in found)
    assert grouped == pytest.approx(alone, rel=0.15)
    assert ungrouped == pytest.approx(alone / 3, rel=0.15)


def test_difference_is_paired(draw):
    features, labels, truth = draw(1000)
    noisy = truth + 0.1 * features[:, 4]
    first, second = auroc(truth, labels), auroc(noisy, labels)
    difference = auroc_difference(truth, noisy, labels)
    assert difference.value == pytest.approx(first.value - second.value)
    assert first.low < second.high
    assert difference.low > 0
    assert astuple(auroc_difference(truth, 2 * truth, labels)) == (0, 0, 0)


def test_what_does_not_apply_is_none():
    one_class = evaluate([0.2, 0.9], [1, 1], judge_scores=[1, 1])
    assert (one_class.auroc, one_class.auprc, one_class.spearman, one_class.pearson) == (None,) * 4
    assert one_class.accuracy.value == 0.5
    ranking = evaluate([-3, 8], [0, 1], probabilities=False)
    assert (ranking.accuracy, ranking.ece, ranking.brier) == (None,) * 3
    assert ranking.auroc.value == 1


def test_undefined_resamples_are_left_out():
    labels = [0, 1, 1, 1, 1, 1]
    found = evaluate([0.1, 0.7, 0.7, 0.7, 0.7, 0.7], labels, judge_scores=labels)
    for estimate in (found.auroc, found.auprc, found.spearman, found.pearson):
        assert astuple(estimate) == pytest.approx((1, 1, 1))


def test_one_group_has_no_interval():
    found = auroc([0.1, 0.4, 0.3], [0, 0, 1], ["a"] * 3)
    assert found.value == 0.5
    assert math.isnan(found.low)
    assert math.isnan(found.high)


def test_risk_coverage_keeps_ties_together():
    curve = risk_coverage([0.5, 0.9, 0.5, 0.1], [0, 1, 1, 0])
    assert curve.thresholds.tolist() == [0.9, 0.5, 0.1]
    assert curve.coverage.tolist() == [0.25, 0.75, 1]
    assert curve.risk.tolist() == pytest.approx([0, 1 / 3, 0.5])


@pytest.mark.parametrize(
    ("measure", "scores", "labels", "message"),
    [
        (auroc, [0.1, 0.2], [1, 1], "got 2 correct and 0 wrong"),
        (auroc, [0.1, np.inf], [0, 1], "got inf in row 1"),
        (evaluate, [0.1, 3], [0, 1], "from 0 to 1, got 0.1 to 3"),
        (evaluate, [0.1, 0.2], [0], r"shape \(2,\), got \(1,\)"),
        (evaluate, [], [], "n > 0"),
    ],
)
def test_bad_input_is_named(measure, scores, labels, message):
    with pytest.raises(ValueError, match=message):
        measure(scores, labels)
