"""What an experiment's rows show: estimates with intervals, and whether a claim held."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd
from calibrate import Estimate, auroc, auroc_difference, proportion, with_interval

ACCEPTANCE = "Right answers accepted", "Wrong of those accepted"


@dataclass(frozen=True)
class Claim:
    """One of the paper's claims, what was measured here, and "yes", "no" or "undecided"."""

    text: str
    measured: str
    held: str


@dataclass(frozen=True)
class Section:
    text: str
    claims: Sequence[Claim] = ()


def area(rows: pd.DataFrame, column: str) -> Estimate | None:
    """A column's AUROC, with an interval from resampling the passages.

    None if some row has no value in the column, or if all rows have the same label.
    """
    if not _rankable(rows, column):
        return None
    return auroc(rows[column], rows.correct, rows.passage)


def lead(rows: pd.DataFrame, first: str, second: str) -> Estimate | None:
    """The first column's AUROC minus the second's, on the same resamples."""
    if first == second or not _rankable(rows, first, second):
        return None
    return auroc_difference(rows[first], rows[second], rows.correct, rows.passage)


def acceptance(rows: pd.DataFrame) -> list[str]:
    """The cells under `ACCEPTANCE`, from the column `accepted`."""
    shares = rows.accepted[rows.correct], ~rows.correct[rows.accepted]
    return [with_interval(proportion(flags)) for flags in shares]


def signed(estimate: Estimate | None) -> str:
    return with_interval(estimate, "+")


def above(estimate: Estimate | None, bound: float = 0) -> str:
    """Whether the whole interval lies above the bound; "undecided" if it includes the bound."""
    if estimate is not None and estimate.low > bound:
        return "yes"
    return "no" if estimate is not None and estimate.high < bound else "undecided"


def below(estimate: Estimate | None, bound: float) -> str:
    return {"yes": "no", "no": "yes"}.get(above(estimate, bound), "undecided")


def all_of(outcomes: Sequence[str]) -> str:
    return next((word for word in ("no", "undecided") if word in outcomes), "yes")


def paper_calls(frame: pd.DataFrame) -> int:
    """The reranker calls with which the relevance of a table's SQuAD rows was explained."""
    study = frame.attrs["study"]
    return int(study.get("paper_calls", study["budget"]))


def squad_calls(frame: pd.DataFrame) -> str:
    return f"{paper_calls(frame)} reranker calls for each context"


def short(model: str) -> str:
    return model.rpartition("/")[2]


def _rankable(rows: pd.DataFrame, *columns: str) -> bool:
    complete = all(column in rows and rows[column].notna().all() for column in columns)
    return complete and bool(rows.correct.nunique() == 2)
