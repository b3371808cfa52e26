"""The labelled answers that the sentence checker is fitted and tested on, with their signals."""

import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from flowtrust import Example, FlowtrustError
from flowtrust.cli import terminal
from flowtrust.research import Check, Detail, Lesson

from repro.data import DataUnavailableError
from repro.data.claims import Judged, load_claims
from repro.data.question import digest
from repro.data.splits import split_of
from repro.study.lab import Lab, failed

TRAINING = ("ragtruth-qa", "ragtruth-summary", "summedits", "edits", "records", "short", "refusals")
# RAGTruth's questions come with three passages. This set is a part of its test, with 10 to 20.
MANY = "ragtruth-qa-many"
_MANY_IN_TRAINING, _MANY_IN_TEST = 16, 5  # one set of passages in so many gets more passages
_WRONG_IN_FULL_SPLIT, _HEAVIEST = 0.31, 3


@dataclass(frozen=True)
class Read:
    """A labelled answer and its signals."""

    row: Judged
    example: Example
    check: Check

    def lesson(self, weight: float = 1) -> Lesson:
        return Lesson(self.example, self.check, self.row.correct, self.row.group, weight)


def rows_of(lab: Lab, name: str, split: str) -> list[Judged]:
    if lab.data is None:
        raise DataUnavailableError("The labelled answers are read from files; name their folder.")
    every = load_claims("ragtruth-qa" if name == MANY else name, lab.data)
    rows = [row for row in every if row.split == split]
    if name == MANY:
        return [_among_more(row, rows) for row in rows if _one_in(_MANY_IN_TEST, row)]
    if split == "train" and name in ("ragtruth-qa", "edits", "short", "refusals"):
        return [_among_more(row, rows) if _one_in(_MANY_IN_TRAINING, row) else row for row in rows]
    return rows


def training_rows(lab: Lab, most: int | None = None) -> list[Judged]:
    """All of them, or about `most`: the same share of each set, by whole groups."""
    rows = [row for name in TRAINING for row in rows_of(lab, name, "train")]
    if most is None:
        return rows
    return [row for row in rows if int(digest(f"share {row.group}"), 16) % len(rows) < most]


def read(lab: Lab, name: str, split: str) -> list[Read]:
    """A set's rows with their signals, which are cached."""
    return read_rows(lab, rows_of(lab, name, split), f"Read {name} ({split})")


def read_rows(
    lab: Lab, rows: Sequence[Judged], title: str, skip_failures: bool = False
) -> list[Read]:
    examples, found = [*map(example_of, rows)], []
    with terminal.progress(title, len(rows)) as advance:
        records = lab.extractor(repeatable=False).extract(examples, Detail.CHECK)
        for row, example, record in zip(rows, examples, records, strict=True):
            if isinstance(record, FlowtrustError):
                failed(record, f"The row {row.id}", skip_failures)
            else:
                assert record.check is not None
                found.append(Read(row, example, record.check))
            advance(1)
    return found


def lessons(lab: Lab) -> tuple[list[Lesson], list[Lesson]]:
    return lessons_of(read_rows(lab, training_rows(lab), "Read the training rows"))


def lessons_of(every: Sequence[Read]) -> tuple[list[Lesson], list[Lesson]]:
    """The training rows to fit on, and those that are held out to certify the thresholds."""
    weights = _weights([one.row for one in every])
    taught = [one.lesson(weight) for one, weight in zip(every, weights, strict=True)]
    sides = [(split_of(one.group) == "validation", one) for one in taught if one.teaches]
    return [one for held, one in sides if not held], [one for held, one in sides if held]


def _weights(rows: Sequence[Judged]) -> list[float]:
    """Each writer of RAGTruth QA gets the full split's share of wrong answers.

    Knowing who wrote an answer then tells nothing about its label.
    """
    counts = Counter((row.dataset, row.writer, row.correct) for row in rows)

    def weight(row: Judged) -> float:
        own, other = (counts[row.dataset, row.writer, row.correct == same] for same in (1, 0))
        share = 1 - _WRONG_IN_FULL_SPLIT if row.correct else _WRONG_IN_FULL_SPLIT
        return min(share * (own + other) / own, _HEAVIEST) if row.dataset == "ragtruth-qa" else 1

    return [*map(weight, rows)]


def example_of(row: Judged) -> Example:
    spans = None if row.faults is None else tuple((one.start, one.end) for one in row.faults)
    return Example(
        row.question or "",
        row.passages,
        f"{row.dataset}:{row.id}",
        row.answer,
        correct=row.correct,
        group=row.group,
        history=row.history,
        unsupported=spans,
    )


def _one_in(count: int, row: Judged) -> bool:
    return int(digest(repr(row.passages)), 16) % count == 0


def _among_more(row: Judged, pool: Sequence[Judged]) -> Judged:
    """Other questions' passages are added. They are taken to support nothing in the answer."""
    draw = random.Random(repr(row.passages))
    others = sorted({text for one in pool if one.group != row.group for text in one.passages})
    added = draw.sample(others, min(len(others), draw.randint(7, 17)))
    return replace(row, passages=(*row.passages, *added))
