"""What is worked out beside the test scores: thresholds, guarantees, adapting and the ablation."""

import random
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from calibrate import auroc, auroc_difference, ece_by_chance, evaluate, with_interval
from flowtrust.research import (
    SIGNALS,
    Checker,
    Lesson,
    Risk,
    adapt,
    all_hold,
    by_answer,
    fit_checker,
    statements_of,
)
from numpy.typing import ArrayLike
from scipy.special import expit
from sklearn.metrics import precision_recall_curve

from repro.experiments.claims.scoring import PORTABLE, Methods, verdict_of
from repro.reporting.findings import signed
from repro.study.claims import Read
from repro.study.methods import OURS

ADAPTED_ON, DRAWS = (100, 2), 10  # questions, and answers to each
ABLATED = {"RAGTruth QA": "ragtruth-qa", "Edits": "edits", "SummEdits": "summedits"}


def thresholds(
    methods: Methods, rows: Sequence[Lesson], out_of_fold: Mapping[str, Sequence[np.ndarray]]
) -> dict[str, float]:
    """For each method, the score under which flagging gives the best out-of-fold F1 on QA train.

    `out_of_fold` has each baseline's log-odds for the claims of each row.
    """
    own = [at for at, row in enumerate(rows) if _is_from(row, "ragtruth-qa")]

    def odds_of(checker: Checker) -> list[np.ndarray]:
        if checker.recipe == methods.checker.recipe:
            every = by_answer(rows, checker.claims.out_of_fold)
            return [every[at] for at in own]
        # It was fitted with another reader, so it has no out-of-fold scores for these signals.
        return [np.array([checker.score(claim).odds for claim in rows[at].claims]) for at in own]

    checkers = {OURS: methods.checker, PORTABLE: methods.portable}
    fits = {name: (odds_of(one), one.independence) for name, one in checkers.items()}
    for baseline in methods.baselines:
        fits[baseline.name] = [out_of_fold[baseline.name][at] for at in own], baseline.independence
    wrong, weights = [not rows[at].correct for at in own], [rows[at].weight for at in own]
    chosen = {}
    for name, (odds, independence) in fits.items():
        scores = -expit([all_hold(one, independence) for one in odds])
        precision, recall, cuts = precision_recall_curve(wrong, scores, sample_weight=weights)
        chosen[name] = -float(
            cuts[(precision * recall / (precision + recall + 1e-12))[:-1].argmax()]
        )
    return chosen


def guarantees(checker: Checker) -> list[list[Any]]:
    """For each form of answer: its held-out rows and groups, and what each risk accepts."""
    lines = []
    for form in checker.scope.rows:
        some = [one for risk in (0.1, 0.2, 0.3) if (one := checker.guarantee(form, risk, 0.9))]
        if some:
            shares = ["none" if one.threshold is None else f"{one.coverage:.0%}" for one in some]
            lines.append([form, some[0].rows, some[0].groups or some[0].rows, *shares])
    return lines


def adapted(checker: Checker, rows: Sequence[Read]) -> list[dict[str, float]]:
    """For each draw of rows to adapt on, how the adapted checker does on the other questions."""
    groups, draws = sorted({one.row.group for one in rows}), []
    for draw in map(random.Random, range(DRAWS)):
        seen = draw.sample(groups, min(ADAPTED_ON[0], 2 * len(groups) // 3))
        answers = [[one for one in rows if one.row.group == group] for group in seen]
        taught = [
            one.lesson()
            for own in answers
            for one in draw.sample(own, min(len(own), ADAPTED_ON[1]))
        ]
        own = adapt(checker, [one for one in taught if one.teaches], checker.recipe)
        others = [one for one in rows if one.row.group not in seen]
        verdicts = [verdict_of(own, one, Risk(0.1, 0.9)) for one in others]
        correct = np.array([one.row.correct for one in others])
        accepted = np.array([verdict.decision == "accept" for verdict in verdicts])
        confidences = [verdict.confidence for verdict in verdicts]
        draws.append(
            {
                "rows": len(others),
                "ece": ece(confidences, correct),
                "chance": ece_by_chance(confidences).value,
                "accepted": float(accepted.mean()),
                "risk": float((accepted & ~correct).sum() / max(1, accepted.sum())),
            }
        )
    return draws


def ablation(checker: Checker, rows: Sequence[Lesson]) -> list[list[str]]:
    """Out-of-fold AUROC on the training sentences, and its change without each signal."""
    taught = [(row, one) for row in rows for one in statements_of(row, 0)]
    supported = np.array([not one.unsupported for _, one in taught])
    groups = np.array([row.group for row, _ in taught])
    sets = [np.array([_is_from(row, name) for row, _ in taught]) for name in ABLATED.values()]
    whole = checker.claims.out_of_fold
    lines = [["Signals", *ABLATED]]
    lines += [["All", *(with_interval(auroc(whole[s], supported[s], groups[s])) for s in sets)]]
    for signal in SIGNALS[1:]:
        others = [name for name in SIGNALS if name != signal]
        odds = fit_checker(rows, [], checker.recipe, others).claims.out_of_fold
        changes = (auroc_difference(odds[s], whole[s], supported[s], groups[s]) for s in sets)
        lines.append([f"Without `{signal}`", *map(signed, changes)])
    return lines


def ece(probabilities: ArrayLike, correct: ArrayLike) -> float:
    estimate = evaluate(probabilities, correct).ece
    return np.nan if estimate is None else estimate.value


def _is_from(row: Lesson, dataset: str) -> bool:
    return str(row.example.id).startswith(f"{dataset}:")
