"""The risk that a user will run, the decision at that risk, and when none can be certified."""

from collections.abc import Sequence
from dataclasses import replace
from textwrap import shorten
from typing import NamedTuple

from calibrate import Guarantee

from flowtrust.errors import FlowtrustError
from flowtrust.recipe import Recipe
from flowtrust.verdict import Verdict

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
    verdict: Verdict, guarantee: Guarantee, statement: str, eligible: bool = True
) -> Verdict:
    coverage = None if guarantee.threshold is None else guarantee.coverage
    accepted = guarantee.accepts(verdict.confidence, eligible=eligible)
    return decided(replace(verdict, coverage=coverage, grounds=guarantee), accepted, statement)


def unlike(differences: Sequence[str], fitted: Recipe, used: Recipe) -> list[str]:
    """A caveat for each setting that differs."""
    return [
        f"The calibrator was fitted for the {_SPELT.get(name, name)} '{_shown(fitted, name)}', "
        f"not '{_shown(used, name)}'."
        for name in differences
    ]


def _shown(recipe: Recipe, name: str) -> str:
    value = str(getattr(recipe, name))
    return shorten(value, 60, placeholder="...") if name in ("template", "system") else value
