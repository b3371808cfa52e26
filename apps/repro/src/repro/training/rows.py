"""Which labelled answers train the verifier, and which are kept for choices and calibration."""

from pathlib import Path

from repro.data.claims import Judged, load_claims, written
from repro.data.splits import split_of


def is_development(row: Judged) -> bool:
    """A fifth of each set's training groups; of the model-written answers, whole domains."""
    domain = row.dataset.removeprefix("written-")
    if domain in written.DOMAINS and domain != "listings":
        return domain in written.DEVELOPMENT
    return row.split == "train" and row.dataset != "written" and split_of(row.group) == "validation"


def training_rows(name: str, data: Path) -> list[Judged]:
    return [x for x in load_claims(name, data) if x.split == "train" and not is_development(x)]
