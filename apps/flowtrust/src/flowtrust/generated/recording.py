"""From examples to the records of their traces, a batch at a time."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

from ambiguity import EntailmentEquivalence
from relevance_shapley import Explanation
from verifier import revision_of

from flowtrust.checking.consulting import Consulting
from flowtrust.errors import MEMORY_ADVICE, FlowtrustError, as_flowtrust_error, failure_of
from flowtrust.example import Example
from flowtrust.generated.summary import summarise, view_of, with_samples
from flowtrust.generated.verifying import with_disputes, with_score
from flowtrust.models.loading import Models
from flowtrust.models.memory import free_memory
from flowtrust.recipe import Detail, answer_verifier
from flowtrust.record import Record
from flowtrust.sources.library import Library
from flowtrust.tracing.answerer import Answerer
from flowtrust.tracing.prompt import Prompt

# The matrices of a batch's rows are held together: at most as many entries as one 1,500-token row.
_BATCH_ENTRIES = 1500**2


class Recorder:
    """Runs the generator, the reranker, and the verifier of short answers.

    Args:
        library: Gives the library of an example's passages and titles.
    """

    def __init__(self, models: Models, library: Callable[..., Library]) -> None:
        self._library = library
        self.models, self.answerer = models, Answerer(*models.generator, models.recipe)

    def records(self, rows: Sequence[Example], detail: Detail) -> Iterator[Record | FlowtrustError]:
        for batch in _batches(map(self._prompted, rows)):
            prompts = [row for row in batch if isinstance(row, Prompt)]
            results = iter(self._results(prompts, detail) if prompts else ())
            yield from (next(results) if isinstance(row, Prompt) else row for row in batch)

    def _prompted(self, row: Example) -> Prompt | FlowtrustError:
        try:
            return self.answerer.prompt(row)
        except Exception as error:
            return failure_of(row.id, error)

    def _results(self, prompts: Sequence[Prompt], detail: Detail) -> list[Record | FlowtrustError]:
        """A batch that fails is tried again row by row, so that a row fails alone."""
        try:
            self._require_memory(prompts, detail)
            return [*self._records(prompts, detail)]
        except Exception as error:
            failure = failure_of(prompts[0].example.id, error)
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
                    f"{MEMORY_ADVICE}."
                )
                raise as_flowtrust_error(MemoryError(), "too_large", message)

    def _records(self, prompts: Sequence[Prompt], detail: Detail) -> Iterator[Record]:
        batch = [(prompt, self._relevance(prompt)) for prompt in prompts]
        for trace in self.answerer.trace(batch, detail):
            record = summarise(trace, self.models.recipe.pooling)
            record = replace(record, weights=self.models.weights)
            if trace.samples:
                same = EntailmentEquivalence(self.models.entailment, trace.example.question)
                record = with_samples(record, trace, same)
            record = self.verified(record, trace.example, detail)
            if Detail.VIEW in detail:
                record = replace(record, view=view_of(trace, self.models.generator[1].decode))
            yield record

    def verified(self, record: Record, example: Example, detail: Detail) -> Record:
        """With as much of the verifier's reading as `detail` asks for."""
        may_disagree = Detail.DISPUTES in detail and len(example.passages) > 1 and record.rivals
        if not may_disagree and Detail.VERIFIER not in detail:
            return record
        name, library = answer_verifier(), self._library(example.passages, example.titles)
        consulting = Consulting(self.models.verifier(name), library)
        if Detail.VERIFIER in detail:
            record = with_score(record, example, consulting)
            record = replace(record, weights={**record.weights, "verifier": revision_of(name)})
        return with_disputes(record, example, consulting) if may_disagree else record

    def _relevance(self, prompt: Prompt) -> Explanation:
        try:
            return self.models.explainer.explain(prompt.example.question, prompt.context)
        except ValueError as error:
            raise FlowtrustError(f"The reranker can't read this row: {error}.") from error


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
