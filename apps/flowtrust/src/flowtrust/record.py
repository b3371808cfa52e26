"""What is kept of a trace: all that a verdict needs except a calibrator. It needs no torch."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from jaxtyping import Float
from relevance_shapley import Explanation

from flowtrust import migrate
from flowtrust.checking.record import Check
from flowtrust.text.alignment import Spans
from flowtrust.verdict import Evidence, Rival

if TYPE_CHECKING:
    from flowtrust.report.view import View

# Part of a run's key. Raise it whenever the same example and recipe would give another record;
# `tests/runs/test_versions.py` fails until you do. A stored calibrator reads features by name,
# so a name keeps its meaning for good.
RECORD_VERSION = 6


@dataclass(frozen=True, eq=False)
class Layouts:
    """An answer's flow, with one value for each token of the context.

    `tokens` are those tokens' characters in the joined passages.
    """

    tokens: Spans
    order: Float[np.ndarray, " token"]
    contribution: Float[np.ndarray, " token"]
    principal: Float[np.ndarray, " token"]
    # What the answer read in one step, summed over the layers: the source of its evidence.
    read: Float[np.ndarray, " token"]


@dataclass(frozen=True, eq=False)
class Record:
    """One answer's signals. Each of `readouts` is a [layer, k] array for a layer ensemble.

    `layouts` is None unless it was asked for, and `view` is never stored. `weights` has the
    fingerprints of the models that made its features. It is `disputed` if the passages back more
    than one answer. An answer that was only checked has only `check`.
    """

    answer: str
    features: Mapping[str, float]
    readouts: Mapping[str, np.ndarray]
    evidence: tuple[Evidence, ...]
    rivals: tuple[Rival, ...]
    grounded: bool
    layouts: Layouts | None = None
    relevance: Explanation | None = None
    view: "View | None" = None
    check: Check | None = None
    weights: Mapping[str, str] = field(default_factory=dict)
    disputed: bool = False

    @classmethod
    def of_check(cls, answer: str, check: Check) -> Self:
        return cls(answer, {}, {}, (), (), True, check=check)

    @property
    def length(self) -> int:
        """How many tokens a traced answer has."""
        return int(self.features.get("probability_length", 0))

    def to_stored(self) -> dict[str, Any]:
        row = asdict(replace(self, view=None))
        del row["view"]
        return row

    @classmethod
    def from_stored(cls, row: Mapping[str, Any]) -> Self:
        row = migrate.record(row)
        return cls(
            row["answer"],
            row["features"],
            row["readouts"],
            tuple(Evidence(**span) for span in row["evidence"]),
            tuple(Rival(**rival) for rival in row["rivals"]),
            row["grounded"],
            row["layouts"] and Layouts(**row["layouts"]),
            row["relevance"] and Explanation(**row["relevance"]),
            check=row["check"] and Check.from_stored(row["check"]),
            weights=row["weights"],
            disputed=row["disputed"],
        )
