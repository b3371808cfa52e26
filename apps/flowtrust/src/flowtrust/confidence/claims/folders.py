"""A sentence checker on disk.

checker.json             what it was fitted for and on, its inputs, and its held-out rows
claims/, questions/      the three probes of each scorer
"""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

from layer_ensemble import NetworkProbe

from flowtrust.confidence.claims.checker import Checker, Held
from flowtrust.confidence.claims.scorer import Inputs, Scorer
from flowtrust.confidence.scope import Scope
from flowtrust.recipe import Recipe

_MANIFEST, _PROBES = "checker.json", ("words", "whole", "stack")


def write_checker(checker: Checker, folder: Path) -> None:
    manifest: dict[str, Any] = {
        "recipe": checker.recipe.stored(),
        "scope": asdict(checker.scope),
        "independence": checker.independence,
        "adapted": checker.adapted,
    }
    for name, scorer in (("claims", checker.claims), ("questions", checker.questions)):
        manifest[name] = scorer and {"inputs": asdict(scorer.inputs), "line": scorer.line}
        for probe in _PROBES if scorer else ():
            getattr(scorer, probe).save(folder / name / probe)
    manifest["held_out"] = checker.held_out
    (folder / _MANIFEST).write_text(json.dumps(manifest) + "\n", encoding="utf-8")


def read_checker(folder: Path, id: str) -> Checker:
    manifest = json.loads((folder / _MANIFEST).read_bytes())

    def scorer(name: str) -> Scorer:
        inputs = Inputs(**{kind: tuple(names) for kind, names in manifest[name]["inputs"].items()})
        words, whole, stack = (NetworkProbe.load(folder / name / probe) for probe in _PROBES)
        return Scorer(inputs, words, whole, stack, tuple(manifest[name]["line"]))

    return Checker(
        Recipe(**manifest["recipe"]),
        scorer("claims"),
        manifest["questions"] and scorer("questions"),
        manifest["independence"],
        Scope.from_stored(manifest["scope"]),
        tuple(Held(*row) for row in manifest["held_out"]),
        tuple(manifest["adapted"]),
        id,
    )
