"""A checker's threshold for a risk: certified on a user's rows, or measured on several sets."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from calibrate import Guarantee, certify

from flowtrust.confidence.scope import Form


class Held(NamedTuple):
    """A row that sets thresholds. `eligible` says whether the rule could accept it at all.

    Only the rows of a checker that ships name their `dataset`.
    """

    form: Form
    probability: float
    correct: bool
    group: int
    eligible: bool
    dataset: str = ""


@lru_cache(maxsize=64)
def threshold_for(
    held: tuple[Held, ...], form: Form, max_risk: float, level: float
) -> tuple[Guarantee, str] | None:
    """The threshold, and what it rests on. None if no row had this form of answer.

    A user's rows certify together, as their mix of forms is that of the user's answers.
    """
    if held and held[0].dataset:
        return cautious([x for x in held if (x.form == "refusal") == (form == "refusal")], max_risk)
    if all(row.form != form for row in held):
        return None
    _, probabilities, correct, groups, eligible, _ = zip(*held, strict=True)
    found = certify(probabilities, correct, max_risk, level, groups=groups, eligible=eligible)
    kind = f"Of all those rows, {1 - np.mean(correct):.0%} are wrong."
    terms = (
        "If it accepts fewer of yours, or they are of another kind, the risk can be higher.",
        "An answer is eligible unless it is cut off, disputed, miscited, or under 50%.",
    )
    return found, " ".join([found.statement, kind, *terms * (found.threshold is not None)])


def cautious(rows: list[Held], max_risk: float) -> tuple[Guarantee, str]:
    """The lowest threshold that keeps the risk on every set, if half of its answers were wrong.

    The share of wrong answers that pass a threshold changes far less between data sets than the
    share of passing answers that are wrong, so the sets are compared at one share of wrong answers.
    """
    candidates = np.unique([row.probability for row in rows if row.eligible])

    def passing(dataset: str, correct: bool) -> np.ndarray:
        own = [
            x.probability * x.eligible for x in rows if (x.dataset, x.correct) == (dataset, correct)
        ]
        return np.asarray(1 - np.searchsorted(np.sort(own), candidates) / len(own))

    sets = sorted(
        {x.dataset for x in rows if x.correct} & {x.dataset for x in rows if not x.correct}
    )
    sound, wrong = (np.array([passing(name, side) for name in sets]) for side in (True, False))
    kept = np.flatnonzero((wrong <= max_risk * (sound + wrong)).all(0) & bool(sets))
    risk, where = f"{100 * max_risk:g}%", f"{len(sets)} development set{'s' * (len(sets) != 1)}"
    if not len(kept):
        none = Guarantee(None, max_risk, 0, 0, len(rows), 0)
        return none, f"No threshold kept the risk under {risk} on {where}."
    threshold, least = float(candidates[kept[0]]), (sound + wrong)[:, kept[0]].min() / 2
    return Guarantee(threshold, max_risk, 0, float(least), len(rows), 0), (
        f"On {where} ({len(rows):,} answers), each weighted to half wrong, at most {risk} of the "
        f"answers with a probability of at least {threshold:.3f} were wrong."
    )
