"""What is kept of a checked answer: all that a checker needs. It needs no torch."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol, Self

from flowtrust.checking.signals import Signals
from flowtrust.text.statements import Kind, Statement
from flowtrust.verdict import Citation, Doubt, Evidence

# Part of a stored row's key. Raise it whenever the same example would give another record;
# `tests/runs/test_versions.py` fails until you do.
CHECK_VERSION = 5


@dataclass(frozen=True)
class Reading:
    """What was found of one statement, before any calibration.

    Attributes:
        odds: The log-odds that it is supported.
        contradicted, doubtful: If it is not, whether a source says otherwise, and which words.
        evidence: Its sources, best first.
        instead: What its best source has in place of the doubtful words.
        citations: `supports` says whether the cited passage would, if the statement is supported.
        dispute: What another passage says against it.
    """

    odds: float
    contradicted: bool = False
    doubtful: tuple[Doubt, ...] = ()
    evidence: tuple[Evidence, ...] = ()
    instead: Evidence | None = None
    citations: tuple[Citation, ...] = ()
    dispute: Evidence | None = None
    features: Mapping[str, float] = field(default_factory=dict)

    @classmethod
    def from_stored(cls, row: Mapping[str, Any]) -> Self:
        kinds = {"doubtful": Doubt, "evidence": Evidence, "citations": Citation}
        several = {name: tuple(kind(**x) for x in row[name]) for name, kind in kinds.items()}
        single = {name: row[name] and Evidence(**row[name]) for name in ("instead", "dispute")}
        return cls(**{**row, **several, **single})


@dataclass(frozen=True, eq=False)
class Claim:
    """A statement of the answer.

    Attributes:
        short: Whether it is a few words that open the answer, and so must answer the question.
        citations: Its marks, with the passages that they name.
        reading: The verifier's, unless it claims nothing.
        signals: What probes read in its place: one for each part of the passages.
    """

    start: int
    end: int
    text: str
    kind: Kind
    short: bool
    citations: tuple[Citation, ...]
    reading: Reading | None = None
    signals: tuple[Signals, ...] = ()

    @classmethod
    def from_stored(cls, row: Mapping[str, Any]) -> Self:
        parts = {
            "citations": tuple(Citation(**one) for one in row["citations"]),
            "reading": row.get("reading") and Reading.from_stored(row["reading"]),
            "signals": tuple(map(Signals.from_stored, row["signals"])),
        }
        return cls(**{**row, **parts})


@dataclass(frozen=True, eq=False)
class Check:
    """An answer's statements.

    Attributes:
        answerable: The verifier's log-odds that the passages answer the question, if it was asked.
        asked: For probes, the question's own signals against each part, if they were needed.
        turns_left_out: How many of the history's first turns did not fit in the reader's window.
    """

    claims: tuple[Claim, ...]
    cut_off: bool
    answerable: float | None = None
    asked: tuple[Signals, ...] = ()
    turns_left_out: int = 0

    @classmethod
    def from_stored(cls, row: Mapping[str, Any]) -> Self:
        claims = tuple(map(Claim.from_stored, row["claims"]))
        return cls(
            **{**row, "claims": claims, "asked": tuple(map(Signals.from_stored, row["asked"]))}
        )


class Checking(Protocol):
    """One answer that is being read, whole or as it arrives."""

    def read(self, said: Sequence[Statement]) -> list[Claim]:
        """The next statements."""
        ...

    def finish(self, answer: str, ask: bool = False) -> Check:
        """With `ask`, it may also read whether the passages answer the question at all."""
        ...
