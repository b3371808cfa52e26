"""What a row costs. Each statement is a pass through a model, however short it is."""

from collections.abc import Iterator

from flowtrust import Example
from flowtrust.text.statements import Splitter

from flowtrust_serve.engine import Job, Step
from flowtrust_serve.faults import FaultError
from flowtrust_serve.settings import Asked, Limits

_BYTES_IN_TOKEN = 4
_STATEMENT_TOKENS = 40  # a statement counts for this many, beside its text
_STEP_STATEMENTS = 16  # are checked at once; between steps, others get a turn or the work stops
_PIECE = 1000  # characters that are split before the count is looked at again


class Statements:
    """Counts the statements of an answer as it grows."""

    def __init__(self, limits: Limits) -> None:
        self._most, self._splitter = limits.row_statements, Splitter()
        self._fed = self.count = 0

    def cuts(self, text: str) -> tuple[int, ...]:
        """Where to divide the text that is new into steps."""
        ends = []
        for at in range(self._fed, len(text), _PIECE):
            ends += [statement.end for statement in self._splitter.feed(text[at : at + _PIECE])]
            if self.count + len(ends) >= self._most:  # and the last one, which is not complete
                sentence = f"The answer has more than {self._most:,} sentences, items and rows."
                raise FaultError("too_large", sentence)
        self._fed, self.count = len(text), self.count + len(ends)
        return tuple(ends[_STEP_STATEMENTS::_STEP_STATEMENTS])


def sized(example: Example, asked: Asked, limits: Limits) -> Job:
    """It splits the answer, so call it on a thread."""
    tokens_in(example, limits)
    statements = Statements(limits)
    cuts = statements.cuts(example.answer or "")
    return Job(example, asked, cuts, statements.count * _STATEMENT_TOKENS)


def steps(key: str, job: Job, last: bool) -> Iterator[Step]:
    text = job.example.answer or ""
    yield from (Step(key, job, text[:cut], False) for cut in job.cuts)
    yield Step(key, job, text, last)


def tokens_in(example: Example, limits: Limits) -> int:
    """An estimate from the text's size, so that the queue needs no tokenizer."""
    texts = example.question, example.answer, *example.passages, *example.titles
    more = *(example.answers or ()), *(content for _, content in example.history)
    tokens = -(-sum(len(text.encode()) for text in (*texts, *more) if text) // _BYTES_IN_TOKEN)
    if tokens > limits.row_tokens:
        sentence = f"The row has about {tokens:,} tokens; the limit is {limits.row_tokens:,}."
        raise FaultError("too_large", sentence)
    return tokens
