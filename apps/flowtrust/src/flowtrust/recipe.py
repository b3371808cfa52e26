"""Every setting that changes what is extracted from an example."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from enum import Flag, auto
from pathlib import Path
from typing import Literal

from relevance_shapley import DEFAULT_BUDGET

from flowtrust.errors import FlowtrustError
from flowtrust.text.templates import OWN_NEW_TOKENS, REMIND_AFTER, TEMPLATES, check_template

DEFAULT_MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"
DEFAULT_RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"
ENTAILMENT_MODEL = "cross-encoder/nli-deberta-v3-xsmall"
EMBEDDING_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
# The verifier that was taught whether a short answer to a question follows from the passages.
ANSWER_VERIFIER = Path(__file__).with_name("shipped") / "checkers" / "answers"
PAPER_JUDGE_MODELS = ("Qwen/Qwen2.5-7B-Instruct", "vectara/hallucination_evaluation_model")
DTYPES = ("float32", "bfloat16", "float16")
QUANTISATIONS = ("bitsandbytes-8bit", "bitsandbytes-4bit", "torchao")


@dataclass(frozen=True)
class Recipe:
    """Stored with calibrators and runs, so that neither is mistaken for another's.

    Attributes:
        template: A name, or a prompt of your own with `{context}` and `{question}` in it.
        method, keep: How the flow is traced and stored; see `flow_attrib.trace`.
        budget, strategy: How relevance is explained; see `relevance_shapley.Explainer`.
        pooling: How the paper's layouts combine over an answer's tokens. The paper says the mean;
            its authors' code takes the maximum.
        thorough: Also draw ten samples and cluster them with an entailment model.
        system: A system message for a template of your own. It may hold either of the two places.
        max_new_tokens: The longest answer. With this or your own template, an answer runs to its
            end. Otherwise it stops after one sentence.
        quantisation: How the weights are quantised, if the checkpoint's own are not.
        remind_after: A context of more characters than this is followed by the template's
            reminder, if it has one.
        verifier: A name, a folder, or "auto" to choose by the language. With None, the probes of a
            checker read an answer.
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
    system: str | None = None
    max_new_tokens: int | None = None
    quantisation: str | None = None
    remind_after: int = REMIND_AFTER
    verifier: str | None = None

    def __post_init__(self) -> None:
        check_template(self.template, self.system)
        if (most := self.max_new_tokens) is not None and (type(most) is not int or most < 1):
            raise FlowtrustError(f"max_new_tokens must be a whole number from 1 up, not {most!r}.")
        kinds = {"dtype": DTYPES, "pooling": ("mean", "max"), "quantisation": QUANTISATIONS}
        for name, choices in kinds.items():
            value = getattr(self, name)
            if value not in choices and (name, value) != ("quantisation", None):
                raise FlowtrustError(
                    f"There is no {name} '{value}'; choose from {', '.join(choices)}."
                )

    @property
    def whole_answers(self) -> bool:
        return self.max_new_tokens is not None or self.template not in TEMPLATES

    @property
    def answer_room(self) -> int:
        """The most tokens that the model may write."""
        named = TEMPLATES.get(self.template)
        return self.max_new_tokens or (named.max_new_tokens if named else OWN_NEW_TOKENS)

    def reminder_for(self, passages: Iterable[str]) -> str:
        """What follows these passages in the prompt, before the question's own wording."""
        named = TEMPLATES.get(self.template)
        return named.reminder if named and sum(map(len, passages)) > self.remind_after else ""


class Detail(Flag):
    """What to extract beside the answer, its evidence, and the signals that cost little."""

    NONE = 0
    LAYOUTS = auto()  # the paper's flow features, which need every row of the prompt's matrices
    SAMPLES = auto()  # if the recipe is thorough
    REASONS = auto()  # the rivals, the support, and what moved the confidence
    VIEW = auto()  # what the report draws
    FLOW_BY_DEPTH = auto()  # the read-out "flow", which only the ablation reads
    CHECK = auto()  # a supplied answer, statement by statement, with no trace
    DISPUTES = auto()  # whether the passages disagree, for which each is asked alone
    VERIFIER = auto()  # its score for the answer
    CONSULTED = DISPUTES | VERIFIER  # either needs the verifier of short answers
    USUAL = LAYOUTS | SAMPLES | REASONS | CONSULTED


def answer_verifier() -> str:
    """The folder of the verifier that reads a model's own answers."""
    return os.environ.get("FLOWTRUST_ANSWER_VERIFIER") or str(ANSWER_VERIFIER)


def canonical(name: str) -> str:
    """A model's name as recipes record it: a folder by its full path, however it was spelt."""
    return str(Path(name).resolve()) if name and Path(name).is_dir() else name
