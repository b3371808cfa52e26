"""A run against an earlier one: the change, and the answers that got worse."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from calibrate import Estimate, paired_change

from flowtrust.errors import FlowtrustError
from flowtrust.files.scored import Scored
from flowtrust.verdict import Sentence

_NOTABLE = 0.1  # the least fall in confidence for which an answer is listed


@dataclass(frozen=True)
class Worse:
    """An answer's confidence in both runs, and its worst sentence now."""

    id: str | int | None
    before: float
    after: float
    sentence: Sentence


@dataclass(frozen=True)
class Comparison:
    """`change` is in the share unsupported among the pairs. `worse` has the largest fall first."""

    pairs: int
    only_earlier: int
    only_now: int
    change: Estimate
    worse: list[Worse]


def compare(earlier: Sequence[Scored], rows: Sequence[Scored], by_group: bool) -> Comparison:
    """Rows of one origin count as one, unless it is the groups that are being compared."""
    pairs = _paired(earlier, rows)
    old, new = ({row.calibrator for row in run} - {None} for run in (earlier, rows))
    if old and new and old.isdisjoint(new):
        raise FlowtrustError(
            "The two runs were scored with different calibrators, so a change would say nothing of "
            "the answers; score both with the same one."
        )
    change = paired_change(
        [1 - before.confidence for before, _ in pairs],
        [1 - after.confidence for _, after in pairs],
        None if by_group else origins([after for _, after in pairs]),
    )
    worse = [
        Worse(after.id, before.confidence, after.confidence, min(after.sentences, key=_confidence))
        for before, after in pairs
        if before.confidence - after.confidence >= _NOTABLE
    ]
    worse.sort(key=lambda one: one.after - one.before)
    return Comparison(len(pairs), len(earlier) - len(pairs), len(rows) - len(pairs), change, worse)


def origins(rows: Sequence[Scored]) -> list[str]:
    return [repr(row.group or row.origin or at) for at, row in enumerate(rows)]


def _paired(earlier: Sequence[Scored], rows: Sequence[Scored]) -> list[tuple[Scored, Scored]]:
    """By question if both runs have distinct ones, as ids may be mere line numbers; else by id."""

    def by(key: Callable[[Scored], str]) -> list[tuple[Scored, Scored]]:
        before = {key(row): row for row in earlier}
        return [(before[key(row)], row) for row in rows if key(row) in before]

    runs = earlier, rows
    if all(len({row.question for row in run if row.question}) == len(run) for run in runs):
        pairs = by(lambda row: str(row.question))
    else:
        for run in runs:
            [(name, times)] = Counter(str(row.id) for row in run).most_common(1)
            if times > 1:
                raise FlowtrustError(f"{times} rows have the id {name!r}, so can't be paired.")
        pairs = by(lambda row: str(row.id))
    if not pairs:
        raise FlowtrustError("No row is in both runs; give them the same questions, or ids.")
    return pairs


def _confidence(sentence: Sentence) -> float:
    return sentence.confidence or 0
