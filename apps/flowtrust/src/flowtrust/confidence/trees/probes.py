"""The probes that turn a record's read-outs into columns for the trees."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from jaxtyping import Float
from layer_ensemble import JointProbe, LayerEnsemble

from flowtrust.confidence.scope import Traits
from flowtrust.errors import FlowtrustError
from flowtrust.record import Record

# With fewer rows of a class than this, a probe learns only noise, and so is left out.
ENOUGH_PER_LABEL = 30
_FOLDS = 5
_SCALARS_WEIGHT = 0.5  # in the joint probe, where each read-out has 1


@dataclass(frozen=True)
class Labelled:
    """A record to learn from. `answerable` is None where there were no gold answers."""

    record: Record
    correct: bool
    group: str
    answerable: bool | None = None
    traits: Traits | None = None


@dataclass(frozen=True, eq=False)
class Joint:
    """One probe on these read-outs and the scalar features together."""

    readouts: tuple[str, ...]
    probe: JointProbe

    @classmethod
    def fit(
        cls, rows: Sequence[Labelled], scalars: Sequence[str], readouts: Sequence[str]
    ) -> Self | None:
        """None if the rows are too few to teach it."""
        labels, groups = [row.correct for row in rows], [row.group for row in rows]
        if not _teaches(labels, groups):
            return None
        weights = [1.0] * len(readouts) + [_SCALARS_WEIGHT] * bool(scalars)
        records = [row.record for row in rows]
        blocks = [stack_readouts(records, name) for name in readouts]
        blocks += [stack_scalars(records, scalars)] if scalars else []
        return cls(tuple(readouts), JointProbe(weights, folds=_FOLDS).fit(blocks, labels, groups))

    def scores(
        self, readouts: Mapping[str, np.ndarray], scalars: Float[np.ndarray, "row feature"]
    ) -> Float[np.ndarray, " row"]:
        blocks = [readouts[name] for name in self.readouts]
        return self.probe.decision_function([*blocks, scalars] if scalars.size else blocks)


def fit_probe(rows: Sequence[Labelled], name: str) -> LayerEnsemble | None:
    """A layer ensemble on one read-out, or None if the rows are too few to teach it.

    The read-out "question" comes before the answer, so it learns whether there is an answer to
    find. The others learn whether the answer is right.
    """
    rows = [row for row in rows if is_labelled_for(row, name)]
    labels = [bool(row.answerable) if name == "question" else row.correct for row in rows]
    groups = [row.group for row in rows]
    if not _teaches(labels, groups):
        return None
    readouts = stack_readouts([row.record for row in rows], name)
    return LayerEnsemble(_FOLDS).fit(readouts, np.array(labels), groups)


def is_labelled_for(row: Labelled, name: str) -> bool:
    return name != "question" or row.answerable is not None


def training_columns(
    probe: LayerEnsemble, rows: Sequence[Labelled], name: str
) -> Float[np.ndarray, "row 2"]:
    """Out of fold for the rows that it learnt from, or the trees would trust it too much."""
    columns = columns_of(probe, stack_readouts([row.record for row in rows], name)).astype(float)
    taught = [is_labelled_for(row, name) for row in rows]
    columns[taught] = np.column_stack([probe.oof_probability_, probe.oof_disagreement_])
    return columns


def probe_columns(
    rows: Sequence[Labelled], unseen: Sequence[Record], name: str
) -> tuple[np.ndarray, np.ndarray] | None:
    """A probe's columns for the rows that teach it, and for others. None if they are too few."""
    if (probe := fit_probe(rows, name)) is None:
        return None
    return training_columns(probe, rows, name), columns_of(probe, stack_readouts(unseen, name))


def joint_columns(
    rows: Sequence[Labelled], unseen: Sequence[Record], scalars: Sequence[str], names: Sequence[str]
) -> tuple[np.ndarray, np.ndarray] | None:
    """The same for the joint probe, on these features and read-outs."""
    if (joint := Joint.fit(rows, scalars, names)) is None:
        return None
    stacked = {name: stack_readouts(unseen, name) for name in names}
    scores = joint.scores(stacked, stack_scalars(unseen, scalars))
    return joint.probe.oof_score_[:, None], scores[:, None]


def columns_of(probe: LayerEnsemble, readouts: np.ndarray) -> Float[np.ndarray, "row 2"]:
    return np.column_stack([probe.predict_proba(readouts)[:, 1], probe.disagreement(readouts)])


def _teaches(labels: Sequence[bool], groups: Sequence[str]) -> bool:
    pairs = list(zip(labels, groups, strict=True))
    sides = [[group for own, group in pairs if own == label] for label in (False, True)]
    return all(len(s) >= ENOUGH_PER_LABEL and len(set(s)) >= _FOLDS for s in sides)


def stack_scalars(records: Sequence[Record], names: Sequence[str]) -> np.ndarray:
    if unknown := [name for name in names if name not in records[0].features]:
        raise FlowtrustError(
            f"The calibrator needs the feature '{unknown[0]}', which this version doesn't compute; "
            "upgrade flowtrust.",
            kind="calibrator",
        )
    return np.array([[one.features[name] for name in names] for one in records])


def stack_readouts(records: Sequence[Record], name: str) -> np.ndarray:
    return np.stack([one.readouts[name] for one in records]).astype(np.float32)
