"""Own answers that are never accepted: empty, cut-off or disputed ones, and echoes."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from flowtrust.confidence.probes import Labelled
from flowtrust.confidence.risk import decided
from flowtrust.example import Example
from flowtrust.recipe import Recipe
from flowtrust.signals.record import Record
from flowtrust.text.echoes import is_echo
from flowtrust.text.refusals import is_refusal
from flowtrust.text.templates import TEMPLATES
from flowtrust.verdict import Verdict

SEEMS_CUT_OFF = "The answer seems to be cut off."
DISPUTED = "The passages disagree about this answer."


def reached_limit(record: Record, recipe: Recipe) -> bool:
    return record.length >= recipe.answer_room


def as_cut_off(verdict: Verdict, recipe: Recipe) -> Verdict:
    caveat = f"The answer reached the limit of {recipe.answer_room} tokens, so it may be cut off."
    others = (one for one in verdict.caveats if one != SEEMS_CUT_OFF)
    return _barred(replace(verdict, caveats=tuple(others)), caveat)


def as_disputed(verdict: Verdict) -> Verdict:
    return _barred(verdict, DISPUTED)


def unless_empty(verdict: Verdict) -> Verdict:
    return verdict if verdict.answer.strip() else _barred(verdict, "The model wrote no answer.")


def unless_echoed(verdict: Verdict, example: Example, recipe: Recipe) -> Verdict:
    """A named template has no answer in it but a refusal, so barring its words adds no risk.

    A user's own may well list the answers to choose from.
    """
    named = TEMPLATES.get(recipe.template)
    if named is None or is_refusal(verdict.answer):
        return verdict
    if not is_echo(
        verdict.answer, f"{named.before} {named.between} {named.after}", example.passages
    ):
        return verdict
    return _barred(verdict, "The answer repeats the prompt's own wording, not the passages.")


def _barred(verdict: Verdict, caveat: str) -> Verdict:
    verdict = replace(verdict, caveats=(*verdict.caveats, caveat))
    if verdict.decision != "accept":
        return verdict
    return decided(verdict, False, f"{caveat} It can't be accepted.")


def to_certify(
    rows: Sequence[Labelled], probabilities: np.ndarray, recipe: Recipe
) -> tuple[tuple[float, bool], ...]:
    """(probability, correct), with 0 for a barred answer, so that the whole rule is certified."""

    def is_barred(row: Labelled) -> bool:
        own = row.traits is None or row.traits.form != "supplied"
        return row.record.disputed or (own and reached_limit(row.record, recipe))

    pairs = zip(rows, probabilities.tolist(), strict=True)
    return tuple((0.0 if is_barred(row) else chance, row.correct) for row, chance in pairs)
