"""What a run and its rows are stored under: all that affects them."""

import hashlib
import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

from verifier import revision_of

from flowtrust.checking.record import CHECK_VERSION
from flowtrust.choosing import verifiers_under
from flowtrust.example import Example
from flowtrust.extractor import is_checked, is_traced
from flowtrust.models.packing import packs_weights
from flowtrust.models.revisions import revision
from flowtrust.recipe import ENTAILMENT_MODEL, Detail, Recipe, answer_verifier
from flowtrust.record import RECORD_VERSION
from flowtrust.runs.store import Run
from flowtrust.text.templates import TEMPLATES


def open_run(root: Path, recipe: Recipe, detail: Detail = Detail.USUAL) -> Run:
    """The run under `root` that holds the records of this recipe, code and models."""
    models = [recipe.model, recipe.reranker, *[ENTAILMENT_MODEL] * recipe.thorough]
    named = TEMPLATES.get(recipe.template)
    settings: dict[str, Any] = asdict(recipe) | {
        "features": RECORD_VERSION,
        "detail": [one.name for one in detail & ~Detail.CHECK],
        "wording": named and asdict(named),
        "revisions": [revision(model) for model in models],
        # Any of the model's own long answers may be checked. A supplied one has this in its key.
        "verifier": recipe.whole_answers and _reader(recipe),
    }
    return Run(root, settings)


def key_of(example: Example, detail: Detail = Detail.USUAL, recipe: Recipe | None = None) -> str:
    """Names an example by what extraction reads, so that an edited row is never served stale."""
    content: list[object] = [example.question, example.passages, example.answer, example.history]
    if recipe and is_checked(example, detail):
        content += [example.passage_ids, example.titles, _reader(recipe)]
    if recipe and is_traced(example, detail) and detail & Detail.CONSULTED:
        content += [example.titles, revision_of(answer_verifier())]
    if recipe and (is_traced(example, detail) or recipe.verifier is None):
        content.append(packs_weights())
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()[:24]


def _reader(recipe: Recipe) -> tuple[int, str]:
    """The versions of the code and of the models that read a checked answer."""
    if recipe.verifier is None:
        return CHECK_VERSION, revision(ENTAILMENT_MODEL)
    return CHECK_VERSION, " ".join(map(revision_of, verifiers_under(recipe.verifier)))
