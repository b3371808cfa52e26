"""How far a layout is from spreading evenly."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import rel_entr


def concentration(layout: ArrayLike) -> float:
    """KL(layout || uniform) in nats, with the layout scaled to sum to 1.

    It runs from 0 for an even spread to ln N when one of N tokens has everything. An all-zero
    layout favours no token, and scores 0.
    """
    shares = np.asarray(layout, dtype=np.float64)
    if shares.ndim != 1 or not shares.size:
        raise ValueError(f"expected a non-empty layout of shape [token], got {list(shares.shape)}")
    if (bad := np.flatnonzero(~np.isfinite(shares) | (shares < 0))).size:
        raise ValueError(f"expected finite, non-negative shares, got {shares[bad[0]]} at {bad[0]}")
    if not shares.any():
        return 0.0
    # Rounding can leave an even layout slightly below zero.
    return max(0.0, float(rel_entr(shares / shares.sum(), 1 / len(shares)).sum()))
