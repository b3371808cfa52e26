"""Calibrate a checker on labelled answers."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import minimize

from flowtrust.checking.record import Check
from flowtrust.confidence.claims.checker import Checker, all_hold, is_eligible
from flowtrust.confidence.claims.thresholds import Held
from flowtrust.confidence.probes import numbered
from flowtrust.confidence.scope import Scope, Traits
from flowtrust.example import Example

# How firmly the slope, the intercept and the independence stay where they were.
_PRIOR = np.array([8, 1 / 8, 2])


@dataclass(frozen=True)
class Checked:
    """A labelled answer, and what was read of it."""

    example: Example
    answer: str
    check: Check
    correct: bool
    group: str
    weight: float = 1
    dataset: str = ""

    @property
    def informs(self) -> bool:
        """Not if a rule alone settles it, as when nothing was retrieved."""
        return self.example.retrieved and any(x.kind != "no_claim" for x in self.check.claims)

    def odds(self, checker: Checker) -> np.ndarray:
        return checker.odds(self.check, [*map(checker.read, self.check.claims)])


def calibrated(
    checker: Checker,
    rows: Sequence[Checked],
    held: Sequence[Checked],
    keep_order: bool = False,
    earlier: Scope | None = None,
) -> Checker:
    """Fit the line and the independence on `rows`. `held` then sets the thresholds.

    With `keep_order` the independence stays, and so the answers keep their ranks. The rows of
    an `earlier` scope count too.
    """
    odds = [row.odds(checker) for row in rows]
    signs = np.array([-1 if row.correct else 1 for row in rows])
    weights, start = np.array([row.weight for row in rows]), [*checker.line, checker.independence]

    def cost(values: np.ndarray) -> float:
        joined = np.clip([all_hold(one, values[2]) for one in odds], -30, 30)
        loss = weights @ np.logaddexp(0, signs * (values[0] * joined + values[1]))
        return float(loss + _PRIOR @ (values - start) ** 2)

    bounds = [(0.1, 10), (None, None), (start[2], start[2]) if keep_order else (0, 1)]
    slope, intercept, independence = map(float, minimize(cost, start, bounds=bounds).x)
    scope = Scope.of(
        [Traits.of(row.example, row.check) for row in (*rows, *held)], checker.recipe.dtype
    )
    if checker.probes is None:  # the verifier reads as much of long sources as of short ones
        scope = replace(scope, longest_context={}, dtype=None)
    if earlier:
        scope = _joined(scope, earlier)
    checker = replace(
        checker, line=(slope, intercept), independence=independence, scope=scope, id=None
    )
    return replace(checker, held_out=as_held(checker, held))


def _joined(own: Scope, earlier: Scope) -> Scope:
    return replace(
        earlier,
        rows=dict(Counter(own.rows) + Counter(earlier.rows)),
        longest_answer=dict(Counter(own.longest_answer) | Counter(earlier.longest_answer)),
        languages=own.languages,
    )


def as_held(checker: Checker, rows: Sequence[Checked]) -> tuple[Held, ...]:
    held = []
    for row, group in zip(rows, numbered([row.group for row in rows]), strict=True):
        readings = [*map(checker.read, row.check.claims)]
        probability = checker.probability(checker.odds(row.check, readings))
        eligible, form = (
            is_eligible(row.check, readings, probability),
            Traits.of(row.example, row.check).form,
        )
        held.append(Held(form, probability, row.correct, group, eligible, row.dataset))
    return tuple(held)
