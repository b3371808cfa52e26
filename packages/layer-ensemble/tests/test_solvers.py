import numpy as np
import pytest
from layer_ensemble.logistic import fit_non_negative
from layer_ensemble.ridge import FoldedRidge
from numpy.testing import assert_allclose
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler


@pytest.mark.parametrize("width", [1, 8, 150])
@pytest.mark.parametrize("without", [(), (1,), (0, 3)])
def test_ridge_equals_scikit_learn_refitted_on_the_kept_rows(width, without):
    rng = np.random.default_rng(0)
    features = rng.normal(size=(100, width)) * rng.lognormal(0, 2, width) + 1e4
    targets, fold = rng.integers(2, size=100).astype(float), np.arange(100) % 5
    features[fold != 1, 0] = 0.1  # constant once fold 1 is left out
    kept, penalties = ~np.isin(fold, without), np.array([0.01, 10])

    coefficients, intercepts = FoldedRidge(features, targets, fold).fit(penalties, without)
    for scores, penalty in zip((features @ coefficients + intercepts).T, penalties, strict=True):
        twin = make_pipeline(StandardScaler(), Ridge(penalty * kept.sum()))
        expected = twin.fit(features[kept], targets[kept]).predict(features)
        assert_allclose(scores, expected - targets[kept].mean(), atol=1e-6)


def test_logistic_equals_scikit_learn_without_the_score_that_runs_backwards():
    rng = np.random.default_rng(0)
    scores = rng.normal(1, 1, (500, 3))
    targets = (scores @ [1, 2, -1] + rng.logistic(size=500) > 1).astype(float)
    weights, bias = fit_non_negative(scores, targets, penalty=4)
    twin = LogisticRegression(C=1 / 4, tol=1e-8).fit(scores[:, :2], targets)
    assert_allclose([*weights, bias], [*twin.coef_[0], 0, *twin.intercept_], atol=1e-3)
