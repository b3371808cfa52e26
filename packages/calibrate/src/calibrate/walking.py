"""Walk rows down a forest's trees in NumPy, so that scoring needs no XGBoost."""

from functools import cached_property

import numpy as np
from jaxtyping import Float32, Float64

from calibrate.forest import Forest, link
from calibrate.shap import LeafPaths

_CHUNK = 2**14  # (row, tree) pairs walked at once, which bounds the memory


class Walker:
    """A forest's margins and contributions. A margin is the sum of the leaves that a row reaches.

    Rows must be float32. XGBoost rounds them so before it compares them with a threshold, and a
    value close to one could otherwise take the other branch.
    """

    def __init__(self, forest: Forest) -> None:
        self._nodes = link(forest)

    def margins(self, table: Float32[np.ndarray, "row feature"]) -> Float64[np.ndarray, " row"]:
        """Each row's margin. Rows move down all the trees together, one level at a time."""
        nodes = self._nodes
        margins = np.empty(len(table))
        step = max(1, _CHUNK // len(nodes.roots))
        for start in range(0, len(table), step):
            rows = table[start : start + step]
            row = np.arange(len(rows))[:, None]
            at = np.tile(nodes.roots, (len(rows), 1))
            for _ in range(nodes.depth):
                goes_right = rows[row, nodes.feature[at]] >= nodes.threshold[at]
                at = nodes.children.take(2 * at + goes_right)
            margins[start : start + step] = nodes.value[at].sum(axis=1)
        return margins

    def mean_margin(self) -> float:
        """The margin when no feature is known: each leaf counts by its share of its tree."""
        nodes = self._nodes
        totals = np.add.reduceat(nodes.value * nodes.cover, nodes.roots)
        return float((totals / nodes.cover[nodes.roots]).sum())

    def contributions(
        self, table: Float32[np.ndarray, "row feature"]
    ) -> Float64[np.ndarray, "row feature"]:
        """Each feature's Shapley value. A row's sum is its margin minus `mean_margin`."""
        contributions = np.empty(table.shape)
        for index, row in enumerate(table):
            contributions[index] = self._paths.shapley_values(row)
        return contributions

    @cached_property
    def _paths(self) -> LeafPaths:
        return LeafPaths(self._nodes)
