"""Where experiments get their labelled rows, and where they keep what they have computed."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from flowtrust import FlowtrustError
from flowtrust.cli import terminal
from flowtrust.research.labelling import Judge, Judgement, judge_identity, load_judge
from flowtrust.research.running import (
    Detail,
    Recipe,
    Resuming,
    Run,
    Workers,
    key_of,
    resolve_device,
    write_whole,
)

from repro.data import DataUnavailableError, Question, load
from repro.data.cases import Case, Cases
from repro.data.question import digest
from repro.study.profiles import draw

# Part of every cache key in `remembered`. Raise it whenever a step would give a different
# result for the same settings; `tests/study/test_versions.py` fails until you do.
STEPS_VERSION = 3
TRACED = Detail.USUAL | Detail.FLOW_BY_DEPTH


@dataclass(frozen=True)
class Lab:
    """Extracts and labels rows, and caches the work.

    Tables and plots go to `out`. The cache is `out/cache`, and a killed run resumes from it.
    """

    data: Path | None
    out: Path
    recipe: Recipe
    workers: Workers
    judge_name: str = "entailment"

    @cached_property
    def judge(self) -> Judge:
        return load_judge(self.judge_name, resolve_device(self.workers.device))

    @property
    def labelled(self) -> Path:
        """The folder of the labelled answers, which are not on the hub."""
        if self.data is None:
            raise DataUnavailableError(
                "The labelled answers are read from files; name their folder with --data."
            )
        return self.data

    def questions(self, dataset: str, count: int) -> list[Question]:
        return draw(load(dataset, self.data), count)

    def extractor(self, recipe: Recipe | None = None, repeatable: bool = True) -> Resuming:
        source = self.workers.extractor(recipe or self.recipe, repeatable)
        return Resuming(source, self.out / "cache")

    def rows(
        self,
        questions: Sequence[Question],
        recipe: Recipe | None = None,
        skip_failures: bool = False,
        detail: Detail = TRACED,
    ) -> Cases:
        """An experiment needs all its rows, so by default one that fails ends it."""
        results = self.extractor(recipe).extract([one.example for one in questions], detail)
        kept, records = [], []
        with terminal.progress("Extracted rows", len(questions)) as advance:
            for question, result in zip(questions, results, strict=True):
                if isinstance(result, FlowtrustError):
                    failed(result, f"The question {result.id}", skip_failures)
                else:
                    kept.append(question)
                    records.append(result)
                advance(1)
        questions = kept
        judgements = self.judged(questions, [record.answer for record in records])
        return Cases(Case(*parts) for parts in zip(questions, records, judgements, strict=True))

    def judged(self, questions: Sequence[Question], answers: Sequence[str]) -> list[Judgement]:
        asked = [
            (question.example.question, answer, question.example.answers or ())
            for question, answer in zip(questions, answers, strict=True)
        ]
        rows = self.remembered(
            "Labelled rows",
            judge_identity(self.judge_name),
            [digest(repr(one)) for one in asked],
            lambda some: (asdict(self.judge.judge(*asked[at])) for at in some),
            at_once=64,
        )
        return [Judgement(row["correct"], row["score"]) for row in rows]

    def remembered(
        self,
        title: str,
        settings: Mapping[str, Any],
        keys: Sequence[str],
        compute: Callable[[list[int]], Iterable[Mapping[str, Any]]],
        at_once: int = 16,
    ) -> list[dict[str, Any]]:
        """Return the cached row for each key, after computing and storing any that are missing.

        `compute` gets up to `at_once` indices into `keys`, and gives a row for each.
        """
        run = Run(self.out / "cache", {**settings, "steps": STEPS_VERSION})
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
        write_whole(self.out / f"{name}.md", f"{text}\n".encode())
        print(text)
        terminal.errors.print(f"Written to {self.out / name}.md")


def failed(error: FlowtrustError, row: str, skip: bool) -> None:
    if not skip:
        raise error.about(error.id, f"{row} failed: {error}")
    terminal.errors.print(f"{row} is left out: {error}")


def keys_of(questions: Sequence[Question]) -> list[str]:
    return [key_of(question.example) for question in questions]
