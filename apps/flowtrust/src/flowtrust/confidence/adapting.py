"""Adapt a calibrator's trees to a user's own rows, by a line on their log-odds."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import logit

from flowtrust.confidence.calibrator import Calibrator
from flowtrust.confidence.claims.scorer import fit_line
from flowtrust.confidence.fitting import certified_on
from flowtrust.confidence.probes import Labelled
from flowtrust.confidence.scope import Scope
from flowtrust.recipe import Recipe


def adapt_trees(calibrator: Calibrator, rows: Sequence[Labelled], recipe: Recipe) -> Calibrator:
    """The line keeps the order of the answers, so the same rows can certify the thresholds."""
    records, labels = [row.record for row in rows], [row.correct for row in rows]
    odds = logit(replace(calibrator, adapted=None).probabilities(records).clip(1e-9, 1 - 1e-9))
    line = fit_line(odds, np.array(labels), np.ones(len(rows)))
    scope = Scope.of([row.traits for row in rows if row.traits], recipe.dtype)
    return certified_on(replace(calibrator, adapted=line, recipe=recipe, scope=scope), rows)
