"""The models' side of the service. It knows nothing of HTTP, or of who is waiting."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from itertools import groupby
from time import monotonic
from typing import TYPE_CHECKING, NamedTuple

from flowtrust import Example, FlowtrustError, Sentence, Verdict
from flowtrust.files.rows import input_row

from flowtrust_serve.settings import Asked, Loading

if TYPE_CHECKING:
    from flowtrust.runs.stream import Stream

# A reply is given up on by then, as when its `drop` went to another replica.
_ABANDONED_SECONDS = 600


class Job(NamedTuple):
    """`cuts` divide a long answer into steps. `overhead` is what its statements add, in tokens."""

    example: Example
    asked: Asked
    cuts: tuple[int, ...] = ()
    overhead: int = 0


class Scored(NamedTuple):
    """`correct` is the row's label, if it has one or has gold answers."""

    verdict: Verdict
    correct: bool | None


class Step(NamedTuple):
    """A reply so far. It has all the text, so that any replica can take it up."""

    key: str
    job: Job
    text: str
    last: bool


@dataclass
class _Reply:
    stream: "Stream"
    fed: int = 0
    sentences: list[Sentence] = field(default_factory=list)
    touched: float = field(default_factory=monotonic)


class Engine:
    """Its methods may be called from several threads, and keep no caller's text once done."""

    def __init__(self, loading: Loading) -> None:
        from flowtrust import Assessor
        from flowtrust.labels.judges import load_judge

        # Unless it is named, the generator waits for the first row that has no answer.
        assessor = Assessor.from_pretrained(dtype=None, **asdict(loading))
        self._assessor = assessor.load(generator=loading.model is not None)
        self._judge = load_judge()
        self._replies: dict[str, _Reply] = {}
        # What compiles on first use does so now, and not while a caller waits.
        example = Example("Who built it?", ("Odo built the mill.",), answer="Odo built it.")
        if isinstance(failure := self.assess([Job(example, Asked())])[0], FlowtrustError):
            raise failure

    def describe(self) -> dict[str, str | None]:
        return self._assessor.describe()

    def assess(self, jobs: Sequence[Job]) -> list[Scored | FlowtrustError]:
        try:
            alike = groupby(jobs, lambda job: job.asked)
            return [row for asked, some in alike for row in self._rows([*some], asked)]
        finally:
            self._assessor.forget()

    def follow(self, step: Step) -> list[Sentence] | Scored:
        """All the reply's finished sentences; or, at its last step, its verdict."""
        for key, other in [*self._replies.items()]:
            if monotonic() - other.touched > _ABANDONED_SECONDS:
                self.drop(key)
        try:
            reply = self._replies.pop(step.key, None) or self._open(step.job)
            reply.sentences += reply.stream.feed(step.text[reply.fed :])
            if step.last:
                return self._scored(step.job.example, reply.stream.finish())
            reply.fed, reply.touched, self._replies[step.key] = len(step.text), monotonic(), reply
            return [*reply.sentences]
        finally:
            self._assessor.forget()

    def drop(self, key: str) -> None:
        self._replies.pop(key, None)

    def _open(self, job: Job) -> _Reply:
        row, asked = input_row(job.example), job.asked
        stream = self._assessor.stream(
            row["question"],
            row["context"],
            history=row["history"],
            max_risk=asked.max_risk,
            confidence_level=asked.confidence_level,
        )
        return _Reply(stream)

    def _rows(self, jobs: Sequence[Job], asked: Asked) -> Iterator[Scored | FlowtrustError]:
        examples = [job.example for job in jobs]
        results = self._assessor.assess_each(examples, **asdict(asked))
        for example, result in zip(examples, results, strict=True):
            yield result if isinstance(result, FlowtrustError) else self._scored(example, result)

    def _scored(self, example: Example, verdict: Verdict) -> Scored:
        from flowtrust.labels.judgement import label

        judgement = label(example, verdict.answer, self._judge)
        # The view is large, and no route draws it.
        return Scored(replace(verdict, view=None), judgement.correct if judgement else None)
