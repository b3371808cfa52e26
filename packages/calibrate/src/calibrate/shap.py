"""Exact path-dependent TreeSHAP, computed for all the leaves of a forest at once.

Take one leaf, with value v. For each distinct feature j on the path to it, let

- o_j be 1 if the row passes all the path's tests of j, and 0 otherwise;
- z_j be the share of the training weight that passed those tests.

If only the features in S are known, the leaf adds v prod_{j in S} o_j prod_{j not in S} z_j to the
expected margin. Feature i's Shapley value for that product is

    v (o_i - z_i) integral from 0 to 1 of prod_{j != i} (t o_j + (1 - t) z_j) dt.

The integrand is a polynomial whose degree is below the depth, so Gauss-Legendre quadrature with
half as many points is exact. A feature's contribution is the sum of this over all leaves.
"""

import numpy as np
from jaxtyping import Float32, Float64, Int

from calibrate.forest import Nodes

_UNUSED = -1


class LeafPaths:
    """Every leaf's path, with one slot for each distinct feature that the path tests."""

    def __init__(self, nodes: Nodes) -> None:
        leaves, feature, self._low, self._high, share = _trace(nodes)
        self._feature = np.maximum(feature, 0)  # an unused slot adds exactly 0 to feature 0

        points, weights = np.polynomial.legendre.leggauss((len(share) + 1) // 2)
        t = (points[:, None] + 1) / 2  # from [-1, 1] to [0, 1]
        self._weight = weights[:, None] / 2 * nodes.value[leaves]  # [point, leaf]
        # A slot's factor t o + (1 - t) z is (1 - t) z, plus t if the row passes.
        self._t, self._failed = t, (1 - t) * share[:, None]  # [slot, point, leaf]
        # (o - z) over the slot's own factor turns the product of all slots into the integrand.
        self._gain = (1 - share[:, None]) / (self._failed + t)
        self._loss = -1 / (1 - t[:, 0])

    def shapley_values(
        self, row: Float32[np.ndarray, " feature"]
    ) -> Float64[np.ndarray, " feature"]:
        """How far each feature moves this row's margin from the mean margin."""
        tested = row[self._feature]
        passes = (self._low <= tested) & (tested < self._high)
        product = self._weight.copy()
        for failed, passed in zip(self._failed, passes, strict=True):
            product *= failed + self._t * passed
        gains = np.einsum("spl,pl->sl", self._gain, product)
        losses = np.einsum("p,pl->l", self._loss, product)
        values = np.where(passes, gains, losses)
        return np.asarray(np.bincount(self._feature.ravel(), values.ravel(), len(row)), float)


def _trace(
    nodes: Nodes,
) -> tuple[
    Int[np.ndarray, " leaf"],
    Int[np.ndarray, "slot leaf"],
    Float32[np.ndarray, "slot leaf"],
    Float32[np.ndarray, "slot leaf"],
    Float64[np.ndarray, "slot leaf"],
]:
    """The leaves, and for each slot its feature, the range [low, high) that passes, and z.

    Each node inherits its parent's slots and narrows one of them. An unused slot passes every
    value and has z = 1, so it leaves the product unchanged.
    """
    shape = (max(nodes.depth, 1), len(nodes.feature))
    feature, share = np.full(shape, _UNUSED), np.ones(shape)
    low, high = np.full(shape, -np.inf, np.float32), np.full(shape, np.inf, np.float32)
    level = nodes.roots
    for depth in range(nodes.depth):
        parent = level[~nodes.is_leaf[level]]
        tested, threshold = nodes.feature[parent], nodes.threshold[parent]
        earlier = feature[:, parent] == tested
        slot = np.where(earlier.any(axis=0), earlier.argmax(axis=0), depth)
        left, right = nodes.children[parent].T
        for child in (left, right):
            for slots in (feature, low, high, share):
                slots[:, child] = slots[:, parent]
            feature[slot, child] = tested
            share[slot, child] *= nodes.cover[child] / nodes.cover[parent]
        high[slot, left] = np.minimum(high[slot, left], threshold)
        low[slot, right] = np.maximum(low[slot, right], threshold)
        level = np.concatenate([left, right])
    leaves = np.flatnonzero(nodes.is_leaf)
    return (
        leaves,
        feature.take(leaves, axis=1),
        low.take(leaves, axis=1),
        high.take(leaves, axis=1),
        share.take(leaves, axis=1),
    )
