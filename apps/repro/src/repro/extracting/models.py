"""The models that extraction steps share. None loads unless a step lacks some of its rows."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from flow_attrib import Tracer
from flowtrust.models.entailment import Entailment
from flowtrust.models.loading import load_generator
from flowtrust.recipe import Recipe
from flowtrust.runs.store import JSON
from flowtrust.tracing.answerer import Answerer

from repro.baselines import p_true
from repro.baselines.reading import Reader


@dataclass(frozen=True)
class Models:
    recipe: Recipe
    device: str

    @property
    def settings(self) -> dict[str, JSON]:
        """What the generator's output depends on, for the key of a cache."""
        return {name: getattr(self.recipe, name) for name in ("model", "template", "dtype")}

    @cached_property
    def generator(self) -> tuple[Any, Any]:
        return load_generator(self.recipe, self.device)

    @cached_property
    def answerer(self) -> Answerer:
        return Answerer(*self.generator, self.recipe.template, Tracer(self.generator[0]))

    @cached_property
    def reader(self) -> Reader:
        return Reader(*self.generator, self.recipe.template, p_true.FOLLOW_UP)

    @cached_property
    def entailment(self) -> Entailment:
        return Entailment.from_pretrained(device=str(self.generator[0].device))

    def complete(self, prompts: list[list[int]]) -> list[str]:
        """The greedy answer to each prompt, untraced."""
        answerer = self.answerer
        answers = answerer.tracer.complete(prompts, answerer.stop, answerer.max_new_tokens)
        return [answerer.stop.text(answer.tokens) for answer in answers]
