"""The share of unsupported answers, corrected by labels for a random few of them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from calibrate import Estimate, corrected_share

from flowtrust.errors import FlowtrustError
from flowtrust.evaluating.comparing import origins
from flowtrust.example import Example
from flowtrust.files.scored import Scored

FEWEST_LABELS = 20  # with fewer, a few lucky ones could pass a gate


def with_labels(rows: Sequence[Scored], labels: Iterable[Example | FlowtrustError]) -> list[Scored]:
    """Give each label to the row with its id and its answer. Those for learning are left out."""
    labelled, places, matched = [*rows], defaultdict(list), False
    for at, row in enumerate(rows):
        places[str(row.id)].append(at)
    for one in labels:
        if isinstance(one, FlowtrustError):
            raise one.about(one.id, f"Can't read the labels. {one}")
        at = next((at for at in places[str(one.id)] if rows[at].is_of(one.answer)), -1)
        if at >= 0 and one.label is not None and one.use != "learn":
            labelled[at] = replace(rows[at], correct=one.label, judged=False, origin=one.origin)
            matched = True
    if not matched:
        raise FlowtrustError("No label of a random row has the id and the answer of a row here.")
    return labelled


def corrected(rows: Sequence[Scored], by_group: bool) -> Estimate | None:
    """A judge's labels don't count: they say if an answer matches gold, not if it is supported."""
    sample = [at for at, row in enumerate(rows) if row.correct is not None and not row.judged]
    if len(sample) < FEWEST_LABELS:
        return None
    wrong, groups = [not rows[at].correct for at in sample], None if by_group else origins(rows)
    return corrected_share([1 - row.confidence for row in rows], sample, wrong, groups)
