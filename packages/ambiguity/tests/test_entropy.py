import math

import pytest
from ambiguity import regular_entropy


def test_is_minus_the_mean():
    assert regular_entropy([-0.5, -1.0, -3.0]) == 1.5


def test_ten_certain_samples_score_zero():
    assert str(regular_entropy([0.0] * 10)) == "0.0"


@pytest.mark.parametrize(
    ("means", "message"),
    [([], "1 or more"), ([[-1]], r"\(1, 1\)"), ([-1, 0.5], "got 0.5"), ([math.nan], "got nan")],
)
def test_bad_input_is_refused(means, message):
    with pytest.raises(ValueError, match=message):
        regular_entropy(means)
