from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from flowtrust.confidence.folders import load_calibrator, save_calibrator
from flowtrust.confidence.trees.adapting import adapt_trees
from flowtrust.confidence.trees.calibrator import Calibrator
from flowtrust.confidence.trees.feature_sets import FeatureSet
from flowtrust.confidence.trees.fitting import hold_out
from flowtrust.confidence.trees.probes import Labelled
from flowtrust.recipe import Recipe
from sklearn.metrics import roc_auc_score

FEATURES = FeatureSet(("probability",), ("heads", "answer"), joint=True)


def rows(count, seed):
    """Only the difference between the two read-outs tells the label."""
    rng, made = np.random.default_rng(seed), []
    for at in range(count):
        correct, shared = bool(rng.random() < 0.5), rng.normal(size=(2, 8))
        readouts = {"heads": shared + 0.3 * correct, "answer": shared}
        features = {"probability_mean": rng.normal()}
        seen = SimpleNamespace(features=features, readouts=readouts, disputed=False)
        made.append(Labelled(seen, correct, str(at)))
    return made


def test_the_joint_probe_reads_across_readouts_and_is_saved(tmp_path):
    new = rows(300, 1)
    records, labels = [row.record for row in new], [row.correct for row in new]
    apart = Calibrator.fit(rows(400, 0), Recipe(), replace(FEATURES, joint=False), 1)
    assert roc_auc_score(labels, apart.probabilities(records)) < 0.85

    together = Calibrator.fit(rows(400, 0), Recipe(), FEATURES, 1)
    save_calibrator(together, tmp_path)
    probabilities = load_calibrator(tmp_path).probabilities(records)
    np.testing.assert_array_equal(probabilities, together.probabilities(records))
    assert roc_auc_score(labels, probabilities) > 0.95


def test_a_few_rows_fit_no_probe():
    assert Calibrator.fit(rows(40, 0), Recipe(), FEATURES, 1).names == ("probability_mean",)


def test_the_question_probe_learns_from_the_rows_that_have_gold_answers():
    some = [replace(row, answerable=row.correct or None) for row in rows(10, 0)]
    some += [replace(row, answerable=row.correct, group=f"g{row.group}") for row in rows(120, 1)]
    for row in some:
        row.record.readouts["question"] = row.record.readouts["heads"]
    fitted = Calibrator.fit(some, Recipe(), FeatureSet(("probability",), ("question",)), 1)
    assert "layers_question" in fitted.names


def test_groups_of_one_class_each_get_a_message_about_the_split():
    with pytest.raises(ValueError, match="by whole groups, and the groups that are left have only"):
        hold_out([replace(row, group=str(row.correct)) for row in rows(40, 0)])


def test_thresholds_are_certified_by_group_and_too_few_groups_are_named(fitted):
    calibrator = load_calibrator(fitted.folder)
    assert len(calibrator.held_groups) == len(calibrator.held_out) > 0
    sure = replace(calibrator, held_out=((0.9, True),) * 600, held_groups=(*range(6),) * 100)
    assert replace(sure, held_groups=None).guarantee(0.1).accepts(0.9)
    assert sure.guarantee(0.1).threshold is None
    assert "groups would be needed" in sure.guarantee(0.1).statement


def test_adapting_moves_the_trees_to_the_new_share_of_right_answers_and_keeps_their_order():
    def marked(some):
        for row in some:
            row.record.length, row.record.weights = 1, {"model": "new"}
        return some

    trees = Calibrator.fit(rows(400, 0), Recipe(), FEATURES, 1)
    mostly_right = marked([x for at, x in enumerate(rows(900, 1)) if x.correct or at % 8 == 0])
    adapted = adapt_trees(trees, mostly_right, Recipe())
    before, after = (
        one.probabilities([x.record for x in mostly_right]) for one in (trees, adapted)
    )
    share = np.mean([row.correct for row in mostly_right])
    assert abs(after.mean() - share) < abs(before.mean() - share) / 2
    assert (np.diff(after[np.argsort(before)]) >= 0).all()
    assert (adapted.weights, len(adapted.held_out) > 300) == ({"model": "new"}, True)
