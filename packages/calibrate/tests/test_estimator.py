import pickle

import numpy as np
import pytest
from calibrate import BoostedTrees, Calibrator, estimator, evaluate, tuning
from scipy.special import logit
from sklearn.base import clone, is_classifier
from sklearn.exceptions import NotFittedError


def test_is_calibrated_and_nearly_as_sharp_as_the_truth(fitted, draw):
    features, labels, truth = draw(10_000, seed=1)
    found = evaluate(fitted.predict_proba(features)[:, 1], labels, resamples=1)
    assert found.ece.value < 0.04
    assert found.auroc.value > evaluate(truth, labels, resamples=1).auroc.value - 0.015


def test_noise_gives_no_confidence(draw):
    features, labels, _ = draw(240)
    model = BoostedTrees(trials=8).fit(features[:, 2:], labels)
    probabilities = model.predict_proba(draw(500, seed=1)[0][:, 2:])[:, 1]
    assert np.abs(probabilities - labels.mean()).mean() < 0.06


def test_separable_rows_give_no_certainty():
    feature = np.arange(60.0)[:, None]
    probabilities = BoostedTrees(trials=3).fit(feature, feature[:, 0] >= 30).predict_proba(feature)
    assert 0.001 < probabilities[0, 1] < 0.2
    assert 0.8 < probabilities[-1, 1] < 0.999


def test_contributions_add_up_and_name_the_features_that_matter(fitted, draw):
    features = draw(200, seed=2)[0]
    moves = fitted.contributions(features)
    log_odds = logit(fitted.predict_proba(features)[:, 1])
    np.testing.assert_allclose(moves.sum(1) + fitted.base_log_odds_, log_odds, atol=1e-4)
    assert np.argsort(-np.abs(moves).mean(0))[:2].tolist() == [0, 1]
    np.testing.assert_array_equal(fitted.predict(features), log_odds >= 0)


def test_the_papers_name_is_an_alias():
    assert Calibrator is BoostedTrees


def test_recalibration_undoes_overconfidence(draw):
    _, labels, truth = draw(5000)
    slope, _ = tuning.recalibrate(2 * logit(truth), labels)
    assert slope == pytest.approx(0.5, abs=0.04)


def test_is_a_quiet_deterministic_estimator(draw, capfd):
    features, labels, _ = draw(80)
    model = BoostedTrees(trials=2, seed=3)
    assert is_classifier(model)
    first = model.fit(features, labels).predict_proba(features)
    for same in (clone(model).fit(features, labels), pickle.loads(pickle.dumps(model))):
        np.testing.assert_array_equal(same.predict_proba(features), first)
    other = clone(model).set_params(seed=4).fit(features, labels)
    assert not np.array_equal(other.predict_proba(features), first)
    assert capfd.readouterr() == ("", "")


def test_tuning_keeps_groups_whole(draw, monkeypatch):
    features, labels, _ = draw(80)
    groups, folds, fit = np.arange(80) % 9, [], estimator.train
    monkeypatch.setattr(estimator, "train", lambda *args: folds.extend(args[2]) or fit(*args))
    BoostedTrees(trials=1).fit(features, labels, groups)
    assert [set(groups[train]) & set(groups[held]) for train, held in folds] == [set()] * 4


@pytest.mark.parametrize("count", [1, 2, 3, 4, 5])
def test_fits_with_very_few_groups(draw, count):
    features, labels, truth = draw(120)
    model = BoostedTrees(trials=2).fit(features, labels, [f"g{row % count}" for row in range(120)])
    assert np.corrcoef(model.predict_proba(features)[:, 1], truth)[0, 1] > 0.7


def test_a_constant_feature_gives_the_share_correct():
    model = BoostedTrees(trials=1).fit(np.ones((40, 1)), [1] * 10 + [0] * 30)
    assert model.predict_proba([[7.0]])[0, 1] == pytest.approx(0.25, abs=0.02)


@pytest.mark.parametrize("wrong", [0, 1])
def test_too_few_of_one_label(draw, wrong):
    message = f"at least 5 correct and 5 wrong answers, got {30 - wrong} correct and {wrong} wrong"
    with pytest.raises(ValueError, match=message):
        BoostedTrees().fit(draw(30)[0], np.arange(30) >= wrong)


def test_bad_input_is_named(fitted, draw):
    features, labels, _ = draw(30)
    with pytest.raises(NotFittedError):
        BoostedTrees().predict(features)
    with pytest.raises(ValueError, match="Expected 5 features, got 4"):
        fitted.predict(features[:, :4])
    with pytest.raises(ValueError, match=r"shape \(rows, features\), got \(5,\)"):
        fitted.predict(features[0])
    with pytest.raises(ValueError, match="got nan in row 0, column 2"):
        fitted.predict([[0, 0, np.nan, 0, 0]])
    with pytest.raises(ValueError, match=r"groups of shape \(30,\), got \(2,\)"):
        BoostedTrees().fit(features, labels, [1, 2])
    with pytest.raises(ValueError, match="got 'yes'"):
        BoostedTrees().fit(features, ["yes"] * 30)
    with pytest.raises(ValueError, match="at least 1 trial, got 0"):
        BoostedTrees(trials=0).fit(features, labels)
