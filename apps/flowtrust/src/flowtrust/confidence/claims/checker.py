"""What the `checker` folder of a calibrator holds."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from calibrate import Guarantee
from scipy.special import expit, log_expit
from verifier import revision_of

from flowtrust.checking.probes.reading import Probes
from flowtrust.checking.record import Check, Claim, Reading
from flowtrust.confidence.claims.thresholds import Held, threshold_for
from flowtrust.confidence.risk import Risk, measured
from flowtrust.confidence.scope import Form, Scope
from flowtrust.confidence.scorer import Scorer
from flowtrust.recipe import Recipe


@dataclass(frozen=True, eq=False)
class Checker(Scorer):
    """Gives each statement, and the whole answer, its probability.

    Attributes:
        recipe, revision: What it was fitted for, and the revision of that verifier.
        line: The slope and intercept that calibrate the log-odds.
        independence: From 0 to 1: how far the claims of one answer fail independently.
        held_out: The rows that set its thresholds.
        certified: Whether those are the user's own, and played no part in fitting.
        probes: A checker of format 3 has these in place of a verifier.
    """

    recipe: Recipe
    revision: str | None
    line: tuple[float, float]
    independence: float
    scope: Scope
    held_out: tuple[Held, ...] = field(default=(), repr=False)
    certified: bool = False
    probes: Probes | None = None
    id: str | None = None

    def read(self, claim: Claim) -> Reading | None:
        """None if it claims nothing."""
        return self.probes.reading(claim) if self.probes else claim.reading

    def answerable(self, check: Check) -> float | None:
        """The log-odds that the passages answer the question, if that was read."""
        return self.probes.answerable(check) if self.probes else check.answerable

    def odds(self, check: Check, readings: Sequence[Reading | None]) -> np.ndarray:
        """Of each thing that must hold: that a claim is supported, or that a refusal is right."""
        return np.array([x.odds for x in readings if x] or [-(self.answerable(check) or 0)])

    def probability(self, odds: np.ndarray | float) -> float:
        """That all of these hold."""
        return float(expit(self.line[0] * all_hold(odds, self.independence) + self.line[1]))

    def threshold(self, form: Form, risk: Risk) -> tuple[Guarantee, str] | None:
        found = threshold_for(self.held_out, form, *risk)
        if found and not self.certified and not self.held_out[0].dataset:
            return found[0], measured(found[0])
        return found

    def differences(self, recipe: Recipe) -> list[str]:
        if self.probes is None:
            return ["verifier"] * (revision_of(recipe.verifier or "") != self.revision)
        names = "model", "quantisation", "reranker"
        return [name for name in names if getattr(self.recipe, name) != getattr(recipe, name)]


def all_hold(odds: np.ndarray | float, independence: float) -> float:
    """The weakest claim counts in full, and the others by `independence`."""
    if np.size(odds) == 1 or np.isinf(np.min(odds)):
        return float(np.min(odds))
    logs = log_expit(odds)
    total = min(logs.min() + independence * (logs.sum() - logs.min()), -1e-12)
    return float(total - np.log(-np.expm1(total)))


def is_eligible(check: Check, readings: Sequence[Reading | None], probability: float) -> bool:
    """Never if it is cut off or disputed, cites a passage that is not there, or has a mark.

    No sentence is less probable than the whole, so from one half up none is marked.
    """
    disputed = any(one and one.dispute for one in readings)
    miscited = any(mark.passage is None for claim in check.claims for mark in claim.citations)
    return probability >= 0.5 and not (disputed or miscited or check.cut_off)
