"""From a record and a calibrator to a verdict. No language model runs here."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from calibrate import Guarantee

from flowtrust.confidence.calibrator import Calibrator
from flowtrust.confidence.risk import by_threshold, decided, measured
from flowtrust.signals.record import Record
from flowtrust.verdict import Support, Verdict


def decide(
    calibrator: Calibrator,
    record: Record,
    guarantee: Guarantee | None = None,
    caveats: Sequence[str] = (),
    reasons: bool = True,
) -> Verdict:
    """With a `guarantee`, the verdict also has a decision. Without `reasons`, it is brief.

    `caveats` say how the record is unlike the rows that the calibrator was fitted on.
    """
    table = calibrator.table([record])
    confidence = float(calibrator.probabilities_of(table)[0])
    features = dict(zip(calibrator.names, table[0].tolist(), strict=True))
    verdict = Verdict(
        record.answer,
        confidence,
        not caveats,
        record.evidence,
        features,
        None,
        sentences=record.sentences,
        caveats=tuple(caveats),
        calibrator=calibrator.id,
    )
    if reasons:
        moves = zip(
            calibrator.names, calibrator.trees.contributions(table)[0].tolist(), strict=True
        )
        verdict = replace(
            verdict,
            features={**record.features, **features},
            support=_support(calibrator, record, table),
            rivals=record.rivals,
            drivers=dict(sorted(moves, key=lambda move: -abs(move[1]))),
            votes=calibrator.votes(record),
            view=record.view,
        )
    if guarantee is None:
        return verdict
    if caveats:
        return decided(verdict, False, f"No threshold can be certified. {caveats[0]}")
    statement = guarantee.statement if calibrator.certified else measured(guarantee)
    return by_threshold(verdict, guarantee, statement, calibrator.certified)


def _support(calibrator: Calibrator, record: Record, table: np.ndarray) -> Support:
    """Whether the passages support one answer, several, or none."""
    if record.disputed:
        return "several"
    if not record.grounded:
        return "none"
    if calibrator.answerability is None:
        return "one"
    return "one" if calibrator.answerability.predict(table)[0] else "none"
