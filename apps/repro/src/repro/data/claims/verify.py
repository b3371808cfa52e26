"""Published sets in Flowtrust's own row layout, in the folders `verify/train` and `verify/test`.

The README credits each, and names its publisher's repository.
"""

from collections.abc import Iterator
from pathlib import Path

from repro.data.claims.judged import Fault, FaultKind, Judged, Side
from repro.data.claims.lines import read_lines
from repro.data.question import Mark
from repro.data.source import Item
from repro.data.twins import CONTRADICTED, UNSUPPORTED

TRAINING = (
    *("begin-wow", "bump", "defacto", "factcg", "infotabs", "quintd"),
    *("wice-extra", "written", "written-world"),
)
TEST_ONLY = (
    "attributionbench",
    "cognibench",
    "contractnli",
    "scitab",
    "citecheck",
    "jhars",
    "xnli",
)
_KINDS: dict[str | None, FaultKind] = {
    **dict.fromkeys(("contradicted", *CONTRADICTED), "conflict"),
    **dict.fromkeys(("unsupported", *UNSUPPORTED), "baseless"),
}


def read(data_dir: Path, name: str) -> Iterator[Judged]:
    """A training set is for training whole, whatever its publisher's split."""
    folder = data_dir / "verify" / ("test" if name in TEST_ONLY else "train")
    for number, row in enumerate(read_lines(folder, f"{name}.jsonl")):
        if name == "contractnli" and row["split"] != "test":
            continue
        side: Side = "test" if name in TEST_ONLY else "train"
        passages, kind = tuple(row["context"]), _KINDS.get(row.get("kind"), "unknown")
        spans = row.get("unsupported") or row.get("edited") or ()
        faults = tuple(Fault(x["start"], x["end"], _KINDS.get(x.get("kind"), kind)) for x in spans)
        yield Judged(
            id=f"{name}:{number}",
            dataset=name,
            split="development" if (name, row.get("split")) == ("citecheck", "dev") else side,
            group=f"{name}:{row['group']}",
            writer=row.get("model", ""),
            question=row.get("question") or None,
            passages=passages,
            answer=row["answer"],
            correct=row["correct"],
            faults=() if row["correct"] else faults or None,
            sentences=tuple(
                (x["start"], x["end"], None if x["label"] is None else bool(x["label"]))
                for x in row.get("sentences", ())
            )
            or _disputed(row),
            kind=kind if not row["correct"] else "",
            no_claim=tuple(map(_span, row["no_claim"])) if "no_claim" in row else None,
            evidence={0: marks} if (marks := _marks(row, passages)) else {},
        )


def _disputed(row: Item) -> tuple[tuple[int, int, None], ...]:
    """The crowd's spans are noisy. A span is undecided unless the models marked one there too."""
    if "unsupported_by_models" not in row:
        return ()
    crowd, models = ([*map(_span, row[x] or ())] for x in ("unsupported", "unsupported_by_models"))
    return tuple(
        (start, end, None)
        for own, others in ((crowd, models), (models, crowd))
        for start, end in own
        if not any(start < last and first < end for first, last in others)
    )


def _span(span: Item) -> tuple[int, int]:
    return span["start"], span["end"]


def _marks(row: Item, passages: tuple[str, ...]) -> tuple[Mark, ...]:
    quotes = [quote for quote in row.get("evidence", ()) if isinstance(quote, str)]
    return tuple(
        Mark(at, start, start + len(quote))
        for quote in quotes
        for at, passage in enumerate(passages)
        if (start := passage.find(quote)) >= 0
    )
