"""A checker on disk.

checker.json             what it was fitted for and on, its line, and its held-out rows
verifier/                a copy of the adapter, so that a later release's can't change its numbers
claims/, questions/      in place of that, the three probes of each scorer of format 3
"""

import json
import shutil
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from layer_ensemble import NetworkProbe
from verifier import folder_of
from verifier.adapter import MANIFEST, WEIGHTS

from flowtrust.checking.probes.reading import Probes
from flowtrust.checking.probes.scorer import Inputs, Scorer
from flowtrust.confidence.claims.checker import Checker
from flowtrust.confidence.claims.thresholds import Held
from flowtrust.confidence.scope import Scope
from flowtrust.recipe import Recipe, canonical

CHECKER, _PROBES = "checker.json", ("words", "whole", "stack")


def write_checker(checker: Checker, folder: Path, with_adapter: bool = True) -> None:
    manifest: dict[str, Any] = {
        "recipe": checker.recipe.stored() | {"verifier": checker.recipe.verifier},
        "revision": checker.revision,
        "scope": asdict(checker.scope),
        "independence": checker.independence,
        "adapted": checker.line,
        "certified": checker.certified,
    }
    folder.mkdir(parents=True, exist_ok=True)
    for name in ("claims", "questions"):
        scorer = getattr(checker.probes, name, None)
        manifest[name] = scorer and {"inputs": asdict(scorer.inputs), "line": scorer.line}
        for probe in _PROBES if scorer else ():
            getattr(scorer, probe).save(folder / name / probe)
    if checker.recipe.verifier and with_adapter:
        (folder / "verifier").mkdir()
        for name in MANIFEST, WEIGHTS:
            shutil.copyfile(folder_of(checker.recipe.verifier) / name, folder / "verifier" / name)
    manifest["held_out"] = checker.held_out
    (folder / CHECKER).write_text(json.dumps(manifest) + "\n", encoding="utf-8")


def read_checker(folder: Path, id: str) -> Checker:
    manifest = json.loads((folder / CHECKER).read_bytes())

    def scorer(name: str) -> Scorer:
        inputs = Inputs(**{kind: tuple(names) for kind, names in manifest[name]["inputs"].items()})
        words, whole, stack = (NetworkProbe.load(folder / name / probe) for probe in _PROBES)
        return Scorer(inputs, words, whole, stack, tuple(manifest[name]["line"]))

    recipe = Recipe(**manifest["recipe"])
    if recipe.verifier and (folder / "verifier").is_dir():
        recipe = replace(recipe, verifier=canonical(str(folder / "verifier")))
    return Checker(
        recipe,
        manifest.get("revision"),
        tuple(manifest["adapted"]),
        manifest["independence"],
        Scope.from_stored(manifest["scope"]),
        tuple(Held(*row) for row in manifest["held_out"]),
        manifest.get("certified", False),
        manifest["claims"]
        and Probes(scorer("claims"), manifest["questions"] and scorer("questions")),
        id,
    )
