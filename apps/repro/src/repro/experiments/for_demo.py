"""The figures that the demo shows, from the results that the manual's tables come from."""

import json
from pathlib import Path
from typing import Any

import pandas as pd
from calibrate import auroc, evaluate, with_interval

from repro.experiments import claims
from repro.experiments.claims.measures import OVERLAP
from repro.experiments.claims.report import command
from repro.reporting import pages
from repro.reporting.findings import short
from repro.study.methods import OURS, PAPER, PROBE

_OWN = [OURS, PROBE, PAPER, "PPL"]


def scores(results: Path) -> str:
    """The SQuAD rows as CSV, for the plots."""
    rows = _squad(results).astype({"correct": int})[["correct", *_OWN]]
    return str(rows.to_csv(index=False, float_format="%.4f", lineterminator="\n"))


def tables(results: Path) -> str:
    """As JSON: a table for each verifier of other models' answers, and one for a model's own."""
    found = []
    for frame in claims.tables(results):
        rows = frame[(frame.dataset == "ragtruth-qa") & (frame.level == "answer")]
        if rows.empty:
            continue
        title = f"Another assistant's answers, read by the verifier {frame.attrs['name']}"
        about = f"These are {len(rows)} of RAGTruth's answers by larger models"
        found.append(_table(title, about, command(frame.attrs), rows, [OURS, OVERLAP], "group"))
    rows = _squad(results)
    about = f"{short(rows.attrs['model'])} answered {len(rows)} of SQuAD 2.0's questions"
    line = "repro shipped --data DIR"
    found.append(_table("A small model's own answers", about, line, rows, _OWN, "passage"))
    return json.dumps(found, indent=1) + "\n"


def _squad(results: Path) -> pd.DataFrame:
    frame = pages.load(results, "shipped")
    return frame[frame.dataset == "squad"]


def _table(
    title: str, about: str, line: str, rows: pd.DataFrame, methods: list[str], group: str
) -> dict[str, Any]:
    lines = [
        [
            name,
            with_interval(auroc(rows[name], rows.correct, rows[group])),
            ""
            if name in ("PPL", OVERLAP)
            else f"{evaluate(rows[name], rows.correct).ece.value:.3f}",
        ]
        for name in methods
    ]
    about += f". {rows.correct.mean():.0%} are right, and nothing was fitted on any of them."
    return {"title": title, "rows": about, "command": f"uv run {line}", "lines": lines}
