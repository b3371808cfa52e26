"""Whether simulatability tells more where the reranker was right: the paper's Tables 10 and 11."""

from pathlib import Path

import pandas as pd
from calibrate import proportion, with_interval
from flowtrust.research.tracing import PAPER_FEATURES

from repro.data.cases import Cases
from repro.experiments.marks import marked_words, with_marks
from repro.reporting.findings import Claim, Section, above, area, squad_calls
from repro.reporting.tables import table
from repro.study.profiles import DATASETS
from repro.study.study import Study

_OVERLAPS = [name for name in PAPER_FEATURES if name.startswith("simulatability")]


def measure(study: Study) -> pd.DataFrame:
    rows = with_marks(Cases(study.as_in_paper() + study.rows().of("hotpotqa")))
    verified = [marked_words(row)[row.relevance.values.argmax()] for row in rows]
    return rows.frame({"verified": verified, **{name: rows.feature(name) for name in _OVERLAPS}})


def report(frame: pd.DataFrame, _: Path) -> Section:
    header, lines, shares, changes = ["Feature"], [[f"`{name}`"] for name in _OVERLAPS], [], []
    for dataset, rows in frame.groupby("dataset", sort=False):
        verified = rows[rows.verified]
        header += [f"{DATASETS[dataset]} (n = {len(rows)})", f"Verified (n = {len(verified)})"]
        shares.append(f"{with_interval(proportion(rows.verified))} in {DATASETS[dataset]}")
        for line, name in zip(lines, _OVERLAPS, strict=True):
            every, some = area(rows, name), area(verified, name)
            line += [with_interval(every), with_interval(some)]
            changes += [some.value - every.value] if every and some else []
    text = (
        "The paper had people check the relevance layouts, and they accepted 84 to 94%. Here the "
        "data sets' own evidence marks replace that check: a layout is verified if its top word "
        "lies in the gold answer's sentence or in a supporting fact. The share of verified layouts "
        f"is {' and '.join(shares)}. The table gives each feature's AUROC on all answerable "
        "questions, and on those with a verified layout. "
        f"SQuAD has {squad_calls(frame)}."
    )
    rose = [change > 0 for change in changes]
    claim = Claim(
        "Verified relevance mostly raises the overlaps' AUROC",
        f"{sum(rose)} of {len(changes)} rose; changes from {min(changes, default=0):+.3f} to "
        f"{max(changes, default=0):+.3f}, with no interval",
        above(proportion(rose), 0.5),  # a sign test, and a lenient one: the overlaps are alike
    )
    return Section(f"{text}\n\n{table(header, lines)}", [claim])
