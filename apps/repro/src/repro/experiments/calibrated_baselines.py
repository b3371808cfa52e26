"""Each scalar baseline after calibration by the trees: the paper's Tables 12 and 13."""

from pathlib import Path

import numpy as np
import pandas as pd
from calibrate import evaluate, with_interval

from repro.baselines import BASELINES
from repro.reporting.findings import Claim, Section, all_of, area, below, lead, signed
from repro.reporting.tables import table
from repro.study.methods import calibrated
from repro.study.profiles import DATASETS
from repro.study.study import Study


def measure(study: Study) -> pd.DataFrame:
    frames = []
    for rows in map(study.with_baselines(study.first).of, DATASETS):
        for name, baseline in BASELINES.items():
            if baseline.scalar:
                raw = rows.out_of_fold(baseline.score)
                some, raw = rows.where(~np.isnan(raw)), raw[~np.isnan(raw)]
                fitted = calibrated(some, raw, study.few_trials)
                frames.append(some.frame({"method": name, "raw": raw, "calibrated": fitted}))
    return pd.concat(frames, ignore_index=True)


def report(frame: pd.DataFrame, _: Path) -> Section:
    lines, gains = [], []
    for (dataset, name), rows in frame.groupby(["dataset", "method"], sort=False):
        gain = lead(rows, "calibrated", "raw")
        ece = evaluate(rows.calibrated, rows.correct, groups=rows.passage).ece
        after = with_interval(area(rows, "calibrated")), signed(gain), with_interval(ece)
        lines.append([DATASETS[dataset], name, len(rows), *after])
        gains += [(gain, f"{name}, {DATASETS[dataset]}")] if gain else []
    text = (
        "Each baseline's AUROC after calibration, out of fold, and the change from the AUROC of "
        "its raw score. Each fold has its own calibrator, with its own steps and offset. Pooling "
        "the folds therefore reorders some rows, which costs a weak score a little AUROC."
    )
    largest, where = max(gains, key=lambda pair: pair[0].value)
    claim = Claim(
        "Calibrating a baseline gains little (under 0.05)",
        f"largest gain {signed(largest)}: {where}",
        all_of([below(gain, 0.05) for gain, _where in gains]),
    )
    header = ["Data set", "Baseline", "n", "Calibrated", "Change", "ECE"]
    return Section(f"{text}\n\n{table(header, lines)}", [claim])
