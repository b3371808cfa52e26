"""The risk that a user will run, and the settings under which none can be certified."""

from collections.abc import Sequence
from textwrap import shorten
from typing import NamedTuple

from flowtrust.errors import FlowtrustError
from flowtrust.recipe import Recipe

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
