"""A checker on disk.

checker.json             what it was fitted for and on, its line, and its held-out rows
verifier/                a copy of the adapter, so that a later release's can't change its numbers
"""

import json
import shutil
from dataclasses import asdict, replace
from pathlib import Path

from verifier import folder_of
from verifier.adapter import MANIFEST, WEIGHTS

from flowtrust import migrate
from flowtrust.confidence.claims.checker import Checker
from flowtrust.confidence.claims.thresholds import Held
from flowtrust.confidence.scope import Scope
from flowtrust.recipe import Recipe, canonical

CHECKER = "checker.json"


def write_checker(checker: Checker, folder: Path, with_adapter: bool = True) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    manifest = {
        "recipe": asdict(checker.recipe),
        "revision": checker.revision,
        "scope": asdict(checker.scope),
        "independence": checker.independence,
        "adapted": checker.line,
        "certified": checker.certified,
        **migrate.write_probes(checker.probes, folder),
        "held_out": checker.held_out,
    }
    if checker.recipe.verifier and with_adapter:
        (folder / "verifier").mkdir()
        for name in MANIFEST, WEIGHTS:
            shutil.copyfile(folder_of(checker.recipe.verifier) / name, folder / "verifier" / name)
    (folder / CHECKER).write_text(json.dumps(manifest) + "\n", encoding="utf-8")


def read_checker(folder: Path, id: str) -> Checker:
    manifest = migrate.checker(json.loads((folder / CHECKER).read_bytes()))
    recipe = Recipe(**manifest["recipe"])
    if recipe.verifier and (folder / "verifier").is_dir():
        recipe = replace(recipe, verifier=canonical(str(folder / "verifier")))
    return Checker(
        recipe,
        manifest["revision"],
        tuple(manifest["adapted"]),
        manifest["independence"],
        Scope.from_stored(manifest["scope"]),
        tuple(Held(*row) for row in manifest["held_out"]),
        manifest["certified"],
        migrate.read_probes(manifest, folder),
        id,
    )
