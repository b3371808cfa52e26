"""How many questions of each data set a profile takes."""

from collections.abc import Sequence

from repro.data import Question, sample

PROFILES = {
    "quick": {"squad": 300},
    "cpu": {"squad": 1890, "msmarco": 140, "hotpotqa": 70},
}
# The cpu profile also takes these: a second model's questions, SQuAD test questions that get ten
# samples each, and RAMDocs test questions.
SECOND_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
SECOND_PROFILE = {"squad": 450, "msmarco": 35, "hotpotqa": 15}
SAMPLED = 32
RAMDOCS = 16
# Questions on one passage share most of their cost.
_PER_PASSAGE = 8


def draw(questions: Sequence[Question], count: int) -> list[Question]:
    """The same order for every profile, so that a longer run reuses a shorter one's rows."""
    return sample(questions, count, per_passage=_PER_PASSAGE)
