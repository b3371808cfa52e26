"""Whether answers need the tokens that a ranking puts first: the paper's Tables 14 to 16."""

from pathlib import Path

import pandas as pd
from calibrate import proportion, with_interval

from repro.data.cases import Cases
from repro.reporting.findings import Claim, Section, above, all_of
from repro.reporting.tables import table
from repro.study.extracting.removal import TOKENS, still_correct
from repro.study.study import Study


def measure(study: Study) -> pd.DataFrame:
    rows = study.rows().of("squad")
    right = Cases(rows.where(rows.labels & rows.answerable)[: study.profile.removed])
    return right.frame(still_correct(study.lab, study.models(), right))


def report(frame: pd.DataFrame, _: Path) -> Section:
    rankings = [name.removesuffix(": top") for name in frame if name.endswith(": top")]
    lines, outcomes, counts = [], [], []
    for name in rankings:
        top, bottom = frame[f"{name}: top"], frame[f"{name}: bottom"]
        lines.append([name, with_interval(proportion(top)), with_interval(proportion(bottom))])
        if not name.startswith("Flowtrust"):
            # A sign test, on the answers that only one of the two removals broke.
            outcomes.append(above(proportion(bottom[top != bottom]), 0.5))
            counts.append(f"{top.sum()} against {bottom.sum()}")
    text = (
        f"The share of {len(frame)} correct SQuAD answers that stay correct once {TOKENS} tokens "
        "of the context are deleted: either those that a ranking puts at the top, or those at the "
        "bottom. The paper reports .19 to .48 without the top tokens, and .94 to .99 without the "
        "bottom ones."
    )
    claim = Claim(
        "Removing the top tokens breaks more answers than the bottom ones",
        f"{', '.join(counts)} of {len(frame)} stay correct",
        all_of(outcomes),
    )
    header = ["Ranking", "Without the top", "Without the bottom"]
    return Section(f"{text}\n\n{table(header, lines)}", [claim])
