"""After a long context a small model forgets its task, so the template reminds it."""

from dataclasses import replace

import pytest
from flowtrust import Example
from flowtrust.confidence.settings import resolve
from flowtrust.extractor import Extractor
from flowtrust.models.loading import Models
from flowtrust.recipe import Recipe
from flowtrust.text.templates import REMIND_AFTER, TEMPLATES

SHORT = Example("Who founded it?", ("Rollo founded it.",))
LONG = replace(SHORT, passages=(*SHORT.passages, "Paris is in France."))
REMINDER = TEMPLATES["example"].reminder


@pytest.fixture
def extractor(tiny):
    recipe = Recipe(tiny["model"], reranker=tiny["reranker"], remind_after=len(SHORT.passages[0]))
    return lambda **other: Extractor(Models(replace(recipe, **other), "cpu"))


def text_of(extractor, example):
    return extractor.models.generator[1].decode(extractor.answerer.prompt(example).tokens)


def test_the_reminder_follows_a_long_context_and_comes_before_earlier_turns(extractor):
    example = replace(LONG, history=(("user", "Where?"), ("assistant", "Paris")))
    assert text_of(extractor(), example).endswith(
        f"France.{REMINDER}\nQuestion: Where?\nAnswer: Paris\nQuestion: Who founded it?\nAnswer:"
    )


@pytest.mark.parametrize(
    ("example", "settings"),
    [(SHORT, {}), (LONG, {"template": "paper"}), (LONG, {"template": "{context} {question}"})],
)
def test_other_prompts_are_those_of_a_recipe_that_never_needs_it(extractor, example, settings):
    without = extractor(**settings, remind_after=10**6)
    assert text_of(extractor(**settings), example) == text_of(without, example)


@pytest.mark.parametrize("size", ["135M", "360M", "1.7B"])
def test_the_shipped_calibrators_ask_for_it_also_when_the_template_is_named(size):
    _, recipe = resolve(model=f"HuggingFaceTB/SmolLM2-{size}-Instruct", template="example")
    assert recipe.reminder_for(["a" * REMIND_AFTER, "b"]) == REMINDER
