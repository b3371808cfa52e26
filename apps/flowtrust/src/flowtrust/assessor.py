"""The front door: a question and its context in, a verdict out."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Self, TypeAlias

from relevance_shapley import Explainer

from flowtrust.confidence.deciding import Decider
from flowtrust.errors import BadRow, FlowtrustError
from flowtrust.example import Example
from flowtrust.models.loading import load_explainer, load_generator
from flowtrust.recipe import DEFAULT_MODEL, Recipe
from flowtrust.report.view import attach, view_from
from flowtrust.signals.extractor import Extractor
from flowtrust.verdict import Verdict

Context: TypeAlias = str | Sequence[str]
Row: TypeAlias = Example | Mapping[str, Any] | tuple[str, Context] | tuple[str, Context, str | None]


class Assessor:
    """Answers questions over passages, and says how far to trust each answer.

    The model is left as it was found. While a call runs, other threads must not use the model
    except through an Assessor. Make a new Assessor after changing the model's weights.

    Args:
        model, tokenizer: A causal language model of a supported family, and its fast tokenizer.
        reranker: A name, a folder or a ready `Explainer`.
        calibrator: A folder from `flowtrust fit`. By default, the one that ships for this model,
            or else the portable one.
        template, method, keep, budget, strategy, pooling: See `Recipe`. These and the reranker
            default to what the calibrator was fitted with.
        thorough: Also sample answers, and compare them with an entailment model, to find rivals.
    """

    def __init__(
        self,
        model: Any,
        tokenizer: Any,
        *,
        reranker: str | Explainer | None = None,
        calibrator: str | Path | None = None,
        template: str | None = None,
        method: str | None = None,
        keep: int | None = None,
        budget: int | None = None,
        strategy: str | None = None,
        pooling: str | None = None,
        thorough: bool = False,
    ) -> None:
        explainer = reranker if isinstance(reranker, Explainer) else None
        self._decider = Decider(
            getattr(model, "name_or_path", "") or type(model).__name__,
            calibrator,
            reranker=explainer.name if explainer else reranker,
            budget=explainer.budget if explainer and budget is None else budget,
            strategy=explainer.strategy if explainer and strategy is None else strategy,
            template=template,
            method=method,
            keep=keep,
            pooling=pooling,
            thorough=thorough,
        )
        recipe = self._decider.recipe
        explainer = explainer or load_explainer(recipe, str(model.device))
        explainer = replace(explainer, budget=recipe.budget, strategy=recipe.strategy)
        self._extractor = Extractor(model, tokenizer, explainer, recipe)
        self._tokenizer = tokenizer

    @classmethod
    def from_pretrained(
        cls,
        model: str | Path = DEFAULT_MODEL,
        *,
        device: str = "auto",
        dtype: str = "float32",
        **options: Any,
    ) -> Self:
        """Load a model from the hub or a folder. `options` are those of the constructor."""
        return cls(*load_generator(Recipe(str(model), dtype=dtype), device), **options)

    def assess(
        self,
        question: str,
        context: Context,
        answer: str | None = None,
        *,
        max_risk: float | None = None,
        confidence_level: float = 0.9,
    ) -> Verdict:
        """Answer from `context`, a text or a list of passages; or judge the `answer` given.

        With `max_risk`, the verdict also says whether to accept the answer: with probability
        `confidence_level`, accepted answers are wrong no more often than that.
        """
        rows = [(question, context, answer)]
        [verdict] = self.assess_many(rows, max_risk=max_risk, confidence_level=confidence_level)
        return verdict

    def assess_many(
        self, rows: Iterable[Row], *, max_risk: float | None = None, confidence_level: float = 0.9
    ) -> Iterator[Verdict]:
        """Stream a verdict for each row, in order, working on a few rows at a time.

        A row is (question, context), (question, context, answer), a mapping with those keys, or an
        `Example`. Neighbours with the same context share its computation. A bad row raises
        FlowtrustError when its turn comes, after the verdicts of the rows before it.
        """
        extractor, decider = self._extractor, self._decider
        for seen in extractor.observe(map(_example, rows)):
            if isinstance(seen, BadRow):
                raise FlowtrustError(seen.error)
            verdict = decider.decide(extractor.summarise(seen), max_risk, confidence_level)
            guarantee = None
            if max_risk is not None and verdict.calibrated:
                guarantee = decider.detector.guarantee(max_risk, confidence_level)
            attach(verdict, view_from(seen, self._tokenizer, guarantee))
            yield verdict

    def forget(self) -> None:
        """Free what was kept of the last context for the next question on it."""
        self._extractor.answerer.tracer.forget()


def _example(row: Row) -> Example | BadRow:
    if isinstance(row, Example):
        return row
    if isinstance(row, tuple | list) and len(row) in (2, 3):
        row = dict(zip(("question", "context", "answer"), row, strict=False))
    try:
        return Example.from_row(row)  # type: ignore[arg-type]
    except FlowtrustError as error:
        return BadRow(None, str(error))
