"""Flowtrust's own detectors, in the form that the baselines have: `score(fitted, rows)`."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from calibrate import Calibrator
from flowtrust.confidence.calibrator import Detector
from flowtrust.confidence.feature_sets import FEATURE_SETS
from flowtrust.recipe import Recipe

from repro.rows import Rows

OURS, PAPER, GENERATION = "Flowtrust", "The paper's method", "Generation"
Method = Callable[[Rows, Rows], np.ndarray]


def detector(features: str, trials: int) -> Method:
    """The product's detector on a feature set. The recipe only labels it, and it is never saved."""

    def score(fitted: Rows, rows: Rows) -> np.ndarray:
        # Whether a question is answerable plays no part in the confidence.
        chosen = replace(FEATURE_SETS[features], answerability=False)
        return Detector.fit(fitted.labelled, Recipe(), chosen, trials).probabilities(
            rows.extractions
        )

    return score


def calibrated(rows: Rows, columns: np.ndarray, trials: int) -> np.ndarray:
    """Out-of-fold probabilities from the paper's calibrator, on `columns` ([row] or [row, k])."""
    table = columns.reshape(len(rows), -1)
    by_id = {row.question.id: {"columns": own} for row, own in zip(rows, table, strict=True)}

    def score(fitted: Rows, held: Rows) -> np.ndarray:
        model = Calibrator(trials).fit(fitted.signal("columns"), fitted.labels, fitted.groups)
        return np.asarray(model.predict_proba(held.signal("columns"))[:, 1])

    return rows.with_signals(by_id).out_of_fold(score)
