"""Rankings, and how far two of them agree at the top."""

import numpy as np
from jaxtyping import Int64
from numpy.typing import ArrayLike


def ranking(scores: ArrayLike) -> Int64[np.ndarray, " item"]:
    """Item indices from the highest score to the lowest. Tied items keep their order.

    In an emergence order the lowest value is the best, so pass `-order`.
    """
    values = np.asarray(scores, dtype=np.float64)
    if values.ndim != 1:
        raise ValueError(f"expected one score per item, got shape {list(values.shape)}")
    if np.isnan(values).any():
        raise ValueError(f"cannot rank item {np.isnan(values).argmax()}: its score is NaN")
    return np.argsort(-values, kind="stable")


def rank_biased_overlap(first: ArrayLike, second: ArrayLike, persistence: float = 0.7) -> float:
    """(1 - p) sum_{n=1..N} p^(n-1) |top_n(first) & top_n(second)| / n.

    The measure is that of Webber, Moffat and Zobel (2010), without extrapolation: two equal
    rankings of N items score 1 - p^N.

    Args:
        first, second: N item indices each, best first, as `ranking` gives them.
        persistence: p, from 0 up to but not including 1. The lower, the more only the top counts.
    """
    if not 0 <= persistence < 1:
        raise ValueError(f"expected 0 <= persistence < 1, got {persistence}")
    first, second = _items("first", first), _items("second", second)
    if len(first) != len(second):
        raise ValueError(f"expected rankings of one length, got {len(first)} and {len(second)}")
    _, in_first, in_second = np.intersect1d(first, second, assume_unique=True, return_indices=True)
    # An item is in both tops from the later of its two positions onwards.
    shared = np.bincount(np.maximum(in_first, in_second), minlength=len(first)).cumsum()
    depth = np.arange(1, len(first) + 1)
    return float((1 - persistence) * np.sum(persistence ** (depth - 1) * shared / depth))


def _items(name: str, ranked: ArrayLike) -> Int64[np.ndarray, " item"]:
    items = np.asarray(ranked)
    if items.ndim != 1 or (items.size and items.dtype.kind not in "iu"):
        raise ValueError(
            f"expected {name} to be a list of item indices, got {items.dtype} of shape "
            f"{list(items.shape)}; ranking(scores) turns scores into one"
        )
    if (distinct := len(np.unique(items))) < len(items):
        raise ValueError(f"expected {len(items)} distinct items in {name}, got {distinct}")
    return items
