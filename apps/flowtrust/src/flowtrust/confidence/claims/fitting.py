"""Fit a sentence checker on labelled answers, or adapt one to them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np
from calibrate import grouped_split
from scipy.optimize import minimize_scalar

from flowtrust.confidence.claims.checker import Checker, Held, all_hold, is_eligible
from flowtrust.confidence.claims.scorer import SIGNALS, Scorer, Taught, fit_line
from flowtrust.confidence.probes import ENOUGH_PER_LABEL, numbered
from flowtrust.confidence.scope import Scope, Traits
from flowtrust.errors import FlowtrustError
from flowtrust.example import Example
from flowtrust.recipe import Recipe
from flowtrust.signals.claims.record import Check, Claim, Signals

FOLDS = 5


@dataclass(frozen=True)
class Lesson:
    """A labelled answer. `example.unsupported` may say where a wrong one is wrong."""

    example: Example
    check: Check
    correct: bool
    group: str
    weight: float = 1

    @property
    def claims(self) -> list[Claim]:
        return [claim for claim in self.check.claims if claim.signals]

    @property
    def teaches(self) -> bool:
        """Not if a rule alone settles it, as when nothing was retrieved."""
        return bool(self.claims or self.check.asked)


def fit_checker(
    rows: Sequence[Lesson],
    held: Sequence[Lesson],
    recipe: Recipe,
    signals: Collection[str] = SIGNALS,
) -> Checker:
    """Fit on `rows`. The checker never sees `held`, so those can certify its thresholds."""
    claiming, refusing = [r for r in rows if r.claims], [r for r in rows if not r.claims]
    if len({row.group for row in claiming}) < 2:
        raise FlowtrustError(
            "Fitting needs answers that make claims in at least 2 groups beside those held out."
        )
    taught = map(statements_of, claiming, folds_of(claiming))
    claims = Scorer.fit([one for some in taught for one in some], signals)
    independence = fit_independence(claiming, by_answer(claiming, claims.out_of_fold))
    questions = None
    if min(sum(row.correct == side for row in refusing) for side in (0, 1)) >= ENOUGH_PER_LABEL:
        questions = Scorer.fit(_questions(refusing), signals)
    judged = [row for row in (*rows, *held) if row.claims or questions]
    scope = Scope.of([Traits.of(row.example, row.check) for row in judged], recipe.dtype)
    checker = Checker(recipe, claims, questions, independence, scope)
    return replace(checker, held_out=_held(checker, held))


def adapt(checker: Checker, rows: Sequence[Lesson], recipe: Recipe) -> Checker:
    """Keep the probes, and fit only a line on their log-odds.

    The line keeps the order of the answers, so the same rows can also certify the thresholds.
    """
    scored = [[*map(checker.score, row.check.claims)] for row in rows]
    odds = [checker.odds(row.check, own) for row, own in zip(rows, scored, strict=True)]
    labels, weights = np.array([row.correct for row in rows]), np.array([r.weight for r in rows])
    judged = [row for row in rows if row.claims or checker.questions]
    scope = Scope.of([Traits.of(row.example, row.check) for row in judged], recipe.dtype)
    line = fit_line(np.array(odds), labels, weights)
    adapted = replace(checker, recipe=recipe, scope=scope, adapted=line, id=None)
    return replace(adapted, held_out=_held(adapted, rows))


def by_answer(rows: Sequence[Lesson], values: np.ndarray) -> list[np.ndarray]:
    """A value for each claim of all the rows, split by row."""
    return np.split(values, np.cumsum([len(row.claims) for row in rows])[:-1])


def fit_independence(rows: Sequence[Lesson], odds: Sequence[np.ndarray]) -> float:
    several = [(row, own) for row, own in zip(rows, odds, strict=True) if len(own) > 1]

    def loss(independence: float) -> float:
        signed = (all_hold(own, independence) * (-1) ** row.correct for row, own in several)
        return float(np.logaddexp(0, [*signed]) @ [row.weight for row, _ in several])

    return float(minimize_scalar(loss, bounds=(0, 1)).x) if several else 1.0


def statements_of(row: Lesson, fold: int) -> list[Taught]:
    """What each of an answer's claims has to teach."""
    parts = [_closest(claim.signals) for claim in row.claims]
    spans = np.array(row.example.unsupported or (), int).reshape(-1, 2)

    def touched(own: Sequence[tuple[int, int]]) -> np.ndarray:
        starts, ends = np.array(own).T[..., None]
        return np.asarray(((starts < spans[:, 1]) & (ends > spans[:, 0])).any(1))

    if row.correct or len(spans):
        wrong = touched([(claim.start, claim.end) for claim in row.claims]).tolist()
        words = [touched(part.words) for part in parts]
        return [
            Taught(part, bad, own if bad == own.any() else None, fold, row.weight)
            for part, bad, own in zip(parts, wrong, words, strict=True)
        ]
    # Some claim is wrong, and no span says which. The likeliest is blamed, and its newest word.
    blamed = min(parts, key=_plausibility)
    known = blamed.word_features["wording_in_context"] + blamed.word_features["wording_in_first"]
    newest = np.arange(len(known)) == known.argmin()
    taught = [Taught(part, None, None, fold, row.weight) for part in parts]
    return [
        replace(x, unsupported=True, words=newest) if x.signals is blamed else x for x in taught
    ]


def _questions(rows: Sequence[Lesson]) -> list[Taught]:
    """Where a refusal is right, the question is "unsupported", and so is each of its words."""
    parts = [_closest(row.check.asked) for row in rows]
    return [
        Taught(part, row.correct, np.full(len(part.words), row.correct), fold, row.weight)
        for row, part, fold in zip(rows, parts, folds_of(rows), strict=True)
    ]


def _closest(parts: Sequence[Signals]) -> Signals:
    return max(parts, key=_plausibility)


def _plausibility(one: Signals) -> float:
    return one.features["wording_in_sources_mean"] + one.features["entailment_entails"] / 10


def folds_of(rows: Sequence[Lesson]) -> list[int]:
    groups, fold = [row.group for row in rows], np.zeros(len(rows), int)
    for at, members in enumerate(grouped_split(groups, (1,) * min(FOLDS, len({*groups})))):
        fold[members] = at
    return [*map(int, fold)]


def _held(checker: Checker, rows: Sequence[Lesson]) -> tuple[Held, ...]:
    held = []
    for row, group in zip(rows, numbered([row.group for row in rows]), strict=True):
        scored = [*map(checker.score, row.check.claims)]
        probability = checker.probability(checker.odds(row.check, scored))
        eligible = is_eligible(row.check, scored, probability)
        form = Traits.of(row.example, row.check).form
        held.append(Held(form, probability, row.correct, group, eligible))
    return tuple(held)
