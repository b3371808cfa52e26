"""The paper's method with its own way to explain relevance, beside the cheaper way."""

from pathlib import Path

import pandas as pd
from calibrate import with_interval

from repro.data.cases import Cases
from repro.experiments.main import METHODS
from repro.experiments.main.comparing import beats_its_baselines, cost
from repro.reporting.findings import Section, area, lead, paper_calls, signed, squad_calls
from repro.reporting.tables import table
from repro.study.methods import CHEAPER, IN_FULL, OURS, PAPER, flowtrust_method
from repro.study.study import Study


def measure(study: Study) -> pd.DataFrame:
    full, paper = study.as_in_paper(), flowtrust_method("paper", study.profile.trials)
    both = {IN_FULL: full, CHEAPER: Cases(study.rows().of("squad")[: len(full)])}
    return full.frame({name: rows.out_of_fold(paper) for name, rows in both.items()})


def beside(frame: pd.DataFrame, main: pd.DataFrame) -> pd.DataFrame:
    """The table, with the main experiment's costs and its scores for the same rows."""
    scores = main.loc[main.model == main.model.iloc[0], ["id", *METHODS]]
    joined = frame.merge(scores, how="left", on="id")
    joined.attrs = frame.attrs | {"costs": main.attrs["costs"]}
    return joined


def report(frame: pd.DataFrame, _: Path) -> Section:
    costs = frame.attrs.get("costs", {})
    lines = [
        [
            name,
            cost(costs[timed]) if timed in costs else "-",
            with_interval(area(frame, name)),
            signed(lead(frame, name, IN_FULL)),
        ]
        for name, timed in ((IN_FULL, IN_FULL), (CHEAPER, PAPER), (OURS, OURS))
    ]
    text = (
        f"The paper's method with {squad_calls(frame)}, on {len(frame)} SQuAD rows, out of fold. "
        "It and its cheaper form are fitted on these rows alone. The costs, and the scores of "
        "Flowtrust and the baselines, are those of the main experiment, which fits on all rows."
    )
    header = ["Method", "Cost", "AUROC", "Lead over the method in full"]
    joined = OURS in frame and frame[OURS].notna().all()
    calls = f"{paper_calls(frame)} calls"
    claims = list(beats_its_baselines(frame, IN_FULL, "squad", calls)) if joined else []
    return Section(f"{text}\n\n{table(header, lines)}", claims)
