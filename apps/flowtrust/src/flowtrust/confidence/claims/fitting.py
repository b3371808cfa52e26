"""Calibrate a checker on labelled answers."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from flowtrust.checking.record import Check
from flowtrust.confidence.claims.checker import Checker, all_hold, is_eligible
from flowtrust.confidence.claims.thresholds import Held
from flowtrust.confidence.scope import Scope, Traits
from flowtrust.confidence.scorer import adapted_line, numbered
from flowtrust.example import Example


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
    odds, was = [row.odds(checker) for row in rows], checker.independence
    slope, intercept, independence = adapted_line(
        lambda others: np.clip([all_hold(one, others[0]) for one in odds], -30, 30),
        [row.correct for row in rows],
        [*checker.line, was],
        [row.weight for row in rows],
        [(was, was) if keep_order else (0, 1)],
    )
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
