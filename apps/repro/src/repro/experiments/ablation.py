"""What each group of features adds, fitted on training articles and scored on validation ones."""

from collections.abc import Collection
from pathlib import Path

import numpy as np
import pandas as pd
from calibrate import BoostedTrees, with_interval
from flowtrust.cli import terminal
from flowtrust.research.fitting import FEATURE_SETS, FeatureSet, joint_columns, probe_columns

from repro.data.cases import Cases
from repro.reporting.findings import Section, area, lead, signed
from repro.reporting.tables import table
from repro.study.study import Study

_JOINT = "layers: joint"
Columns = tuple[np.ndarray, np.ndarray]  # of the training rows, and of the held-out ones


def measure(study: Study) -> pd.DataFrame:
    train, held = study.rows().within("train"), study.rows().within("validation")

    def predictions(parts: Collection[Columns]) -> np.ndarray:
        fitted, scored = (np.hstack([part[side] for part in parts]) for side in (0, 1))
        model = BoostedTrees(study.few_trials).fit(fitted, train.labels, train.groups)
        return model.predict_proba(scored)[:, 1]

    default = FEATURE_SETS["default"]
    in_default = {*default.groups, *(f"layers: {name}" for name in default.probes), _JOINT}
    groups = _columns(train, held) | _joint(train, held, in_default)
    used = {name: name in in_default for name in groups}
    columns = {"default": predictions([groups[name] for name in groups if used[name]])}
    with terminal.progress("Ablated groups", len(groups)) as advance:
        for name in groups:
            toggled = {n: groups[n] for n in groups if used[n] != (n == name)}
            if _JOINT in toggled:  # refit it, or it would still read the group that is left out
                toggled |= _joint(train, held, toggled)
            columns[f"only {name}"] = predictions([groups[name]])
            columns[f"toggled {name}"] = predictions(toggled.values())
            advance(1)
    frame = held.frame(columns)
    frame.attrs = {"used": used, "fitted": len(train)}
    return frame


def _joint(train: Cases, held: Cases, groups: Collection[str]) -> dict[str, Columns]:
    """Fit the joint probe on `groups`, and return its score as one more group.

    The result is empty if there are too few rows to fit the probe.
    """
    first = train[0].record
    scalars = FeatureSet(tuple(groups)).select(first.features)
    readouts = [name for name in first.readouts if f"layers: {name}" in groups]
    columns = joint_columns(train.labelled, held.records, scalars, readouts)
    return {_JOINT: columns} if columns else {}


def _columns(train: Cases, held: Cases) -> dict[str, Columns]:
    names: dict[str, list[str]] = {}
    for name in train[0].record.features:
        names.setdefault(name.partition("_")[0], []).append(name)
    groups = {
        group: (
            np.column_stack([*map(train.feature, members)]),
            np.column_stack([*map(held.feature, members)]),
        )
        for group, members in names.items()
    }
    for name in train[0].record.readouts:
        if columns := probe_columns(train.labelled, held.records, name):
            groups[f"layers: {name}"] = columns
    return groups


def report(frame: pd.DataFrame, _: Path) -> Section:
    lines = []
    for name, used in frame.attrs["used"].items():
        pair = ("default", f"toggled {name}") if used else (f"toggled {name}", "default")
        alone = with_interval(area(frame, f"only {name}"))
        lines.append([name, "yes" if used else "no", alone, signed(lead(frame, *pair))])
    text = (
        f"What each group of features adds. The trees are fitted on {frame.attrs['fitted']} "
        f"training rows and scored by AUROC on {len(frame)} validation rows of the three data "
        f"sets. With the default features, the AUROC is {with_interval(area(frame, 'default'))}. "
        "The last column is the AUROC with the group minus the AUROC without it, when all the "
        "other default groups are present."
    )
    header = ["Group", "In the default", "Alone", "Gain beside the default's others"]
    return Section(f"{text}\n\n{table(header, lines)}")
