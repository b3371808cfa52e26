"""The test sets, and what is measured on their tables of scores."""

import numpy as np
import pandas as pd
from calibrate import Estimate, auroc, grouped_mean, with_interval
from flowtrust.research.running import Risk

from repro.data.claims import written

TEST_SETS = {
    "written": "Model-written",
    "ragtruth-qa": "RAGTruth QA",
    "ragtruth-summary": "RAGTruth Summary",
    "ragtruth-data2txt": "RAGTruth Data2txt",
    "summedits": "SummEdits",
    "lfqa": "LFQA-Verification",
    "faithbench": "FaithBench",
    "cognibench": "CogniBench",
    "attributionbench": "AttributionBench",
    "contractnli": "ContractNLI",
    "scitab": "SciTab",
    "short": "Short answers (made by rule)",
    "refusals": "Refusals (made by rule)",
}
SETS_ABROAD = {
    **{f"written-{code}": f"{name}, model-written" for code, name in written.LANGUAGES.items()},
    "citecheck": "CiteCheck (Chinese)",
    "jhars": "JHARS (Japanese)",
    "xnli": "XNLI (15 languages)",
}
BY_SENTENCE = "cognibench", "jhars"  # people labelled each sentence of their long answers
TITLES = {
    **TEST_SETS,
    **SETS_ABROAD,
    "ragtruth": "RAGTruth, all three",
    "world": "Model-written, in eight languages",
    "written-listings": "Model-written, on records",
    "defacto": "DeFacto",
    "infotabs": "InfoTabS",
}
RISKS = Risk(0.1, 0.9), Risk(0.2, 0.9)
OVERLAP = "Word overlap"
_RESAMPLES = 1000


def test_sets(verifier: str) -> dict[str, str]:
    return SETS_ABROAD if verifier == "multilingual" else TEST_SETS


def share(rows: pd.DataFrame, flags: pd.Series) -> str:
    """With an interval over source texts."""
    if rows.empty:
        return "-"
    found = grouped_mean(flags[rows.index].astype(float), rows.group)
    return f"{found.value:.0%}" + f" [{100 * found.low:.0f}, {100 * found.high:.0f}]" * (
        found.low <= found.high
    )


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
