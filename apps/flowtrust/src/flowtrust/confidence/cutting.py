"""Own answers that reached the limit on tokens. They are never accepted."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from flowtrust.confidence.probes import Labelled
from flowtrust.recipe import Recipe
from flowtrust.signals.record import Record
from flowtrust.verdict import Verdict

SEEMS_CUT_OFF = "The answer seems to be cut off."


def reached_limit(record: Record, recipe: Recipe) -> bool:
    return record.length >= recipe.answer_room


def as_cut_off(verdict: Verdict, recipe: Recipe) -> Verdict:
    caveat = f"The answer reached the limit of {recipe.answer_room} tokens, so it may be cut off."
    others = (one for one in verdict.caveats if one != SEEMS_CUT_OFF)
    verdict = replace(verdict, caveats=(*others, caveat))
    if verdict.decision != "accept":
        return verdict
    return replace(verdict, decision="abstain", guarantee=f"{caveat} It can't be accepted.")


def to_certify(
    rows: Sequence[Labelled], probabilities: np.ndarray, recipe: Recipe
) -> tuple[tuple[float, bool], ...]:
    """(probability, correct), with 0 for a cut-off answer, so that the whole rule is certified."""

    def is_cut(row: Labelled) -> bool:
        own = row.traits is None or row.traits.form != "supplied"
        return own and reached_limit(row.record, recipe)

    pairs = zip(rows, probabilities.tolist(), strict=True)
    return tuple((0.0 if is_cut(row) else probability, row.correct) for row, probability in pairs)
