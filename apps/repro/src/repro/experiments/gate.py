"""How the gate and a user's own certificate behave, on samples from a table of labelled scores.

The table stands for all of a pipeline's answers, so the truth is known. The answers of one group
are taken to answer one question.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from calibrate import (
    certify,
    corrected_share,
    labels_needed,
    paired_change,
    proportion,
    shows_rise,
    with_interval,
)
from flowtrust import FlowtrustError
from flowtrust.research.fitting import adapted_line
from scipy.special import expit, logit

from repro.reporting.tables import table

PAIRS, CHANGES = 200, (0, 0.02, 0.04, 0.06, 0.1, 0.15)
LOGGED, LABELLED = 1000, (20, 50, 100, 300)
RISK, LOOK_EVERY, PATIENCE = 0.1, 10, 300


def read(file: Path, score: str, where: Sequence[str]) -> pd.DataFrame:
    """The columns `score`, `correct` and `group`, of the rows that meet each COLUMN=VALUE."""
    rows, wanted = pd.read_parquet(file), dict(pair.partition("=")[::2] for pair in where)
    for name in {score, "correct", "group", *wanted} - {*rows}:
        raise FlowtrustError(f"{file} has no column '{name}'.")
    for name, value in wanted.items():
        rows = rows[rows[name].astype(str) == value]
    if rows.correct.nunique() < 2:
        raise FlowtrustError("The chosen rows must include both right and wrong answers.")
    columns = {"score": rows[score], "correct": rows.correct.astype(bool), "group": rows.group}
    return pd.DataFrame(columns).reset_index(drop=True)


def report(rows: pd.DataFrame, draws: int) -> str:
    random, few = np.random.default_rng(0), max(draws // 5, 1)
    return "\n\n".join(
        [
            f"{len(rows):,} answers in {rows.group.nunique():,} groups; "
            f"{1 - rows.correct.mean():.1%} are wrong, and the scores imply "
            f"{1 - rows.score.mean():.1%}.",
            f"How often a comparison of {PAIRS} pairs fails, in {draws:,} draws:",
            table(
                ["More answers wrong", "The others are the same", "The others are written anew"],
                comparisons(rows, draws, random),
            ),
            f"The share wrong among {LOGGED:,} answers, in {draws:,} draws:",
            table(
                ["Labels", "The interval holds", "Its mean width", "With the labels alone"],
                corrections(rows, draws, random),
            ),
            f"Certifying a risk of {RISK:.0%} with 90% confidence, in {few:,} draws:",
            table(
                ["Labels", "Median count", "Certified", "Broken"], certificates(rows, few, random)
            ),
        ]
    )


def comparisons(rows: pd.DataFrame, draws: int, random: np.random.Generator) -> Iterator[list[str]]:
    """A worse pipeline swaps some right answers for wrong ones to the same question."""
    correct, doubt = rows.correct.to_numpy(), 1 - rows.score.to_numpy()
    group = pd.factorize(rows.group)[0]
    spoilable = correct & np.isin(group, group[~correct])

    def another(than: np.ndarray, allowed: np.ndarray) -> np.ndarray:
        """For each row, a random allowed one of its group."""
        pool = np.flatnonzero(allowed)[np.argsort(group[allowed], kind="stable")]
        first, end = (np.searchsorted(group[pool], group[than], side) for side in ("left", "right"))
        return np.asarray(pool[random.integers(first, end)])

    def fails(change: float, anew: bool) -> bool:
        before = random.integers(len(rows), size=PAIRS)
        after = another(before, np.ones_like(correct)) if anew else before.copy()
        spoilt = spoilable[after] & (random.random(PAIRS) < change / max(spoilable.mean(), 1e-9))
        after[spoilt] = another(after[spoilt], ~correct)
        return shows_rise(paired_change(doubt[before], doubt[after]))

    for change in filter(lambda change: change <= spoilable.mean(), CHANGES):
        shares = (proportion([fails(change, anew) for _ in range(draws)]) for anew in (False, True))
        yield [f"{change:.0%}", *map(with_interval, shares)]


def corrections(rows: pd.DataFrame, draws: int, random: np.random.Generator) -> Iterator[list[str]]:
    wrong, doubt = ~rows.correct.to_numpy(), 1 - rows.score.to_numpy()
    for count in LABELLED:
        holds, widths = [], []
        for drawn in random.integers(len(rows), size=(draws, LOGGED)):
            found = [
                corrected_share(scores, np.arange(count), wrong[drawn[:count]])
                for scores in (doubt[drawn], np.zeros(LOGGED))
            ]
            holds.append(found[0].low <= wrong.mean() <= found[0].high)
            widths.append([one.high - one.low for one in found])
        shown = (f"{width:.3f}" for width in np.mean(widths, axis=0))
        yield [str(count), with_interval(proportion(holds)), *shown]


def certificates(
    rows: pd.DataFrame, draws: int, random: np.random.Generator
) -> Iterator[list[str]]:
    """From whole groups, from single rows, and from rows until `labels_needed` says to stop.

    As in `fit`, the scores are first calibrated on half as many other labels.
    """
    score, correct = rows.score.to_numpy(), rows.correct.to_numpy()
    members = [*rows.groupby("group").indices.values()]

    def groups(count: int, size: int) -> list[np.ndarray]:
        return [random.permutation(members[at])[:size] for at in random.choice(len(members), count)]

    def until_enough() -> list[np.ndarray]:
        some = groups(PATIENCE, 1)
        for count in range(LOOK_EVERY, PATIENCE, LOOK_EVERY):
            taken = np.concatenate(some[:count])
            if labels_needed(score[taken], correct[taken], RISK, most=0) == 0:
                return some[:count]
        return some

    weight = 1 / rows.groupby("group").score.transform("size").to_numpy()
    plans = {
        "30 groups, up to 6 from each": lambda: groups(30, 6),
        "60 groups, up to 3 from each": lambda: groups(60, 3),
        "180 groups, 1 from each": lambda: groups(180, 1),
        f"Until no more are needed, or {PATIENCE}": until_enough,
    }
    for name, plan in plans.items():
        counts, certified, broken = [], [], []
        for some in (plan() for _ in range(draws)):
            taken, names = np.concatenate(some), np.repeat(range(len(some)), [*map(len, some)])
            others = random.integers(len(rows), size=len(taken) // 2)
            fitted = _calibrated(score, others, correct[others])
            threshold = certify(fitted[taken], correct[taken], RISK, groups=names).threshold
            accepted = fitted >= (np.inf if threshold is None else threshold)
            counts.append(len(taken))
            certified.append(threshold is not None)
            broken.append(weight @ (accepted * (~correct - RISK)) > 0)
        shares = map(with_interval, map(proportion, (certified, broken)))
        yield [name, f"{np.median(counts):.0f}", *shares]


def _calibrated(score: np.ndarray, labelled: np.ndarray, correct: np.ndarray) -> np.ndarray:
    odds = logit(score.clip(1e-6, 1 - 1e-6))
    slope, intercept = adapted_line(lambda _: odds[labelled], correct.tolist(), [1, 0])
    return np.asarray(expit(slope * odds + intercept))
