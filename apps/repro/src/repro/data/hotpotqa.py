"""HotpotQA's distractor setting (Yang et al. 2018; CC BY-SA 4.0)."""

import re
from collections.abc import Iterator
from pathlib import Path

from flowtrust import Example

from repro.data.question import Mark, Question, digest
from repro.data.source import Item, file_rows, find_files, hub_rows


def read(data_dir: Path | None, *, full: bool, training: bool = False) -> Iterator[Question]:
    """Give each question all ten paragraphs if `full`, and otherwise the two that support it."""
    if data_dir is None:
        split = "train" if training else "validation"
        rows = map(_publisher_layout, hub_rows("hotpotqa/hotpot_qa", "distractor", split))
        return (_question(row, full) for row in rows)
    dev = ["hotpot_dev_distractor_v1.json", "hotpotqa-dev.json"]
    path = find_files(data_dir, *(["hotpot_train_v1.1.json"] if training else dev))[0]
    return (_question(row, full) for row in file_rows(path))


def _publisher_layout(row: Item) -> Item:
    context, facts = row["context"], row["supporting_facts"]
    return row | {
        "_id": row["id"],
        "context": list(zip(context["title"], context["sentences"], strict=True)),
        "supporting_facts": list(zip(facts["title"], facts["sent_id"], strict=True)),
    }


def _question(row: Item, full: bool) -> Question:
    facts = {(str(title), index) for title, index in row["supporting_facts"]}
    supporting = {title for title, _ in facts}
    paragraphs = [(str(t), text) for t, text in row["context"] if full or str(t) in supporting]
    marks = []
    for passage, (title, sentences) in enumerate(paragraphs):
        end = 0
        for index, sentence in enumerate(sentences):
            end += len(sentence)
            if (title, index) in facts:
                marks.append(Mark(passage, end - len(sentence.lstrip()), end))

    name = "hotpotqa-full" if full else "hotpotqa"
    # Some copies of the data set hold placeholders where the publisher's id was lost.
    official = re.fullmatch("[0-9a-f]{24}", row.get("_id") or "")
    key = f"{name}:{official[0] if official else digest(row['question'])}"
    passages = tuple("".join(sentences) for _, sentences in paragraphs)
    example = Example(row["question"].strip(), passages, key, answers=(row["answer"],), group=key)
    return Question(example, name, tuple(marks))
