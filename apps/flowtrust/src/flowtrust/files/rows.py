"""One input row and one output row, as `score` and the service both read and write them."""

import json
from itertools import zip_longest
from typing import Any

from flowtrust.errors import FlowtrustError
from flowtrust.example import Example, usable_id
from flowtrust.files import formats
from flowtrust.files.columns import Columns
from flowtrust.verdict import Verdict


def parse_json(content: bytes) -> Any:
    """Read a document by the rules for a JSON file."""
    try:
        return formats.loads(content.decode("utf-8-sig", "surrogateescape"))
    except json.JSONDecodeError as error:
        raise formats.invalid_json(error) from None


def example_of(row: object) -> Example | FlowtrustError:
    """An example from a JSON object with any of the names that a file may use."""
    fields: dict[str, Any] = {}
    try:
        fields = formats.object_fields(row, Columns({}))
        return Example.from_row(fields)
    except FlowtrustError as error:
        return error.about(usable_id(fields))


def input_row(example: Example) -> dict[str, Any]:
    """The row that is read as this example."""
    spans = example.unsupported
    named = zip_longest(example.passages, example.passage_ids, example.titles)
    row = {
        "id": example.id,
        "question": example.question,
        "context": [{"text": text, "id": own, "title": title} for text, own, title in named],
        "history": [{"role": role, "content": content} for role, content in example.history],
        "answer": example.answer,
        "answers": example.answers,
        "correct": example.correct,
        "unsupported": spans and [{"start": start, "end": end} for start, end in spans],
        "group": example.group,
        "use": example.use,
    }
    return {name: value for name, value in row.items() if value is not None}


def output_row(example: Example, verdict: Verdict, correct: bool | None) -> dict[str, Any]:
    known = {
        "correct": correct,
        "group": example.group,
        "use": example.use,
        "generated": example.answer is None or None,
        "judged": (correct is not None and example.label is None) or None,
    }
    given = {name: value for name, value in known.items() if value is not None}
    return {"id": example.id, **verdict.to_dict(), **given}
