"""A table with a line for each row, and every method's score for it."""

import numpy as np
import pandas as pd
from flowtrust.cli import terminal
from sklearn.metrics import roc_auc_score

from repro.baselines import BASELINES, Baseline
from repro.bench.costs import time_methods
from repro.data.cases import Cases
from repro.study.methods import (
    CHEAPER,
    FLOWLESS,
    GENERATION,
    IN_FULL,
    OURS,
    PAPER,
    PROBE,
    flowtrust_method,
    probe_method,
    without_flow,
)
from repro.study.profiles import DATASETS, Generator
from repro.study.study import Study

METHODS = (OURS, PAPER, PROBE, *BASELINES)


def measure(study: Study) -> pd.DataFrame:
    frame = pd.concat([_scored(study, one) for one in study.profile.generators], ignore_index=True)
    timed = Cases(row for name in DATASETS for row in study.rows().of(name)[: study.profile.timed])
    timings = time_methods(study, timed)
    costs = {name: [one[name] / one[GENERATION] for one in timings] for name in (*METHODS, IN_FULL)}
    frame.attrs = {"costs": costs, "encoder": study.profile.encoder, "utility": study.first.utility}
    return frame


def _scored(study: Study, generator: Generator) -> pd.DataFrame:
    rows, trials = study.with_baselines(generator), study.profile.trials
    fitted = {PAPER: flowtrust_method("paper", trials), PROBE: probe_method(trials)}
    rivals = {name: one.with_trials(trials) for name, one in BASELINES.items()}
    rivals |= {name: Baseline(score, trained=True) for name, score in fitted.items()}
    columns = {}
    with terminal.progress("Scored methods", len(METHODS)) as advance:
        columns[OURS] = rows.out_of_fold(flowtrust_method("default", trials))
        columns[FLOWLESS] = without_flow(rows).out_of_fold(flowtrust_method("default", trials))
        advance(1)
        for name, rival in rivals.items():
            columns[name] = _at_its_best(rows, rival) if rival.trained else rival.score(rows, rows)
            advance(1)
    features = {name: rows.feature(name) for name in rows[0].record.features}
    frame = rows.frame({"model": generator.model, **columns, **features})
    if generator != study.first:
        return frame
    full = study.as_in_paper()
    both = {IN_FULL: full, CHEAPER: Cases(rows.of("squad")[: len(full)])}
    scores = {name: some.out_of_fold(fitted[PAPER]) for name, some in both.items()}
    return frame.merge(full.frame(scores)[["id", *both]], how="left", on="id")


def _at_its_best(rows: Cases, rival: Baseline) -> np.ndarray:
    scores = rows.out_of_fold(rival.score)
    for dataset in DATASETS:
        own, chosen = rows.of(dataset), [row.question.dataset == dataset for row in rows]
        if min(own.labels.sum(), (~own.labels).sum()) >= 20:
            alone = own.out_of_fold(rival.score)
            if roc_auc_score(own.labels, alone) > roc_auc_score(own.labels, scores[chosen]):
                scores[chosen] = alone
    return scores
