"""The 11 flow features against the reranker's score alone: the paper's Table 9."""

from pathlib import Path

import numpy as np
import pandas as pd
from calibrate import with_interval
from flowtrust.research.tracing import PAPER_FEATURES

from repro.reporting.findings import Claim, Section, above, area, lead, signed, squad_calls
from repro.reporting.tables import table
from repro.study.methods import calibrated
from repro.study.profiles import DATASETS
from repro.study.study import Study


def measure(study: Study) -> pd.DataFrame:
    frames = []
    for name in DATASETS:
        rows = study.as_in_paper() if name == "squad" else study.rows().of(name)
        flow = np.column_stack([rows.feature(one) for one in PAPER_FEATURES if one != "relevance"])
        columns = {"flow": calibrated(rows, flow, study.few_trials)}
        frames.append(rows.frame(columns | {"relevance": rows.feature("relevance")}))
    return pd.concat(frames, ignore_index=True)


def report(frame: pd.DataFrame, _: Path) -> Section:
    lines, gaps = [], {}
    for dataset, title in DATASETS.items():
        rows = frame[frame.dataset == dataset]
        gaps[dataset] = lead(rows, "flow", "relevance")
        areas = (with_interval(area(rows, column)) for column in ("flow", "relevance"))
        lines.append([title, len(rows), *areas, signed(gaps[dataset])])
    text = (
        "The AUROC of the paper's 11 flow features, against that of the reranker's score alone. On "
        "SQuAD the paper reports .693 for the flow features and .585 for relevance. Here SQuAD "
        f"has {squad_calls(frame)}."
    )
    header = ["Data set", "n", "11 flow features, out of fold", "Relevance alone", "Lead"]
    claim = Claim("Flow beats relevance on SQuAD", signed(gaps["squad"]), above(gaps["squad"]))
    return Section(f"{text}\n\n{table(header, lines)}", [claim])
