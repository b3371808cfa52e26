"""The relevance layouts of questions, by any reranker and budget."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from functools import cache
from typing import Any

from flowtrust.models.loading import load_explainer
from flowtrust.recipe import Recipe
from flowtrust.tracing.prompt import PASSAGE_BREAK
from relevance_shapley import Explanation

from repro.data import Question
from repro.lab import Lab, keys_of


def explain(lab: Lab, recipe: Recipe, questions: Sequence[Question]) -> list[Explanation]:
    explainer = cache(lambda: load_explainer(recipe, lab.workers.device))

    def compute(some: list[int]) -> Iterator[dict[str, Any]]:
        for example in (questions[at].example for at in some):
            context = PASSAGE_BREAK.join(example.passages)
            yield {"result": asdict(explainer().explain(example.question, context))}

    settings = {"reranker": recipe.reranker, "explained": (recipe.strategy, recipe.budget)}
    title = f"Explained, {recipe.strategy}, {recipe.budget}"
    rows = lab.remembered(title, settings, keys_of(questions), compute, 4)
    return [Explanation(**row["result"]) for row in rows]
