"""What the probes read of a statement. It needs no torch."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from jaxtyping import Float

from flowtrust.verdict import Citation, Evidence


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
