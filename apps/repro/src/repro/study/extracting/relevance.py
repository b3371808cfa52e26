"""The relevance layouts of questions, by any reranker and budget."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

from flowtrust.research.running import RECORD_VERSION, Models, Recipe, revision
from flowtrust.research.tracing import PASSAGE_BREAK
from relevance_shapley import Explanation

from repro.data import Question
from repro.study.lab import Lab, keys_of


def explain(lab: Lab, recipe: Recipe, questions: Sequence[Question]) -> list[Explanation]:
    models = Models(recipe, lab.workers.device)

    def compute(some: list[int]) -> Iterator[dict[str, Any]]:
        for example in (questions[at].example for at in some):
            context = PASSAGE_BREAK.join(example.passages)
            yield {"result": asdict(models.explainer.explain(example.question, context))}

    settings: dict[str, Any] = {
        "reranker": [recipe.reranker, revision(recipe.reranker)],
        "explained": [recipe.strategy, str(recipe.budget)],
        "features": RECORD_VERSION,
        "packed": models.packed,
    }
    title = f"Explained, {recipe.strategy}, {recipe.budget}"
    rows = lab.remembered(title, settings, keys_of(questions), compute, 4)
    return [Explanation(**row["result"]) for row in rows]
