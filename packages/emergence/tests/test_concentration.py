import numpy as np
import pytest
from emergence import concentration
from scipy.stats import entropy


@pytest.mark.parametrize("scale", [1, 40, 1e-300])
def test_an_asymmetric_layout_with_zeros_equals_scipy(scale):
    layout = np.array([0.7, 0, 0.2, 0, 0.1])
    assert concentration(scale * layout) == pytest.approx(entropy(layout, np.ones(5)))


def test_one_token_with_everything_scores_log_n():
    assert concentration([0, 0, 3, 0]) == pytest.approx(np.log(4))


@pytest.mark.parametrize("layout", [[0.4], [0], [0, 0, 0], [0.1] * 7, [0.3] * 49])
def test_a_layout_that_favours_no_token_scores_zero(layout):
    assert 0 <= concentration(layout) < 1e-12


@pytest.mark.parametrize(
    ("layout", "message"),
    [([], "non-empty"), ([[1]], r"got \[1, 1\]"), ([1, -1], "-1.0 at 1"), ([np.nan], "nan at 0")],
)
def test_bad_layouts_are_refused(layout, message):
    with pytest.raises(ValueError, match=message):
        concentration(layout)
