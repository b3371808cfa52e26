import numpy as np
import pytest
from layer_ensemble import LayerEnsemble
from layer_ensemble.folds import assign_folds
from numpy.testing import assert_allclose
from sklearn.metrics import roc_auc_score


def out_of_fold(ensemble):
    outputs = [ensemble.oof_probability_, ensemble.oof_disagreement_, ensemble.oof_votes_]
    return np.column_stack(outputs)


def test_a_groups_own_labels_cannot_reach_its_outputs(draw):
    readouts, labels, _ = draw(300, seed=1)
    groups = np.arange(300) // 30
    changed = labels.copy()
    changed[:30] = np.roll(labels[:30], 1)  # the same counts, and so the same folds
    before = out_of_fold(LayerEnsemble().fit(readouts, labels, groups))
    after = out_of_fold(LayerEnsemble().fit(readouts, changed, groups))
    assert_allclose(after[:30], before[:30], rtol=0, atol=1e-12)
    assert np.abs(after - before).max() > 0.01


def test_a_held_out_fold_gets_what_an_ensemble_of_the_other_folds_predicts(draw, monkeypatch):
    readouts, labels, _ = draw(300, seed=2)
    fold = np.arange(300) % 5
    monkeypatch.setattr("layer_ensemble.estimator.assign_folds", lambda labels, fold, count: fold)
    whole, held = LayerEnsemble().fit(readouts, labels, fold), fold == 4
    rest = LayerEnsemble(folds=4).fit(readouts[~held], labels[~held], fold[~held])
    assert_allclose(whole.oof_probability_[held], rest.predict_proba(readouts[held])[:, 1], 1e-4)
    assert_allclose(whole.oof_votes_[held], rest.votes(readouts[held]), 1e-4)
    assert_allclose(whole.oof_disagreement_[held], rest.disagreement(readouts[held]), 1e-4)


def test_pure_noise_stays_at_chance():
    rng = np.random.default_rng(0)
    readouts, labels = rng.normal(size=(1000, 16, 30)), rng.random(1000) < 0.6
    ensemble = LayerEnsemble().fit(readouts, labels)
    assert roc_auc_score(labels, ensemble.predict_proba(readouts)[:, 1]) > 0.6  # seen rows mislead
    for output in out_of_fold(ensemble).T:
        assert roc_auc_score(labels, output) == pytest.approx(0.5, abs=0.07)


def test_recognising_a_group_earns_nothing():
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(300), 5)
    readouts = rng.normal(size=(300, 4, 100))[groups] + rng.normal(0, 0.1, (1500, 4, 100))
    labels = (rng.random(300) < 0.5)[groups]
    assert roc_auc_score(labels, LayerEnsemble().fit(readouts, labels).oof_probability_) > 0.8
    for output in out_of_fold(LayerEnsemble().fit(readouts, labels, groups)).T:
        assert roc_auc_score(labels, output) == pytest.approx(0.5, abs=0.1)


def test_uneven_groups_stay_whole_and_fill_every_fold():
    groups = np.repeat(["a", "b", "c", "d", "e"], [200, 2, 2, 4, 2])
    fold = assign_folds(np.arange(210) % 2, groups, 5)
    assert len(set(zip(groups, fold, strict=True))) == len(set(fold)) == 5
