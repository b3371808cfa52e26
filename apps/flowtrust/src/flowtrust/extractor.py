"""From examples to records: the costly step, where the models run.

What only the generator needs is imported when it is first used, since numba and transformers take
longer to import than the verifier takes to check an answer.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property, lru_cache, partial
from itertools import islice
from typing import TYPE_CHECKING, TypeGuard, TypeVar

from flowtrust.checking.record import Checking
from flowtrust.checking.verifying import Verifying
from flowtrust.choosing import verifier_for
from flowtrust.errors import FlowtrustError, blaming, failure_of
from flowtrust.example import Example
from flowtrust.models.loading import Models
from flowtrust.recipe import Detail, answer_verifier
from flowtrust.record import Record
from flowtrust.sources.library import Library
from flowtrust.text.statements import statements

if TYPE_CHECKING:
    from flowtrust.generated.recording import Recorder
    from flowtrust.tracing.answerer import Answerer
    from flowtrust.tracing.reader import Reader

_CHUNK_ROWS = 16  # a kill loses at most this many

Item = TypeVar("Item")


class Extractor:
    """Runs a recipe's models on examples.

    Args:
        repeatable: Start each chunk of rows afresh. Sharing work between rows changes floats in
            their last digits, so only then does a resumed run give exactly an unbroken one's
            results.
    """

    def __init__(self, models: Models, repeatable: bool = False) -> None:
        self.models, self.recipe, self._repeatable = models, models.recipe, repeatable
        self._library = lru_cache(maxsize=1)(partial(Library, embed=models.embed))

    @cached_property
    def _recorder(self) -> "Recorder":
        from flowtrust.generated.recording import Recorder

        return Recorder(self.models, self._library)

    @property
    def answerer(self) -> "Answerer":
        return self._recorder.answerer

    @cached_property
    def reader(self) -> "Reader":
        from flowtrust.tracing.reader import Reader

        return Reader(*self.models.generator)

    def forget(self) -> None:
        """Free what was kept of the last context."""
        self._library.cache_clear()
        if "_recorder" in vars(self):
            self.answerer.tracer.forget()
        if "reader" in vars(self):
            self.reader.forget()

    def checking(self, example: Example, hold: bool = False) -> Checking:
        """Start on a supplied answer. With `hold`, probes read its passages at once."""
        self.load_checker(example)  # now, so that a stream's first sentence doesn't wait for it
        if self.recipe.verifier is None:
            from flowtrust.checking.probes.probing import Probing

            return Probing(self.models, self.reader, example, hold)
        verifier = self.models.verifier(verifier_for(self.recipe.verifier, [example]))
        return Verifying(verifier, example, self._library(example.passages, example.titles))

    def load_checker(self, *examples: Example) -> None:
        """What reads these examples; without any, what reads English."""
        if self.recipe.verifier is None:
            self.load()
            _ = self.models.entailment
        else:
            self.models.verifier(verifier_for(self.recipe.verifier, examples))

    def load(self, detail: Detail = Detail.NONE) -> None:
        """Load the models now. Otherwise the first row that needs them does."""
        with blaming("model"):
            _ = self.answerer, self.models.explainer
            if detail & Detail.CONSULTED:
                self.models.verifier(answer_verifier())
            if self.recipe.thorough:
                _ = self.models.entailment

    def extract(
        self, rows: Iterable[Example | FlowtrustError], detail: Detail = Detail.USUAL
    ) -> Iterator[Record | FlowtrustError]:
        """A record or an error for each row, in order. Only a model that won't load raises."""
        for chunk in chunked(rows):
            if to_trace := [row for row in chunk if is_traced(row, detail)]:
                self.load(detail)
            if self._repeatable:
                self.forget()
            traced = self._recorder.records(to_trace, detail) if to_trace else iter(())
            for row in chunk:
                if isinstance(row, FlowtrustError):
                    yield row
                elif is_checked(row, detail):
                    yield self._checked(row, None, Detail.REASONS in detail)
                elif self._wrote_several(row, result := next(traced)):
                    assert isinstance(result, Record)
                    cut = result.length >= self.recipe.answer_room
                    yield self._checked(replace(row, answer=result.answer), result, False, cut)
                else:
                    yield result

    def _wrote_several(self, row: Example, result: Record | FlowtrustError) -> bool:
        """Whether the model's own answer has several statements, to be read one by one."""
        own = row.answer is None and self.recipe.whole_answers
        return own and isinstance(result, Record) and len(statements(result.answer, row.names)) > 1

    def _checked(
        self, example: Example, traced: Record | None, ask: bool, cut_off: bool = False
    ) -> Record | FlowtrustError:
        """`traced` is the record of the model's own answer."""
        self.load_checker(example)  # if it won't load, no row can succeed
        answer = example.answer or ""
        try:
            checking = self.checking(example)
            checking.read(statements(answer, example.names))
            check = checking.finish(answer, ask)
        except Exception as error:
            self.forget()
            return failure_of(example.id, error)
        check = replace(check, cut_off=check.cut_off or cut_off)
        return Record.of_check(answer, check) if traced is None else replace(traced, check=check)


def is_checked(row: Example | FlowtrustError, detail: Detail) -> bool:
    """Whether the row's answer is to be read statement by statement."""
    return Detail.CHECK in detail and isinstance(row, Example) and row.answer is not None


def is_traced(row: Example | FlowtrustError, detail: Detail) -> TypeGuard[Example]:
    """Whether the generator is to run on the row."""
    return isinstance(row, Example) and not is_checked(row, detail)


def chunked(items: Iterable[Item], chunks: int = 1) -> Iterator[list[Item]]:
    """Rows are extracted, stored and sent to workers in chunks of neighbours."""
    source = iter(items)
    return iter(lambda: list(islice(source, chunks * _CHUNK_ROWS)), [])
