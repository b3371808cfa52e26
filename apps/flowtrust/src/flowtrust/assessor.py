"""The front door: a question and its context in, a verdict out."""

import inspect
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Self, TypeAlias

from relevance_shapley import Explainer

from flowtrust.acting import guarded
from flowtrust.chat import Chat, text_of
from flowtrust.confidence.settings import resolve
from flowtrust.confidence.trees.calibrator import Calibrator
from flowtrust.errors import FlowtrustError, blaming
from flowtrust.example import Example, ExampleLike, as_example
from flowtrust.extractor import Extractor
from flowtrust.models.devices import resolve_device
from flowtrust.models.loading import Models, generator_size
from flowtrust.models.quantising import quantisation_of
from flowtrust.models.revisions import PINNED
from flowtrust.pipeline import Pipeline, risk_of
from flowtrust.recipe import DEFAULT_MODEL, DTYPES, Detail, Recipe
from flowtrust.runs.stream import Stream
from flowtrust.telemetry import traced
from flowtrust.verdict import Verdict

Context: TypeAlias = str | Sequence[Any]


class Assessor:
    """Answers questions over passages, and says how far to trust each answer.

    The model is left as it was found. While a call runs, other threads must not use the model
    except through an Assessor. Make a new Assessor after changing the model's weights.

    Args:
        model, tokenizer: A causal language model of a supported family, and its fast tokenizer.
        verifier: Reads supplied answers: "large", "base", "multilingual" or a folder. By default
            "large" reads English, and "multilingual" the other languages.
        reranker: A name, a folder or a ready `Explainer`.
        calibrator: A folder from `flowtrust fit`. By default, the one that ships for this model,
            or else the portable one.
        template: A name, or your own prompt with `{context}` and `{question}` in it.
        system, max_new_tokens, method, keep, budget, strategy, pooling: See `Recipe`. These, the
            template and the reranker default to what the calibrator was fitted with.
        thorough: Also sample answers, and compare them with an entailment model, to find rivals.
    """

    def __init__(
        self,
        model: Any,
        tokenizer: Any,
        *,
        verifier: str | Path | None = None,
        reranker: str | Explainer | None = None,
        calibrator: str | Path | None = None,
        template: str | None = None,
        method: str | None = None,
        keep: int | None = None,
        budget: int | None = None,
        strategy: str | None = None,
        pooling: str | None = None,
        thorough: bool = False,
        system: str | None = None,
        max_new_tokens: int | None = None,
    ) -> None:
        loaded, recipe, explainer = _resolved(
            model=getattr(model, "name_or_path", "") or type(model).__name__,
            verifier=verifier,
            reranker=reranker,
            calibrator=calibrator,
            template=template,
            method=method,
            keep=keep,
            budget=budget,
            strategy=strategy,
            pooling=pooling,
            thorough=thorough,
            system=system,
            max_new_tokens=max_new_tokens,
            dtype=dtype if (dtype := str(getattr(model, "dtype", ""))[6:]) in DTYPES else None,
        )
        from flow_attrib import device_of

        with blaming("model"):
            recipe = replace(recipe, quantisation=quantisation_of(model))
            self._start(
                loaded, Models(recipe, str(device_of(model)), (model, tokenizer), explainer)
            )
        self._extractor.load()

    def _start(self, calibrator: Calibrator, models: Models) -> None:
        self._extractor = Extractor(models)
        self._pipeline = Pipeline(calibrator, self._extractor)

    @classmethod
    def from_pretrained(
        cls,
        model: str | Path | None = DEFAULT_MODEL,
        *,
        device: str = "auto",
        dtype: str | None = "float32",
        quantisation: str | None = None,
        **options: Any,
    ) -> Self:
        """With a model from the hub or a folder. `options` are those of the constructor.

        Each model loads when it is first needed, so checking supplied answers loads the verifier
        alone. On a CPU, the generator's weights are packed in half precision, which is faster and
        needs less memory.

        A `model` or `dtype` of None is the one that the calibrator was fitted with; on a GPU, any
        other model then keeps its checkpoint's dtype. The device "spread" uses all the GPUs, and
        offloads what they can't hold. `quantisation` is "bitsandbytes-8bit", "bitsandbytes-4bit"
        or "torchao".
        """
        with blaming("bad_input"):
            inspect.signature(cls).bind(None, None, **options)
        loaded, recipe, explainer = _resolved(
            accelerated=resolve_device(device) != "cpu",
            model=model,
            dtype=dtype,
            quantisation=quantisation,
            **options,
        )
        if recipe.model not in PINNED:  # a wrong name is reported now, from its config alone
            generator_size(recipe)
        assessor = cls.__new__(cls)
        assessor._start(loaded, Models(recipe, device, explainer=explainer))
        return assessor

    def load(self, generator: bool = True) -> Self:
        """Download and load the models now, so that no call waits for them.

        Supplied answers need no `generator`, until a graph is asked for. The multilingual
        verifier waits for its first text, unless it was named.
        """
        if generator:
            self._extractor.load(Detail.USUAL)
        self._extractor.load_checker()
        return self

    def assess(
        self,
        question: str | None,
        context: Context,
        answer: str | None = None,
        *,
        history: Sequence[Any] = (),
        max_risk: float | None = None,
        confidence_level: float = 0.9,
        brief: bool = False,
    ) -> Verdict:
        """Answer from `context`, a text or a list of passages; or judge the `answer` given.

        A passage is a string, or a mapping or object with `text`, `page_content` or `content`, and
        perhaps `id` and `title`. `history` holds earlier turns, as {"role", "content"}. A supplied
        answer needs no question, and gets a verdict on each of its sentences.

        With `max_risk`, the verdict also says whether to accept the answer. If it is `certified`,
        then with probability `confidence_level`, accepted answers are wrong at most that often.

        With `brief`, only the confidence, the decision and the evidence are computed.
        """
        rows = [{"question": question, "context": context, "answer": answer, "history": history}]
        [verdict] = self.assess_many(
            rows, max_risk=max_risk, confidence_level=confidence_level, brief=brief
        )
        return verdict

    def assess_chat(
        self,
        messages: Sequence[Any],
        reply: Any,
        *,
        documents: Sequence[Any] | None = None,
        complete: bool = True,
        max_risk: float | None = None,
        confidence_level: float = 0.9,
        brief: bool = False,
    ) -> Verdict:
        """Judge `reply`, a text or a message, by the sources in OpenAI's or LangChain's messages.

        The sources are `documents`, retrieved text and tools' results; empty `documents` mean that
        nothing was retrieved. The decision is to abstain if the sources can't be told from the
        rest, or if the reply is not `complete`, as when it ran out of tokens.
        """
        chat = Chat.of(messages, documents)
        rows = [chat.answered(text_of(reply))]
        [result] = self.assess_each(
            rows, max_risk=max_risk, confidence_level=confidence_level, brief=brief
        )
        if isinstance(result, FlowtrustError):
            raise result
        return traced(chat.amended(result, complete))

    def guard(
        self,
        write: Callable[[str], str],
        question: str | None,
        passages: Context,
        tries: int = 2,
        **options: Any,
    ) -> Verdict:
        """Call `write(feedback)` until its answer passes, and return the last verdict.

        The first feedback is empty. The last answer may have failed too: see `Verdict.passes`.
        `options` are those of `assess`.
        """
        return guarded(write, lambda text: self.assess(question, passages, text, **options), tries)

    def stream(
        self,
        question: str | None,
        context: Context,
        *,
        history: Sequence[Any] = (),
        max_risk: float | None = None,
        confidence_level: float = 0.9,
    ) -> Stream:
        """Read the passages now, and then check an answer as its pieces arrive."""
        row = {"question": question, "context": context, "answer": "", "history": history}
        example, risk = Example.from_row(row), risk_of(max_risk, confidence_level)
        start = partial(self._extractor.checking, hold=True)
        conclude = partial(self._pipeline.verdict, risk=risk, reasons=False)
        with blaming("model"):
            return Stream(example, start, self._pipeline.sentence, conclude)

    def assess_many(
        self,
        rows: Iterable[ExampleLike],
        *,
        max_risk: float | None = None,
        confidence_level: float = 0.9,
        brief: bool = False,
    ) -> Iterator[Verdict]:
        """Stream a verdict for each row, in order, working on a few rows at a time.

        A row is (question, context), (question, context, answer), a mapping with those keys, or an
        `Example`. Neighbours with the same context share its computation. A bad row raises
        FlowtrustError when its turn comes, after the verdicts of the rows before it.
        """
        for result in self.assess_each(
            rows, max_risk=max_risk, confidence_level=confidence_level, brief=brief
        ):
            if isinstance(result, FlowtrustError):
                raise result
            yield traced(result)

    def assess_each(
        self,
        rows: Iterable[ExampleLike],
        *,
        max_risk: float | None = None,
        confidence_level: float = 0.9,
        brief: bool = False,
    ) -> Iterator[Verdict | FlowtrustError]:
        """Like `assess_many`, but a bad row yields its error, and the rows after it go on."""
        with blaming("bad_input"):
            examples = map(as_example, rows)
        detail = self._pipeline.calibrator.detail(brief, Detail.VIEW)
        return self._pipeline.results(examples, max_risk, confidence_level, detail)

    def assess_at(
        self,
        row: ExampleLike,
        max_risks: Iterable[float],
        *,
        confidence_level: float = 0.9,
        brief: bool = False,
    ) -> list[Verdict]:
        """One row's verdict at each of several risks. The models run once."""
        risks = [risk_of(one, confidence_level) for one in max_risks]
        example = as_example(row)
        detail = self._pipeline.calibrator.detail(brief, Detail.VIEW)
        [record] = self._extractor.extract([example], detail)
        if isinstance(record, FlowtrustError):
            raise record
        assert isinstance(example, Example)
        return [self._pipeline.drawable(example, record, risk, detail) for risk in risks]

    def describe(self) -> dict[str, str | None]:
        """The models' names, and the ids that verdicts give for the calibrator and its checker."""
        recipe, calibrator = self._extractor.recipe, self._pipeline.calibrator
        return {
            "model": recipe.model,
            "dtype": recipe.dtype,
            "reranker": recipe.reranker,
            "verifier": recipe.verifier,
            "calibrator": calibrator.id,
            "checker": self._pipeline.checker.id,
        }

    def forget(self) -> None:
        """Free what was kept of the last context for the next question on it."""
        self._extractor.forget()


def _resolved(**settings: Any) -> tuple[Calibrator, Recipe, Explainer | None]:
    """A reranker that is given ready brings its own settings."""
    explainer = ready if isinstance(ready := settings.get("reranker"), Explainer) else None
    if explainer:
        own = {"budget": explainer.budget, "strategy": explainer.strategy}
        settings |= {name: value for name, value in own.items() if settings.get(name) is None}
        settings["reranker"] = explainer.name
    return *resolve(**settings), explainer
