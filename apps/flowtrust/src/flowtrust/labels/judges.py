"""The judges by name."""

from typing import Any

from flowtrust.errors import FlowtrustError
from flowtrust.labels.judgement import Judge
from flowtrust.labels.matching import EntailmentJudge, MatchJudge
from flowtrust.models.packing import packs_weights
from flowtrust.models.revisions import revision
from flowtrust.recipe import ENTAILMENT_MODEL, PAPER_JUDGE_MODELS

# Part of the key of stored labels. Raise it whenever a judge would give another label or score;
# `tests/labels/test_versions.py` fails until you do.
JUDGE_VERSION = 3
_MODELS = {"match": (), "entailment": (ENTAILMENT_MODEL,), "paper": PAPER_JUDGE_MODELS}


def load_judge(name: str = "entailment", device: str = "cpu") -> Judge:
    """Return the judge "match", "entailment" or "paper"."""
    if name == "match":
        return MatchJudge()
    if name == "entailment":
        return EntailmentJudge(device=device)
    if name == "paper":
        from flowtrust.labels.paper import PaperJudge

        return PaperJudge.from_pretrained(device=device)
    raise FlowtrustError(f"There is no judge '{name}'; choose from {', '.join(_MODELS)}.")


def judge_identity(name: str) -> dict[str, Any]:
    """All that a judge's labels depend on, for the key of a cache."""
    revisions = [revision(model) for model in _MODELS.get(name, ())]
    return {
        "judge": name,
        "version": JUDGE_VERSION,
        "revisions": revisions,
        "packed": packs_weights(),
    }
