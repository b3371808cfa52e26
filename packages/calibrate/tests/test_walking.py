"""The NumPy margins and contributions, against XGBoost's own."""

import json
import tracemalloc

import numpy as np
import pytest
import xgboost
from calibrate.forest import merge
from calibrate.walking import Walker
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit

FIELDS = ["left_children", "right_children", "split_indices", "split_conditions", "sum_hessian"]
NO_PARENT = 2**31 - 1
LEAF = ([-1], [-1], [0], [0.75], [8])
STUMP = ([1, -1, -1], [2, -1, -1], [1, 0, 0], [0.1, -1, 3], [8, 6, 2])


def as_booster(forest, width):
    """A single-threaded booster over `width` features whose margin is the forest's."""
    ends = np.cumsum(forest["sizes"])[:-1]
    columns = {field: np.split(forest[field], ends) for field in FIELDS}
    count = len(forest["sizes"])
    trees = [
        as_tree(index, width, {field: columns[field][index].tolist() for field in FIELDS})
        for index in range(count)
    ]
    learner = {
        "attributes": {},
        "objective": {"name": "binary:logistic", "reg_loss_param": {"scale_pos_weight": "1"}},
        "learner_model_param": {"base_score": "0.5", "num_class": "0", "num_feature": str(width)},
        "gradient_booster": {
            "name": "gbtree",
            "model": {
                "gbtree_model_param": {"num_parallel_tree": "1", "num_trees": str(count)},
                "iteration_indptr": list(range(count + 1)),
                "tree_info": [0] * count,
                "trees": trees,
            },
        },
    }
    model = json.dumps({"learner": learner, "version": [3, 0, 0]})
    return xgboost.Booster({"nthread": 1}, model_file=bytearray(model, "ascii"))


def as_tree(index, width, nodes):
    size = len(nodes["left_children"])
    parents = [NO_PARENT] * size
    for node, left in enumerate(nodes["left_children"]):
        if left >= 0:
            parents[left] = parents[nodes["right_children"][node]] = node
    return {
        **nodes,
        "id": index,
        "parents": parents,
        "tree_param": {"num_feature": str(width), "num_nodes": str(size), "size_leaf_vector": "1"},
        # The schema requires the rest, but predictions on finite numbers never read it.
        **dict.fromkeys(["base_weights", "loss_changes"], [0.0] * size),
        **dict.fromkeys(["default_left", "split_type"], [0] * size),
        **{f"categories{suffix}": [] for suffix in ("", "_nodes", "_segments", "_sizes")},
    }


def forest_of(*trees):
    columns = [np.concatenate(column) for column in zip(*trees, strict=True)]
    dtypes = [np.int8, np.int8, np.int32, np.float32, np.float32]
    forest = {f: c.astype(d) for f, c, d in zip(FIELDS, columns, dtypes, strict=True)}
    return forest | {"sizes": np.array([len(tree[0]) for tree in trees], np.int8)}


def grow(features, depth, rounds=6):
    """Random labels fill a tree to its full depth."""
    labels = np.random.default_rng(depth).random(len(features)) < 0.4
    settings = {"objective": "binary:logistic", "base_score": 0.5, "nthread": 1}
    settings |= {"max_depth": depth, "min_child_weight": 0, "subsample": 0.7}
    return xgboost.train(settings, xgboost.DMatrix(features, labels), rounds)


def around_thresholds(forest, width):
    """Rows whose values lie exactly on thresholds, or one float32 step to either side."""
    thresholds = forest["split_conditions"]
    values = np.r_[thresholds, *(np.nextafter(thresholds, side) for side in (-np.inf, np.inf))]
    is_split = np.tile(forest["left_children"] >= 0, 3)
    feature, random = np.tile(forest["split_indices"], 3), np.random.default_rng(0)
    choices = [np.append(values[is_split & (feature == j)], 0) for j in range(width)]
    return np.float32(np.column_stack([random.choice(choice, 300) for choice in choices]))


def assert_agrees(forest, boosters, table):
    """The forest must behave as the mean of the boosters."""
    walker, rows = Walker(forest), xgboost.DMatrix(table)
    margins = np.mean([booster.predict(rows, output_margin=True) for booster in boosters], 0)
    shap = np.mean([booster.predict(rows, pred_contribs=True) for booster in boosters], 0)
    assert_allclose(walker.margins(table), margins, atol=1e-5)
    assert_allclose(walker.contributions(table), shap[:, :-1], atol=1e-5)
    assert walker.mean_margin() == pytest.approx(shap[0, -1], abs=1e-5)


@pytest.mark.parametrize("width", [1, 2, 12], ids=["one feature", "many repeats", "few repeats"])
@pytest.mark.parametrize("depth", range(1, 7))
def test_equals_xgboost(depth, width):
    features = np.random.default_rng(0).normal(size=(500, width)).astype(np.float32)
    booster = grow(features, depth)
    forest = merge([booster], 1)
    assert_agrees(forest, [booster], np.vstack([features, around_thresholds(forest, width)]))


def test_a_merged_forest_is_the_mean_of_boosters_of_different_depths(draw):
    features = np.float32(draw(500)[0])
    boosters = [grow(features, 1), grow(np.ones_like(features), 3), grow(features, 6)]
    forest = merge(boosters, 1 / 3)
    assert 1 in forest["sizes"]
    assert_agrees(forest, boosters, features)


@pytest.mark.parametrize("trees", [[LEAF], [LEAF, LEAF], [LEAF, STUMP, LEAF]])
def test_single_leaves_move_only_the_mean(trees):
    forest = forest_of(*trees)
    assert_agrees(forest, [as_booster(forest, 3)], around_thresholds(forest, 3))


def test_a_stump_worked_by_hand():
    walker, table = Walker(forest_of(STUMP, LEAF)), np.float32([[9, 0.09], [9, 0.1]])
    assert walker.mean_margin() == (-1 * 6 + 3 * 2) / 8 + 0.75
    assert walker.margins(table).tolist() == [-0.25, 3.75]
    assert_allclose(walker.contributions(table), [[0, -1], [0, 3]])


def test_the_estimator_rounds_to_float32_before_it_compares(fitted):
    # Just below a threshold in float64, and exactly on it in float32.
    table = np.nextafter(around_thresholds(fitted._forest, 5).astype(float), -np.inf)
    booster, rows = as_booster(fitted._forest, 5), xgboost.DMatrix(table)
    expected = expit(booster.predict(rows, output_margin=True) + fitted._intercept)
    assert_allclose(fitted.predict_proba(table)[:, 1], expected, atol=1e-5)
    shap = booster.predict(rows, pred_contribs=True)
    assert_allclose(fitted.contributions(table), shap[:, :-1], atol=1e-5)
    assert fitted.base_log_odds_ == pytest.approx(shap[0, -1] + fitted._intercept, abs=1e-5)


def test_many_rows_take_little_memory_and_score_as_they_do_alone(draw):
    table = np.float32(draw(3000)[0])
    walker = Walker(merge([grow(table, 3, rounds=200)], 1))
    tracemalloc.start()
    try:
        margins, contributions = walker.margins(table), walker.contributions(table)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 3000 * 200 * 8 / 2  # half of one number for each row and tree
    assert_array_equal(walker.margins(table[-1:]), margins[-1:])
    assert_array_equal(walker.contributions(table[-1:]), contributions[-1:])


def test_a_tree_with_a_loop_is_refused():
    with pytest.raises(ValueError, match="depth at most 6"):
        Walker(forest_of(([0, -1, -1], *STUMP[1:])))
