"""The test sets, and what is measured on their tables of scores."""

from typing import Any

import numpy as np
import pandas as pd
from calibrate import Estimate, auroc, with_interval

from repro.study.claims import MANY

TEST_SETS = {
    "ragtruth-qa": "RAGTruth QA",
    MANY: "RAGTruth QA, 10 to 20 passages",
    "ragtruth-summary": "RAGTruth Summary",
    "lfqa": "LFQA-Verification",
    "summedits": "SummEdits",
    "ragtruth-data2txt": "RAGTruth Data2txt",
    "faithbench": "FaithBench",
    "edits": "One-fact edits (made by rule)",
    "records": "Tables and settings (made by rule)",
    "short": "Short answers (made by rule)",
    "refusals": "Refusals (made by rule)",
}
_RESAMPLES = 1000


def flags_of(answers: pd.DataFrame, method: str, notes: dict[Any, Any]) -> pd.Series:
    """The answers that a method calls wrong."""
    return answers[method] <= (notes["thresholds"][method] if "thresholds" in notes else 0.5)


def levels(rows: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    return rows[rows.level == "answer"], rows[rows.level == "sentence"]


def area(rows: pd.DataFrame, column: str) -> str:
    rankable = rows.correct.nunique() == 2
    return with_interval(auroc(rows[column], rows.correct, rows.group)) if rankable else ""


def f1_of(rows: pd.DataFrame, flags: pd.Series, less: pd.Series | None = None) -> Estimate:
    """F1 at finding wrong answers; or its lead over other flags, on the same resamples."""
    group = pd.factorize(rows.group)[0]
    count = group.max() + 1
    draws = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), _RESAMPLES)
    weights, wrong = np.vstack([np.ones(count), draws])[:, group], ~rows.correct.to_numpy()

    def f1(some: pd.Series) -> np.ndarray:
        flagged = some.to_numpy()
        return np.asarray(
            2 * (weights @ (flagged & wrong)) / (weights @ (flagged + 0 + wrong)).clip(1)
        )

    values = f1(flags) - (0 if less is None else f1(less))
    return Estimate(float(values[0]), *np.quantile(values[1:], [0.025, 0.975]).tolist())
