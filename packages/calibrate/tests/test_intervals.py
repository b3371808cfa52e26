import numpy as np
import pytest
from calibrate import Estimate, ece_by_chance, mean, proportion, with_interval


def test_a_share_gets_wilsons_interval():
    assert with_interval(proportion([True] * 8 + [False] * 2)) == "0.800 [0.490, 0.943]"
    assert with_interval(proportion([])) == "-"


def test_a_means_interval_is_about_two_standard_errors_wide_on_each_side():
    values = np.random.default_rng(0).normal(size=400)
    estimate = mean(values)
    assert estimate.value == values.mean()
    assert estimate.high - estimate.low == pytest.approx(2 * 1.96 * values.std() / 20, rel=0.05)
    assert with_interval(mean([1, 1])) == "1.000"


def test_a_gain_shows_its_sign():
    assert with_interval(Estimate(0.1, -0.02, 0.2), "+") == "+0.100 [-0.020, +0.200]"


def test_chance_alone_gives_the_ece_of_a_binomial_count():
    # In one bin the ECE is |share - 0.5|, whose median is 0.674 standard errors.
    assert ece_by_chance([0.5] * 2500).value == pytest.approx(0.674 * 0.01, rel=0.15)
