"""Published sets that are kept in Flowtrust's own row layout, in the folder `claims`.

SummEdits: Laban et al. 2023; Apache-2.0. ExpertQA: Malaviya et al. 2024; MIT. WiCE: Kamoi et al.
2023; labels ODC-BY. LFQA-Verification: Chen et al. 2023; no licence stated. FaithBench: Bao et al.
2024; CC BY-NC-SA 4.0.
"""

from collections.abc import Iterator
from pathlib import Path

from repro.data.claims.judged import Fault, Judged, Side, side_of
from repro.data.claims.lines import read_lines
from repro.data.claims.word_diff import changed_words
from repro.data.source import Item

FILES = {
    "summedits": "summedits.jsonl",
    "expertqa": "expertqa.jsonl",
    "wice": "wice.jsonl",
    "lfqa": "lfqa-verification.jsonl",
    "faithbench": "faithbench.jsonl",
}


def read(data_dir: Path, name: str) -> Iterator[Judged]:
    """Read one set. Rows with the same passages are adjacent."""
    by_passages: dict[tuple[str, ...], list[Item]] = {}
    for row in read_lines(data_dir / "claims", FILES[name]):
        by_passages.setdefault(tuple(row["context"]), []).append(row)
    for passages, rows in by_passages.items():
        for row in rows:
            group = f"{name}:{row['group']}"
            yield Judged(
                id=f"{name}:{row['id']}",
                dataset=name,
                split=_side(name, row, group),
                group=group,
                writer=row["model"],
                question=row.get("question") or None,
                passages=passages,
                answer=row["answer"],
                correct=row["correct"],
                faults=_faults(row),
                sentences=tuple(
                    (s["start"], s["end"], None if s["label"] is None else bool(s["label"]))
                    for s in row.get("sentences", ())
                ),
                peers={
                    peer: _peer(run["supported"])
                    for peer, run in row.get("peers", {}).items()
                    if run["supported"] is not None
                },
            )


def _side(name: str, row: Item, group: str) -> Side:
    if name == "summedits":
        return "train" if row["split"] == "evaluation" else "test"
    return "test" if name in ("lfqa", "faithbench") else side_of(group)


def _faults(row: Item) -> tuple[Fault, ...] | None:
    if row["correct"]:
        return ()
    if "original" in row:
        return changed_words(row["original"], row["answer"]) or None
    return tuple(Fault(s["start"], s["end"], "unknown") for s in row.get("unsupported", ())) or None


def _peer(supported: float) -> dict[str, float]:
    """A whole number is a bare verdict, and a float is the probability of support."""
    label = {"label": float(supported < 0.5)}
    return label if isinstance(supported, int) else label | {"score": 1 - supported}
