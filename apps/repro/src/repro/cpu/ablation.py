"""What each group of features earns, fitted on training articles and scored on validation ones."""

from collections.abc import Sequence

import numpy as np
from calibrate import Calibrator, auroc, auroc_difference
from flowtrust import terminal
from flowtrust.detector import fit_probe, stack_readouts
from flowtrust.display import with_interval
from flowtrust.feature_sets import FEATURE_SETS

from repro.rows import Rows
from repro.tables import table

_TRIALS = 6


def report(rows: Rows) -> str:
    train, held = rows.within("train"), rows.within("validation").of("squad")
    groups = _columns(train, held)

    def predictions(names: Sequence[str]) -> np.ndarray:
        fitted, scored = (np.hstack([groups[name][side] for name in names]) for side in (0, 1))
        return (
            Calibrator(_TRIALS).fit(fitted, train.labels, train.groups).predict_proba(scored)[:, 1]
        )

    default = FEATURE_SETS["default"]
    in_default = {*default.groups, *(f"layers: {name}" for name in default.probes)}
    used = [name for name in groups if name in in_default]
    whole, lines = predictions(used), []
    with terminal.progress("Ablated groups", len(groups)) as advance:
        for name in groups:
            changed = predictions([other for other in groups if (other in used) != (other == name)])
            with_it, without = (whole, changed) if name in used else (changed, whole)
            gain = auroc_difference(with_it, without, held.labels, held.passages)
            alone = auroc(predictions([name]), held.labels, held.passages)
            lines.append(
                [
                    name,
                    "yes" if name in used else "no",
                    with_interval(alone),
                    with_interval(gain, "+"),
                ]
            )
            advance(1)
    return (
        f"Fitted on {len(train)} training rows; AUROC on {len(held)} SQuAD validation rows, "
        f"where the default set has {with_interval(auroc(whole, held.labels, held.passages))}.\n\n"
        + table(["Group", "In the default", "Alone", "Gain beside the default's others"], lines)
    )


def _columns(train: Rows, held: Rows) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """Each group's columns, for the training rows and for the held-out ones."""
    names: dict[str, list[str]] = {}
    for name in train[0].extraction.features:
        names.setdefault(name.partition("_")[0], []).append(name)
    groups = {
        group: (
            np.column_stack([*map(train.feature, members)]),
            np.column_stack([*map(held.feature, members)]),
        )
        for group, members in names.items()
    }
    for name in train[0].extraction.readouts:
        if (probe := fit_probe(train.labelled, name)) is None:
            continue
        scored = stack_readouts(held.extractions, name)
        groups[f"layers: {name}"] = (
            np.column_stack([probe.oof_probability_, probe.oof_disagreement_]),
            np.column_stack([probe.predict_proba(scored)[:, 1], probe.disagreement(scored)]),
        )
    return groups
