"""SQuAD 2.0 (Rajpurkar, Jia and Liang 2018; CC BY-SA 4.0)."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from flowtrust import Example

from repro.data.question import Mark, Question
from repro.data.source import Item, file_rows, find_files, hub_rows


def read(data_dir: Path | None, training: bool = False) -> Iterator[Question]:
    if data_dir is None:
        split = "train" if training else "validation"
        return map(_question, hub_rows("rajpurkar/squad_v2", None, split))
    names = ["train-v2.0.json"] if training else ["dev-v2.0.json", "squad2-dev.json"]
    return read_file(find_files(data_dir, *names)[0], "squad")


def read_file(path: Path, dataset: str) -> Iterator[Question]:
    return (_question(row, dataset) for row in _hub_layout(file_rows(path, field="data")))


def _hub_layout(articles: Iterable[Item]) -> Iterator[Item]:
    for article in articles:
        for paragraph in article["paragraphs"]:
            for row in paragraph["qas"]:
                answers = {
                    key: [a[key] for a in row["answers"]] for key in ("text", "answer_start")
                }
                place = {"title": article["title"], "context": paragraph["context"]}
                yield row | place | {"answers": answers}


def _question(row: Item, dataset: str = "squad") -> Question:
    spans = list(zip(row["answers"]["text"], row["answers"]["answer_start"], strict=True))
    # A few questions list a stray "." among their answers.
    spans = [(text, start) for text, start in spans if text != "."] or spans
    example = Example(
        question=row["question"].strip(),
        passages=(row["context"],),
        id=f"{dataset}:{row['id']}",
        answers=tuple(dict.fromkeys(text for text, _ in spans)),
        group=row["title"],
    )
    marks = dict.fromkeys(Mark(0, start, start + len(text)) for text, start in spans)
    return Question(example, dataset, tuple(marks))
