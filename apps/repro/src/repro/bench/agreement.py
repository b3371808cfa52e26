"""How far the default savings move a verdict: packed weights, and sparse storage."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from functools import cache
from typing import Any

import numpy as np
from calibrate import auroc, auroc_difference, with_interval
from flowtrust import FlowtrustError
from flowtrust.research.fitting import verdict_of
from flowtrust.research.running import RECORD_VERSION, Extractor, Models, resolve, revision

from repro.bench.approximations import unseen_questions
from repro.bench.measuring import Result
from repro.bench.retrieving import among_others
from repro.data import Question, load
from repro.study.lab import Lab, keys_of

# Passages for each question, and how many questions. Twenty passages are stored sparsely.
_SAMPLES = {1: 200, 10: 16, 20: 6}


def against_stock(lab: Lab) -> Iterator[Result]:
    pool = [question.example for question in load("squad", lab.data)]
    for passages, count in _SAMPLES.items():
        questions = [
            replace(one, example=among_others(one.example, pool, passages))
            for one in unseen_questions(lab, count)
        ]
        yield from _compared(lab, questions, passages)


def _compared(lab: Lab, questions: Sequence[Question], passages: int) -> Iterator[Result]:
    ours, stock = (_verdicts(lab, questions, saving) for saving in (True, False))
    confidences = np.array([[row["confidence"] for row in rows] for rows in (ours, stock)])
    moves = abs(confidences[0] - confidences[1])
    same = sum(a["answer"] == b["answer"] for a, b in zip(ours, stock, strict=True))
    high = float(np.quantile(moves, 0.99))
    measured = (
        f"{high:.3f} at the 99th percentile, {moves.max():.3f} at most; "
        f"{same} of {len(ours)} answers the same"
    )
    work = f"Change in confidence, {passages} passage{'s' * (passages > 1)}"
    yield Result(work, measured, "at most 0.02", high <= 0.02)
    if passages == 1:
        judged = lab.judged(questions, [row["answer"] for row in stock])
        correct, groups = (
            [one.correct for one in judged],
            [one.example.passages for one in questions],
        )
        change = auroc_difference(confidences[0], confidences[1], correct, [*map(str, groups)])
        level = auroc(confidences[1], correct).value
        measured = f"{with_interval(change)}, from {level:.3f}"
        yield Result("Change in AUROC", measured, "at most 0.005", abs(change.value) <= 0.005)


def _verdicts(lab: Lab, questions: Sequence[Question], saving: bool) -> list[dict[str, Any]]:
    calibrator, recipe = resolve(model=lab.recipe.model, reranker=lab.recipe.reranker)

    @cache
    def extractor() -> Extractor:
        made = Extractor(Models(recipe, lab.workers.device, packed=None if saving else False))
        if not saving:
            made.answerer.tracer.keep = None
        return made

    def compute(some: list[int]) -> Iterator[dict[str, Any]]:
        for record in extractor().extract(questions[at].example for at in some):
            if isinstance(record, FlowtrustError):
                raise record
            yield {"answer": record.answer, "confidence": verdict_of(calibrator, record).confidence}

    settings: dict[str, Any] = asdict(recipe) | {
        "agreement": [saving, RECORD_VERSION, revision(recipe.model), calibrator.held_out[:1]]
    }
    return lab.remembered("Compared", settings, keys_of(questions), compute, 8)
