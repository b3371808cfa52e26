import subprocess
import sys

import numpy as np
from calibrate import certify, labels_needed


def rows(random, count):
    probabilities = random.beta(1.2, 0.5, count)
    return probabilities, random.random(count) < probabilities


def test_with_no_wrong_label_it_counts_down_from_the_fewest():
    assert [labels_needed([1] * n, [1] * n, 0.1) for n in (0, 5, 22, 30)] == [22, 17, 0, 0]
    assert labels_needed([1] * 30, [1] * 30, 0.1, groups=np.arange(30) // 3) == 36


def test_a_risk_that_the_labels_rule_out_has_no_count():
    assert labels_needed([0.9] * 40, [0, 1] * 20, 0.2) is None


def test_that_many_more_rows_usually_certify():
    random, outcomes = np.random.default_rng(0), []
    for _ in range(20):
        pilot = rows(random, 60)
        if more := labels_needed(*pilot, 0.1):
            both = map(np.concatenate, zip(pilot, rows(random, more), strict=True))
            outcomes.append(certify(*both, 0.1).threshold is not None)
    assert len(outcomes) >= 8
    assert np.mean(outcomes) >= 0.6


def test_certifying_imports_none_of_the_extras():
    code = (
        "import sys, calibrate as c; c.certify([1] * 60, [1] * 60, 0.2, groups=[*range(30)] * 2);"
        "print({'xgboost', 'optuna', 'matplotlib'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
