"""Flowtrust's own methods, in the form that the baselines have: `score(fitted, rows)`."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from calibrate import BoostedTrees
from flowtrust.research import FEATURE_SETS, Calibrator, Recipe

from repro.data.cases import Cases
from repro.data.splits import FOLDS, fold_of

OURS, PAPER, GENERATION = "Flowtrust", "The paper's method", "Generation"
Method = Callable[[Cases, Cases], np.ndarray]


def flowtrust_method(features: str, trials: int) -> Method:
    """A method that fits a `Calibrator` on the named feature set, and scores rows with it.

    The calibrator is never saved, so its recipe doesn't matter.
    """

    def score(fitted: Cases, rows: Cases) -> np.ndarray:
        # Whether a question is answerable plays no part in the confidence.
        chosen = replace(FEATURE_SETS[features], answerability=False)
        return Calibrator.fit(fitted.labelled, Recipe(), chosen, trials).probabilities(rows.records)

    return score


def calibrated(rows: Cases, columns: np.ndarray, trials: int) -> np.ndarray:
    """Out-of-fold probabilities from the trees, fitted on `columns` ([row] or [row, k])."""
    table = columns.reshape(len(rows), -1)
    by_id = {row.question.id: {"columns": own} for row, own in zip(rows, table, strict=True)}

    def score(fitted: Cases, held: Cases) -> np.ndarray:
        model = BoostedTrees(trials).fit(fitted.signal("columns"), fitted.labels, fitted.groups)
        return np.asarray(model.predict_proba(held.signal("columns"))[:, 1])

    folds = np.array([*map(fold_of, rows.groups)])
    # Test questions are sampled first, so the rows that have samples may all be in that one fold.
    if len(set(folds)) == 1:
        folds = np.unique(rows.groups, return_inverse=True)[1] % FOLDS
    return rows.with_signals(by_id).out_of_fold(score, folds)
