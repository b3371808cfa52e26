"""What the `checker` folder of a calibrator holds."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from calibrate import Guarantee, certify
from scipy.special import expit, log_expit

from flowtrust.confidence.claims.scorer import Scorer
from flowtrust.confidence.scope import Form, Scope
from flowtrust.recipe import Recipe
from flowtrust.signals.claims.record import Check, Claim, Signals


class Held(NamedTuple):
    """A row that the probes never saw. `eligible` says whether the rule could accept it at all."""

    form: Form
    probability: float
    correct: bool
    group: int
    eligible: bool


class Scored(NamedTuple):
    """A claim against the part that supports it best. `odds` are log-odds, before any adapting."""

    odds: float
    signals: Signals | None
    doubts: np.ndarray


@dataclass(frozen=True, eq=False)
class Checker:
    """Gives each statement, and the whole answer, its probability.

    Attributes:
        recipe: What it was fitted for.
        questions: Scores a question as if it were a claim: it is "supported" if the passages
            answer it. Only there if enough of the rows were refusals.
        independence: From 0 to 1: how far the claims of one answer fail independently.
        adapted: The slope and intercept that adapting put on the log-odds.
    """

    recipe: Recipe
    claims: Scorer
    questions: Scorer | None
    independence: float
    scope: Scope
    held_out: tuple[Held, ...] = field(default=(), repr=False)
    adapted: tuple[float, float] = (1, 0)
    id: str | None = None

    def score(self, claim: Claim) -> Scored:
        if not claim.signals:  # nothing was retrieved, or nothing is claimed
            return Scored(-np.inf if claim.kind == "claim" else np.inf, None, np.zeros(0))
        odds, doubts = self.claims.scores(claim.signals)
        best = int(odds.argmax())
        return Scored(float(odds[best]), claim.signals[best], doubts[best])

    def answerable(self, check: Check) -> float | None:
        """The log-odds that some part answers the question, if that can be told."""
        if self.questions is None or not check.asked:
            return None
        return float(self.questions.scores(check.asked)[0].max())

    def odds(self, check: Check, scored: Sequence[Scored]) -> float:
        """The log-odds that all the claims are supported, or that a refusal is right."""
        if claims := [one.odds for one in scored if one.odds < np.inf]:
            return all_hold(np.array(claims), self.independence)
        return -(self.answerable(check) or 0)

    def probability(self, odds: float) -> float:
        return float(expit(self.adapted[0] * odds + self.adapted[1]))

    def differences(self, recipe: Recipe) -> list[str]:
        """The settings in which `recipe` is so unlike its own that the calibration is lost."""
        names = "model", "quantisation", "reranker"
        return [name for name in names if getattr(self.recipe, name) != getattr(recipe, name)]

    def guarantee(self, form: Form, max_risk: float, confidence: float) -> Guarantee | None:
        """The threshold for one form of answer; None if no held-out row had that form."""
        rows = tuple(row for row in self.held_out if row.form == form)
        return _certified(rows, max_risk, confidence) if rows else None


def all_hold(odds: np.ndarray, independence: float) -> float:
    """The weakest claim counts in full, and the others by `independence`."""
    logs = log_expit(odds)
    if (weakest := logs.min()) == -np.inf:
        return -np.inf
    total = min(weakest + independence * (logs.sum() - weakest), -1e-12)
    return float(total - np.log(-np.expm1(total)))


def is_eligible(check: Check, scored: Sequence[Scored], probability: float) -> bool:
    """An answer is never accepted if it is cut off, disputed, or has a sentence marked.

    No sentence is less probable than the whole, so from one half up none is marked.
    """
    disputed = any(one.signals is not None and one.signals.dispute for one in scored)
    return probability >= 0.5 and not disputed and not check.cut_off


@lru_cache(maxsize=64)
def _certified(rows: tuple[Held, ...], max_risk: float, level: float) -> Guarantee:
    _, probabilities, correct, groups, eligible = zip(*rows, strict=True)
    return certify(probabilities, correct, max_risk, level, groups=groups, eligible=eligible)
