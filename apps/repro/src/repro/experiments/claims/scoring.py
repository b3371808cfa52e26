"""A table with a line for each answer and for each sentence, and every method's score for it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from flowtrust import Verdict
from flowtrust.research import CHECK_VERSION, Checker, Record, Risk, all_hold, decide_checked
from scipy.special import expit

from repro.baselines.sentences import UNFITTED, Baseline, Unfitted
from repro.data.question import digest
from repro.study.claims import Read
from repro.study.methods import OURS

PORTABLE = "Flowtrust, portable"
IN_DETAIL = "ragtruth-qa"  # the one set on which the portable checker is tested too
RISK = Risk(0.2, 0.9)


def verdict_of(checker: Checker, one: Read, risk: Risk = RISK) -> Verdict:
    record = Record.of_check(one.row.answer, one.check)
    return decide_checked(checker, one.example, record, checker.recipe, risk, reasons=False)


def identity_of(checker: Checker) -> str:
    """Equal for checkers that give the same scores. Any two fits differ in held-out scores."""
    return digest(repr([checker.held_out, checker.scope, CHECK_VERSION]))


@dataclass(frozen=True)
class Methods:
    checker: Checker
    portable: Checker
    baselines: Sequence[Baseline]

    def frame(self, name: str, rows: Sequence[Read]) -> pd.DataFrame:
        """Every score is a probability of being supported."""
        checkers = {OURS: self.checker}
        if name == IN_DETAIL:
            checkers[PORTABLE] = self.portable
        lines = (line for one in rows for line in self._lines(one, checkers))
        return pd.DataFrame(lines).assign(dataset=name)

    def _lines(self, one: Read, checkers: Mapping[str, Checker]) -> Iterator[dict[str, Any]]:
        verdicts = {name: verdict_of(checker, one) for name, checker in checkers.items()}
        row, verdict = one.row, verdicts[OURS]
        answer = {name: own.confidence for name, own in verdicts.items()}
        each = {
            name: np.array([s.confidence for s in own.sentences]) for name, own in verdicts.items()
        }
        fitted: dict[str, Baseline | Unfitted] = {own.name: own for own in self.baselines}
        for name, baseline in (fitted | UNFITTED).items():
            parts = (claim.signals for claim in one.check.claims)
            odds = np.array([baseline.odds(some) if some else np.inf for some in parts])
            each[name], claims = expit(odds), odds[odds < np.inf]
            # A baseline can't judge a refusal, and gets the checker's own score for one.
            answer[name] = (
                expit(all_hold(claims, baseline.independence)) if len(claims) else answer[OURS]
            )
        shared = {"id": row.id, "group": row.group, "writer": row.writer, "kind": row.kind}
        peers = {f"{peer} {k}": v for peer, own in row.peers.items() for k, v in own.items()}
        outcome: dict[str, float] = {
            "accepted": verdict.decision == "accept",
            "calibrated": verdict.calibrated,
        }
        outcome |= {"coverage": np.nan if verdict.coverage is None else verdict.coverage}
        yield shared | {"level": "answer", "correct": row.correct} | outcome | answer | peers
        bounds = np.array([(s.start, s.end) for s in verdict.sentences]).reshape(-1, 2)
        for start, end, wrong, conflict in _sentences(one, verdict):
            own = np.flatnonzero((bounds[:, 0] < end) & (bounds[:, 1] > start))
            scores = {name: values[own].min(initial=1) for name, values in each.items()}
            states = [verdict.sentences[at].state for at in own]
            labels = {"correct": not wrong, "conflict": conflict}
            yield (
                shared | {"level": "sentence", "marked": "contradicted" in states} | labels | scores
            )


def _sentences(one: Read, verdict: Verdict) -> Iterator[tuple[int, int, bool, bool]]:
    """The publisher's sentences, or else ours, with their labels.

    Of ours, one that makes no claim counts only if it is labelled wrong, and is then a miss.
    """
    if one.row.sentences:
        decided = (s for s in one.row.sentences if s[2] is not None)
        yield from ((start, end, bool(wrong), False) for start, end, wrong in decided)
    elif one.row.faults is not None:
        for sentence in verdict.sentences:
            kinds = {
                f.kind for f in one.row.faults if f.start < sentence.end and f.end > sentence.start
            }
            if kinds or sentence.state != "no_claim":
                yield sentence.start, sentence.end, bool(kinds), kinds == {"conflict"}
