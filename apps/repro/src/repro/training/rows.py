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
# The multilingual verifier's. CiteCheck is for tests, so its development rows calibrate nothing.
ABROAD = {"world": 60, "citecheck": 75}
_PARTS = {"written": (*written.DEVELOPMENT, *written.TEST), "world": tuple(written.LANGUAGES)}


def development_sets(verifier: str | None) -> list[str]:
    return [*DEVELOPMENT, *(ABROAD if verifier == "multilingual" else ())]


def is_development(row: Judged) -> bool:
    """A fifth of each public set's training groups, and of the model-written records."""
    is_whole = row.dataset.startswith("written") and row.dataset != "written-listings"
    if is_whole or row.split != "train":
        return row.split == "development"
    return split_of(row.group) == "validation"


def training_rows(name: str, data: Path) -> list[Judged]:
    return [x for x in load_claims(name, data) if x.split == "train" and not is_development(x)]


def development_rows(name: str, data: Path, scale: int = 1) -> list[Judged]:
    """Always the same rows, and those of a smaller scale are among those of a larger one."""
    rows = [row for row in _rows(name, data) if is_development(row)]
    return _balanced(rows, scale * (DEVELOPMENT | ABROAD)[name])


def test_rows(name: str, data: Path) -> list[Judged]:
    return [row for row in _rows(name, data) if row.split == "test"]


def _rows(name: str, data: Path) -> list[Judged]:
    names = [f"written-{part}" for part in _PARTS[name]] if name in _PARTS else [name]
    return [row for one in names for row in load_claims(one, data)]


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
