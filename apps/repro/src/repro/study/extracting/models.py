"""The models that the steps share. Each loads only when a step has rows left to compute."""

from dataclasses import asdict
from functools import cached_property
from typing import Any

from flowtrust.research.running import RECORD_VERSION, Models, revision
from flowtrust.research.tracing import TEMPLATES, Answerer

from repro.baselines import p_true
from repro.baselines.reading import Reader


class StepModels(Models):
    """A recipe's models, with the generator in each form that a step needs."""

    @property
    def settings(self) -> dict[str, Any]:
        """What the generator's output depends on, for the key of a cache."""
        recipe = self.recipe
        return {
            "model": [recipe.model, revision(recipe.model), recipe.dtype],
            "template": asdict(TEMPLATES[recipe.template]) | {"remind_after": recipe.remind_after},
            "features": RECORD_VERSION,
            "packed": self.packed,
        }

    @cached_property
    def answerer(self) -> Answerer:
        return Answerer(*self.generator, self.recipe)

    @cached_property
    def reader(self) -> Reader:
        return Reader(*self.generator, self.recipe, p_true.FOLLOW_UP)
