"""RAMDocs, whose documents disagree (Wang, Prasad, Stengel-Eskin and Bansal 2025; MIT)."""

from collections.abc import Iterator
from pathlib import Path

from flowtrust import Example

from repro.data.question import Mark, Question, digest
from repro.data.source import Item, file_rows, find_files, hub_rows


def read(data_dir: Path | None) -> Iterator[Question]:
    if data_dir is None:
        return map(_question, hub_rows("HanNight/RAMDocs", None, "test"))
    return map(_question, file_rows(find_files(data_dir, "RAMDocs_test.jsonl", "ramdocs.jsonl")[0]))


def _question(row: Item) -> Question:
    documents = row["documents"]
    key = f"ramdocs:{digest(row['question'])}"
    passages = tuple(document["text"] for document in documents)
    types = tuple(document["type"] for document in documents)
    answers = tuple(dict.fromkeys(row["gold_answers"]))
    return Question(
        Example(row["question"].strip(), passages, key, answers=answers, group=key),
        "ramdocs",
        marks=tuple(Mark(i, 0, len(t)) for i, t in enumerate(passages) if types[i] == "correct"),
        passage_types=types,
        passage_answers=tuple(None if d["type"] == "noise" else d["answer"] for d in documents),
        wrong_answers=tuple(dict.fromkeys(row["wrong_answers"])),
    )
