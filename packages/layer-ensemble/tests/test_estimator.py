import numpy as np
import pytest
from layer_ensemble import LayerEnsemble
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import NotFittedError
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import cross_val_score


def test_recovers_the_true_probability_on_new_rows_and_out_of_fold(fitted, draw):
    readouts, _, truth = draw(2000, seed=1)
    probabilities = fitted.predict_proba(readouts)
    assert_allclose(probabilities.sum(axis=1), 1)
    assert np.abs(probabilities[:, 1] - truth).mean() < 0.05
    assert np.abs(fitted.oof_probability_ - draw(2000, seed=0)[2]).mean() < 0.05
    assert_array_equal(fitted.predict(readouts), probabilities[:, 1] > 0.5)


def test_the_stack_beats_every_layer_and_noise_has_little_say(fitted, draw):
    readouts, labels, _ = draw(2000, seed=1)
    votes = fitted.votes(readouts)
    noise, weak, strong = (roc_auc_score(labels, vote) for vote in votes.T)
    assert (
        noise < 0.55 < weak < strong < roc_auc_score(labels, fitted.predict_proba(readouts)[:, 1])
    )
    assert (fitted.weights_ >= 0).all()
    assert fitted.weights_[0] * votes[:, 0].std() < 0.02


def test_layers_that_conflict_disagree_more(fitted):
    readouts = np.zeros((2, 3, 6))
    readouts[:, 1, 0], readouts[:, 2, 3] = 2, [-1, 2]
    agreeing, conflicting = fitted.disagreement(readouts)
    assert conflicting > 2 * agreeing


def test_each_layer_gets_the_penalty_that_suits_it():
    rng = np.random.default_rng(0)
    labels, readouts = rng.random(300) < 0.5, rng.normal(size=(300, 2, 100))
    readouts[:, 0] += 0.2 * labels[:, None]  # a faint trace in every feature
    readouts[:, 1, 1] = readouts[:, 1, 0] + 0.1 * labels  # only a small difference tells
    diffuse, fine = LayerEnsemble().fit(readouts, labels).penalties_
    assert diffuse >= 1
    assert fine <= 0.001


def test_units_and_offsets_do_not_matter(draw):
    readouts, labels, _ = draw(200, seed=0)
    moved = (readouts + 1000) * np.logspace(-6, 6, 6)
    expected = LayerEnsemble().fit(readouts, labels).predict_proba(readouts)
    assert_allclose(LayerEnsemble().fit(moved, labels).predict_proba(moved), expected, atol=1e-4)


@pytest.mark.parametrize("value", [0, 0.1])
def test_constant_readouts_give_the_base_rate(value):
    readouts, labels = np.full((40, 2, 3), value), np.arange(40) % 4 == 0
    assert_allclose(LayerEnsemble().fit(readouts, labels).predict_proba(readouts)[:, 1], 0.25, 1e-3)


def test_the_fewest_rows_with_wide_separable_half_precision_readouts():
    labels = np.arange(10) % 2
    noise = np.random.default_rng(0).normal(size=(10, 1, 50))
    readouts = np.float16(3000 * (noise + 10 * labels[:, None, None]))
    ensemble = LayerEnsemble().fit(readouts, labels)
    assert_array_equal(ensemble.oof_probability_ > 0.5, labels)
    assert 0 < ensemble.predict_proba(readouts).min() < 0.2


def test_works_in_scikit_learn_with_any_two_labels(draw):
    readouts, labels, _ = draw(300, seed=0)
    names = np.where(labels, "right", "wrong")
    assert cross_val_score(LayerEnsemble(3), readouts, names, cv=2, scoring="roc_auc").min() > 0.75


def test_labels_may_be_a_column_of_objects(draw):
    readouts, labels, _ = draw(100, seed=0)
    assert LayerEnsemble().fit(readouts, labels.astype(object)).classes_.tolist() == [False, True]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"labels": [True] * 30}, r"at least 5 rows .* \{True: 30\}"),
        ({"labels": [True] * 29 + [False]}, r"at least 5 rows .* \{False: 1, True: 29\}"),
        ({"labels": np.arange(30) % 3}, "two classes, got 3"),
        ({"labels": [0, 1] * 14}, r"labels of shape \[30\].* got \[28\]"),
        ({"labels": [0, 1] * 14 + [np.nan, 1]}, "labels .* row 28 has None or NaN"),
        ({"groups": ["a"] * 29 + [None]}, "groups .* row 29 has None or NaN"),
        ({"groups": [0]}, r"groups of shape \[30\].* got \[1\]"),
        ({"groups": np.arange(30) // 10}, r"at least 5 groups.* \{0: 3, 1: 3\}"),
        ({"readouts": np.ones((30, 4))}, r"\[n, layer, k\], got \[30, 4\]"),
        ({"readouts": np.ones((30, 2, 0))}, r"\[n, layer, k\], got \[30, 2, 0\]"),
        ({"readouts": np.full((30, 2, 2), "1")}, "numeric"),
        ({"readouts": np.full((30, 2, 2), np.inf)}, r"got inf at \[0, 0, 0\]"),
    ],
)
def test_bad_training_data_is_refused(change, message):
    with pytest.raises(ValueError, match=message):
        LayerEnsemble().fit(**{"readouts": np.ones((30, 2, 2)), "labels": [0, 1] * 15} | change)


def test_two_folds_are_too_few(draw):
    with pytest.raises(ValueError, match=r"3 or more folds.* got 2"):
        LayerEnsemble(folds=2).fit(*draw(50, seed=0)[:2])


def test_readouts_must_be_shaped_as_in_fit(fitted):
    with pytest.raises(ValueError, match=r"\[n, 3, 6\], as in fit, got \[1, 6, 3\]"):
        fitted.predict_proba(np.ones((1, 6, 3)))


def test_an_unfitted_ensemble_says_so(tmp_path):
    with pytest.raises(NotFittedError):
        LayerEnsemble().predict(np.ones((1, 3, 6)))
    with pytest.raises(NotFittedError):
        LayerEnsemble().save(tmp_path)
