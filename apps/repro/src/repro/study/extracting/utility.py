"""Train the Utility Ranker on separate questions, and then score the study's with it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

from flowtrust.research.labelling import ENTAILMENT_MODEL
from flowtrust.research.running import key_of, revision

from repro.baselines.utility_ranker import RETRIEVED, Lesson, Ranker, retrieve
from repro.data import Question
from repro.data.question import digest
from repro.study.extracting.models import StepModels
from repro.study.extracting.signals import Signals
from repro.study.lab import Lab, keys_of


def rank(
    lab: Lab,
    models: StepModels,
    encoder: str,
    teaching: Sequence[Sequence[Question]],
    questions: Sequence[Question],
) -> Signals:
    """The Utility Ranker's score for each of `questions`.

    `teaching` holds a list of training questions for each data set. A training question's
    passages are retrieved from all the passages in its list.
    """

    @cache
    def ranker() -> Ranker:
        return Ranker.from_pretrained(encoder, models.generator[0].device).fit(lessons)

    def compute(some: list[int]) -> Iterator[dict[str, float]]:
        for example in (questions[at].example for at in some):
            yield {"utility_ranker": ranker().signal(example.question, example.passages)}

    lessons = [lesson for some in teaching for lesson in _lessons(lab, models, some)]
    settings = {"encoder": f"{encoder} {revision(encoder)}", "taught": digest(repr(lessons))}
    found = lab.remembered("Ranked by utility", settings, keys_of(questions), compute, 64)
    return {question.id: signals for question, signals in zip(questions, found, strict=True)}


def _lessons(lab: Lab, models: StepModels, questions: Sequence[Question]) -> list[Lesson]:
    pool = sorted({passage for one in questions for passage in one.example.passages})
    retrieved = retrieve([one.example.question for one in questions], pool)
    pairs = [
        replace(one, example=replace(one.example, passages=(passage,)))
        for one, passages in zip(questions, retrieved, strict=True)
        for passage in passages
    ]
    # Sort by passage, so that consecutive prompts can share the computation of their passage.
    ordered = sorted(pairs, key=lambda pair: pair.example.passages)

    def compute(some: list[int]) -> Iterator[dict[str, Any]]:
        examples = [ordered[at].example for at in some]
        answers = models.answerer.complete(
            [list(models.answerer.prompt(one).tokens) for one in examples]
        )
        for example, answer in zip(examples, answers, strict=True):
            [entailed] = models.entailment([(example.passages[0], f"{example.question} {answer}")])
            yield {"answer": answer, "entailment": round(float(entailed), 2)}

    settings = models.settings | {
        "answered": "from one passage",
        "entailment": revision(ENTAILMENT_MODEL),
    }
    found = lab.remembered("Answered from one passage", settings, keys_of(ordered), compute, 32)
    by_key = {row["key"]: row for row in found}
    found = [by_key[key_of(pair.example)] for pair in pairs]
    right = [float(one.correct) for one in lab.judged(pairs, [row["answer"] for row in found])]
    entailed, size = [row["entailment"] for row in found], min(RETRIEVED, len(pool))
    return [
        Lesson(one.example.question, passages, right[at : at + size], entailed[at : at + size])
        for one, passages, at in zip(questions, retrieved, range(0, len(pairs), size), strict=True)
    ]
