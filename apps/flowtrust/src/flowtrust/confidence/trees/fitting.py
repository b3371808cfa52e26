"""Fit a calibrator on some groups of rows, and measure it on the others."""

from collections.abc import Sequence
from dataclasses import replace

from calibrate import Metrics, evaluate, grouped_split

from flowtrust.confidence.scope import Scope
from flowtrust.confidence.scorer import numbered
from flowtrust.confidence.trees.barring import is_barred
from flowtrust.confidence.trees.calibrator import Calibrator
from flowtrust.confidence.trees.feature_sets import FeatureSet
from flowtrust.confidence.trees.probes import Labelled
from flowtrust.errors import FlowtrustError
from flowtrust.recipe import Recipe

# Five of each to fit on, and some of each to measure on.
MIN_PER_LABEL = 8
FOR_A_LINE = 1, 3  # a line takes few rows to fit, and a threshold many to certify


def require_both_labels(labels: Sequence[bool]) -> None:
    correct, wrong = sum(labels), len(labels) - sum(labels)
    if min(correct, wrong) < MIN_PER_LABEL:
        raise FlowtrustError(
            f"Fitting needs at least {MIN_PER_LABEL} correct and {MIN_PER_LABEL} wrong answers, "
            f"but these rows have {correct} correct and {wrong} wrong."
        )


def hold_out(
    rows: Sequence[Labelled], shares: tuple[int, int] = (4, 1)
) -> tuple[list[Labelled], list[Labelled]]:
    """Rows to fit and tune on, and rows to measure and certify on, by whole groups."""
    require_both_labels([row.correct for row in rows])
    if len({row.group for row in rows}) < 2:
        raise FlowtrustError(
            "Fitting needs at least 2 groups, so that one can be held out, but all these rows "
            "share their context or their 'group'."
        )
    fitted, held = grouped_split([row.group for row in rows], shares)
    if len(labels := {rows[at].correct for at in fitted}) < 2:
        raise FlowtrustError(
            "Fitting holds out some of the rows by whole groups, and the groups that are left "
            f"have only {'correct' if True in labels else 'wrong'} answers; use more groups, with "
            "both kinds of answer in them."
        )
    return [rows[at] for at in fitted], [rows[at] for at in held]


def fit(
    rows: Sequence[Labelled],
    held: Sequence[Labelled],
    recipe: Recipe,
    features: FeatureSet,
    trials: int = 50,
) -> tuple[Calibrator, Metrics]:
    """Fit on `rows`. The calibrator never sees `held`, so those can certify its thresholds."""
    calibrator = Calibrator.fit(rows, recipe, features, trials)
    probabilities = calibrator.probabilities([row.record for row in held])
    labels = [row.correct for row in held]
    metrics = evaluate(probabilities, labels, groups=[row.group for row in held])
    return certified_on(calibrator, rows, held), metrics


def certified_on(
    calibrator: Calibrator, rows: Sequence[Labelled], held: Sequence[Labelled]
) -> Calibrator:
    """The calibrator with the scope of all these rows, and thresholds that `held` sets.

    The whole rule is certified: it is for the model's own answers, and never accepts a barred one.
    """
    recipe, chances = calibrator.recipe, calibrator.probabilities([row.record for row in held])
    own = [
        (row, 0.0 if is_barred(row.record, recipe) else chance)
        for row, chance in zip(held, chances.tolist(), strict=True)
        if row.traits is None or row.traits.form != "supplied"
    ]
    return replace(
        calibrator,
        scope=Scope.of([row.traits for row in (*rows, *held) if row.traits], recipe.dtype),
        weights=held[0].record.weights,
        held_out=tuple((chance, row.correct) for row, chance in own),
        held_groups=numbered([row.group for row, _ in own]),
    )
