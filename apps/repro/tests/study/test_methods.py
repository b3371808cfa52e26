from types import SimpleNamespace

import numpy as np
from repro.data.cases import Case, Cases
from repro.data.splits import split_of
from repro.study.methods import calibrated


def test_rows_that_all_lie_in_one_fold_are_still_calibrated_out_of_fold():
    articles = [name for name in map(str, range(300)) if split_of(name) == "test"]
    rows = Cases(
        Case(SimpleNamespace(id=name, group=name), None, SimpleNamespace(correct=at % 2 == 0))
        for at, name in enumerate(articles)
    )
    probabilities = calibrated(rows, rows.labels.astype(float), trials=1)
    np.testing.assert_array_equal(probabilities > 0.5, rows.labels)
