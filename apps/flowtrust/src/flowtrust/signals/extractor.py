"""From examples to records: the costly step, where the models run."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import TypeGuard

from ambiguity import EntailmentEquivalence
from relevance_shapley import Explanation

from flowtrust.checking.probes.probing import Probing
from flowtrust.checking.record import Checking
from flowtrust.checking.verifying import Verifying
from flowtrust.errors import FlowtrustError, as_flowtrust_error, blaming, is_out_of_memory
from flowtrust.example import Example
from flowtrust.models.loading import Models
from flowtrust.models.memory import free_memory
from flowtrust.recipe import Detail
from flowtrust.signals.chunks import chunked
from flowtrust.signals.record import Record
from flowtrust.signals.summary import summarise, view_of, with_samples
from flowtrust.sources.library import Library
from flowtrust.text.statements import statements
from flowtrust.tracing.answerer import Answerer
from flowtrust.tracing.prompt import Prompt
from flowtrust.tracing.reader import Reader

# The matrices of a batch's rows are held together: at most as many entries as one 1,500-token row.
_BATCH_ENTRIES = 1500**2
_ADVICE = "use fewer or shorter passages, or free some memory"


class Extractor:
    """Runs a recipe's models on examples.

    Args:
        repeatable: Start each chunk of rows afresh. Sharing work between rows changes floats in
            their last digits, so only then does a resumed run give exactly an unbroken one's
            results.
    """

    def __init__(self, models: Models, repeatable: bool = False) -> None:
        self.models, self.recipe, self._repeatable = models, models.recipe, repeatable
        self._library = lru_cache(maxsize=1)(Library)

    @cached_property
    def answerer(self) -> Answerer:
        return Answerer(*self.models.generator, self.recipe)

    @cached_property
    def reader(self) -> Reader:
        return Reader(*self.models.generator)

    def forget(self) -> None:
        """Free what was kept of the last context."""
        self._library.cache_clear()
        if "answerer" in vars(self):
            self.answerer.tracer.forget()
        if "reader" in vars(self):
            self.reader.forget()

    def checking(self, example: Example, hold: bool = False) -> Checking:
        """Start on a supplied answer. With `hold`, probes read its passages at once."""
        self.load_checker()  # now, so that a stream's first sentence doesn't wait for it
        if self.recipe.verifier is None:
            return Probing(self.models, self.reader, example, hold)
        library = self._library(example.passages, example.titles)
        return Verifying(self.models.verifier, example, library)

    def load_checker(self) -> None:
        if self.recipe.verifier is None:
            self.load()
        _ = self.models.verifier if self.recipe.verifier else self.models.entailment

    def load(self) -> None:
        """Load the models now. Otherwise the first row that needs them does."""
        with blaming("model"):
            _ = self.answerer, self.models.explainer
            if self.recipe.thorough:
                _ = self.models.entailment

    def extract(
        self, rows: Iterable[Example | FlowtrustError], detail: Detail = Detail.USUAL
    ) -> Iterator[Record | FlowtrustError]:
        """A record or an error for each row, in order. Only a model that won't load raises."""
        for chunk in chunked(rows):
            untraced = [is_checked(row, detail) and Detail.GRAPH not in detail for row in chunk]
            others = [row for row, skip in zip(chunk, untraced, strict=True) if not skip]
            if any(isinstance(row, Example) for row in others):
                self.load()
            if self._repeatable:
                self.forget()
            traced = self._traced(others, detail)
            for row, skip in zip(chunk, untraced, strict=True):
                result = None if skip else next(traced)
                if is_checked(row, detail):
                    record = result if isinstance(result, Record) else None
                    yield self._checked(row, record, Detail.REASONS in detail)
                elif isinstance(row, Example) and self._wrote_several(row, result):
                    assert isinstance(result, Record)
                    cut = result.length >= self.recipe.answer_room
                    yield self._checked(replace(row, answer=result.answer), result, False, cut)
                else:
                    assert result is not None
                    yield result

    def _wrote_several(self, row: Example, result: Record | FlowtrustError | None) -> bool:
        """Whether the model's own answer has several statements, to be read one by one."""
        own = row.answer is None and self.recipe.whole_answers
        return own and isinstance(result, Record) and len(statements(result.answer, row.names)) > 1

    def _checked(
        self, example: Example, traced: Record | None, ask: bool, cut_off: bool = False
    ) -> Record | FlowtrustError:
        """A row that can't be traced, as when it has no question, can still be checked."""
        self.load_checker()  # if it won't load, no row can succeed
        answer = example.answer or ""
        try:
            checking = self.checking(example)
            checking.read(statements(answer, example.names))
            check = checking.finish(answer, ask)
        except Exception as error:
            self.forget()
            return _failure(example, error)
        check = replace(check, cut_off=check.cut_off or cut_off)
        return Record.of_check(answer, check) if traced is None else replace(traced, check=check)

    def _traced(
        self, rows: Sequence[Example | FlowtrustError], detail: Detail
    ) -> Iterator[Record | FlowtrustError]:
        for batch in _batches(map(self._prompted, rows)):
            prompts = [row for row in batch if isinstance(row, Prompt)]
            results = iter(self._results(prompts, detail) if prompts else ())
            yield from (next(results) if isinstance(row, Prompt) else row for row in batch)

    def _prompted(self, row: Example | FlowtrustError) -> Prompt | FlowtrustError:
        if isinstance(row, FlowtrustError):
            return row
        try:
            return self.answerer.prompt(row)
        except Exception as error:
            return _failure(row, error)

    def _results(self, prompts: Sequence[Prompt], detail: Detail) -> list[Record | FlowtrustError]:
        """A batch that fails is tried again row by row, so that a row fails alone."""
        try:
            self._require_memory(prompts, detail)
            return [*self._records(prompts, detail)]
        except Exception as error:
            failure = _failure(prompts[0].example, error)
        self.answerer.tracer.forget()
        if len(prompts) == 1:
            return [failure]
        return [result for prompt in prompts for result in self._results([prompt], detail)]

    def _require_memory(self, prompts: Sequence[Prompt], detail: Detail) -> None:
        """Check first, as a system may grant memory that it lacks, and then kill the process."""
        needed = sum(self.answerer.memory(prompt, detail) for prompt in prompts)
        if needed > free_memory():
            self.answerer.tracer.forget()
            if needed > (free := free_memory()):
                message = (
                    f"There is not enough memory for this row: its {len(prompts[0].tokens):,} "
                    f"tokens need about {needed / 1e9:.1f} GB, and {free / 1e9:.1f} GB are free; "
                    f"{_ADVICE}."
                )
                raise as_flowtrust_error(MemoryError(), "too_large", message)

    def _records(self, prompts: Sequence[Prompt], detail: Detail) -> Iterator[Record]:
        batch = [(prompt, self._relevance(prompt)) for prompt in prompts]
        for trace in self.answerer.trace(batch, detail):
            record = summarise(trace, self.recipe.pooling)
            if trace.samples:
                same = EntailmentEquivalence(self.models.entailment, trace.example.question)
                record = with_samples(record, trace, same)
            if Detail.VIEW in detail:
                record = replace(record, view=view_of(trace, self.models.generator[1].decode))
            yield record

    def _relevance(self, prompt: Prompt) -> Explanation:
        try:
            return self.models.explainer.explain(prompt.example.question, prompt.context)
        except ValueError as error:
            raise FlowtrustError(f"The reranker can't read this row: {error}.") from error


def is_checked(row: Example | FlowtrustError, detail: Detail) -> TypeGuard[Example]:
    """Whether the row's answer is to be read statement by statement."""
    return Detail.CHECK in detail and isinstance(row, Example) and row.answer is not None


def _batches(rows: Iterable[Prompt | FlowtrustError]) -> Iterator[list[Prompt | FlowtrustError]]:
    batch: list[Prompt | FlowtrustError] = []
    entries = 0
    for row in rows:
        size = len(row.tokens) ** 2 if isinstance(row, Prompt) else 0
        if batch and entries + size > _BATCH_ENTRIES:
            yield batch
            batch, entries = [], 0
        batch.append(row)
        entries += size
    yield batch


def _failure(example: Example, error: Exception) -> FlowtrustError:
    logging.getLogger(__name__).debug("A row failed.", exc_info=error)
    message = (
        f"There is not enough memory for this row; {_ADVICE}." if is_out_of_memory(error) else None
    )
    return as_flowtrust_error(error, "model", message).about(example.id)
