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
from repro.study.study import Study

_STATES = {
    "knowing_more": "The prompt's mean, as published",
    "question_state": "The question's mean",
    "last_state": "The prompt's last token",
}


def measure(study: Study) -> pd.DataFrame:
    rows = study.read().of("squad").within("train", "validation")
    learners: dict[str, Callable[..., np.ndarray]] = {
        f"Trees, {trials} trials": partial(knowing_more.score, trials=trials)
        for trials in (study.few_trials, study.profile.trials)
    }
    learners["Logistic regression"] = lookback_lens.score
    frame = rows.frame(
        {
            f"{signal}: {name}": rows.out_of_fold(partial(score, signal=signal))
            for signal in _STATES
            for name, score in learners.items()
        }
    )
    frame.attrs = {"learners": [*learners], "within": {s: _within(rows, s) for s in _STATES}}
    return frame


def _within(rows: Cases, signal: str) -> float:
    """The share of a state's variance that lies within passages, in its median column."""
    states = pd.DataFrame(rows.signal(signal))
    own = states - states.groupby(rows.passages).transform("mean")
    return float((own.var() / states.var()).median())


def report(frame: pd.DataFrame, _: Path) -> Section:
    learners = frame.attrs["learners"]
    lines = [
        [title, f"{frame.attrs['within'][signal]:.1%}"]
        + [with_interval(area(frame, f"{signal}: {name}")) for name in learners]
        for signal, title in _STATES.items()
    ]
    text = (
        f"KnowingMore's AUROC with other states and learners, on {len(frame)} SQuAD rows outside "
        "the test fold, out of fold. The second column is the share of the state's variance that "
        "lies between questions on one passage. The rest only tells passages apart."
    )
    return Section(f"{text}\n\n{table(['State', 'Within a passage', *learners], lines)}")
