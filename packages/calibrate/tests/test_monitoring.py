import numpy as np
import pytest
from calibrate import corrected_share, paired_change, proportion, shows_rise
from scipy.special import expit


@pytest.mark.parametrize(("differing", "repeats"), [(4, 1), (60, 1), (12, 5)])
def test_interchangeable_runs_seldom_show_a_rise(differing, repeats):
    random, groups = np.random.default_rng(0), np.arange(60) // repeats
    alarms = 0
    for _ in range(300):
        before, after = random.beta(0.3, 1, (2, 60))
        after[differing:] = before[differing:]
        alarms += shows_rise(paired_change(before[groups], after[groups], groups))
    assert alarms <= 15


def test_six_rows_that_all_got_worse_are_the_fewest_that_show_it():
    def change(worse):
        return paired_change(np.zeros(100), np.arange(100) < worse)

    assert (shows_rise(change(5)), shows_rise(change(6)), change(6).value) == (False, True, 0.06)
    assert np.isnan(paired_change([0] * 5, [1] * 5).low)
    assert not shows_rise(paired_change(np.zeros(100), np.full(100, 1e-5)))


def test_the_interval_of_a_change_is_the_normal_one_on_many_rows():
    after = np.random.default_rng(1).normal(0.3, 1, 2500)
    found = paired_change(np.zeros(2500), after)
    assert [found.low, found.high] == pytest.approx(after.mean() + np.r_[-0.039, 0.039], abs=0.005)


@pytest.mark.parametrize(
    ("share", "gap", "size", "count"),
    [(0.3, 3, 1, 20), (0.3, 0, 1, 50), (0.04, 2, 1, 30), (0.15, 4, 1, 100), (0.3, 2, 20, 100)],
)
def test_the_corrected_share_covers_the_truth_though_the_scores_are_off(share, gap, size, count):
    random, groups, covered = np.random.default_rng(2), np.arange(600) // size, 0
    for _ in range(400):
        labels = (random.random(600) < share)[groups]
        scores = expit(gap * (random.normal(size=600) + gap * (labels - 0.5)) + 1.5)
        sample = random.choice(600, count, replace=False)
        found = corrected_share(scores, sample, labels[sample], groups)
        covered += found.low <= share <= found.high
    assert covered >= 0.93 * 400


def test_good_scores_shorten_the_interval():
    random = np.random.default_rng(3)
    scores = random.beta(0.1, 0.2, 5000)
    labels = random.random(200) < scores[:200]
    found, alone = corrected_share(scores, np.arange(200), labels), proportion(labels)
    assert found.high - found.low < 0.7 * (alone.high - alone.low)
