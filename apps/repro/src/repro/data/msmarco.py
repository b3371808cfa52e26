"""MS MARCO question answering, v2.1 and v1.1 (Bajaj et al. 2016; non-commercial research use)."""

import gzip
import json
from collections.abc import Iterable, Iterator
from pathlib import Path

from flowtrust import Example

from repro.data.question import Mark, Question
from repro.data.source import DataUnavailableError, Item, file_rows, find_files, hub_rows

_VERSIONS = ("v2.1", "v1.1")
_FILES = ("dev_v2.1.json", "msmarco-v2.1.jsonl", "dev_v1.1.json", "msmarco-v1.1.jsonl")
_NO_ANSWER = "No Answer Present."


def read(data_dir: Path | None, *, full: bool) -> Iterator[Question]:
    """Give each question all its passages if `full`; otherwise the selected one, or the first."""
    seen = set()  # a query that is in both versions must not fall on both sides of a split
    for version, rows in _sources(data_dir):
        for row in rows:
            if row["query"] not in seen:
                seen.add(row["query"])
                yield _question(row, version, full)


def _sources(data_dir: Path | None) -> Iterator[tuple[str, Iterable[Item]]]:
    if data_dir is None:
        for version in _VERSIONS:
            yield version, hub_rows("microsoft/ms_marco", version, "validation")
        return
    for path in find_files(data_dir, *_FILES):
        rows = _transposed(path) if path.name.startswith("dev_v2.1") else file_rows(path)
        yield next(version for version in _VERSIONS if version in path.name), rows


def _transposed(path: Path) -> Iterator[Item]:
    """Read the publisher's v2.1 file, `{column: {row: value}}`, which `datasets` can't."""
    try:
        with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
            columns = json.load(file)
    except (OSError, EOFError, ValueError) as error:
        raise DataUnavailableError(f"Can't read {path} as JSON; download it again.") from error
    return ({name: column[row] for name, column in columns.items()} for row in columns["query"])


def _question(row: Item, version: str, full: bool) -> Question:
    found = row["passages"]
    if isinstance(found, dict):  # the hub has a list per field; the publisher, a record per passage
        passages = list(zip(found["passage_text"], found["is_selected"], strict=True))
    else:
        passages = [(passage["passage_text"], passage["is_selected"]) for passage in found]
    if not full:
        passages = [max(passages, key=lambda passage: passage[1])]

    name = "msmarco-full" if full else "msmarco"
    key = f"{name}:{version}-{row['query_id']}"
    answers = tuple(a for a in dict.fromkeys(row["answers"]) if a.strip() not in ("", _NO_ANSWER))
    texts = tuple(text for text, _ in passages)
    marks = (Mark(i, 0, len(text)) for i, (text, selected) in enumerate(passages) if selected)
    example = Example(row["query"].strip(), texts, key, answers=answers, group=key)
    return Question(example, name, tuple(marks))
