"""Fit on one data set and test on another: the paper's Tables 5 and 6."""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from calibrate import evaluate, with_interval

from repro.data.cases import Cases
from repro.reporting.findings import Claim, Section, above, all_of, area, lead, signed
from repro.reporting.tables import table
from repro.study.methods import OURS, PAPER, Method, flowtrust_method, without_verifier
from repro.study.profiles import DATASETS
from repro.study.study import Study


def measure(study: Study) -> pd.DataFrame:
    rows, columns = without_verifier(study.rows()), {}
    for name, features in ((PAPER, "paper"), (OURS, "default")):
        method = flowtrust_method(features, study.few_trials)
        for source in DATASETS:
            columns[f"{name}: {source}"] = rows.out_of_fold(partial(_fitted_on, source, method))
    return rows.frame(columns)


def _fitted_on(source: str, method: Method, fitted: Cases, rows: Cases) -> np.ndarray:
    return method(fitted.of(source), rows)


def report(frame: pd.DataFrame, _: Path) -> Section:
    targets = {name: frame[frame.dataset == name] for name in DATASETS}
    lines = []
    for method in (PAPER, OURS):
        for source, title in DATASETS.items():
            column, line = f"{method}: {source}", [method, title]
            for rows in targets.values():
                ece = evaluate(rows[column], rows.correct, groups=rows.passage).ece
                line += [with_interval(area(rows, column)), with_interval(ece)]
            lines.append(line)
    header = ["Method", "Fitted on"]
    for name, rows in targets.items():
        header += [f"{DATASETS[name]} (n = {len(rows)})", "ECE"]
    text = (
        "AUROC and ECE, out of fold, when a method is fitted on one data set and scored on each. "
        "For its method fitted on SQuAD, the paper reports AUROCs of .658 on HotpotQA and .695 on "
        "MS MARCO. Fitted on those data sets themselves, it reports .671 and .727."
    )
    gaps = {
        DATASETS[name]: lead(targets[name], f"{PAPER}: squad", f"{PAPER}: {name}")
        for name in ("hotpotqa", "msmarco")
    }
    claim = Claim(
        "Fitted on SQuAD, it loses under 0.05 elsewhere",
        "; ".join(f"{signed(gap)} on {title}" for title, gap in gaps.items()),
        all_of([above(gap, -0.05) for gap in gaps.values()]),
    )
    return Section(f"{text}\n\n{table(header, lines)}", [claim])
