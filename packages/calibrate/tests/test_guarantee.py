import numpy as np
import pytest
from calibrate import certify
from calibrate.guarantee import _sizes_to_test
from mapie.risk_control import control_fwer
from scipy.special import expit, logit
from scipy.stats import binom, norm

RESPLITS = 300
SHARE_CORRECT, GAP = 0.4, 1.466  # unit normals this far apart have an AUROC of 0.85
# More failures than this would reject a failure rate of 10% at the 1% level.
TOLERATED = binom.ppf(0.99, RESPLITS, 0.1)


def true_risk(threshold):
    wrong = (1 - SHARE_CORRECT) * norm.sf(logit(threshold))
    return wrong / (wrong + SHARE_CORRECT * norm.sf(logit(threshold) - GAP))


@pytest.mark.parametrize(("max_risk", "power"), [(0.1, 0.3), (0.2, 0.85), (0.3, 0.97)])
def test_holds_and_has_power_on_600_rows(max_risk, power):
    random, thresholds = np.random.default_rng(0), []
    for _ in range(RESPLITS):
        labels = random.random(600) < SHARE_CORRECT
        found = certify(expit(random.normal(GAP * labels)), labels, max_risk)
        thresholds += [] if found.threshold is None else [found.threshold]
    assert (true_risk(np.array(thresholds)) > max_risk).sum() <= TOLERATED
    assert len(thresholds) / RESPLITS >= power


@pytest.mark.parametrize("decimals", [1, 12])
def test_holds_when_every_threshold_is_just_too_risky(decimals):
    random = np.random.default_rng(1)
    found = [
        certify(random.random(600).round(decimals), random.random(600) > 0.201, 0.2)
        for _ in range(RESPLITS)
    ]
    assert 0 < sum(each.threshold is not None for each in found) <= TOLERATED


def test_stops_where_mapies_fixed_sequence_stops(draw):
    outcomes = set()
    for seed in range(40):
        _, labels, truth = draw(400, seed)
        scores, max_risk = truth.round(2), (0.1, 0.2, 0.3, 0.8)[seed % 4]
        thresholds = np.sort(scores)[::-1][_sizes_to_test(400, max_risk, 0.9) - 1]
        accepted = scores >= thresholds[:, None]
        p_values = binom.cdf((accepted & ~labels).sum(1), accepted.sum(1), max_risk)
        passed = control_fwer(p_values, 0.1, fwer_method="fixed_sequence")
        expected = thresholds[passed[-1]] if len(passed) else None
        assert certify(scores, labels, max_risk).threshold == expected
        outcomes.add({0: "none", len(thresholds): "all"}.get(len(passed), "some"))
    assert outcomes == {"none", "some", "all"}


def test_six_rows_certify_nothing():
    found = certify([0.9] * 6, [1] * 6, 0.05)
    assert (found.threshold, found.coverage, found.rows, found.rows_needed) == (None, 0, 6, 45)
    assert not found.accepts(1.0)
    assert found.statement == (
        "No threshold can be certified for a risk of 5% with 90% confidence from 6 rows: "
        "at least 45 would be needed, all of them correct."
    )


@pytest.mark.parametrize(("max_risk", "confidence"), [(0.05, 0.9), (0.01, 0.95), (0.3, 0.99)])
def test_rows_needed_is_exact(max_risk, confidence):
    def on(rows):
        return certify(np.linspace(0, 1, rows), np.ones(rows), max_risk, confidence)

    needed = on(1).rows_needed
    assert on(needed).coverage == 1
    assert on(needed - 1).threshold is None


def test_poor_answers_are_blamed_rather_than_few_rows():
    found = certify(np.linspace(0, 1, 500), np.arange(500) % 2, 0.1)
    assert found.statement.startswith("No threshold can be certified")
    assert "most confident answers are wrong" in found.statement


def test_coverage_is_what_the_threshold_accepts(draw):
    _, labels, truth = draw(1000)
    probabilities = truth.round(2)
    found = certify(probabilities, labels, 0.25)
    accepted = np.array([found.accepts(probability) for probability in probabilities])
    assert 0.2 < found.coverage == accepted.mean()
    assert 1 - labels[accepted].mean() < 0.25
    assert f"{found.threshold:.3f} are wrong at most 25%" in found.statement


def test_a_percentage_is_not_a_risk():
    with pytest.raises(ValueError, match="max_risk strictly between 0 and 1, got 10"):
        certify([0.5], [1], 10)


@pytest.mark.parametrize("groups", [None, np.arange(2000) // 2])
def test_a_veto_is_part_of_the_certified_rule(draw, groups):
    _, labels, truth = draw(2000)
    eligible = np.arange(2000) % 4 > 0
    probabilities, labels = np.where(eligible, truth, 1), labels & eligible
    assert certify(probabilities, labels, 0.2, groups=groups).threshold is None
    found = certify(probabilities, labels, 0.2, groups=groups, eligible=eligible)
    accepted = [found.accepts(p, eligible=e) for p, e in zip(probabilities, eligible, strict=True)]
    assert 0.1 < found.coverage == np.mean(accepted)
    assert 1 - labels[accepted].mean() < 0.2
    assert (found.rows, found.eligible_rows) == (2000, 1500)
    assert "eligible answers" in found.statement


@pytest.mark.parametrize("groups", [None, np.arange(100) // 2])
@pytest.mark.parametrize("count", [0, 5])
def test_too_few_eligible_rows_are_blamed(groups, count):
    found = certify([0.95] * 100, [1] * 100, 0.1, groups=groups, eligible=np.arange(100) < count)
    assert (found.threshold, found.coverage) == (None, 0)
    assert "at least 22 eligible rows would be needed" in found.statement


def test_groups_of_one_and_no_veto_change_nothing(draw):
    _, labels, truth = draw(500)
    found = certify(truth, labels, 0.35, groups=np.arange(500), eligible=[True] * 500)
    assert found.threshold is not None
    assert found == certify(truth, labels, 0.35)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"groups": ["a"]}, r"groups of shape \(2,\)"),
        ({"eligible": [True]}, r"eligible of shape \(2,\)"),
        ({"eligible": [1, 0.5]}, "True or False, got 0.5"),
    ],
)
def test_bad_groups_and_vetoes_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        certify([0.5, 0.5], [1, 1], 0.1, **options)


@pytest.mark.parametrize("groups", [None, np.arange(200) // 4])
def test_the_smallest_risk_is_not_certified(groups):
    guarantee = certify(np.linspace(0, 1, 200), np.ones(200, bool), 5e-324, groups=groups)
    assert (guarantee.threshold, guarantee.max_risk) == (None, 5e-324)
