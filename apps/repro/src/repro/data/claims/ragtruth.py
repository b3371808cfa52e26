"""RAGTruth (Niu et al. 2024; MIT): six models' answers, with the spans that people marked."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from repro.data.claims.judged import Fault, Judged
from repro.data.claims.lines import read_lines
from repro.data.source import DataUnavailableError, Item, find_files

TASKS = ("QA", "Summary", "Data2txt")


def read(data_dir: Path, task: str) -> Iterator[Judged]:
    """Read one task's answers. Those to the same source are adjacent."""
    folder = data_dir / "ragtruth"
    sources = [row for row in read_lines(folder, "source_info.jsonl") if row["task_type"] == task]
    answers: dict[str, list[Item]] = {}
    for row in read_lines(folder, "response.jsonl"):
        answers.setdefault(row["source_id"], []).append(row)
    peers = _peers(folder)
    for source in sources:
        question, passages = _source(source["source_info"], task)
        for row in answers.get(source["source_id"], []):
            faults = tuple(sorted(map(_fault, row["labels"]), key=lambda fault: fault.start))
            yield Judged(
                id=f"ragtruth:{row['id']}",
                dataset=f"ragtruth-{task.lower()}",
                split=row["split"],
                group=f"ragtruth:{row['source_id']}",
                writer=row["model"],
                question=question,
                passages=passages,
                answer=row["response"],
                correct=not faults,
                faults=faults,
                peers=peers.get(row["id"], {}),
            )


def _source(info: Item | str, task: str) -> tuple[str | None, tuple[str, ...]]:
    if isinstance(info, str):
        return None, (info.strip(),)
    if task != "QA":
        return None, (json.dumps(info, ensure_ascii=False),)
    parts = re.split(r"(?m)^passage \d+:", info["passages"])
    return info["question"].strip(), tuple(part.strip() for part in parts if part.strip())


def _fault(label: Item) -> Fault:
    kind = label["label_type"]
    if "Conflict" in kind:
        return Fault(label["start"], label["end"], "conflict")
    return Fault(label["start"], label["end"], "baseless" if "Baseless" in kind else "unknown")


def _peers(folder: Path) -> dict[str, dict[str, dict[str, float]]]:
    """Other detectors' results by answer, if the folder has them."""
    try:
        find_files(folder, "peers.jsonl")
    except DataUnavailableError:
        return {}
    return {
        row["id"]: {
            name: {key: float(run[key]) for key in ("label", "score") if run.get(key) is not None}
            for name, run in row.items()
            if isinstance(run, dict)
        }
        for row in read_lines(folder, "peers.jsonl")
    }
