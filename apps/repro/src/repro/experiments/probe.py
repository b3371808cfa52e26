"""The strongest baselines, and what the flow and the verifier each earn."""

from pathlib import Path

import pandas as pd
from calibrate import evaluate, with_interval
from flowtrust.cli import terminal

from repro.baselines import ppl
from repro.reporting.findings import Section, area, lead, signed
from repro.reporting.tables import table
from repro.study.methods import (
    FLOWLESS,
    OURS,
    PROBE,
    UNVERIFIED,
    VERIFIER,
    at_its_best,
    flowtrust_method,
    probe_method,
    without_flow,
    without_verifier,
)
from repro.study.profiles import DATASETS
from repro.study.study import Study

_RIVALS = (VERIFIER, PROBE, FLOWLESS, UNVERIFIED, "PPL")


def measure(study: Study) -> pd.DataFrame:
    rows, trials = study.rows(), study.profile.trials
    ours = flowtrust_method("default", trials)
    with terminal.progress("Fitting"):
        columns = {
            OURS: rows.out_of_fold(ours),
            PROBE: at_its_best(rows, probe_method(trials)),
            FLOWLESS: without_flow(rows).out_of_fold(ours),
            UNVERIFIED: without_verifier(rows).out_of_fold(ours),
            VERIFIER: rows.feature("verifier_odds"),
            "PPL": ppl.score(rows, rows),
        }
    return rows.frame(columns)


def summary(frame: pd.DataFrame) -> str:
    parts = {title: frame[frame.dataset == name] for name, title in DATASETS.items()}
    header = ["AUROC", *(f"{title} (n = {len(rows):,})" for title, rows in parts.items())]
    names = OURS, VERIFIER, PROBE, "PPL"
    return table(header, [[x, *(with_interval(area(y, x)) for y in parts.values())] for x in names])


def report(frame: pd.DataFrame, _: Path) -> Section:
    parts = {title: frame[frame.dataset == name] for name, title in DATASETS.items()}
    sets = parts.values()
    errors = (evaluate(rows[OURS], rows.correct, groups=rows.passage).ece for rows in sets)
    lines = [
        [name, *(with_interval(area(rows, name)) for rows in sets)] for name in (OURS, *_RIVALS)
    ]
    tested = [rows[rows.split == "test"] for rows in sets]
    lines += [
        ["Lead over the probe", *(signed(lead(rows, OURS, PROBE)) for rows in sets)],
        ["The same, test fold only", *(signed(lead(rows, OURS, PROBE)) for rows in tested)],
        ["Lead over the verifier alone", *(signed(lead(rows, OURS, VERIFIER)) for rows in sets)],
        ["Gain from the verifier", *(signed(lead(rows, OURS, UNVERIFIED)) for rows in sets)],
        ["The same, test fold only", *(signed(lead(rows, OURS, UNVERIFIED)) for rows in tested)],
        ["Gain from the flow", *(signed(lead(rows, OURS, FLOWLESS)) for rows in sets)],
        ["Flowtrust's ECE", *map(with_interval, errors)],
    ]
    text = (
        "AUROC out of fold: a row's score comes from a fit on the other four folds. The probe "
        "reads the hidden states at the question and after the answer, and has Flowtrust's rows, "
        "labels and tuning. It is fitted on the three data sets together and on each alone, and "
        "the better figure is shown. Without the flow, Flowtrust has no feature that depends on "
        "the contribution matrices, but keeps the verifier, the hidden states and the attention "
        "heads.\n\nOnly the test fold is independent of all choices. The features were chosen on "
        "the other four, and the verifier learnt from other passages of SQuAD's training articles."
    )
    header = ["", *(f"{title} (n = {len(rows)})" for title, rows in parts.items())]
    return Section(f"{text}\n\n{table(header, lines)}")
