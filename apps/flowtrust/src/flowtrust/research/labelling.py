"""The judges, which label the model's own answers against gold ones."""

from flowtrust.labels.judgement import Judge, Judgement
from flowtrust.labels.judges import judge_identity, load_judge
from flowtrust.models.entailment import Entailment
from flowtrust.recipe import ENTAILMENT_MODEL, PAPER_JUDGE_MODELS

__all__ = [
    "ENTAILMENT_MODEL",
    "PAPER_JUDGE_MODELS",
    "Entailment",
    "Judge",
    "Judgement",
    "judge_identity",
    "load_judge",
]
