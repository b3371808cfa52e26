"""What is kept of a supplied answer's reading: all that a checker needs. It needs no torch."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from jaxtyping import Float

from flowtrust.text.statements import Kind
from flowtrust.verdict import Citation, Evidence

# Part of a stored row's key. Raise it whenever the same example would give other signals;
# `tests/signals/test_versions.py` fails until you do. A stored checker reads features by name.
CHECK_VERSION = 1


@dataclass(frozen=True, eq=False)
class Signals:
    """One statement against one part of the passages.

    Attributes:
        features, states: The statement's scalars, and the models' states, by name.
        words: The spans in the answer of its words that can carry a fact.
        word_features, word_states: The same for each of those words.
        evidence: Its sources, best first.
        counterparts: For each word, what the source has in its place, if that differs.
        citations: `supports` says whether the cited passage would, if the statement is supported.
        dispute: What another passage says against it.
    """

    features: Mapping[str, float]
    states: Mapping[str, Float[np.ndarray, " k"]]
    words: tuple[tuple[int, int], ...]
    word_features: Mapping[str, Float[np.ndarray, " word"]]
    word_states: Mapping[str, Float[np.ndarray, "word k"]]
    evidence: tuple[Evidence, ...]
    counterparts: tuple[Evidence | None, ...]
    citations: tuple[Citation, ...] = ()
    dispute: Evidence | None = None

    @classmethod
    def from_stored(cls, row: Mapping[str, Any]) -> Self:
        def spans(name: str) -> tuple[Any, ...]:
            return tuple(one and Evidence(**one) for one in row[name])

        return cls(
            row["features"],
            row["states"],
            tuple(map(tuple, row["words"])),
            row["word_features"],
            row["word_states"],
            spans("evidence"),
            spans("counterparts"),
            tuple(Citation(**one) for one in row["citations"]),
            row["dispute"] and Evidence(**row["dispute"]),
        )


@dataclass(frozen=True, eq=False)
class Claim:
    """A statement of the answer. Only one of the kind "claim" has signals: one for each part.

    Attributes:
        short: Whether it is a few words that open the answer, and so must answer the question.
        citations: Its marks, with the passages that they name.
    """

    start: int
    end: int
    text: str
    kind: Kind
    short: bool
    citations: tuple[Citation, ...]
    signals: tuple[Signals, ...]

    @classmethod
    def from_stored(cls, row: Mapping[str, Any]) -> Self:
        citations = tuple(Citation(**one) for one in row["citations"])
        signals = tuple(map(Signals.from_stored, row["signals"]))
        return cls(**{**row, "citations": citations, "signals": signals})


@dataclass(frozen=True, eq=False)
class Check:
    """A supplied answer's statements.

    Attributes:
        asked: The question's own signals against each part, if they were needed.
        turns_left_out: How many of the history's first turns did not fit.
    """

    claims: tuple[Claim, ...]
    asked: tuple[Signals, ...]
    cut_off: bool
    turns_left_out: int

    @classmethod
    def from_stored(cls, row: Mapping[str, Any]) -> Self:
        claims, asked = (
            map(Claim.from_stored, row["claims"]),
            map(Signals.from_stored, row["asked"]),
        )
        return cls(tuple(claims), tuple(asked), row["cut_off"], row["turns_left_out"])
