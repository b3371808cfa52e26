"""The portable calibrator against each model's own, including models that it never saw."""

from pathlib import Path

import pandas as pd
from calibrate import evaluate, with_interval

from repro.reporting.findings import Section, lead, short, signed
from repro.reporting.tables import table
from repro.study.study import Study


def measure(study: Study) -> pd.DataFrame:
    frames = []
    for generator in study.profile.generators:
        own = study.calibrator("default", generator)
        test = study.held_out(generator)
        columns = {
            "model": generator.model,
            "fitted": study.fitted_on(generator),
            "its own": own.probabilities(test.records),
            "portable": study.calibrator("portable").probabilities(test.records),
            "length": test.feature("probability_length"),
            "disputed": [record.disputed for record in test.records],
            "none (PPL)": test.feature("probability_mean"),
        }
        frames.append(test.frame(columns))
    return pd.concat(frames, ignore_index=True)


def report(frame: pd.DataFrame, _: Path) -> Section:
    lines = []
    for (model, fitted), rows in frame.groupby(["model", "fitted"], sort=False):
        for name in ("its own", "portable", "none (PPL)"):
            m = evaluate(
                rows[name], rows.correct, groups=rows.passage, probabilities="PPL" not in name
            )
            calibrator = f"its own, on {fitted} rows" if name == "its own" else name
            cells = (
                with_interval(m.auroc),
                signed(lead(rows, name, "its own")),
                with_interval(m.ece),
            )
            lines.append([short(model), m.n, calibrator, *cells])
    text = (
        "The portable calibrator is for models that have no calibrator of their own. It is fitted "
        "on the first model's rows only. The table compares it with each model's own calibrator, "
        "on the test rows of all three data sets. For the first model, that includes those with "
        "all their passages."
    )
    header = ["Model", "n", "Calibrator", "AUROC", "Change", "ECE"]
    return Section(f"{text}\n\n{table(header, lines)}")
