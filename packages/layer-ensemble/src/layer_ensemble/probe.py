"""One layer's probe: a ridge score, a logistic link, and nested out-of-fold predictions."""

from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np
from jaxtyping import Float, Int

from layer_ensemble.logistic import fit_non_negative
from layer_ensemble.ridge import FoldedRidge

# The smallest gives nearly plain least squares. With the largest, the coefficients nearly follow
# the difference between the two classes' means.
PENALTIES = np.logspace(-4, 2, 7)
_LINK_PENALTY = 0.1  # keeps the slope finite when a score separates the classes


@dataclass(frozen=True, eq=False)
class Probe:
    """A fitted probe, whose logit is `features @ coefficients + intercept`.

    Attributes:
        logits: Each training row's logit, from a score that never saw the row's fold. The final
            stack learns from these.
        nested_logits: For each fold, the same with that fold's labels removed from every step:
            scores, choice of penalty and link. That fold's own rows get true held-out logits.
    """

    coefficients: Float[np.ndarray, " feature"]
    intercept: float
    penalty: float
    logits: Float[np.ndarray, " row"]
    nested_logits: Float[np.ndarray, "fold row"]


def fit_probe(
    features: Float[np.ndarray, "row feature"],
    targets: Float[np.ndarray, " row"],
    fold: Int[np.ndarray, " row"],
) -> Probe:
    """Fit a probe to targets of 0 and 1, with the penalty that does best out of fold."""
    folds, ridge = fold.max() + 1, FoldedRidge(features, targets, fold)

    # scores[f, row] comes from a fit without fold f and without the row's own fold. The fit
    # without folds f and g therefore gives both scores[f] of fold g and scores[g] of fold f.
    scores = np.empty((folds, len(fold), len(PENALTIES)))
    for f, g in combinations_with_replacement(range(folds), 2):
        coefficients, intercepts = ridge.fit(PENALTIES, without={f, g})
        predicted = features @ coefficients + intercepts
        scores[f, fold == g], scores[g, fold == f] = predicted[fold == g], predicted[fold == f]

    nested_logits = np.empty((folds, len(fold)))
    for f in range(folds):
        best, slope, bias = _fit_link(scores[f, fold != f], targets[fold != f])
        nested_logits[f] = slope * scores[f, :, best] + bias

    held_out = scores[fold, np.arange(len(fold))]
    best, slope, bias = _fit_link(held_out, targets)
    coefficients, intercepts = ridge.fit(PENALTIES[[best]])
    return Probe(
        coefficients=slope * coefficients[:, 0],
        intercept=slope * intercepts[0] + bias,
        penalty=PENALTIES[best],
        logits=slope * held_out[:, best] + bias,
        nested_logits=nested_logits,
    )


def _fit_link(
    scores: Float[np.ndarray, "row penalty"], targets: Float[np.ndarray, " row"]
) -> tuple[int, float, float]:
    """Pick a penalty's scores, and find the slope and bias that turn them into logits."""
    spread = scores.std(axis=0)
    spread[spread == 0] = np.inf
    standard = (scores - scores.mean(axis=0)) / spread
    # Chosen by correlation. Squared error would count against a large penalty that its scores are
    # small, although the link scales them up again.
    best = int(np.argmax(targets @ standard))
    (slope,), bias = fit_non_negative(scores[:, [best]] / spread[best], targets, _LINK_PENALTY)
    return best, slope / spread[best], bias
