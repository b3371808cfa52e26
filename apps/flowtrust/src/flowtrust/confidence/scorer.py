"""What the two scorers share. The trees say "correct", and the checker says "supported"."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence

import numpy as np
from calibrate import Guarantee
from scipy.optimize import minimize

from flowtrust.confidence.risk import Risk, by_threshold, decided, unlike
from flowtrust.confidence.scope import FORMS, Form, Scope, Traits
from flowtrust.recipe import Recipe
from flowtrust.verdict import Verdict

SEEMS_CUT_OFF = "The answer seems to be cut off."
DISPUTED = "The passages disagree about this answer."
# How firmly the slope, the intercept and any third value stay where they were.
_PRIOR = np.array([8, 1 / 8, 2])


class Scorer(ABC):
    """Holds a scope, and decides by a threshold.

    Attributes:
        recipe, scope: The settings and the kind of rows that it was fitted for.
        certified: Whether its held-out rows are the user's own, so that a threshold is a promise.
    """

    recipe: Recipe
    scope: Scope
    certified: bool
    id: str | None

    @abstractmethod
    def differences(self, recipe: Recipe) -> list[str]:
        """The settings in which `recipe` is so unlike its own that the calibration is lost."""

    @abstractmethod
    def threshold(self, form: Form, risk: Risk) -> tuple[Guarantee, str] | None:
        """The threshold, and what it rests on. None if no such answer was held out."""

    def unmeasured(self, traits: Traits, recipe: Recipe) -> list[str]:
        """Each way in which a row is unlike those that it was fitted on."""
        settings = unlike(self.differences(recipe), self.recipe, recipe)
        return settings + self.scope.caveats(traits, recipe.dtype)

    def decided(self, verdict: Verdict, form: Form, risk: Risk, eligible: bool = True) -> Verdict:
        """The verdict with its decision. If it is not calibrated, its first caveat says why."""
        if not verdict.calibrated:
            return decided(verdict, False, f"No threshold can be certified. {verdict.caveats[0]}")
        if (found := self.threshold(form, risk)) is None:
            reason = f"No threshold can be certified, as no held-out row has {FORMS[form]}."
            return decided(verdict, False, reason)
        return by_threshold(verdict, *found, self.certified, eligible)


def numbered(groups: Sequence[str]) -> tuple[int, ...]:
    """A number for each row's group, so that no name of the user's is stored."""
    numbers = {group: at for at, group in enumerate(dict.fromkeys(groups))}
    return tuple(numbers[group] for group in groups)


def adapted_line(
    odds: Callable[[np.ndarray], np.ndarray],
    correct: Sequence[bool],
    start: Sequence[float],
    weights: Sequence[float] | None = None,
    others: Sequence[tuple[float, float]] = (),
) -> list[float]:
    """Platt scaling, with a prior: a slope, an intercept, and values within the bounds `others`.

    `odds` gives the rows' log-odds for those other values.
    """
    signs, prior = np.where(correct, -1, 1), _PRIOR[: len(start)]

    def cost(values: np.ndarray) -> float:
        losses = np.logaddexp(0, signs * (values[0] * odds(values[2:]) + values[1]))
        loss = losses.sum() if weights is None else np.dot(weights, losses)
        return float(loss + prior @ (values - start) ** 2)

    return [*map(float, minimize(cost, start, bounds=[(0.1, 10), (None, None), *others]).x)]
