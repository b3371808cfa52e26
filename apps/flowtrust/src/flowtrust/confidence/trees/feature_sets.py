"""The choices of what a calibrator reads."""

from collections.abc import Iterable
from dataclasses import dataclass

from flowtrust.errors import FlowtrustError


@dataclass(frozen=True)
class FeatureSet:
    """Groups of scalar features, and read-outs that each get a layer ensemble.

    With `joint`, one more probe reads all of them together.
    """

    groups: tuple[str, ...]
    probes: tuple[str, ...] = ()
    answerability: bool = True
    joint: bool = False

    def select(self, names: Iterable[str]) -> tuple[str, ...]:
        return tuple(name for name in names if name.partition("_")[0] in self.groups)


FROM_LAYOUTS = FeatureSet(("simulatability", "concentration"))
FROM_VERIFIER = FeatureSet(("verifier",))
_PAPER = (*FROM_LAYOUTS.groups, "relevance")
_PROBES = ("heads", "answer", "question")
# The last two are there only in a thorough record.
_SCALARS = (
    *_PAPER,
    "probability",
    "question",
    "grounding",
    "wording",
    "rivals",
    *FROM_VERIFIER.groups,
    "regular",
    "semantic",
)

FEATURE_SETS = {
    "default": FeatureSet(_SCALARS, _PROBES, joint=True),
    "brief": FeatureSet(_SCALARS[len(FROM_LAYOUTS.groups) :], _PROBES, joint=True),
    "paper": FeatureSet(_PAPER, answerability=False),
    "portable": FeatureSet(_SCALARS),
}


def feature_set_named(name: str) -> FeatureSet:
    if name not in FEATURE_SETS:
        raise FlowtrustError(
            f"There is no feature set '{name}'; choose from {', '.join(FEATURE_SETS)}."
        )
    return FEATURE_SETS[name]
