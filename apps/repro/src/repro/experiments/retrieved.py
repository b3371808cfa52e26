"""All that a retriever returns, against only the passages that hold the answer."""

from pathlib import Path

import numpy as np
import pandas as pd
from calibrate import evaluate, with_interval
from flowtrust.research.fitting import Traits

from repro.data import DataUnavailableError
from repro.data.cases import Cases
from repro.reporting.findings import ACCEPTANCE, Section, acceptance
from repro.reporting.tables import table
from repro.study.methods import OURS, flowtrust_method
from repro.study.profiles import DATASETS, RETRIEVED, RISK
from repro.study.study import Study

_UNTAUGHT = "Fitted on the short form alone"


def measure(study: Study) -> pd.DataFrame:
    if not study.first.retrieved:
        raise DataUnavailableError(f"The {study.profile.name} profile asks no question twice.")
    rows, method = study.both_forms(), flowtrust_method("default", study.profile.trials)

    def untaught(fitted: Cases, held: Cases) -> np.ndarray:
        return method(fitted.where(row.question.dataset in DATASETS for row in fitted), held)

    scope, dtype = study.calibrator().scope, study.profile.recipe.dtype
    assert scope is not None
    columns = {
        OURS: (scores := rows.out_of_fold(method)),
        "accepted": study.accepted(rows, scores),
        _UNTAUGHT: rows.out_of_fold(untaught),
        "in scope": [not scope.caveats(Traits.of(row.question.example), dtype) for row in rows],
        "question": rows.groups,
    }
    frame = rows.frame(columns)
    return frame[frame.question.isin(frame.question[frame.dataset.isin(RETRIEVED.values())])]


def report(frame: pd.DataFrame, _: Path) -> Section:
    lines = []
    for short, full in RETRIEVED.items():
        for dataset, passages, column in (
            (short, "Those with the answer", OURS),
            (full, "All", OURS),
            (full, "All, but fitted on the short form", _UNTAUGHT),
        ):
            rows = frame[frame.dataset == dataset]
            metrics = evaluate(rows[column], rows.correct)
            line = [DATASETS[short], passages, len(rows), f"{rows.correct.mean():.0%}"]
            line += [with_interval(metrics.auroc), with_interval(metrics.ece)]
            decided = [f"{rows['in scope'].mean():.0%}", *acceptance(rows)]
            lines.append([*line, *(decided if column == OURS else "-" * len(decided))])
    text = (
        "A retriever returns more than the passages that hold the answer. Here the same questions "
        "are asked in both forms: HotpotQA's also with its distractors, and MS MARCO's also with "
        "all its passages. The scores are out of fold, and a question's two forms share a fold. "
        f"They are accepted by the shipped threshold for a risk of {RISK:.0%}."
    )
    header = ["Data set", "Passages", "n", "Right", "AUROC", "ECE", "In scope", *ACCEPTANCE]
    return Section(f"{text}\n\n{table(header, lines)}")
