"""The persistence p of the rank-biased overlap: the paper's Table 7."""

from pathlib import Path

import numpy as np
import pandas as pd
from calibrate import with_interval
from flowtrust.research.tracing import paper_features

from repro.reporting.findings import (
    Claim,
    Section,
    above,
    all_of,
    area,
    below,
    lead,
    signed,
    squad_calls,
)
from repro.reporting.tables import table
from repro.study.methods import calibrated
from repro.study.study import Study

_VALUES = {f"p = {p}": p for p in (0.1, 0.3, 0.5, 0.7, 0.9)}


def measure(study: Study) -> pd.DataFrame:
    rows, columns = study.as_in_paper(), {}
    for name, p in _VALUES.items():
        features = [[*paper_features(row.layouts, row.relevance, p).values()] for row in rows]
        columns[name] = calibrated(rows, np.array(features), study.few_trials)
    return rows.frame(columns)


def report(frame: pd.DataFrame, _: Path) -> Section:
    changes = {name: lead(frame, name, "p = 0.7") for name in _VALUES}
    lines = [[name, with_interval(area(frame, name)), signed(changes[name])] for name in _VALUES]
    found = [change for change in changes.values() if change is not None]
    claim = Claim(
        "The persistence hardly matters (within 0.02)",
        f"largest change {signed(max(found, key=lambda one: abs(one.value), default=None))}",
        all_of([side for one in found for side in (above(one, -0.02), below(one, 0.02))]),
    )
    text = (
        "The persistence p sets how far down two rankings their rank-biased overlap looks. The "
        f"table scores the paper's method at each p on {len(frame)} SQuAD rows, out of fold, with "
        f"{squad_calls(frame)}. The paper reports AUROCs from .742 to .749."
    )
    return Section(f"{text}\n\n{table(['Persistence', 'AUROC', 'Change'], lines)}", [claim])
