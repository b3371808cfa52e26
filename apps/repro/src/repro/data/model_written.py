"""A small model-written sample in SQuAD's style, for when no data set can be reached.

Its places and people are invented, so a model can only answer from the passage.
"""

import json
from collections.abc import Iterator
from importlib.resources import files

from flowtrust import Example

from repro.data.question import Mark, Question


def read() -> Iterator[Question]:
    for article in json.loads(files("repro.data").joinpath("model_written.json").read_bytes()):
        title, passage = article["title"], article["passage"]
        for number, (question, answers) in enumerate(article["questions"].items(), 1):
            key = f"sample:{title}-{number}"
            example = Example(question, (passage,), key, answers=tuple(answers), group=title)
            marks = (Mark(0, passage.index(a), passage.index(a) + len(a)) for a in answers)
            yield Question(example, "sample", tuple(marks))
