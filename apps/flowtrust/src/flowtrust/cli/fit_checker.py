"""The part of `flowtrust fit` that is for answers which are checked sentence by sentence."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from calibrate import evaluate, grouped_split
from verifier import revision_of

from flowtrust.cli import terminal
from flowtrust.cli.display import describe
from flowtrust.confidence.claims.checker import Checker
from flowtrust.confidence.claims.fitting import Checked, calibrated
from flowtrust.confidence.claims.thresholds import threshold_for
from flowtrust.confidence.trees.fitting import FOR_A_LINE, MIN_PER_LABEL
from flowtrust.errors import FlowtrustError, blaming
from flowtrust.recipe import Recipe

_TO_TUNE = 40  # answers to learn from


def fit_checker(
    base: Checker, rows: Sequence[Checked], recipe: Recipe, adapting: bool, work: Path, device: str
) -> tuple[Checker, list[str]]:
    """The checker, and what to tell the user. A tuned adapter is saved in `work`."""
    may_tune = recipe.verifier is not None and not adapting
    learn, held = _parted(rows, (1, 1) if may_tune and len(rows) >= 2 * _TO_TUNE else FOR_A_LINE)
    # The line starts from that of `base`, so what `base` was fitted on still counts.
    earlier = None if base.probes or base.differences(recipe) else base.scope
    report = []
    if may_tune and recipe.verifier and _can_tune(learn):
        from flowtrust.models.loading import Models
        from flowtrust.runs.tuning import reread, tune

        with terminal.progress("Steps of tuning") as advance, blaming("model"):
            models = Models(recipe, device)
            tuning = tune(
                models.verifier(recipe.verifier), models.embed, base, learn, lambda: advance(1)
            )
        report.append(
            f"Tuning the verifier on {len(learn)} answers took its AUROC on held-out groups from "
            f"{tuning.before:.3f} to {tuning.after:.3f}, so it is "
            + ("tuned." if tuning.verifier else "left as it was.")
        )
        if tuning.verifier:
            tuning.verifier.save(work / "verifier")
            recipe = replace(recipe, verifier=str(work / "verifier"))
            with terminal.progress("Reading the other answers again"):
                learn, held = tuning.rows, [*reread(tuning.verifier, models.embed, held)]
    revision = revision_of(recipe.verifier) if recipe.verifier else None
    checker = replace(base, recipe=recipe, revision=revision, certified=True)
    checker = calibrated(checker, learn, held, keep_order=adapting, earlier=earlier)
    return checker, [*report, *_measured(checker)]


def _parted(
    rows: Sequence[Checked], shares: tuple[int, int]
) -> tuple[list[Checked], list[Checked]]:
    """Rows to learn from and rows to certify on, by whole groups, and never by their labels."""
    learning = {one.group for one in rows if one.example.use == "learn"}
    certifying = {one.group for one in rows if one.example.use == "certify"} - learning
    either = [one.group for one in rows if one.group not in learning | certifying]
    if len(set(either)) > 1:
        learning |= {either[at] for at in grouped_split(either, shares)[0]}
    elif not learning | certifying:
        raise FlowtrustError(
            "Fitting needs at least 2 groups, so that one can be held out, but all these rows "
            "share their context or their 'group'."
        )
    if not (held := [one for one in rows if one.group not in learning]):
        raise FlowtrustError("Every group has a row whose 'use' is \"learn\", so none can certify.")
    return [one for one in rows if one.group in learning], held


def _can_tune(rows: Sequence[Checked]) -> bool:
    sides = ({one.group for one in rows if one.correct == side} for side in (True, False))
    return len(rows) >= _TO_TUNE and min(map(len, sides)) >= MIN_PER_LABEL


def _measured(checker: Checker) -> Iterator[str]:
    forms, probabilities, correct, groups, *_ = zip(*checker.held_out, strict=True)
    if len(set(correct)) == 2:
        yield describe(evaluate(probabilities, correct, groups=groups))
    for risk in (0.1, 0.2):
        if found := threshold_for(checker.held_out, forms[0], risk, 0.9):
            yield found[0].statement
