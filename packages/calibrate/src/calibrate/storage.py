"""The trees on disk: their settings as JSON, and their arrays as safetensors."""

import hashlib
import json
from pathlib import Path
from typing import Any

import safetensors.numpy

from calibrate.forest import Forest

FORMAT_VERSION = 1
_RECORD = "calibrator.json"
_TREES = "trees.safetensors"


def write(folder: Path, record: dict[str, Any], forest: Forest) -> None:
    """Write both files, and leave the folder's other files alone."""
    trees = safetensors.numpy.save(forest)
    record = {"format_version": FORMAT_VERSION, **record}
    text = json.dumps(record | {"sha256": _digest(record, trees)}, indent=2)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / _TREES).write_bytes(trees)
    (folder / _RECORD).write_text(text + "\n", encoding="utf-8")


def read(folder: Path) -> tuple[dict[str, Any], Forest]:
    """Read what `write` wrote, after checking its format version and checksum."""
    if not (folder / _RECORD).is_file():
        raise FileNotFoundError(f"There is no calibrator in {folder}: {_RECORD} is missing.")
    damaged = f"The calibrator in {folder} is damaged"
    try:
        record = json.loads((folder / _RECORD).read_bytes())
        version = record["format_version"]
    except (ValueError, KeyError, TypeError) as error:
        raise ValueError(f"{damaged}: {_RECORD} is not JSON with a format version.") from error
    if version != FORMAT_VERSION:
        raise ValueError(
            f"The calibrator in {folder} has format version {version!r} and this release reads "
            f"version {FORMAT_VERSION}, so upgrade flowtrust-calibrate or fit it again."
        )
    if not (folder / _TREES).is_file():
        raise ValueError(f"{damaged}: {_TREES} is missing.")
    trees = (folder / _TREES).read_bytes()
    if record.pop("sha256", None) != _digest(record, trees):
        raise ValueError(f"{damaged}: {_RECORD} and {_TREES} do not match their checksum.")
    return record, safetensors.numpy.load(trees)


def _digest(record: dict[str, Any], trees: bytes) -> str:
    return hashlib.sha256(json.dumps(record, sort_keys=True).encode() + trees).hexdigest()
