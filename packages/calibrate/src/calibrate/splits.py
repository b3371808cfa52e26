"""Splits that keep every group, such as an article or a passage, in one part."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from jaxtyping import Float, Int
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.utils.validation import has_fit_parameter

from calibrate.inputs import as_groups, as_labels

Rows = Int[np.ndarray, " some"]


def grouped_split(
    groups: ArrayLike, shares: Sequence[float] = (3, 1, 1), seed: int = 0
) -> tuple[Rows, ...]:
    """Split the rows into one part for each share, and return each part's sorted row indices.

    The parts are as near their shares as whole groups allow, and no part is empty.
    """
    if not len(shares) or not all(0 < share < np.inf for share in shares):
        raise ValueError(f"Expected positive shares, got {tuple(shares)}.")
    group = as_groups(groups)
    sizes = np.bincount(group)
    if len(sizes) < len(shares):
        raise ValueError(
            f"A split in {len(shares)} parts needs at least {len(shares)} groups, got {len(sizes)}."
        )
    part_of = np.empty(len(sizes), dtype=int)
    filled = np.zeros(len(shares))
    for chosen in np.random.default_rng(seed).permutation(len(sizes)):
        part = part_of[chosen] = int(filled.argmin())
        filled[part] += sizes[chosen] / shares[part]
    return tuple(np.flatnonzero(part_of[group] == part) for part in range(len(shares)))


def fold_rows(
    labels: ArrayLike, groups: ArrayLike | None, folds: int, seed: int
) -> list[tuple[Rows, Rows]]:
    """Training and held-out rows of each fold: by group, or else stratified by label."""
    if groups is None:
        from sklearn.model_selection import StratifiedKFold  # slow to import

        return list(StratifiedKFold(folds, shuffle=True, random_state=seed).split(labels, labels))
    rows = np.arange(np.size(labels))
    return [(np.delete(rows, held), held) for held in grouped_split(groups, [1] * folds, seed)]


def cross_validated(
    estimator: Any,
    features: ArrayLike,
    labels: ArrayLike,
    groups: ArrayLike | None,
    folds: int = 5,
    seed: int = 0,
) -> Float[np.ndarray, " row"]:
    """Each row's probability of being correct, from a clone that never saw the row's group.

    `features` is [row, ...]. An estimator whose `fit` takes `groups` is given them. With fewer
    groups than folds, each group is a fold.
    """
    table = np.asarray(features)
    correct = as_labels(labels, len(table)).astype(int)
    group = None if groups is None else as_groups(groups, len(table))
    available = len(table) if group is None else int(group.max()) + 1
    if min(folds, available) < 2:
        raise ValueError(
            f"Cross-validation needs at least 2 folds and 2 groups, got {folds} and {available}."
        )
    probabilities = np.empty(len(table))
    for train, held in fold_rows(correct, group, min(folds, available), seed):
        model = clone(estimator)
        if group is not None and has_fit_parameter(model, "groups"):
            model.fit(table[train], correct[train], groups=group[train])
        else:
            model.fit(table[train], correct[train])
        probabilities[held] = model.predict_proba(table[held])[:, 1]
    return probabilities
