"""Which rows to label: a random sample to certify on, and the most doubtful to learn from."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, TypeAlias

from flowtrust.example import Example
from flowtrust.files.scored import Scored

Use: TypeAlias = Literal["certify", "learn"]
LEARN_ONE_IN = 3


@dataclass(frozen=True)
class Candidate:
    example: Example
    scored: Scored

    @cached_property
    def key(self) -> str:
        return key_of(self.example)

    @property
    def use(self) -> Use:
        """Whole groups are dealt to one use by a hash, before any score is looked at.

        So picking the doubtful rows takes none from the random sample, no document is on both
        sides, and a group keeps its side when the log grows.
        """
        return "certify" if int(_digest(self.example.origin), 16) % LEARN_ONE_IN else "learn"


def queues(candidates: Iterable[Candidate]) -> dict[Use, list[Candidate]]:
    """The rows of each use, in the order to label them. Keys are hashes, so theirs is random."""
    shuffled = [one for _, one in sorted({one.key: one for one in candidates}.items())]
    to_learn = (one for one in shuffled if one.use == "learn")
    return {
        "certify": [one for one in shuffled if one.use == "certify"],
        "learn": sorted(to_learn, key=lambda one: abs(one.scored.confidence - 0.5)),
    }


def key_of(example: Example) -> str:
    return _digest(
        json.dumps([str(example.id), example.question, example.passages, example.answer])
    )


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
