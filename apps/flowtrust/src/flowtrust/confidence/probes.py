"""The probes that turn an extraction's read-outs into a calibrator's columns."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from jaxtyping import Float
from layer_ensemble import JointProbe, LayerEnsemble

from flowtrust.errors import FlowtrustError
from flowtrust.signals.extractor import Extraction

# With fewer rows of a class than this, a second model on top of the first learns only noise.
PLENTY = 30
_FOLDS = 5
_SCALARS_WEIGHT = 0.5  # in the joint probe, where each read-out has 1


@dataclass(frozen=True)
class Labelled:
    """An extraction to learn from. `answerable` is None where there were no gold answers."""

    extraction: Extraction
    correct: bool
    group: str
    answerable: bool | None = None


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
        joint = cls(tuple(readouts), JointProbe(weights, folds=_FOLDS))
        joint.probe.fit(joint._blocks([row.extraction for row in rows], scalars), labels, groups)
        return joint

    def scores(
        self, extractions: Sequence[Extraction], scalars: Sequence[str]
    ) -> Float[np.ndarray, " row"]:
        return self.probe.decision_function(self._blocks(extractions, scalars))

    def _blocks(
        self, extractions: Sequence[Extraction], scalars: Sequence[str]
    ) -> list[np.ndarray]:
        blocks = [stack_readouts(extractions, name) for name in self.readouts]
        return [*blocks, stack_scalars(extractions, scalars)] if scalars else blocks


def fit_probe(rows: Sequence[Labelled], name: str) -> LayerEnsemble | None:
    """A layer ensemble on one read-out, or None if the rows are too few to teach it.

    States that precede the answer tell more of whether one exists than of whether it is right.
    """
    labels = [row.answerable if name == "question" else row.correct for row in rows]
    groups = [row.group for row in rows]
    if not _teaches(labels, groups):
        return None
    readouts = stack_readouts([row.extraction for row in rows], name)
    return LayerEnsemble(_FOLDS).fit(readouts, np.array(labels), groups)


def _teaches(labels: Sequence[bool | None], groups: Sequence[str]) -> bool:
    pairs = list(zip(labels, groups, strict=True))
    sides = [[group for own, group in pairs if own == label] for label in (False, True)]
    return None not in labels and all(len(s) >= PLENTY and len(set(s)) >= _FOLDS for s in sides)


def stack_scalars(extractions: Sequence[Extraction], names: Sequence[str]) -> np.ndarray:
    if unknown := [name for name in names if name not in extractions[0].features]:
        raise FlowtrustError(
            f"The calibrator needs the feature '{unknown[0]}', which this version doesn't compute; "
            "upgrade flowtrust."
        )
    return np.array([[one.features[name] for name in names] for one in extractions])


def stack_readouts(extractions: Sequence[Extraction], name: str) -> np.ndarray:
    return np.stack([one.readouts[name] for one in extractions]).astype(np.float32)
