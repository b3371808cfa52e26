"""What a run and its rows are stored under: all that affects them."""

import hashlib
import json
from dataclasses import replace
from pathlib import Path
from typing import Any

from verifier import revision_of

from flowtrust.checking.record import CHECK_VERSION
from flowtrust.example import Example
from flowtrust.models.packing import packs_weights
from flowtrust.models.revisions import revision
from flowtrust.recipe import ENTAILMENT_MODEL, Detail, Recipe
from flowtrust.runs.store import Run
from flowtrust.signals.extractor import is_checked
from flowtrust.signals.record import DISPUTE_VERSION, RECORD_VERSION
from flowtrust.text.templates import TEMPLATES


def open_run(root: Path, recipe: Recipe, detail: Detail = Detail.USUAL) -> Run:
    """The run under `root` that holds the records of this recipe, code and models."""
    entails, named = recipe.thorough or recipe.whole_answers, TEMPLATES.get(recipe.template)
    models = [recipe.model, recipe.reranker, *[ENTAILMENT_MODEL] * entails]
    # A reminder is in the key of each row that has it, so a run keeps its other rows.
    recipe = replace(recipe, remind_after=None)
    settings: dict[str, Any] = recipe.stored() | {
        "features": RECORD_VERSION,
        "packed": packs_weights(),
        "detail": [one.name for one in detail & ~(Detail.CHECK | Detail.DISPUTES)],
        "wording": named and named.stored(),
        "revisions": [revision(model) for model in models],
    }
    check = {"check": [CHECK_VERSION, _reader(recipe)]} if recipe.whole_answers else {}
    return Run(root, settings | check)


def key_of(example: Example, detail: Detail = Detail.USUAL, recipe: Recipe | None = None) -> str:
    """Names an example by what extraction reads, so that an edited row is never served stale."""
    content: list[object] = [example.question or None, example.passages, example.answer]
    if example.history and not is_checked(example, detail):
        content.append(example.history)
    if is_checked(example, detail):
        content += [example.history, example.passage_ids, example.titles]
        content += [CHECK_VERSION, _reader(recipe)]
    traced = Detail.GRAPH in detail or not is_checked(example, detail)
    if traced and recipe and (reminder := recipe.reminder_for(example.passages)):
        content.append({"reminder": reminder})
    if traced and recipe and detail.asks_passages_alone and len(example.passages) > 1:
        content.append({"disputes": DISPUTE_VERSION})
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()[:24]


def _reader(recipe: Recipe | None) -> str:
    """The revision of the model that reads a checked answer."""
    return (
        revision_of(recipe.verifier) if recipe and recipe.verifier else revision(ENTAILMENT_MODEL)
    )
