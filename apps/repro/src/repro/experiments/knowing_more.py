"""Why KnowingMore is weak here: the states that it reads, or its tuning."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from calibrate import with_interval

from repro.baselines import knowing_more, lookback_lens
from repro.data.cases import Cases
from repro.reporting.findings import Section, area
from repro.reporting.tables import table
from repro.study.methods import Method
from repro.study.profiles import DATASETS
from repro.study.study import Study

_STATES = {
    "knowing_more": "The prompt's mean, as published",
    "question_state": "The question's mean",
    "last_state": "The prompt's last token",
}
_BLIND = "No state"


def measure(study: Study) -> pd.DataFrame:
    rows = study.read().within("train", "validation")
    learners: dict[str, Callable[..., np.ndarray]] = {
        f"Trees, {trials} trials": partial(knowing_more.score, trials=trials)
        for trials in (study.few_trials, study.profile.trials)
    }
    learners["Logistic regression"] = lookback_lens.score
    methods: dict[str, Method] = {
        f"{signal}: {name}": partial(score, signal=signal)
        for signal in _STATES
        for name, score in learners.items()
    }
    methods[_BLIND] = lambda fitted, held: np.full(len(held), fitted.labels.mean())
    frames = [
        own.frame({name: own.out_of_fold(method) for name, method in methods.items()})
        for own in map(rows.of, DATASETS)
    ]
    frame = pd.concat(frames, ignore_index=True)
    within = {signal: _within(rows.of("squad"), signal) for signal in _STATES}
    frame.attrs = {"learners": [*learners], "within": within}
    return frame


def _within(rows: Cases, signal: str) -> float:
    """The share of a state's variance that lies within passages, in its median column."""
    states = pd.DataFrame(rows.signal(signal))
    own = states - states.groupby(rows.passages).transform("mean")
    return float((own.var() / states.var()).median())


def report(frame: pd.DataFrame, _: Path) -> Section:
    learners, lines = frame.attrs["learners"], []
    for dataset, rows in frame.groupby("dataset", sort=False):
        name = f"{DATASETS[dataset]} (n = {len(rows)})"
        for signal, title in _STATES.items():
            within = f"{frame.attrs['within'][signal]:.1%}" if dataset == "squad" else "-"
            areas = [with_interval(area(rows, f"{signal}: {one}")) for one in learners]
            lines.append([name, title, within, *areas])
            name = ""
        if _BLIND in rows:
            lines.append(["", _BLIND, "-", *[with_interval(area(rows, _BLIND))] * len(learners)])
    text = (
        "KnowingMore's AUROC with other states and learners, on each data set's rows outside the "
        'test fold, out of fold. "Within a passage" is the share of the state\'s variance that '
        "lies between questions on one passage. The rest only tells passages apart. With no "
        "state, a row's score is the share of right answers in the other folds. That is lowest "
        "for the fold with most right answers, so a method that learns nothing ranks below 0.5."
    )
    header = ["Data set", "State", "Within a passage", *learners]
    return Section(f"{text}\n\n{table(header, lines)}")
