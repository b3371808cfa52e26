"""A table with a line for each row, and every method's score for it."""

import pandas as pd
from flowtrust.cli import terminal

from repro.baselines import BASELINES, Baseline
from repro.bench.costs import time_methods
from repro.data.cases import Cases
from repro.study.methods import (
    GENERATION,
    IN_FULL,
    OURS,
    PAPER,
    at_its_best,
    flowtrust_method,
    without_verifier,
)
from repro.study.profiles import DATASETS, Generator
from repro.study.study import Study

METHODS = (OURS, PAPER, *BASELINES)


def measure(study: Study) -> pd.DataFrame:
    frame = pd.concat([_scored(study, one) for one in study.profile.generators], ignore_index=True)
    timed = Cases(row for name in DATASETS for row in study.rows().of(name)[: study.profile.timed])
    timings = time_methods(study, timed)
    costs = {name: [one[name] / one[GENERATION] for one in timings] for name in (*METHODS, IN_FULL)}
    frame.attrs = {"costs": costs, "encoder": study.profile.encoder, "utility": study.first.utility}
    return frame


def _scored(study: Study, generator: Generator) -> pd.DataFrame:
    rows, trials = study.with_baselines(generator), study.profile.trials
    rivals = {name: one.with_trials(trials) for name, one in BASELINES.items()}
    rivals[PAPER] = Baseline(flowtrust_method("paper", trials), trained=True)
    columns = {}
    with terminal.progress("Scored methods", len(METHODS)) as advance:
        columns[OURS] = without_verifier(rows).out_of_fold(flowtrust_method("default", trials))
        advance(1)
        for name, rival in rivals.items():
            columns[name] = (
                at_its_best(rows, rival.score) if rival.trained else rival.score(rows, rows)
            )
            advance(1)
    features = {name: rows.feature(name) for name in rows[0].record.features}
    return rows.frame({"model": generator.model, **columns, **features})
