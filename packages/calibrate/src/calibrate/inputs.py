"""Turn what a caller passes into checked arrays."""

from typing import Any

import numpy as np
from jaxtyping import Bool, Float, Int
from numpy.typing import ArrayLike, NDArray


def as_labels(labels: ArrayLike, rows: int) -> Bool[np.ndarray, " row"]:
    """True where the answer is correct."""
    array = _one_per_row("labels", labels, rows)
    if strangers := [label for label in array.tolist() if label not in (0, 1)]:
        raise ValueError(f"Expected labels of 0 (wrong) or 1 (correct), got {strangers[0]!r}.")
    return array.astype(bool)


def as_scores(
    scores: ArrayLike, name: str = "scores", rows: int | None = None
) -> Float[np.ndarray, " row"]:
    """One finite number per row."""
    array = _one_per_row(name, scores, rows).astype(float)
    if len(bad := np.flatnonzero(~np.isfinite(array))):
        raise ValueError(f"Expected finite {name}, got {array[bad[0]]} in row {bad[0]}.")
    return array


def as_probabilities(scores: ArrayLike) -> Float[np.ndarray, " row"]:
    """One number from 0 to 1 per row."""
    array = as_scores(scores, "probabilities")
    if array.min() < 0 or array.max() > 1:
        raise ValueError(
            f"Expected probabilities from 0 to 1, got {array.min():g} to {array.max():g}."
        )
    return array


def as_groups(groups: ArrayLike | None, rows: int | None = None) -> Int[np.ndarray, " row"]:
    """Groups numbered from 0. Without any, each row is a group of its own."""
    if groups is None and rows is not None:
        return np.arange(rows)
    names = _one_per_row("groups", groups, rows).astype(str)
    return np.unique(names, return_inverse=True)[1]


def as_eligible(eligible: ArrayLike | None, rows: int) -> Bool[np.ndarray, " row"]:
    """True where the answer may be accepted. By default, every answer may."""
    if eligible is None:
        return np.ones(rows, dtype=bool)
    array = _one_per_row("eligible", eligible, rows)
    if strangers := [flag for flag in array.tolist() if flag not in (0, 1)]:
        raise ValueError(f"Expected eligible to be True or False, got {strangers[0]!r}.")
    return array.astype(bool)


def _one_per_row(name: str, values: ArrayLike | None, rows: int | None) -> NDArray[Any]:
    array = np.asarray(values)
    if array.ndim != 1 or not len(array) or rows not in (None, len(array)):
        expected = "(n,) with n > 0" if rows is None else f"({rows},)"
        raise ValueError(f"Expected {name} of shape {expected}, got {array.shape}.")
    return array
