"""From many verdicts to one figure: the share of answers that are expected to be unsupported."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from calibrate import Estimate, evaluate, grouped_mean, proportion

from flowtrust.confidence.shortfall import Tally
from flowtrust.files.scored import Scored
from flowtrust.verdict import Sentence

_WORST, _CAVEATS = 10, 3


@dataclass(frozen=True)
class Share:
    """The interval is for the choice of rows, and takes the calibration as exact."""

    answers: int
    out_of_scope: int
    unsupported: Estimate

    @classmethod
    def of(cls, rows: Sequence[Scored], sources: Sequence[str] | None) -> Self:
        expected = grouped_mean([1 - row.confidence for row in rows], sources)
        return cls(len(rows), sum(not row.calibrated for row in rows), expected)


@dataclass(frozen=True)
class Measured:
    """The verdicts against the labels.

    Attributes:
        accepted, risk: How many were accepted, and the share of those that are wrong. Where no
            verdict has a decision, an answer counts as accepted from 50% up.
    """

    answers: int
    wrong: Estimate | None
    auroc: Estimate | None
    ece: Estimate | None
    decided: bool
    accepted: int
    risk: Estimate | None

    @classmethod
    def of(cls, rows: Sequence[Scored], sources: Sequence[str] | None) -> Self:
        correct = np.array([row.correct for row in rows])
        metrics = evaluate([row.confidence for row in rows], correct, groups=sources)
        decided = any(row.decision for row in rows)
        accepted = [row.decision == "accept" if decided else row.confidence >= 0.5 for row in rows]
        wrong, risk = proportion(~correct), proportion(~correct[accepted])
        return cls(len(rows), wrong, metrics.auroc, metrics.ece, decided, sum(accepted), risk)


@dataclass(frozen=True)
class Bin:
    """The answers in a tenth of the range of confidence, and the share of them labelled right."""

    answers: int
    correct: float | None


@dataclass(frozen=True)
class Worst:
    id: str | int | None
    sentence: Sentence


@dataclass(frozen=True)
class Audit:
    """A file's figures.

    Attributes:
        caveats: The commonest among the answers that are out of scope.
        shortfall: A warning, if the guarantee may not hold for these answers.
    """

    overall: Share
    failed: int
    caveats: dict[str, int]
    groups: dict[str, Share]
    labelled: Measured | None
    bins: list[Bin]
    worst: list[Worst]
    shortfall: str | None


def audit(rows: Sequence[Scored], failed: int, by_group: bool) -> Audit:
    """Rows of a group are resampled together, unless it is the groups that are being compared."""

    def sources(some: Sequence[Scored]) -> list[str] | None:
        return None if by_group else [repr(row.group or at) for at, row in enumerate(some)]

    groups: dict[str, list[Scored]] = defaultdict(list)
    for row in rows if by_group else ():
        groups[row.group or "(none)"].append(row)
    labelled = [row for row in rows if row.correct is not None]
    caveats = Counter(row.caveats[0] for row in rows if row.caveats and not row.calibrated)
    claims = (Worst(row.id, s) for row in rows for s in row.sentences if s.state != "no_claim")
    tally = Tally()
    for row in rows:
        tally.count(row.decision, row.coverage)
    return Audit(
        Share.of(rows, sources(rows)),
        failed,
        dict(caveats.most_common(_CAVEATS)),
        {name: Share.of(groups[name], None) for name in sorted(groups)},
        Measured.of(labelled, sources(labelled)) if labelled else None,
        [_bin([row for row in rows if min(int(10 * row.confidence), 9) == n]) for n in range(10)],
        heapq.nsmallest(_WORST, claims, key=lambda one: one.sentence.confidence or 0),
        tally.shortfall,
    )


def _bin(rows: Sequence[Scored]) -> Bin:
    labels = [row.correct for row in rows if row.correct is not None]
    return Bin(len(rows), sum(labels) / len(labels) if labels else None)
