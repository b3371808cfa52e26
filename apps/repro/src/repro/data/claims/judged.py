"""An answer, its passages, and a label that says whether they support it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from repro.data.question import Mark
from repro.data.splits import split_of

Side = Literal["train", "development", "test"]
FaultKind = Literal["conflict", "baseless", "unknown"]


@dataclass(frozen=True)
class Fault:
    """The unsupported characters `answer[start:end]`."""

    start: int
    end: int
    kind: FaultKind


@dataclass(frozen=True)
class Judged:
    """A labelled answer.

    Attributes:
        group: Rows that share source text share a group, even across data sets.
        writer: The model that wrote the answer, or "rule".
        question: None for a summary or a bare statement.
        faults: Empty if the answer is correct; None if it is wrong but the place is unknown.
        sentences: The publisher's own (start, end, is it unsupported?); None means undecided.
        history: Earlier turns, as (role, content).
        kind: The kind of edit or row, for rows made by rule.
        peers: Other detectors' "label" (1 for unsupported) and "score" (high for unsupported),
            as far as they are known.
        no_claim: The spans of the answer that claim nothing; None if they are not marked.
        evidence: For the statement that starts at an offset, the passages' words that decide it.
    """

    id: str
    dataset: str
    split: Side
    group: str
    writer: str
    question: str | None
    passages: tuple[str, ...]
    answer: str
    correct: bool
    faults: tuple[Fault, ...] | None
    sentences: tuple[tuple[int, int, bool | None], ...] = ()
    history: tuple[tuple[str, str], ...] = ()
    kind: str = ""
    peers: Mapping[str, Mapping[str, float]] = field(default_factory=dict, hash=False)
    no_claim: tuple[tuple[int, int], ...] | None = None
    evidence: Mapping[int, tuple[Mark, ...]] = field(default_factory=dict, hash=False)


def side_of(group: str) -> Side:
    """The test fold is for testing, and the other four are for training."""
    return "test" if split_of(group) == "test" else "train"
