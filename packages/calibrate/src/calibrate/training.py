"""From checked rows to a forest. XGBoost is loaded only when this runs."""

import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float32

from calibrate.child import call_in_child
from calibrate.forest import Forest, merge
from calibrate.splits import Rows

# On macOS, XGBoost and torch each load their own copy of the OpenMP runtime, and a process with
# both can crash whichever came first. The caller may import torch later, so there XGBoost always
# runs in a child interpreter.
IN_CHILD = sys.platform == "darwin"


class MissingOpenMPError(ImportError, ValueError):
    """XGBoost cannot load `libomp`. Like XGBoost's own error for that, it is also a ValueError."""


class Trained(NamedTuple):
    """The log-odds of being correct are the forest's margin plus `intercept`."""

    forest: Forest
    intercept: float
    settings: dict[str, float]


def train(
    features: Float32[np.ndarray, "row feature"],
    correct: Bool[np.ndarray, " row"],
    folds: Sequence[tuple[Rows, Rows]],
    trials: int,
    seed: int,
) -> Trained:
    """Tune the boosters, correct their scale, and average them into one forest."""
    if IN_CHILD:
        return call_in_child(_train_here, features, correct, folds, trials, seed)
    return _train_here(features, correct, folds, trials, seed)


def _train_here(
    features: Float32[np.ndarray, "row feature"],
    correct: Bool[np.ndarray, " row"],
    folds: Sequence[tuple[Rows, Rows]],
    trials: int,
    seed: int,
) -> Trained:
    _load_xgboost()
    from calibrate.tuning import recalibrate, tune

    best = tune(features, correct, folds, trials, seed)
    slope, intercept = recalibrate(best.margins, correct)
    return Trained(merge(best.boosters, slope / len(folds)), intercept, best.settings)


def _load_xgboost() -> None:
    try:
        import_module("xgboost")
    except ValueError as error:
        # XGBoost's general advice always names libomp. The loader's own message comes after it.
        if "libomp" not in str(error).rpartition("Error message")[2]:
            raise
        raise MissingOpenMPError(
            "Fitting needs the OpenMP runtime for XGBoost, so run `brew install libomp`."
        ) from error
