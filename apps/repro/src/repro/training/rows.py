"""Which labelled answers train the verifier, and which are kept for choices and calibration."""

from pathlib import Path

from flowtrust import Example

from repro.data.claims import Judged, load_claims, written
from repro.data.question import digest
from repro.data.splits import split_of

# How many sound answers `repro dev` takes of each set, and as many wrong ones.
DEVELOPMENT = {
    "written": 50,
    "ragtruth-qa": 40,
    "ragtruth-summary": 12,
    "summedits": 25,
    "written-listings": 10,
    "defacto": 20,
    "infotabs": 20,
    "short": 20,
    "refusals": 20,
}


def is_development(row: Judged) -> bool:
    """A fifth of each set's training groups; of the model-written answers, whole domains."""
    domain = row.dataset.removeprefix("written-")
    if domain in written.DOMAINS and domain != "listings":
        return domain in written.DEVELOPMENT
    return row.split == "train" and row.dataset != "written" and split_of(row.group) == "validation"


def training_rows(name: str, data: Path) -> list[Judged]:
    return [x for x in load_claims(name, data) if x.split == "train" and not is_development(x)]


def development_rows(name: str, data: Path, scale: int = 1) -> list[Judged]:
    """Always the same rows, and those of a smaller scale are among those of a larger one."""
    names = [f"written-{x}" for x in written.DEVELOPMENT] if name == "written" else [name]
    rows = [row for one in names for row in load_claims(one, data) if is_development(row)]
    return _balanced(rows, scale * DEVELOPMENT[name])


def test_rows(name: str, data: Path) -> list[Judged]:
    names = [f"written-{x}" for x in written.TEST] if name == "written" else [name]
    return [row for one in names for row in load_claims(one, data) if row.split == "test"]


def example_of(row: Judged) -> Example:
    return Example(row.question or "", row.passages, row.id, row.answer, history=row.history)


def _balanced(rows: list[Judged], count: int) -> list[Judged]:
    """A model-written answer comes with one of its twins, which share most of its statements."""

    def family(row: Judged) -> str:
        return row.id.rsplit("-", 1)[0] if row.dataset.startswith("written-") else row.id

    sides: tuple[dict[str, Judged], ...] = {}, {}
    for row in sorted(rows, key=lambda row: (digest(family(row)), digest(row.id))):
        sides[row.correct].setdefault(family(row), row)
    chosen = {row.id for side in sides for row in list(side.values())[:count]}
    return [row for row in rows if row.id in chosen]
