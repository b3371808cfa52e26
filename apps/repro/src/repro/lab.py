"""Where experiments get their labelled rows, and where they keep what they have computed."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from flowtrust.cli import terminal
from flowtrust.errors import BadRow, FlowtrustError
from flowtrust.files.locking import exclusively
from flowtrust.files.outputs import replacing
from flowtrust.labels.judges import Judge, Judgement, load_judge
from flowtrust.models.loading import resolve_device
from flowtrust.recipe import Recipe
from flowtrust.runs.resuming import Workers, extract_resumably, key_of
from flowtrust.runs.store import JSON, Run

from repro.data import Question, load
from repro.data.question import digest
from repro.profiles import draw
from repro.rows import Row, Rows


@dataclass(frozen=True)
class Lab:
    """`out` holds the tables and plots, and under cache/ all that a killed run resumes from."""

    data: Path | None
    out: Path
    recipe: Recipe
    workers: Workers
    judge_name: str = "entailment"

    @cached_property
    def judge(self) -> Judge:
        return load_judge(self.judge_name, resolve_device(self.workers.device))

    def questions(self, dataset: str, count: int) -> list[Question]:
        return draw(load(dataset, self.data), count)

    def rows(self, questions: Sequence[Question], recipe: Recipe | None = None) -> Rows:
        examples = [question.example for question in questions]
        with terminal.progress("Extracted rows", len(examples)) as advance:
            results = extract_resumably(
                examples, recipe or self.recipe, self.out / "cache", self.workers, advance
            )
        extractions = []
        for result in results:
            if isinstance(result, BadRow):
                raise FlowtrustError(f"The question {result.id} failed: {result.error}")
            extractions.append(result)
        judgements = self.judged(questions, [extraction.answer for extraction in extractions])
        return Rows(Row(*parts) for parts in zip(questions, extractions, judgements, strict=True))

    def judged(self, questions: Sequence[Question], answers: Sequence[str]) -> list[Judgement]:
        cases = [
            (question.example.question, answer, question.example.answers or ())
            for question, answer in zip(questions, answers, strict=True)
        ]
        rows = self.remembered(
            "Labelled rows",
            {"judge": self.judge_name},
            [digest(repr(case)) for case in cases],
            lambda some: (asdict(self.judge.judge(*cases[at])) for at in some),
            at_once=64,
        )
        return [Judgement(row["correct"], row["score"]) for row in rows]

    def remembered(
        self,
        title: str,
        settings: Mapping[str, JSON],
        keys: Sequence[str],
        compute: Callable[[list[int]], Iterable[Mapping[str, Any]]],
        at_once: int = 16,
    ) -> list[dict[str, Any]]:
        """A stored row for each key. `compute` is given the indices of a few that are missing."""
        run = Run(self.out / "cache", settings)
        stored = run.keys()
        missing = list({key: at for at, key in enumerate(keys) if key not in stored}.values())
        with terminal.progress(title, len(missing)) as advance:
            for first in range(0, len(missing), at_once):
                some = missing[first : first + at_once]
                rows = zip(some, compute(some), strict=True)
                run.append([{"key": keys[at], **row} for at, row in rows])
                advance(len(some))
        return run.get(keys)

    def publish(self, name: str, text: str) -> None:
        """Print a report, and keep it beside its plots."""
        write(self.out / f"{name}.md", f"{text}\n".encode())
        print(text)
        terminal.errors.print(f"Written to {self.out / name}.md")


def write(path: Path, content: bytes) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with exclusively(path), replacing(path) as stream:
            stream.write(content)
    except OSError as error:
        raise FlowtrustError(
            f"Can't write {path} ({error.strerror}); fix that and run again to resume."
        ) from error


def keys_of(questions: Sequence[Question]) -> list[str]:
    return [key_of(question.example) for question in questions]
