"""Adapt a calibrator's trees to a user's own rows, by a line on their log-odds."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.optimize import minimize
from scipy.special import logit

from flowtrust.confidence.calibrator import Calibrator
from flowtrust.confidence.fitting import FOR_A_LINE, certified_on, hold_out
from flowtrust.confidence.probes import Labelled
from flowtrust.recipe import Recipe


def adapt_trees(calibrator: Calibrator, rows: Sequence[Labelled], recipe: Recipe) -> Calibrator:
    """Some groups fit the line, and the others certify the thresholds."""
    fitted, held = hold_out(rows, FOR_A_LINE)
    plain = replace(calibrator, adapted=None).probabilities([row.record for row in fitted])
    odds, signs = logit(plain.clip(1e-9, 1 - 1e-9)), [-1 if row.correct else 1 for row in fitted]

    def cost(line: np.ndarray) -> float:
        """Platt scaling. A prior keeps the slope near 1."""
        loss = np.logaddexp(0, signs * (line[0] * odds + line[1])).sum()
        return float(loss + 8 * (line[0] - 1) ** 2 + line[1] ** 2 / 8)

    slope, intercept = map(float, minimize(cost, [1.0, 0.0], bounds=[(0.1, 10), (None, None)]).x)
    adapted = replace(calibrator, adapted=(slope, intercept), recipe=recipe)
    return certified_on(adapted, fitted, held)
