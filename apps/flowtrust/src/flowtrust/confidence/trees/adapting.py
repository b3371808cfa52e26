"""Adapt a calibrator's trees to a user's own rows, by a line on their log-odds."""

from collections.abc import Sequence
from dataclasses import replace

from scipy.special import logit

from flowtrust.confidence.scorer import adapted_line
from flowtrust.confidence.trees.calibrator import Calibrator
from flowtrust.confidence.trees.fitting import FOR_A_LINE, certified_on, hold_out
from flowtrust.confidence.trees.probes import Labelled
from flowtrust.recipe import Recipe


def adapt_trees(calibrator: Calibrator, rows: Sequence[Labelled], recipe: Recipe) -> Calibrator:
    """Some groups fit the line, and the others certify the thresholds."""
    fitted, held = hold_out(rows, FOR_A_LINE)
    plain = replace(calibrator, adapted=None).probabilities([row.record for row in fitted])
    odds = logit(plain.clip(1e-9, 1 - 1e-9))
    slope, intercept = adapted_line(lambda _: odds, [row.correct for row in fitted], (1, 0))
    adapted = replace(calibrator, adapted=(slope, intercept), recipe=recipe)
    return certified_on(adapted, fitted, held)
