"""Calibrator folders: saving one, opening one, and finding the one that ships for a model.

flowtrust.json                        format, recipe, feature names, held-out rows
calibrator.json, trees.safetensors    the trees that give the confidence
answerability/                        the trees that tell whether there is an answer, if any
layers/<read-out>/                    a layer ensemble for each read-out
joint/                                the joint probe, if there is one
checker/                              the sentence checker, if there is one
"""

import hashlib
import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from calibrate import BoostedTrees
from layer_ensemble import JointProbe, LayerEnsemble
from verifier import BASES, DEFAULT

from flowtrust import migrate
from flowtrust.confidence.claims.checker import Checker
from flowtrust.confidence.claims.folders import CHECKER, read_checker, write_checker
from flowtrust.confidence.scope import Scope
from flowtrust.confidence.trees.calibrator import Calibrator
from flowtrust.confidence.trees.probes import Joint
from flowtrust.errors import FlowtrustError
from flowtrust.files.locking import exclusively
from flowtrust.recipe import Recipe

FORMAT = 4
SHIPPED = Path(__file__).parent.parent / "shipped"
_CHECKERS = SHIPPED / "checkers"
_MANIFEST = "flowtrust.json"


def save_calibrator(calibrator: Calibrator, folder: Path) -> None:
    """Write a calibrator. One that is already there stays whole until the new one is on disk."""
    manifest = {
        "format": FORMAT,
        "recipe": asdict(calibrator.recipe),
        "features": calibrator.scalars,
        "probes": list(calibrator.probes),
        "joint": calibrator.joint and calibrator.joint.readouts,
        "answerability": calibrator.answerability is not None,
        "scope": asdict(calibrator.scope),
        "checker": calibrator.checker is not None,
        "defaults": calibrator.defaults and asdict(calibrator.defaults),
        "adapted": calibrator.adapted,
        "weights": calibrator.weights,
        "certified": calibrator.certified,
        "held_out": {
            "probabilities": [probability for probability, _ in calibrator.held_out],
            "correct": [int(correct) for _, correct in calibrator.held_out],
            "groups": calibrator.held_groups,
        },
    }
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with exclusively(folder / _MANIFEST), _draft_in(folder) as draft:
            calibrator.trees.save(draft)
            if calibrator.answerability is not None:
                calibrator.answerability.save(draft / "answerability")
            for name, probe in calibrator.probes.items():
                probe.save(draft / "layers" / name)
            if calibrator.joint is not None:
                calibrator.joint.probe.save(draft / "joint")
            if calibrator.checker is not None:
                write_checker(calibrator.checker, draft / "checker")
            (draft / _MANIFEST).write_text(json.dumps(manifest) + "\n", encoding="utf-8")
            # Without a manifest the folder won't open. So it is removed first and written last,
            # and an interrupted save can't be mistaken for a whole calibrator.
            (folder / _MANIFEST).unlink(missing_ok=True)
            files = [path for path in draft.rglob("*") if path.is_file()]
            for path in sorted(files, key=lambda path: path.name == _MANIFEST):
                target = folder / path.relative_to(draft)
                target.parent.mkdir(parents=True, exist_ok=True)
                path.replace(target)
    except OSError as error:
        raise FlowtrustError(
            f"Can't write the calibrator to {folder} ({error.strerror}); fix that and run again.",
            kind="calibrator",
        ) from error


@contextmanager
def _draft_in(folder: Path) -> Iterator[Path]:
    for abandoned in folder.glob(".draft-*"):  # by a killed run
        shutil.rmtree(abandoned)
    with TemporaryDirectory(prefix=".draft-", dir=folder) as scratch:
        yield Path(scratch)


def load_calibrator(folder: Path) -> Calibrator:
    if not (folder / _MANIFEST).is_file():
        raise FlowtrustError(
            f"There is no calibrator in {folder}; make one with `flowtrust fit`.", kind="calibrator"
        )
    try:
        manifest = json.loads((folder / _MANIFEST).read_bytes())
        if manifest["format"] > FORMAT:
            raise FlowtrustError(
                f"The calibrator in {folder} has format {manifest['format']}, but this version "
                f"reads format {FORMAT}; upgrade flowtrust.",
                kind="calibrator",
            )
        manifest, id = migrate.calibrator(manifest), _id_of(folder)
        held_out, joint = manifest["held_out"], manifest["joint"]
        calibrator = Calibrator(
            Recipe(**manifest["recipe"]),
            tuple(manifest["features"]),
            {name: LayerEnsemble.load(folder / "layers" / name) for name in manifest["probes"]},
            BoostedTrees.load(folder),
            BoostedTrees.load(folder / "answerability") if manifest["answerability"] else None,
            None if joint is None else Joint(tuple(joint), JointProbe.load(folder / "joint")),
            adapted=manifest["adapted"] and tuple(manifest["adapted"]),
            scope=Scope.from_stored(manifest["scope"]),
            weights=manifest["weights"],
            held_out=tuple(
                zip(held_out["probabilities"], map(bool, held_out["correct"]), strict=True)
            ),
            held_groups=tuple(held_out["groups"]) if held_out["groups"] else None,
            certified=manifest["certified"],
            outdated=manifest["format"] < FORMAT,
            checker=read_checker(folder / "checker", id) if manifest["checker"] else None,
            defaults=manifest["defaults"] and Recipe(**manifest["defaults"]),
            id=id,
        )
        if len(calibrator.names) != calibrator.trees.n_features_in_:
            raise ValueError("its features are not those of its trees")
    except FlowtrustError:
        raise
    except (OSError, ValueError, LookupError, TypeError) as error:
        raise FlowtrustError(
            f"The calibrator in {folder} is damaged; restore it, or run `flowtrust fit` again.",
            kind="calibrator",
        ) from error
    return calibrator


def _id_of(folder: Path) -> str:
    """The manifests hold the held-out probabilities, which differ between any two fits."""
    manifests = (
        path for name in (_MANIFEST, CHECKER, f"checker/{CHECKER}") for path in folder.glob(name)
    )
    stored = [json.loads(path.read_bytes()) for path in manifests]
    return hashlib.sha256(json.dumps(stored).encode()).hexdigest()[:10]


def folder_name(model: str) -> str:
    return model.replace("/", "--")


def shipped_for(model: str) -> Path:
    """The folder of the calibrator fitted for this model, or else of the portable one."""
    own = SHIPPED / folder_name(model)
    return own if own in set(SHIPPED.iterdir()) - {_CHECKERS} else SHIPPED / "portable"


def ship_checker(checker: Checker, verifier: str) -> None:
    """Make it the one that ships for this verifier, in this checkout."""
    named = replace(checker, recipe=Recipe(verifier=verifier))
    write_checker(named, _CHECKERS / verifier, with_adapter=False)


def shipped_checker(verifier: str | None) -> Checker:
    """The checker that was calibrated for this verifier, or else that of the default."""
    folder = _CHECKERS / (verifier if verifier in BASES else DEFAULT)
    return read_checker(folder, _id_of(folder))
