"""The front door: a question and a context in, the relevance layout out."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Self

from relevance_shapley.explanation import Explanation
from relevance_shapley.focused import focused
from relevance_shapley.phrases import phrase_spans
from relevance_shapley.reading import Reading, Reranker
from relevance_shapley.surrogate import Attribution
from relevance_shapley.whole import whole

DEFAULT_BUDGET = 32
PAPER_BUDGET = 500

_STRATEGIES: dict[str, Callable[[Reading, int], Attribution]] = {
    "focused": focused,
    "paper": partial(whole, estimator="owen", masked=True),
    "captum": partial(whole, estimator="captum", masked=False),
}


@dataclass(frozen=True)
class Explainer:
    """Shares a reranker's score among the words of the context.

    Attributes:
        reranker: the model.
        budget: reranker calls for one context. The empty context, each window and each sentence
            are always scored. Where that takes over half the budget, the words still get half,
            so a long context goes over it.
        strategy: "focused" reads parts of the sentences that matter. "paper" (hierarchical, with
            masked tokens) and "captum" (flat permutations) read the whole context in every call.
    """

    reranker: Reranker
    budget: int = DEFAULT_BUDGET
    strategy: str = "focused"

    def __post_init__(self) -> None:
        if self.budget < 2:
            raise ValueError(f"budget must be at least 2, got {self.budget}")
        if self.strategy not in _STRATEGIES:
            names = ", ".join(_STRATEGIES)
            raise ValueError(f"strategy must be one of {names}, got {self.strategy!r}")

    @classmethod
    def from_pretrained(
        cls,
        name: str = "cross-encoder/ms-marco-MiniLM-L6-v2",
        *,
        device: str = "cpu",
        dtype: str = "float32",
        budget: int = DEFAULT_BUDGET,
        strategy: str = "focused",
        local_files_only: bool = False,
    ) -> Self:
        """Load a cross-encoder, or a causal yes/no model, from the hub or a folder."""
        from relevance_shapley.rerankers import load_reranker  # torch takes seconds to import

        return cls(load_reranker(name, device, dtype, local_files_only), budget, strategy)

    @property
    def name(self) -> str:
        """The reranker's name."""
        return self.reranker.name

    def explain(self, question: str, context: str) -> Explanation:
        """Score `context` for `question`, and value its words. One machine repeats its result."""
        for field, text in (("question", question), ("context", context)):
            if not isinstance(text, str):
                raise TypeError(f"{field} must be a string, got {type(text).__name__}")
            if not text.strip():
                raise ValueError(f"{field} is empty")
        reading = Reading(self.reranker, question, context)
        calls = max(self.budget - reading.evaluations, self.budget // 2)
        attribution = _STRATEGIES[self.strategy](reading, calls)
        # What no word accounts for is shared equally, which leaves their ranking alone.
        rest = reading.score - reading.baseline - attribution.values.sum()
        return Explanation(
            score=reading.score,
            baseline=reading.baseline,
            spans=reading.words,
            values=attribution.values + rest / len(reading.words),
            phrases=phrase_spans(reading, attribution),
            sentences=reading.sentences,
            sentence_scores=reading.sentence_scores,
            evaluations=reading.evaluations,
        )
