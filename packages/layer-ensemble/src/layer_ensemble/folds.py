"""Folds that keep each group whole and spread both classes evenly."""

import numpy as np
from jaxtyping import Int, Shaped


def assign_folds(
    labels: Shaped[np.ndarray, " row"], groups: Shaped[np.ndarray, " row"] | None, folds: int
) -> Int[np.ndarray, " row"]:
    """Each row's fold. The same input always gets the same folds."""
    from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold  # slow to import

    if not isinstance(folds, int | np.integer) or folds < 3:
        raise ValueError(f"expected 3 or more folds, since two are held out at once; got {folds}")
    counts = {label: int(np.sum(labels == label)) for label in np.unique(labels).tolist()}
    if len(counts) > 2:
        raise ValueError(f"expected labels of two classes, got {len(counts)} distinct values")
    if len(counts) < 2 or min(counts.values()) < folds:
        raise ValueError(
            f"expected at least {folds} rows of each of two classes, got the counts {counts}"
        )
    if groups is None:
        splitter = StratifiedKFold(folds, shuffle=True, random_state=0)
    else:
        spread = {label: len(np.unique(groups[labels == label])) for label in counts}
        if min(spread.values()) < folds:
            raise ValueError(
                f"expected each class in at least {folds} groups, got the group counts {spread}"
            )
        splitter = StratifiedGroupKFold(folds)

    fold = np.empty(len(labels), np.int64)
    for f, (_, held_out) in enumerate(splitter.split(labels, labels, groups)):
        fold[held_out] = f
    return fold
