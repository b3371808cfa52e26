"""The risk that a user will run, the decision at that risk, and when none can be certified."""

from collections.abc import Sequence
from dataclasses import replace
from textwrap import shorten
from typing import NamedTuple

from calibrate import Guarantee

from flowtrust.errors import FlowtrustError
from flowtrust.recipe import Recipe
from flowtrust.verdict import Verdict

_NO_PROMISE = (
    "That is no guarantee for your answers; for one, run `flowtrust fit` on your own rows."
)
_SPELT = {"system": "system message"}


class Risk(NamedTuple):
    """With probability `level`, accepted answers are to be wrong at most `most` of the time."""

    most: float
    level: float


def checked_risk(max_risk: float, level: float) -> Risk:
    for name, value in (("maximum risk", max_risk), ("confidence level", level)):
        if not 0 < value < 1:
            raise FlowtrustError(f"The {name} must be between 0 and 1, such as 0.2; got {value}.")
    return Risk(max_risk, level)


def decided(verdict: Verdict, accepted: bool, reason: str) -> Verdict:
    return replace(verdict, decision="accept" if accepted else "abstain", guarantee=reason)


def by_threshold(
    verdict: Verdict, guarantee: Guarantee, statement: str, certified: bool, eligible: bool = True
) -> Verdict:
    """Only a threshold that was `certified` on the user's own rows promises anything."""
    exists, accepted = (
        guarantee.threshold is not None,
        guarantee.accepts(verdict.confidence, eligible=eligible),
    )
    coverage = guarantee.coverage if exists else None
    verdict = replace(verdict, coverage=coverage, grounds=guarantee, certified=certified and exists)
    return decided(verdict, accepted, statement if certified else f"{statement} {_NO_PROMISE}")


def measured(guarantee: Guarantee) -> str:
    """What a threshold that promises nothing did on the calibrator's own rows."""
    risk, rows = (
        f"{100 * guarantee.max_risk:g}%",
        f"the calibrator's {guarantee.rows:,} held-out rows",
    )
    if guarantee.threshold is None:
        return f"No threshold kept the risk under {risk} on {rows}, with a margin for chance."
    return (
        f"On {rows}, under {risk} of the answers with a probability of at least "
        f"{guarantee.threshold:.3f} were wrong."
    )


def unlike(differences: Sequence[str], fitted: Recipe, used: Recipe) -> list[str]:
    """A caveat for each setting that differs."""
    return [
        f"The calibrator was fitted for the {_SPELT.get(name, name)} '{_shown(fitted, name)}', "
        + (
            f"not '{own}'."
            if (own := _shown(used, name)) != _shown(fitted, name)
            else "which has changed."
        )
        for name in differences
    ]


def _shown(recipe: Recipe, name: str) -> str:
    value = str(getattr(recipe, name))
    return shorten(value, 60, placeholder="...") if name in ("template", "system") else value
