"""Every setting that changes what is extracted from an example."""

from dataclasses import dataclass
from enum import Flag, auto
from pathlib import Path
from typing import Literal

from relevance_shapley import DEFAULT_BUDGET

from flowtrust.errors import FlowtrustError
from flowtrust.text.templates import template_named

DEFAULT_MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"
DEFAULT_RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"
ENTAILMENT_MODEL = "cross-encoder/nli-deberta-v3-xsmall"
PAPER_JUDGE_MODELS = ("Qwen/Qwen2.5-7B-Instruct", "vectara/hallucination_evaluation_model")
DTYPES = ("float32", "bfloat16", "float16")


@dataclass(frozen=True)
class Recipe:
    """Stored with calibrators and runs, so that neither is mistaken for another's.

    Attributes:
        method, keep: How the flow is traced and stored; see `flow_attrib.trace`.
        budget, strategy: How relevance is explained; see `relevance_shapley.Explainer`.
        pooling: How the paper's layouts combine over an answer's tokens. The paper says the mean;
            its authors' code takes the maximum.
        thorough: Also draw ten samples and cluster them with an entailment model.
    """

    model: str = DEFAULT_MODEL
    template: str = "example"
    reranker: str = DEFAULT_RERANKER
    dtype: str = "float32"
    method: str = "auto"
    keep: int | None = None
    budget: int = DEFAULT_BUDGET
    strategy: str = "focused"
    pooling: Literal["mean", "max"] = "mean"
    thorough: bool = False

    def __post_init__(self) -> None:
        template_named(self.template)
        for name, choices in (("dtype", DTYPES), ("pooling", ("mean", "max"))):
            if (value := getattr(self, name)) not in choices:
                raise FlowtrustError(
                    f"There is no {name} '{value}'; choose from {', '.join(choices)}."
                )


class Detail(Flag):
    """What to extract beside the answer, its evidence, and the signals that cost little."""

    NONE = 0
    LAYOUTS = auto()  # the paper's flow features, which need every row of the prompt's matrices
    SAMPLES = auto()  # if the recipe is thorough
    REASONS = auto()  # the rivals, the support, and what moved the confidence
    VIEW = auto()  # what the report draws
    FLOW_BY_DEPTH = auto()  # the read-out "flow", which only the ablation reads
    CHECK = auto()  # a supplied answer, statement by statement; traced too only for REASONS
    USUAL = LAYOUTS | SAMPLES | REASONS


def canonical(name: str) -> str:
    """A model's name as recipes record it: a folder by its full path, however it was spelt."""
    return str(Path(name).resolve()) if name and Path(name).is_dir() else name
