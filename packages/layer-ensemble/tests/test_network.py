import numpy as np
import pytest
from layer_ensemble import NetworkProbe
from sklearn.metrics import roc_auc_score

RANDOM = np.random.default_rng(0)
TABLE, FOLD = RANDOM.normal(size=(1500, 4)), np.arange(1500) % 3
CROSSED = TABLE[:, 0] * TABLE[:, 1] > 0  # no line separates these


def test_it_learns_an_interaction_and_opens_as_it_was_saved(tmp_path):
    probe = NetworkProbe(16, 0.01, rate=1e-2).fit(TABLE.astype("f2"), CROSSED, FOLD)
    assert roc_auc_score(CROSSED, probe.oof_score_) > 0.95
    probe.save(tmp_path)
    scores = NetworkProbe.load(tmp_path).decision_function(TABLE)
    np.testing.assert_allclose(scores, probe.decision_function(TABLE), atol=1e-5)
    with pytest.raises(ValueError, match="expected 4 columns"):
        probe.decision_function(TABLE[:, :3])


def test_out_of_fold_scores_know_nothing_of_their_own_labels():
    wide, noise = RANDOM.normal(size=(300, 200)), RANDOM.random(300) < 0.5
    probe = NetworkProbe(penalty=0.001).fit(wide, noise, FOLD[:300])
    assert roc_auc_score(noise, probe.decision_function(wide)) > 0.9
    assert abs(roc_auc_score(noise, probe.oof_score_) - 0.5) < 0.1


def test_a_row_of_no_weight_is_scored_but_teaches_nothing():
    truth, known = TABLE[:, 0] > 0, np.arange(1500) < 300
    probe = NetworkProbe(rate=1e-2).fit(TABLE, truth == known, FOLD, known)
    assert roc_auc_score(truth[~known], probe.oof_score_[~known]) > 0.95
