"""Several boosters' trees as one set of flat arrays, and those arrays as one booster.

One booster answers in a single call, and the arrays take a seventh of the room of XGBoost's JSON.
"""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from xgboost import Booster

Forest = dict[str, NDArray[Any]]
"""`sizes`, each tree's count of nodes, and one array per field of `_NODE`, tree after tree."""

# The names are those of XGBoost's model schema. A tree of depth 6 has at most 127 nodes.
_NODE = {
    "left_children": np.int8,  # -1 at a leaf
    "right_children": np.int8,
    "split_indices": np.int32,
    "split_conditions": np.float32,  # at a leaf, its value
    "sum_hessian": np.float32,  # contributions weigh the branches by it
}
_NO_PARENT = 2**31 - 1


def merge(boosters: Sequence[Booster], weight: float) -> Forest:
    """The forest whose margin is `weight` times the sum of all the boosters' trees."""
    models = [json.loads(booster.save_raw("json")) for booster in boosters]
    trees = [t for model in models for t in model["learner"]["gradient_booster"]["model"]["trees"]]
    forest: Forest = {
        field: np.concatenate([tree[field] for tree in trees]).astype(dtype)
        for field, dtype in _NODE.items()
    }
    forest["split_conditions"][forest["left_children"] < 0] *= weight
    forest["sizes"] = np.array([len(tree["left_children"]) for tree in trees], dtype=np.int8)
    return forest


def as_booster(forest: Forest, width: int) -> Booster:
    """A single-threaded booster over `width` features whose margin is the forest's."""
    ends = np.cumsum(forest["sizes"])[:-1]
    columns = {field: np.split(forest[field], ends) for field in _NODE}
    count = len(forest["sizes"])
    trees = [
        _tree(index, width, {field: columns[field][index].tolist() for field in _NODE})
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
    return Booster({"nthread": 1}, model_file=bytearray(model, "ascii"))


def _tree(index: int, width: int, nodes: dict[str, list[Any]]) -> dict[str, Any]:
    size = len(nodes["left_children"])
    parents = [_NO_PARENT] * size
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
