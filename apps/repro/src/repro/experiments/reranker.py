"""The paper's method with other rerankers: its Table 2."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from calibrate import with_interval
from flowtrust.research.tracing import paper_features

from repro.data.cases import Cases
from repro.reporting.findings import Claim, Section, above, area, lead, short, signed
from repro.reporting.tables import table
from repro.study.extracting.relevance import explain
from repro.study.methods import calibrated
from repro.study.study import Study


def measure(study: Study) -> pd.DataFrame:
    rows, own = Cases(study.rows().of("squad")[: study.profile.reranked]), study.profile.recipe
    explanations = {(own.reranker, own.budget): [row.relevance for row in rows]}
    for name, budget in study.profile.rerankers:
        recipe = replace(own, reranker=name, budget=budget)
        explanations[name, budget] = explain(study.lab, recipe, [row.question for row in rows])
    columns = {}
    for (name, budget), relevances in explanations.items():
        pairs = zip(rows, relevances, strict=True)
        features = np.array([[*paper_features(row.layouts, one).values()] for row, one in pairs])
        columns[f"{short(name)}, {budget} calls"] = calibrated(rows, features, study.few_trials)
    frame = rows.frame(columns)
    frame.attrs = {"rerankers": list(columns)}
    return frame


def report(frame: pd.DataFrame, _: Path) -> Section:
    own, other, *_rest = names = frame.attrs["rerankers"]
    lines = [[n, with_interval(area(frame, n)), signed(lead(frame, n, own))] for n in names]
    text = (
        f"The paper's method with each reranker, on {len(frame)} SQuAD rows, out of fold. The "
        "paper reports AUROCs of .71 with MiniLM-L12, .74 with BGE-reranker-v2-m3 and .75 with "
        "Qwen3-Reranker-8B."
    )
    gain = lead(frame, other, own)
    claim = Claim(
        "Another reranker loses under 0.05", f"{signed(gain)}: {other}", above(gain, -0.05)
    )
    return Section(f"{text}\n\n{table(['Reranker', 'AUROC', 'Change'], lines)}", [claim])
