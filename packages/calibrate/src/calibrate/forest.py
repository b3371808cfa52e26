"""The trees of several XGBoost boosters as one set of flat arrays.

The arrays take a seventh of the room of XGBoost's JSON, and can be read without XGBoost.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from jaxtyping import Bool, Float32, Float64, Int
from numpy.typing import NDArray

if TYPE_CHECKING:
    from xgboost import Booster

Forest = dict[str, NDArray[Any]]
"""The stored form: `sizes` counts each tree's nodes, and each field of `_NODE` lists them all."""

MAX_DEPTH = 6  # such a tree has at most 127 nodes, so int8 can number them

# The names are those of XGBoost's model schema.
_NODE = {
    "left_children": np.int8,  # -1 at a leaf
    "right_children": np.int8,
    "split_indices": np.int32,
    "split_conditions": np.float32,  # at a leaf, its value
    "sum_hessian": np.float32,  # contributions weigh the branches by it
}


@dataclass(frozen=True, eq=False)
class Nodes:
    """A forest ready to be walked, with its nodes numbered across all the trees.

    A row goes to the left child if its `feature` is below `threshold`, and otherwise to the right.
    A leaf is its own child, so a row that reaches one early stays there.
    """

    roots: Int[np.ndarray, " tree"]
    children: Int[np.ndarray, "node 2"]
    is_leaf: Bool[np.ndarray, " node"]
    feature: Int[np.ndarray, " node"]
    threshold: Float32[np.ndarray, " node"]
    value: Float64[np.ndarray, " node"]  # 0 except at a leaf
    cover: Float64[np.ndarray, " node"]  # the training weight that reached the node
    depth: int  # of the deepest tree


def merge(boosters: Sequence["Booster"], weight: float) -> Forest:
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


def link(forest: Forest) -> Nodes:
    """Turn the stored arrays, which number each tree's nodes from 0, into `Nodes`."""
    sizes = forest["sizes"].astype(np.intp)
    roots = sizes.cumsum() - sizes
    is_leaf = forest["left_children"] < 0
    children = np.column_stack([forest["left_children"], forest["right_children"]])
    children = children + np.repeat(roots, sizes)[:, None]
    children[is_leaf] = np.flatnonzero(is_leaf)[:, None]

    depth, level = 0, roots
    while len(parents := level[~is_leaf[level]]):
        depth, level = depth + 1, children[parents].ravel()
        if depth > MAX_DEPTH:
            raise ValueError(f"Expected trees of depth at most {MAX_DEPTH}, got a deeper one.")
    return Nodes(
        roots=roots,
        children=children,
        is_leaf=is_leaf,
        feature=np.where(is_leaf, 0, forest["split_indices"]).astype(np.intp),
        threshold=forest["split_conditions"],
        value=np.where(is_leaf, forest["split_conditions"], 0).astype(float),
        cover=forest["sum_hessian"].astype(float),
        depth=depth,
    )
