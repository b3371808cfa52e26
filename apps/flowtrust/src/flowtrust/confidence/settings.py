"""From the settings that a user gave, and those left out, to a calibrator and a recipe."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from verifier import BASES, folder_of

from flowtrust.choosing import AUTO
from flowtrust.confidence.folders import load_calibrator, shipped_checker, shipped_for
from flowtrust.confidence.trees.calibrator import Calibrator
from flowtrust.errors import blaming
from flowtrust.models.revisions import stored_config
from flowtrust.recipe import DEFAULT_MODEL, DTYPES, Recipe, canonical


def resolve(
    calibrator: str | Path | None = None, accelerated: bool = False, **settings: Any
) -> tuple[Calibrator, Recipe]:
    """The calibrator in a folder, and its recipe with `settings` in place of its own.

    Without a folder it is the one that ships for the model, or else the portable one. A setting
    of None is left to the calibrator. But on an accelerator, a model that the calibrator was not
    fitted for keeps its checkpoint's dtype.
    """
    given = {name: value for name, value in settings.items() if value is not None}
    given |= {name: canonical(str(given[name])) for name in ("model", "reranker") if name in given}
    if (named := given.pop("verifier", AUTO)) not in (AUTO, *BASES):
        named = canonical(str(named))
    with blaming("calibrator"):
        shipped = shipped_for(given.get("model", DEFAULT_MODEL))
        loaded = load_calibrator(shipped if calibrator is None else Path(calibrator))
        defaults = loaded.defaults or loaded.recipe
        if loaded.checker is None or (named != AUTO and loaded.checker.probes):
            loaded = replace(loaded, checker=shipped_checker(named))
        elif named == AUTO:  # a user's own checker reads every language with its own verifier
            named = loaded.checker.recipe.verifier
    given["verifier"] = named
    if named not in (AUTO, None):
        with blaming("model"):
            folder_of(named)
    if accelerated and (model := given.get("model", defaults.model)) != loaded.recipe.model:
        config = stored_config(model)
        if (dtype := config.get("dtype") or config.get("torch_dtype")) in DTYPES:
            given.setdefault("dtype", dtype)
    if "template" in given:  # a system message belongs to its template
        given.setdefault(
            "system", None if given["template"] != defaults.template else defaults.system
        )
    # A calibrator that was fitted with samples can't do without them.
    given["thorough"] = loaded.recipe.thorough or given.get("thorough", False)
    with blaming("bad_input"):
        return loaded, replace(defaults, **given)
